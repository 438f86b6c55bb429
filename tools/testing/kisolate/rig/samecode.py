# SPDX-License-Identifier: GPL-2.0
"""Compares the code of two builds, line numbers aside."""

import itertools
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from .errors import RigError
from .kernel import Kernel
from .process import build_environment, run

# Compilers number their local symbols, and __COUNTER__ shifts with each macro use.
_SERIAL = re.compile(r"(?<=[A-Za-z_]\.)\d+\b|(?<=__UNIQUE_ID_)\w+")
_CONSTANT_ARGUMENT = re.compile(r"(.*\t(?:mov[lqw]?|push) +\$)0x([\da-f]{1,4})\b(.*)")
# The hook patches move no line of a file further than this.
_LINE_SHIFT = 64


def _disassembly(binary: Path) -> Iterator[str]:
    command = ["objdump", "--disassemble", "--reloc", "--no-show-raw-insn", binary.name]
    with subprocess.Popen(
        command, cwd=binary.parent, stdout=subprocess.PIPE, text=True, env=build_environment()
    ) as objdump:
        assert objdump.stdout
        yield from objdump.stdout
    if objdump.returncode:
        raise RigError(f"objdump cannot read {binary}")


def _is_moved_line_number(old: str, new: str) -> bool:
    before, after = _CONSTANT_ARGUMENT.match(old), _CONSTANT_ARGUMENT.match(new)
    if not before or not after or before.group(1, 3) != after.group(1, 3):
        return False
    return 0 < int(after[2], 16) - int(before[2], 16) <= _LINE_SHIFT


def compare_listings(name: str, stock: Iterable[str], other: Iterable[str]) -> list[str]:
    """Raise at the first real difference; return the functions with a moved line number."""
    function = ""
    moved = []
    for old, new in itertools.zip_longest(stock, other, fillvalue="(nothing)"):
        if old.endswith(">:\n"):
            function = old.split()[1].strip("<>:")
        if old == new or _SERIAL.sub("", old) == _SERIAL.sub("", new):
            continue
        if not _is_moved_line_number(old, new):
            raise RigError(f"{name} differs in {function}:\n- {old.strip()}\n+ {new.strip()}")
        moved.append(function)
    return moved


def _code_sections(kernel: Kernel) -> list[tuple[str, str]]:
    headers = run("list sections", ["objdump", "-h", "-w", str(kernel.build_dir / "vmlinux")])
    return re.findall(r"^ *\d+ (\S+) +(\w+) .*\bCODE\b", headers, re.MULTILINE)


def _binaries(kernel: Kernel) -> list[Path]:
    modules = [module.relative_to(kernel.build_dir) for module in kernel.modules()]
    return [Path("vmlinux.o"), *modules]


def assert_same_code(stock: Kernel, other: Kernel) -> None:
    """vmlinux.o is all of the kernel's code, before data sizes can shift its addresses."""
    for describe in (_binaries, _code_sections):
        if describe(stock) != describe(other):
            raise RigError(f"{stock.name} has {describe(stock)}, {other.name} {describe(other)}")
    for name in _binaries(stock):
        listings = _disassembly(stock.build_dir / name), _disassembly(other.build_dir / name)
        if moved := compare_listings(str(name), *listings):
            print(f"      {name}: constants taken for line numbers in {', '.join(moved)}")
