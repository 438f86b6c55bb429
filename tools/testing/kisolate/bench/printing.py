# SPDX-License-Identifier: GPL-2.0
"""Results as text or as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

from .native import GuardTime
from .results import Results, Table, Verdict
from .tables import COLUMNS, ROWS, STOCK_OF, Row

_LEGEND = """\
Figures are guest instructions for one operation, not time, unless a unit is given.
Ratios are against stock. The spread is that of the worst column: "samples" is
the interquartile range within a boot, "boots" the range of the boots' medians."""
_TITLE_WIDTH = max(len(row.title) for row in ROWS)


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for title, *cells in table:
        yield "  ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _cell(table: Table, column: str, row: Row) -> str:
    if (value := table.value(column, row.name)) is None:
        return "-"
    ratio = table.ratio(column, row.name) if column != STOCK_OF[column] else None
    return f"{value:,.{1 if value < 100 else 0}f}" + (f" {ratio:.3f}x" if ratio else "")


def _cells(table: Table, row: Row) -> list[str]:
    figures = [column[row.name] for column in table.columns.values() if row.name in column]
    scatter = max(figure.scatter for figure in figures)
    drifts = [figure.drift for figure in figures if len(figure.boots) > 1]
    cells = (_cell(table, column, row) for column in table.columns)
    return [row.heading, *cells, f"{scatter:.1%}", f"{max(drifts):.1%}" if drifts else "-"]


def _table(table: Table, title: str = "") -> Iterator[str]:
    heading = [title, *table.columns, "samples", "boots"]
    return _aligned([heading, *(_cells(table, row) for row in table.rows())])


def _guards(guards: list[GuardTime]) -> Iterator[str]:
    rows = [[g.name, f"{g.bare:.2f}", f"{g.guarded - g.bare:+.2f}"] for g in guards]
    return _aligned([["TIME on the host, in nanoseconds", "a call", "its guard"], *rows])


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
    return f"  {verdict.row.title:{_TITLE_WIDTH}}  {text}"


def _title(verdict: Verdict) -> str:
    comparison = verdict.comparison
    sign = "-" if comparison.difference else "/"
    return f"{comparison.title} ({comparison.column} {sign} {comparison.baseline})"


def as_text(results: Results) -> str:
    lines = [f"{key}: {value}" for key, value in results.setting.items()]
    lines += ["", *(f"{c.name}: {c.title}" for c in COLUMNS if c.name in results.columns), ""]
    lines += [*_table(results), "", _LEGEND]
    for kind, table in (("Wall", results.wall), ("System", results.system)):
        if table.rows():
            lines += ["", *_table(table, f"{kind} TIME, in nanoseconds")]
    if results.guards:
        lines += ["", *_guards(results.guards)]
    for title, verdicts in groupby(results.verdicts(), _title):
        lines += ["", title, *map(_verdict, verdicts)]
    for (column, row), profile in results.profiles.items():
        lines += ["", f"Guards and functions for one operation of {row} ({column})"]
        lines += profile.lines()
    return "\n".join(lines)


def _plain(table: Table) -> dict[str, object]:
    return {
        column: {
            row: {"value": f.value, "boots": f.boots, "scatter": f.scatter, "drift": f.drift}
            for row, f in figures.items()
        }
        for column, figures in table.columns.items()
    }


def as_json(results: Results) -> str:
    document = {
        "setting": results.setting,
        "units": {row.name: row.unit for row in results.rows()},
        "columns": _plain(results),
        "wall_nanoseconds": _plain(results.wall),
        "system_nanoseconds": _plain(results.system),
        "guard_nanoseconds": [asdict(guard) for guard in results.guards],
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
