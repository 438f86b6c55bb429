# SPDX-License-Identifier: GPL-2.0
"""Reads the code that the loader puts between far text and the rest, out of a snapshot.

stub:    jmp *slot(%rip)  |  push slot(%rip); jmp PUSHED  |  a retpoline to a constant
entry:   endbr64 or a NOP, then one of the first two
thunk:   ret  |  a retpoline through a register  |  push %reg; jmp PUSHED
"""

import re
from typing import NamedTuple

from . import InputError
from .snapshot import KERNEL_MAP, Snapshot

_SIZE = 16
# A stub, a static call's trampoline and an entry.
_LONGEST_CHAIN = 3
_REGISTERS = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di", *range(8, 16))

_ENTRY = rb"(?:\xf3\x0f\x1e\xfa|\x0f\x1f\x40\x00)?"
_OVER_INT3 = rb"\xe8\x01\x00\x00\x00\xcc"
_THROUGH_SLOT = re.compile(_ENTRY + rb"\xff\x25(.{4})", re.S)
_PUSH_SLOT = re.compile(_ENTRY + rb"\xff\x35(.{4})\xe9(.{4})", re.S)
_CONSTANT = re.compile(rb"\xe8\x02\x00\x00\x00\xcc\xcc\x48\xc7\x04\x24(.{4})\xc3", re.S)
_TRAMPOLINE = re.compile(rb"\xe9(.{4})\x0f\xb9\xcc", re.S)
_STORE_REGISTER = re.compile(_OVER_INT3 + rb"([\x48\x4c])\x89(.)\x24\xc3", re.S)
_PUSH_REGISTER = re.compile(rb"([\x40\x41])([\x50-\x57])\xe9(.{4})", re.S)
_PUSHED = re.compile(_OVER_INT3 + rb"\x48\x8d\x64\x24\x08\xc3")


class Thunk(NamedTuple):
    name: str
    register: str | None  # None for a return thunk


def _signed(field: bytes) -> int:
    return int.from_bytes(field, "little", signed=True)


def _relative(address: int, match: re.Match[bytes], group: int) -> int:
    return address + match.end(group) + _signed(match[group])


def _retpoline(is_high: int, low_bits: int) -> Thunk:
    name = f"r{_REGISTERS[8 * bool(is_high) + (low_bits & 7)]}"
    return Thunk(f"the loader's retpoline through {name}", f"%{name}")


class Jumps:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def follow(self, target: int) -> int | Thunk:
        """What a direct branch that leaves its own file comes to: other code, or a thunk."""
        # Far text reaches nothing else but its init text, which is gone.
        if target < KERNEL_MAP and (code := self._snapshot.peek(target, _SIZE)):
            if thunk := self._thunk(target, code):
                return thunk
            if self._step(target) is None:
                raise InputError(f"far text branches to {target:#x}, which is no stub")

        for _ in range(_LONGEST_CHAIN):
            if (onward := self._step(target)) is None:
                break
            target = onward
        return target

    def _ends_in_retpoline(self, address: int, match: re.Match[bytes], group: int) -> bool:
        return bool(_PUSHED.match(self._snapshot.peek(_relative(address, match, group), _SIZE)))

    def _thunk(self, address: int, code: bytes) -> Thunk | None:
        if code.startswith(b"\xc3"):
            return Thunk("the loader's return thunk", None)
        if match := _STORE_REGISTER.match(code):
            return _retpoline(match[1][0] & 4, match[2][0] >> 3)
        if (match := _PUSH_REGISTER.match(code)) and self._ends_in_retpoline(address, match, 3):
            return _retpoline(match[1][0] & 1, match[2][0])
        return None

    def _step(self, address: int) -> int | None:
        code = self._snapshot.peek(address, _SIZE)
        if match := _TRAMPOLINE.match(code):
            return _relative(address, match, 1)
        if match := _CONSTANT.match(code):
            return _signed(match[1]) % 2**64
        if match := _THROUGH_SLOT.match(code):
            return self._slot(_relative(address, match, 1))
        if (match := _PUSH_SLOT.match(code)) and self._ends_in_retpoline(address, match, 2):
            return self._slot(_relative(address, match, 1))
        return None

    def _slot(self, address: int) -> int:
        if not self._snapshot.is_read_only(address):
            raise InputError(f"a jump takes its target from {address:#x}, which is not read-only")
        return int.from_bytes(self._snapshot.read(address, 8), "little")
