# SPDX-License-Identifier: GPL-2.0
"""The count command: contracts for each module, as figure 9 of the LXFI paper has them."""

from collections import Counter
from collections.abc import Sequence

from coverage_report import InputError

from .catalog import GATED_IMPORTS, Kind
from .module import Module

_HEADING = ("Module", "Functions", "Unique", "Function pointers", "Unique")


def _contracts(module: Module) -> tuple[set[str], set[str]]:
    """Those of functions, and of function pointers.

    An export's two sides are one function. Variables, what the compiler calls, and pointers
    that stay within the module need no more than a name, and are left out.
    """
    exports = {routine.name for routine in module.exports}
    functions, pointers = set(), set()
    for kind, name in module.contracts():
        if kind in (*GATED_IMPORTS, Kind.HARMLESS) or (kind == Kind.ENTRY and name in exports):
            functions.add(name)
        elif kind == Kind.ENTRY:
            pointers.add(f"{module.name}:{name}")
        elif kind in (Kind.CALLBACK, Kind.CALL_OUT):
            # A member that is called both ways is one pointer.
            pointers.add(name)
    return functions, pointers


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = " ".join("=" * width for width in widths)
    heading, *lines = (
        " ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for title, *cells in rows
    )
    return "\n".join([rule, heading, rule, *lines, rule])


def count(modules: Sequence[Module]) -> str:
    for name, times in Counter(module.name for module in modules).items():
        if times > 1:
            raise InputError(f"the module {name} is given twice")

    used = [_contracts(module) for module in modules]
    users = [Counter(name for both in used for name in both[sort]) for sort in range(2)]
    rows = [list(_HEADING)]
    for module, both in zip(modules, used, strict=True):
        rows.append([module.path.name.partition(".ko")[0]])
        for names, times_used in zip(both, users, strict=True):
            rows[-1] += [str(len(names)), str(sum(times_used[name] == 1 for name in names))]
    rows.append(["Total", str(len(users[0])), "", str(len(users[1])), ""])
    return _table(rows)
