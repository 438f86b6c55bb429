# SPDX-License-Identifier: GPL-2.0
"""Results as text or as JSON."""

import json
from collections.abc import Iterator
from itertools import groupby

from .results import Results, Verdict
from .tables import COLUMNS, KIB, STOCK_OF, Row

_LEGEND = """\
Figures are guest instructions for one operation, not time, unless marked KiB.
Ratios are against stock. The spread is that of the worst column: "samples" is
the interquartile range within a boot, "boots" the range of the boots' medians."""


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for title, *cells in table:
        yield "  ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _cells(results: Results, row: Row) -> list[str]:
    cells = [row.title + (f" ({KIB})" if row.unit == KIB else "")]
    figures = {name: column[row.name] for name, column in results.columns.items()}
    for name, figure in figures.items():
        cell = f"{figure.value:,.{1 if figure.value < 100 else 0}f}"
        if name != STOCK_OF[name] and (ratio := results.ratio(name, row.name)):
            cell += f" {ratio:.3f}x"
        cells.append(cell)
    scatter = max(figure.scatter for figure in figures.values())
    drift = max(figure.drift for figure in figures.values())
    return [*cells, f"{scatter:.1%}", f"{drift:.1%}" if results.setting["boots"] != "1" else "-"]


def _verdict(verdict: Verdict) -> str:
    comparison = verdict.comparison
    unit = f" {verdict.row.unit}" if comparison.difference else "x"
    if verdict.value is None:
        text = "not measured"
    else:
        text = f"{verdict.value:{'+.1f' if comparison.difference else '.3f'}}{unit}"
    if comparison.target is not None:
        outcome = {True: ": met", False: ": MISSED", None: ""}[verdict.met]
        text = f"{text:13} target {comparison.target:g}{unit}{outcome}"
    return f"  {verdict.row.title:30}{text}"


def as_text(results: Results) -> str:
    lines = [f"{key}: {value}" for key, value in results.setting.items()]
    lines += ["", *(f"{c.name}: {c.title}" for c in COLUMNS if c.name in results.columns), ""]
    heading = ["", *results.columns, "samples", "boots"]
    lines += _aligned([heading, *(_cells(results, row) for row in results.rows())])
    lines += ["", _LEGEND]
    for comparison, verdicts in groupby(results.verdicts(), lambda verdict: verdict.comparison):
        sign = "-" if comparison.difference else "/"
        lines += ["", f"{comparison.title} ({comparison.column} {sign} {comparison.baseline})"]
        lines += map(_verdict, verdicts)
    for (column, row), profile in results.profiles.items():
        lines += ["", f"Guards and functions for one operation of {row} ({column})"]
        lines += profile.lines()
    return "\n".join(lines)


def as_json(results: Results) -> str:
    document = {
        "setting": results.setting,
        "units": {row.name: row.unit for row in results.rows()},
        "columns": {
            column: {
                row: {"value": f.value, "boots": f.boots, "scatter": f.scatter, "drift": f.drift}
                for row, f in figures.items()
            }
            for column, figures in results.columns.items()
        },
        "comparisons": [
            {
                "title": verdict.comparison.title,
                "row": verdict.row.name,
                "column": verdict.comparison.column,
                "baseline": verdict.comparison.baseline,
                "difference" if verdict.comparison.difference else "ratio": verdict.value,
                "target": verdict.comparison.target,
                "met": verdict.met,
            }
            for verdict in results.verdicts()
        ],
    }
    return json.dumps(document, indent=2)
