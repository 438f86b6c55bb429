# SPDX-License-Identifier: GPL-2.0
"""The memory of a guest that was booted with nokaslr, and where its modules lay.

A snapshot is a directory. "memory" is the guest's RAM, and "sections" has a
line "MODULE SECTION ADDRESS" for each section of each loaded module.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from . import InputError

KERNEL_MAP = 0xFFFF_FFFF_8000_0000
_PRESENT, _WRITABLE, _HUGE = 0x1, 0x2, 0x80
_FRAME = 0x000F_FFFF_FFFF_F000
_PAGE_SHIFT, _LEVEL_BITS = 12, 9
_PAGE = 1 << _PAGE_SHIFT


class _Page(NamedTuple):
    frame: int
    is_writable: bool


class Snapshot:
    def __init__(self, directory: Path, symbols: Mapping[str, int]) -> None:
        """@symbols are the kernel's."""
        self._table = symbols["init_top_pgt"] - KERNEL_MAP
        self._memory = directory / "memory"
        self._pages: dict[int, _Page | None] = {}
        self.sections: dict[str, dict[str, int]] = {}
        try:
            self._memory.open("rb").close()
            for line in (directory / "sections").read_text().splitlines():
                module, section, address = line.split()
                self.sections.setdefault(module, {})[section] = int(address, 16)
        except (OSError, ValueError) as error:
            raise InputError(f"{directory} is no snapshot: {error}") from error

        flag = symbols.get("__pgtable_l5_enabled")
        self._levels = 5 if flag and any(self._physical(flag - KERNEL_MAP, 4)) else 4

    def _physical(self, address: int, size: int) -> bytes:
        with self._memory.open("rb") as memory:
            memory.seek(address)
            return memory.read(size)

    def _walk(self, start: int) -> _Page | None:
        frame, is_writable = self._table, True
        for level in reversed(range(self._levels)):
            shift = _PAGE_SHIFT + level * _LEVEL_BITS
            index = start >> shift & (1 << _LEVEL_BITS) - 1
            entry = int.from_bytes(self._physical(frame + 8 * index, 8), "little")
            if not entry & _PRESENT:
                return None
            frame = entry & _FRAME
            is_writable &= bool(entry & _WRITABLE)
            if entry & _HUGE:
                break
        within = (1 << shift) - 1
        return _Page(frame & ~within | start & within, is_writable)

    def _page(self, address: int) -> _Page | None:
        start = address - address % _PAGE
        if start not in self._pages:
            self._pages[start] = self._walk(start)
        return self._pages[start]

    def is_read_only(self, address: int) -> bool:
        page = self._page(address)
        return page is not None and not page.is_writable

    def peek(self, address: int, size: int) -> bytes:
        """Fewer bytes than asked for, where the mapping ends."""
        pieces = []
        end = address + size
        while address < end and (page := self._page(address)):
            length = min(end - address, _PAGE - address % _PAGE)
            pieces.append(self._physical(page.frame + address % _PAGE, length))
            address += length
        return b"".join(pieces)

    def read(self, address: int, size: int) -> bytes:
        data = self.peek(address, size)
        if len(data) < size:
            raise InputError(
                f"{address + len(data):#x} is not mapped: is the snapshot of this kernel?"
            )
        return data
