# SPDX-License-Identifier: GPL-2.0
"""The tables in which the kernel describes its own code."""

import struct
from typing import NamedTuple

from .image import Image

_ALT_INSTR = struct.Struct("<8xHHBB")
_ALT_FLAG_DIRECT_CALL = 2
_JUMP_ENTRY_SIZE = 16
_EXCEPTION_ENTRY_SIZE = 12


class Alternative(NamedTuple):
    site: int
    replacement: range
    becomes_direct_call: bool


class Tables:
    def __init__(self, image: Image) -> None:
        guards = image.table(
            ".kisolate_guards", "__start_kisolate_guards", "__stop_kisolate_guards", 4
        )
        # The conditional jumps that boot and the module loader arm.
        self.guards = frozenset(map(image.relative, guards))

        jump_labels = image.table(
            "__jump_table", "__start___jump_table", "__stop___jump_table", _JUMP_ENTRY_SIZE
        )
        fixups = image.table(
            "__ex_table", "__start___ex_table", "__stop___ex_table", _EXCEPTION_ENTRY_SIZE
        )
        # Reached by jumps that no instruction shows.
        self.hidden_targets = {image.relative(entry + 4) for entry in (*jump_labels, *fixups)}

        alternatives = image.table(
            ".altinstructions", "__alt_instructions", "__alt_instructions_end", _ALT_INSTR.size
        )
        self._alternatives = [self._alternative(image, entry) for entry in alternatives]
        self.paravirt_calls = {a.site for a in self._alternatives if a.becomes_direct_call}
        self._homes = {byte: a.site for a in self._alternatives for byte in a.replacement}

    def home(self, address: int) -> int:
        """For replacement code, the site that it is copied to; else the address."""
        return self._homes.get(address, address)

    @staticmethod
    def _alternative(image: Image, entry: int) -> Alternative:
        _, flags, _, length = _ALT_INSTR.unpack(image.read(entry, _ALT_INSTR.size))
        start = image.relative(entry + 4)
        return Alternative(
            image.relative(entry),
            range(start, start + length),
            bool(flags & _ALT_FLAG_DIRECT_CALL),
        )
