# SPDX-License-Identifier: GPL-2.0
"""Which object file, made from which source, each piece of an image came from.

Code whose origin is unknown earns no excuse, so doubt always means "unknown".
"""

import re
import subprocess
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import InputError
from .elf import Elf, Symbol
from .image import Image


class Origin(NamedTuple):
    object: str  # as Kbuild names it: relative to the build directory, if inside
    source: Path

    @property
    def is_assembly(self) -> bool:
        return self.source.suffix == ".S"


class _Piece(NamedTuple):
    start: int
    end: int
    origin: Origin


def _members(image: Path) -> list[str]:
    """The objects that Kbuild linked into vmlinux or a module."""
    listing = image.with_suffix(".mod")
    if listing.is_file():
        return listing.read_text().splitlines()
    objects = []
    for archive in ("vmlinux.a", "lib/lib.a", "arch/x86/lib/lib.a"):
        if image.suffix != ".ko" and (image.parent / archive).is_file():
            ar = subprocess.run(
                ["ar", "t", archive], cwd=image.parent, capture_output=True, text=True, check=False
            )
            if ar.returncode:
                raise InputError(f"{image.parent / archive}: {ar.stderr.strip()}")
            objects += ar.stdout.splitlines()
    return list(dict.fromkeys(objects))


def _source(build: Path, name: str) -> Path | None:
    path = build / name
    record = path.with_name(f".{path.name}.cmd")
    if not record.is_file():
        return None
    with record.open(errors="replace") as lines:
        for line in lines:
            if match := re.match(r"source_.* := (.+)", line):
                return build / match[1]
    return None


def _base(image: Image, symbols: list[Symbol]) -> int | None:
    """The one address at which all of a section's symbols fit those of the image."""
    # Another object may have overridden a weak symbol.
    witnesses = [symbol for symbol in symbols if not symbol.is_weak] or symbols
    fits = [
        {
            label.address - symbol.value
            for label in image.labels[symbol.name]
            if label.size == symbol.size
        }
        for symbol in witnesses
        if symbol.name in image.labels
    ]
    bases = set.intersection(*fits) if fits else set()
    return bases.pop() if len(bases) == 1 else None


def _pieces(image: Image, path: Path, origin: Origin) -> Iterator[_Piece]:
    elf = Elf(path)
    for index, section in enumerate(elf.sections):
        if section.is_code:
            base = _base(image, [s for s in elf.symbols if s.section == index and s.name])
            if base is not None:
                yield _Piece(base, base + section.size, origin)


class Origins:
    def __init__(self, image: Image, build: Path, original: Path | None = None) -> None:
        """@original is the file in @build of which @image is a copy."""
        self._pieces: list[_Piece] = []
        for name in _members(original or image.path):
            if source := _source(build, name):
                self._pieces += _pieces(image, build / name, Origin(name, source))
        self._pieces.sort()
        self._starts = [piece.start for piece in self._pieces]

    def at(self, address: int) -> Origin | None:
        index = bisect_right(self._starts, address) - 1
        if index >= 0 and address < self._pieces[index].end:
            return self._pieces[index].origin
        return None
