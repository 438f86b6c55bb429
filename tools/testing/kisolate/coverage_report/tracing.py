# SPDX-License-Identifier: GPL-2.0
"""The plugin's own count of the code pointers that it could not follow back to a load."""

import struct
from collections.abc import Iterator
from pathlib import Path

from . import InputError
from .elf import Elf

_SECTION = ".discard.kisolate_origins"
_COUNTS = struct.Struct("<II")


def counts_for(image: Path) -> Iterator[tuple[int, int]]:
    """For each function: its indirect branches, and the untraced among them."""
    # The last link discards the section, so it is read from that link's input.
    path = image.with_suffix(".o")
    if not path.is_file():
        return
    elf = Elf(path)
    for section in elf.sections:
        if section.name == _SECTION:
            content = elf.content(section)
            if len(content) % _COUNTS.size:
                raise InputError(f"{path}: {_SECTION} is truncated or damaged")
            yield from _COUNTS.iter_unpack(content)
