# SPDX-License-Identifier: GPL-2.0
"""The memory of a guest that was booted with nokaslr, and where its modules lay.

A snapshot is a directory. "memory" is the guest's RAM, and "sections" has a
line "MODULE SECTION ADDRESS" for each section of each loaded module.
"""

from pathlib import Path

from . import InputError

_KERNEL_MAP = 0xFFFF_FFFF_8000_0000
_PRESENT, _HUGE = 0x1, 0x80
_FRAME = 0x000F_FFFF_FFFF_F000
_PAGE_SHIFT, _LEVEL_BITS = 12, 9
_PAGE = 1 << _PAGE_SHIFT


class Snapshot:
    def __init__(self, directory: Path, kernel_table: int) -> None:
        """@kernel_table is the address of level3_kernel_pgt, which maps the top 512 GiB."""
        self._table = kernel_table - _KERNEL_MAP
        self._memory = directory / "memory"
        self.sections: dict[str, dict[str, int]] = {}
        try:
            self._memory.open("rb").close()
            for line in (directory / "sections").read_text().splitlines():
                module, section, address = line.split()
                self.sections.setdefault(module, {})[section] = int(address, 16)
        except (OSError, ValueError) as error:
            raise InputError(f"{directory} is no snapshot: {error}") from error

    def _physical(self, address: int, size: int) -> bytes:
        with self._memory.open("rb") as memory:
            memory.seek(address)
            return memory.read(size)

    def _translate(self, address: int) -> int:
        frame = self._table
        for shift in (_PAGE_SHIFT + 2 * _LEVEL_BITS, _PAGE_SHIFT + _LEVEL_BITS, _PAGE_SHIFT):
            index = address >> shift & (1 << _LEVEL_BITS) - 1
            entry = int.from_bytes(self._physical(frame + 8 * index, 8), "little")
            if not entry & _PRESENT:
                raise InputError(f"{address:#x} is not mapped: is the snapshot of this kernel?")
            frame = entry & _FRAME
            if entry & _HUGE and shift != _PAGE_SHIFT:
                break
        within = (1 << shift) - 1
        return frame & ~within | address & within

    def read(self, address: int, size: int) -> bytes:
        pieces = []
        end = address + size
        while address < end:
            length = min(end - address, _PAGE - address % _PAGE)
            pieces.append(self._physical(self._translate(address), length))
            address += length
        return b"".join(pieces)
