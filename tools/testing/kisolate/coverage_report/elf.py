# SPDX-License-Identifier: GPL-2.0
"""The sections, symbols and relocations of an x86-64 ELF file."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import InputError

_MAGIC = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<16xHH20xQ12xHH")
_SECTION = struct.Struct("<IIQQQQII16x")
_SYMBOL = struct.Struct("<IBxHQQ")
_RELA = struct.Struct("<QIIq")
_ET_REL, _EM_X86_64 = 1, 62
_SHT_SYMTAB, _SHT_RELA, _SHT_NOBITS = 2, 4, 8
_SHF_ALLOC, _SHF_EXECINSTR = 2, 4
_STT_FUNC, _STB_WEAK = 2, 2


class Section(NamedTuple):
    name: str
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _SHF_EXECINSTR) and self.has_content

    @property
    def is_loaded(self) -> bool:
        return bool(self.flags & _SHF_ALLOC)

    @property
    def has_content(self) -> bool:
        return self.kind != _SHT_NOBITS and self.size > 0


class Symbol(NamedTuple):
    name: str
    section: int  # an index into Elf.sections; 0 if undefined
    value: int
    size: int
    is_function: bool
    is_weak: bool


class Relocation(NamedTuple):
    offset: int
    kind: int
    symbol: int  # an index into Elf.symbols
    addend: int


def _string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="replace")


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._data = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        if not self._data.startswith(_MAGIC):
            raise InputError(f"{path} is not a 64-bit ELF file (is it compressed?)")
        try:
            kind, machine, table, count, names = _HEADER.unpack_from(self._data)
            if machine != _EM_X86_64:
                raise InputError(f"{path} is not built for x86-64")
            self.is_relocatable: bool = kind == _ET_REL
            self.sections = self._read_sections(table, count, names)
            self.symbols = self._read_symbols()
        except (struct.error, IndexError, ValueError) as error:
            raise InputError(f"{path} is truncated or damaged") from error

    def content(self, section: Section) -> bytes:
        return self._data[section.offset : section.offset + section.size]

    def relocations(self, index: int) -> Iterator[Relocation]:
        """Those that apply to the section with this index."""
        for section in self.sections:
            if section.kind == _SHT_RELA and section.info == index:
                yield from map(Relocation._make, _RELA.iter_unpack(self.content(section)))

    def _read_sections(self, table: int, count: int, names: int) -> list[Section]:
        rows = [_SECTION.unpack_from(self._data, table + i * _SECTION.size) for i in range(count)]
        strings = self.content(Section("", *rows[names][1:]))
        return [Section(_string(strings, row[0]), *row[1:]) for row in rows]

    def _read_symbols(self) -> list[Symbol]:
        table = next((s for s in self.sections if s.kind == _SHT_SYMTAB), None)
        if table is None:
            return []
        strings = self.content(self.sections[table.link])
        return [
            Symbol(
                _string(strings, name),
                section,
                value,
                size,
                is_function=info & 0xF == _STT_FUNC,
                is_weak=info >> 4 == _STB_WEAK,
            )
            for name, info, section, value, size in _SYMBOL.iter_unpack(self.content(table))
        ]
