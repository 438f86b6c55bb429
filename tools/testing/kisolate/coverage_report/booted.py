# SPDX-License-Identifier: GPL-2.0
"""Writes what runs in a snapshot back into copies of the files that it was loaded from."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import InputError
from .elf import Elf, Section
from .image import Image
from .jumps import Jumps
from .snapshot import Snapshot


class Booted(NamedTuple):
    """@image has only the code that stays after boot, at the addresses where it runs."""

    image: Image
    original: Path
    jumps: Jumps


def _staying(elf: Elf, freed: range) -> Iterator[Section]:
    """Init code is freed, and replacement code has been copied to where it runs."""
    for section in elf.sections:
        is_init = section.name.startswith((".init", ".altinstr_")) or section.address in freed
        if section.is_code and not is_init:
            yield section


def _copy(elf: Elf, places: dict[str, int], snapshot: Snapshot, scratch: Path) -> Booted:
    data = bytearray(elf.path.read_bytes())
    for section in elf.sections:
        if section.name in places:
            code = snapshot.read(places[section.name], section.size)
            data[section.offset : section.offset + section.size] = code
    copy = scratch / elf.path.name
    copy.write_bytes(data)
    return Booted(Image(copy, places), elf.path, Jumps(snapshot))


def booted_images(files: list[Path], directory: Path, scratch: Path) -> Iterator[Booted]:
    """@files begin with vmlinux. Of the modules, those that were loaded are given."""
    vmlinux, *modules = files
    elf = Elf(vmlinux)
    symbols = {symbol.name: symbol.value for symbol in elf.symbols}
    if "init_top_pgt" not in symbols:
        raise InputError(f"{vmlinux} is no kernel")
    snapshot = Snapshot(directory, symbols)

    init = range(symbols["__init_begin"], symbols["__init_end"])
    yield _copy(elf, {s.name: s.address for s in _staying(elf, init)}, snapshot, scratch)

    for module in modules:
        if loaded := snapshot.sections.get(module.stem.replace("-", "_")):
            elf = Elf(module)
            names = [section.name for section in _staying(elf, range(0))]
            if missing := set(names) - loaded.keys():
                raise InputError(f"the snapshot does not say where {min(missing)} of {module} is")
            yield _copy(elf, {name: loaded[name] for name in names}, snapshot, scratch)
