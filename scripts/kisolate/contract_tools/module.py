# SPDX-License-Identifier: GPL-2.0
"""What a finished module imports, offers and calls.

caps/survey.c finds the same in a module's object, before objtool and modpost add their tables.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from coverage_report import InputError
from coverage_report.elf import Section, Symbol

from .catalog import Kind
from .compression import as_elf, read_file, section_content, unpack

_R_X86_64_64, _RELATIVE = 1, (2, 4)
_MODRM_RIP_MASK, _MODRM_RIP = 0xC7, 0x05
_MOV_EAX, _NOP = 0xB8, 0x90
_TAG_OFFSET, _TRAP_TO_TAG = 15, 10
_KSYMTAB_ENTRY = 12
_TRAPS = ("__kcfi_traps", ".kcfi_traps")
_ENTRY_POINTS = ("init_module", "cleanup_module")
_CONTRACTS = ".comment.kisolate_contracts"
_NAME_PREFIXES = {Kind.ENTRY: "entry_", Kind.CALL_OUT: "call_"}
_THIS_MODULE = ".gnu.linkonce.this_module"

# These point at functions, and nobody calls through them.
_NO_POINTERS = (
    *("__mcount_loc", "__patchable_function_entries"),
    *("_error_injection_whitelist", "_kprobe_blacklist", ".init_kisolate_arguments"),
)
_THUNK = re.compile(r"__(x86|llvm)_(indirect_(call_|jump_)?thunk|retpoline)_\w+")
# Once it is confined, a module no longer refers to these.
_NO_IMPORT = re.compile(rf"|{_THUNK.pattern}|__kisolate_check_origin")


@dataclass(frozen=True)
class Routine:
    """One of the module's functions. @tag is its prototype's kCFI tag, if the module has tags."""

    name: str
    tag: int | None


@dataclass(frozen=True)
class _Reference:
    section: int
    position: int
    kind: int
    symbol: Symbol
    offset: int
    is_branch: bool


def _takes_address(section: Section, reference: _Reference) -> bool:
    """The tables of objtool and of the guards hold distances, and a pointer is an address."""
    if section.is_code:
        return not reference.is_branch
    return reference.kind == _R_X86_64_64 and section.name not in _NO_POINTERS


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = unpack(path, read_file(path))
        if not data.startswith(b"\x7fELF"):
            raise InputError(f"{path} is not a kernel module")
        self._elf = as_elf(path, data)
        if any(s.has_content and s.offset + s.size > len(data) for s in self._elf.sections):
            raise InputError(f"{path} is truncated or damaged")

        self._info = dict(entry.partition("=")[::2] for entry in self._strings(".modinfo"))
        if self.section(_THIS_MODULE) is None or "name" not in self._info:
            raise InputError(f"{path} is not a kernel module")
        if not self._elf.symbols:
            raise InputError(f"{path} has been stripped of its symbols")

        self.name = self._info["name"]
        self.release = self._info.get("vermagic", "").partition(" ")[0]
        self.depends = re.findall(r"\w+", self._info.get("depends", "").replace("-", "_"))
        self.is_in_tree = "intree" in self._info
        self.is_confined = any(s.name == "kisolate_gates" and s.section for s in self._elf.symbols)

        # For each import, whether it is called.
        self.imports: dict[str, bool] = {}
        # Functions whose address is taken, but for those of module_init() and module_exit().
        self.callbacks: list[Routine] = []
        self.exports: list[Routine] = []
        # The functions that call through a pointer, by the tag that they check, or else None.
        self.indirect_calls: dict[int | None, list[str]] = {}
        try:
            self._survey()
        except (struct.error, IndexError) as error:
            raise InputError(f"{path} is truncated or damaged") from error

    def section(self, name: str) -> bytes | None:
        return section_content(self._elf, name)

    def function_names(self) -> set[str]:
        return {symbol.name for symbol in self._elf.symbols if symbol.is_function}

    def contracts(self) -> list[tuple[Kind, str]]:
        """The kind and the name of each contract that it was built with."""
        if not self.is_confined:
            raise InputError(f"{self.path} is not confined")
        if self.section(_CONTRACTS) is None:
            raise InputError(f"{self.path} has no section {_CONTRACTS}; build it again")
        try:
            used = [(Kind(entry[0]), entry[1:]) for entry in self._strings(_CONTRACTS)]
        except ValueError as error:
            raise InputError(f"{self.path} is from another version of kisolate") from error
        return [(kind, name.removeprefix(_NAME_PREFIXES.get(kind, ""))) for kind, name in used]

    def _strings(self, section: str) -> list[str]:
        text = (self.section(section) or b"").decode(errors="replace")
        return [entry for entry in text.split("\0") if entry]

    def _references(self) -> Iterator[_Reference]:
        for index, section in enumerate(self._elf.sections):
            if not section.is_loaded or section.name.startswith(".discard"):
                continue
            content = self._elf.content(section)
            for position, kind, number, offset in self._elf.relocations(index):
                is_branch = False
                # In an instruction, a distance counts from behind itself.
                if section.is_code and position and kind in _RELATIVE:
                    offset += 4
                    is_branch = content[position - 1] & _MODRM_RIP_MASK != _MODRM_RIP
                symbol = self._elf.symbols[number]
                yield _Reference(index, position, kind, symbol, symbol.value + offset, is_branch)

    def _word(self, section: int, offset: int) -> int:
        content = self._elf.content(self._elf.sections[section])
        return int(struct.unpack_from("<I", content, offset)[0])

    def _routine(self, function: Symbol) -> Routine:
        code, entry = self._elf.content(self._elf.sections[function.section]), function.value
        name = function.name.partition(".")[0]
        start = entry - _TAG_OFFSET - 1
        if start >= 0 and code[start] == _MOV_EAX and code[entry - 1] == _NOP:
            return Routine(name, self._word(function.section, entry - _TAG_OFFSET))
        return Routine(name, None)

    def _survey(self) -> None:
        functions = [
            symbol
            for symbol in self._elf.symbols
            if symbol.is_function and symbol.section and symbol.size
            if not symbol.name.startswith(("__pfx_", "__cfi_"))
        ]
        # Local symbols come first, and are the names that the source has.
        entries = {(symbol.section, symbol.value): symbol for symbol in reversed(functions)}
        ends = {(s.section, s.value) for s in functions if s.name in _ENTRY_POINTS}

        def around(section: int, offset: int) -> str:
            inside = (
                s for s in functions if s.section == section and 0 <= offset - s.value < s.size
            )
            return next((symbol.name.partition(".")[0] for symbol in inside), "?")

        taken: set[tuple[int, int]] = set()
        calls: dict[int | None, set[str]] = {}
        for reference in self._references():
            section, symbol = self._elf.sections[reference.section], reference.symbol
            place = (symbol.section, reference.offset)
            if not symbol.section:
                if _THUNK.fullmatch(symbol.name) and section.is_code:
                    calls.setdefault(None, set()).add(around(reference.section, reference.position))
                elif section.name != ".static_call_sites" and not _NO_IMPORT.fullmatch(symbol.name):
                    is_called = self.imports.get(symbol.name, False)
                    self.imports[symbol.name] = is_called or reference.is_branch
            elif section.name in _TRAPS:
                tag = -self._word(symbol.section, reference.offset - _TRAP_TO_TAG) % 2**32
                calls.setdefault(tag, set()).add(around(*place))
            elif place not in entries:
                continue
            elif section.name.startswith("__ksymtab"):
                if not reference.position % _KSYMTAB_ENTRY:
                    self.exports.append(self._routine(symbol if symbol.size else entries[place]))
            elif _takes_address(section, reference):
                taken.add(place)

        self.callbacks = [self._routine(entries[place]) for place in sorted(taken - ends)]
        if len(calls) > 1:
            calls.pop(None, None)
        self.indirect_calls = {tag: sorted(callers) for tag, callers in calls.items()}
