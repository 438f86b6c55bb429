# SPDX-License-Identifier: GPL-2.0
"""An image's instructions, as binutils' objdump decodes them."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from . import InputError
from .image import Image

_SECTION_HEADING = "Disassembly of section "
# binutils 2.40 does not know lkgs, and would lose step for the rest of the function.
_LKGS, _NOP4 = bytes.fromhex("f20f00f7"), bytes.fromhex("0f1f4000")
_PREFIXES = frozenset(
    ["cs", "ds", "es", "ss", "fs", "gs", "notrack", "bnd", "rep", "repz", "repnz", "lock"]
    + ["data16", "addr32"]
)


class Instruction(NamedTuple):
    address: int
    size: int
    mnemonic: str  # without prefixes
    operands: str  # AT&T syntax

    @property
    def end(self) -> int:
        return self.address + self.size

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}".rstrip()


def _parse(address: int, raw: str, text: str) -> Instruction:
    words = text.split()
    while len(words) > 1 and (words[0] in _PREFIXES or words[0].startswith("rex")):
        del words[0]
    size = (len(raw.rstrip()) + 1) // 3
    return Instruction(address, size, words[0], words[1] if len(words) > 1 else "")


def disassemble(image: Image) -> Iterator[Instruction]:
    """Every instruction of every executable section, at its address in the image."""
    command = ["objdump", "--disassemble", "--disassemble-zeroes", "--wide"]
    if image.is_booted:
        command += [f"--section={segment.name}" for segment in image.segments]
    sections = (segment for segment in image.segments if segment.is_code)
    base = 0
    with tempfile.NamedTemporaryFile() as copy, tempfile.TemporaryFile("w+") as errors:
        copy.write(image.path.read_bytes().replace(_LKGS, _NOP4))
        copy.flush()
        try:
            objdump = subprocess.Popen(
                [*command, copy.name],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                errors="replace",
                env=os.environ | {"LC_ALL": "C"},
            )
        except FileNotFoundError as error:
            raise InputError("objdump is missing: install binutils") from error
        with objdump:
            for line in objdump.stdout or ():
                fields = line.split("\t")
                if len(fields) == 3:
                    yield _parse(base + int(fields[0][:-1], 16), fields[1], fields[2])
                elif line.startswith(_SECTION_HEADING):
                    section = next(sections, None)
                    if section is None or line != f"{_SECTION_HEADING}{section.name}:\n":
                        raise InputError(f"{image.path}: unexpected from objdump: {line.strip()}")
                    base = section.address if image.is_relocatable else 0
        errors.seek(0)
        if objdump.returncode or next(sections, None):
            raise InputError(f"objdump did not get through {image.path}: {errors.read().strip()}")


def direct_target(image: Image, branch: Instruction) -> int:
    """Where a direct call or jump goes; objdump knows nothing of relocations."""
    width = 4 if branch.size >= 5 else 1
    distance = int.from_bytes(image.read(branch.end - width, width), "little", signed=True)
    return branch.end + distance
