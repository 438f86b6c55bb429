# SPDX-License-Identifier: GPL-2.0
"""Keeps the manual's count of contracts true."""

import sys
from collections.abc import Iterable
from pathlib import Path

from contract_tools.module import Module

from .errors import RigError
from .paths import REPO
from .process import run

PAGE = REPO / "Documentation/kisolate/contracts.rst"


def check_table(page: Path, modules: Iterable[Path]) -> None:
    """The order of the rows is the page's to choose."""
    tool = REPO / "scripts/kisolate/kisolate-contracts"
    confined = [path for path in modules if Module(path).is_confined]
    table = run("count contracts", [sys.executable, tool, "count", *confined]).splitlines()

    lines = page.read_text().splitlines()
    start = lines.index(table[1]) - 1 if table[1] in lines else len(lines)
    if sorted(lines[start : start + len(table)]) != sorted(table):
        raise RigError("\n".join([f"the table in {page} is out of date. It should be:", *table]))
