# SPDX-License-Identifier: GPL-2.0
"""Each column's ratios to stock, as one plot."""

import tempfile
from pathlib import Path

from rig.errors import RigError
from rig.process import run

from .results import Results
from .tables import STOCK_OF

_ROWS = (
    *("mean", "pipe-bandwidth", "unix-bandwidth", "udp", "tcp", "nvme", "dm-crypt", "crossing"),
    *("kmalloc-constant", "web", "compile", "text", "memory-100", "build-time"),
)
_PIXELS_FOR_A_ROW = 56
_POINT_SHAPES = (7, 5, 9, 11, 13, 6, 4, 8, 10, 12, 1, 2, 3)


def commands(results: Results) -> str | None:
    """For gnuplot. None if no column was measured beside its stock."""
    rows = [row for row in results.rows() if row.name in _ROWS] or results.rows()
    series = {
        column: points
        for column in results.columns
        if column != STOCK_OF[column]
        and (
            points := [
                (ratio, place)
                for place, row in enumerate(rows)
                if (ratio := results.ratio(column, row.name))
            ]
        )
    }
    if not series:
        return None
    height = 140 + _PIXELS_FOR_A_ROW * len(rows)
    lines = [
        f"set terminal svg size 1200,{height} background 'white' noenhanced",
        "set xlabel 'against stock; in guest instructions, unless the row names a unit'",
        "set format x '%gx'; set grid xtics; set key outside right top",
        "set offsets graph 0.03, graph 0.03, 0, 0",
        f"set yrange [{len(rows) - 0.5}:-0.5]",
        "set ytics scale 0 (" + ", ".join(f"'{r.heading}' {n}" for n, r in enumerate(rows)) + ")",
        "set arrow from 1, graph 0 to 1, graph 1 nohead",
        *(
            f"set arrow from graph 0, first {n + 0.5} to graph 1, first {n + 0.5} nohead lc 'gray'"
            for n in range(len(rows))
        ),
    ]
    plots = []
    for number, (column, points) in enumerate(series.items()):
        # Side by side within their row, so that equal ratios do not hide each other.
        shift = 0.8 * ((number + 0.5) / len(series) - 0.5)
        lines += [f"$d{number} << END", *(f"{x:.5g} {y + shift:.3f}" for x, y in points), "END"]
        shape = _POINT_SHAPES[number % len(_POINT_SHAPES)]
        plots.append(f"$d{number} title '{column}' pointtype {shape} pointsize 0.7")
    return "\n".join([*lines, "plot " + ", ".join(plots), ""])


def write_plot(results: Results, target: Path) -> bool:
    """Return whether there was anything to plot."""
    if not (text := commands(results)):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "commands").write_text(f"set output 'plot.svg'\n{text}")
        run("plot", ["gnuplot", "commands"], cwd=Path(scratch))
        try:
            target.write_bytes(Path(scratch, "plot.svg").read_bytes())
        except OSError as error:
            raise RigError(f"cannot write {target}: {error.strerror}") from error
    return True
