# SPDX-License-Identifier: GPL-2.0
"""Finds every transfer of control whose target is not in the instruction."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from .disassembly import Instruction, direct_target
from .image import Image
from .jumps import Jumps, Thunk

# Room for the longest two guards that one branch can have.
_LOOK_BACK = 11
_RETURN_THUNK = re.compile(r"(__x86|srso|srso_alias|retbleed|its|call_depth)_return_thunk")
_INDIRECT_THUNK = re.compile(r"__x86_indirect_(?:\w+_)?thunk_(r\w\w?)")
_NEAR = re.compile(r"(ret|call)[wlq]?|j[a-z]+|loop[a-z]*")
_FAR = re.compile(r"(lret|iret|sysret|sysexit|ljmp|lcall|eret[su])[wlq]?")


class Kind(StrEnum):
    RETURN = "return"
    CALL = "call"
    JUMP = "jump"
    FAR = "far"


class Branch(NamedTuple):
    kind: Kind
    instruction: Instruction
    register: str | None  # that holds the target, as in "%rax"
    thunk: str | None
    before: tuple[Instruction, ...]

    def __str__(self) -> str:
        return f"{self.instruction.mnemonic} {self.thunk}" if self.thunk else str(self.instruction)

    def spelled_before(self) -> str:
        return "; ".join(map(str, self.before))


@dataclass
class Scan:
    branches: list[Branch] = field(default_factory=list)
    # Each ud1 instruction, after the two that precede it.
    traps: list[tuple[Instruction, ...]] = field(default_factory=list)
    undecodable: list[Instruction] = field(default_factory=list)
    # For each target of a direct jump or call, where those come from.
    sources: dict[int, list[int]] = field(default_factory=dict)


def _thunks(image: Image) -> dict[int, Thunk]:
    thunks = {}
    for name, labels in image.labels.items():
        if _RETURN_THUNK.fullmatch(name):
            thunks[labels[0].address] = Thunk(name, None)
        elif match := _INDIRECT_THUNK.fullmatch(name):
            thunks[labels[0].address] = Thunk(name, f"%{match[1]}")
    return thunks


def _kind_of(mnemonic: str) -> Kind | None:
    if _FAR.fullmatch(mnemonic):
        return Kind.FAR
    if match := _NEAR.fullmatch(mnemonic):
        return {"ret": Kind.RETURN, "call": Kind.CALL, None: Kind.JUMP}[match[1]]
    return None


def destination(image: Image, branch: Instruction, jumps: Jumps | None) -> int | Thunk:
    """Where a direct branch ends up, behind any stub or entry."""
    target = direct_target(image, branch)
    return jumps.follow(target) if jumps and not image.segment_at(target) else target


def scan(
    image: Image,
    instructions: Iterable[Instruction],
    kernel: Image | None = None,
    jumps: Jumps | None = None,
) -> Scan:
    """A module that has been loaded branches to the thunks of @kernel, or through @jumps."""
    found = Scan()
    thunks = _thunks(kernel or image)
    kinds: dict[str, Kind | None] = {}
    before: deque[Instruction] = deque(maxlen=_LOOK_BACK)

    for instruction in instructions:
        address, _, mnemonic, operands = instruction
        if mnemonic not in kinds:
            kinds[mnemonic] = _kind_of(mnemonic)
        kind = kinds[mnemonic]

        if kind is None:
            if mnemonic == "ud1":
                found.traps.append((*before, instruction)[-3:])
            elif mnemonic == "(bad)":
                found.undecodable.append(instruction)
        elif kind in (Kind.RETURN, Kind.FAR) or operands.startswith("*"):
            register = operands[1:] if re.fullmatch(r"\*%r\w+", operands) else None
            found.branches.append(Branch(kind, instruction, register, None, tuple(before)))
        else:
            target = destination(image, instruction, jumps)
            if isinstance(target, int) and target not in thunks:
                found.sources.setdefault(target, []).append(address)
            else:
                name, register = thunks[target] if isinstance(target, int) else target
                kind = kind if register else Kind.RETURN
                found.branches.append(Branch(kind, instruction, register, name, tuple(before)))
        before.append(instruction)
    return found
