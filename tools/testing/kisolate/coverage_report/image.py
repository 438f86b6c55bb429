# SPDX-License-Identifier: GPL-2.0
"""A kernel or module as it would lie in memory, in one flat address space.

A module is laid out and relocated here, so that no later step needs to know
whether it looks at a module or at vmlinux.
"""

from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from . import InputError
from .elf import Elf, Symbol

_FIRST_SECTION = 0x1000_0000
_FIRST_IMPORT = 0x7000_0000
_SPACING = 0x1000
_PC_RELATIVE_WIDTH = {2: 4, 4: 4, 24: 8}  # R_X86_64_PC32, PLT32 and PC64


class Segment(NamedTuple):
    name: str
    address: int
    data: bytes
    is_code: bool


class Label(NamedTuple):
    name: str
    address: int
    size: int


class Image:
    def __init__(self, path: Path, places: dict[str, int] | None = None) -> None:
        """With @places, the file holds code as it ran at those addresses; the rest is left out."""
        elf = Elf(path)
        if not elf.symbols:
            raise InputError(f"{path} has no symbols")
        self.path = path
        self.is_relocatable = elf.is_relocatable
        self.is_booted = places is not None
        if places is None:
            self._bases = self._lay_out(elf)
        else:
            self._bases = [places.get(section.name, 0) for section in elf.sections]
        addresses = [self._address_of(symbol, i) for i, symbol in enumerate(elf.symbols)]
        self.segments = [
            Segment(section.name, self._bases[i], self._load(elf, i, addresses), section.is_code)
            for i, section in enumerate(elf.sections)
            if section.has_content and self._bases[i]
        ]
        self._by_address = sorted(self.segments, key=lambda segment: segment.address)
        self._starts = [segment.address for segment in self._by_address]

        self.labels: dict[str, list[Label]] = {}
        functions: dict[int, Label] = {}
        for symbol, address in zip(elf.symbols, addresses, strict=True):
            if not symbol.name:
                continue
            label = Label(symbol.name, address, symbol.size)
            self.labels.setdefault(symbol.name, []).append(label)
            in_code = symbol.section < len(elf.sections) and elf.sections[symbol.section].is_code
            # Of the names for one address, a function's tells the most.
            if in_code and (address not in functions or symbol.is_function):
                functions[address] = label
        self._code_labels = [functions[address] for address in sorted(functions)]
        self._code_starts = sorted(functions)

    def segment_at(self, address: int) -> Segment | None:
        segment = self._by_address[bisect_right(self._starts, address) - 1]
        return segment if 0 <= address - segment.address < len(segment.data) else None

    def read(self, address: int, size: int) -> bytes:
        """Fewer bytes than asked for, if the segment ends or there is none."""
        segment = self.segment_at(address)
        if segment is None:
            return b""
        start = address - segment.address
        return segment.data[start : start + size]

    def relative(self, address: int) -> int:
        """The target of a `.long target - .` at this address."""
        return address + int.from_bytes(self.read(address, 4), "little", signed=True)

    def table(self, section: str, start: str, stop: str, entry_size: int) -> range:
        """Entry addresses: between two symbols in vmlinux, or of a module's section."""
        if self.is_booted:
            return range(0)
        if start in self.labels and stop in self.labels:
            return range(self.labels[start][0].address, self.labels[stop][0].address, entry_size)
        for segment in self.segments:
            if segment.name == section:
                return range(segment.address, segment.address + len(segment.data), entry_size)
        return range(0)

    def label_before(self, address: int) -> Label:
        """The nearest symbol at or before some code, or else its section."""
        segment = self.segment_at(address)
        if segment is None:
            return Label("", 0, 0)
        index = bisect_right(self._code_starts, address) - 1
        if index >= 0 and self._code_starts[index] >= segment.address:
            return self._code_labels[index]
        return Label(segment.name, segment.address, len(segment.data))

    def describe(self, address: int) -> str:
        label = self.label_before(address)
        return f"{label.name}+{address - label.address:#x}"

    @staticmethod
    def _lay_out(elf: Elf) -> list[int]:
        """The address of each section; 0 for one that is not loaded."""
        if not elf.is_relocatable:
            return [section.address for section in elf.sections]
        bases, free = [], _FIRST_SECTION
        for section in elf.sections:
            bases.append(free if section.is_loaded else 0)
            if section.is_loaded:
                free += (section.size // _SPACING + 2) * _SPACING
        return bases

    def _address_of(self, symbol: Symbol, index: int) -> int:
        if not self.is_relocatable or symbol.section >= len(self._bases):
            return symbol.value
        if symbol.section == 0:
            return _FIRST_IMPORT + index * 16
        return self._bases[symbol.section] + symbol.value

    def _load(self, elf: Elf, index: int, addresses: list[int]) -> bytes:
        content = elf.content(elf.sections[index])
        if not self.is_relocatable or self.is_booted:
            return content
        data = bytearray(content)
        # Branches and the tables that we read are all PC-relative.
        for offset, kind, symbol, addend in elf.relocations(index):
            if width := _PC_RELATIVE_WIDTH.get(kind):
                value = addresses[symbol] + addend - (self._bases[index] + offset)
                data[offset : offset + width] = (value % 256**width).to_bytes(width, "little")
        return bytes(data)
