# SPDX-License-Identifier: GPL-2.0
"""Compare hardened kernels with a stock one, in guest instructions and in memory."""

import argparse
import sys
from pathlib import Path

from coverage_report import InputError
from rig.errors import RigError
from rig.paths import log_file
from rig.process import say

from .measure import Options, measure
from .plot import write_plot
from .printing import as_json, as_text
from .tables import COLUMNS, ROWS


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    rows = [*dict.fromkeys(row.group for row in ROWS), *(row.name for row in ROWS)]
    columns = ["all", *(column.name for column in COLUMNS)]
    for option, choices in (("--row", rows), ("--column", columns)):
        parser.add_argument(
            option,
            action="append",
            choices=choices,
            metavar="NAME",
            help=f"may be repeated; one of {', '.join(choices)}",
        )
    parser.add_argument("--boots", type=int, default=2, help="boots for each column (default 2)")
    parser.add_argument("--cpu", default="qemu64", help="QEMU's CPU model (default qemu64)")
    parser.add_argument("--cmdline", default="", help="more boot parameters, for every column")
    parser.add_argument("--profile", action="store_true", help="show where each row spends")
    parser.add_argument(
        "--time",
        action=argparse.BooleanOptionalAction,
        help="take wall and system time too (default: if KVM works)",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="where to write the SVG plot")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a target is missed")
    arguments = parser.parse_args(argv)
    if arguments.boots < 1:
        parser.error("--boots must be at least 1")
    return arguments


def main(argv: list[str] | None = None) -> int:
    arguments = _parse(argv)
    rows = [row for row in ROWS if not arguments.row or {row.name, row.group} & {*arguments.row}]
    wanted = arguments.column or ["all"]
    columns = [column for column in COLUMNS if column.name in wanted or "all" in wanted]
    try:
        options = Options(
            arguments.boots, arguments.cpu, arguments.cmdline, arguments.profile, arguments.time
        )
        results = measure(columns, rows, options)
        print(as_json(results) if arguments.json else as_text(results))
        plot = arguments.plot or log_file("bench.svg")
        if write_plot(results, plot):
            say(f"the plot is in {plot}")
    except (RigError, InputError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    missed = any(verdict.met is False for verdict in results.verdicts())
    return 1 if arguments.check and missed else 0


if __name__ == "__main__":
    sys.exit(main())
