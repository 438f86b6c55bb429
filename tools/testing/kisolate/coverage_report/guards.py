# SPDX-License-Identifier: GPL-2.0
"""Decides from the instructions whether a branch has a working ret2usr guard.

return:  cmpq $0,(%rsp); jo 1f; RETURN; ...; 1: ud1 %eax,%ecx
call:    test %r,%r; jno 1f; ud1 %r32,%edx; 1: [kCFI check] CALL *%r
jump:    test %r,%r; jno 1f; ud1 %r32,%ebx; 1: [kCFI check] JUMP *%r
load:    cmpq $-OFFSET,%base; jno 1f; ud1 OFFSET(%base),%esi; 1:

Where CFI checks the same branch, the two share a trap:

return:  mov (%rsp),%r11; bt $63,%r11; add -4(%r11),%r11d; sub; jne; RETURN
call:    test %r11,%r11; jo 1f; mov; add; je 2f; 1: ud2; 2: CALL *%r11

In position-independent text, that return has a lea into %r10 before its sub.
In an assembly helper, it reads 8(%rsp) and has a pop before its jne.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise

from .branches import Branch, Kind, Scan
from .disassembly import Instruction, direct_target
from .image import Image
from .tables import Tables

_RETURN_TRAP = bytes.fromhex("0fb9c8")
_TRAP_MARK = {Kind.CALL: "%edx", Kind.JUMP: "%ebx"}
_KCFI_CHECK = ["mov", "add", "je", "ud2"]
# Each with where it finds the return address.
_CALLER_CHECKS = (
    (["mov", "bt", "add", "sub", "jne"], "(%rsp)"),
    (["mov", "bt", "add", "lea", "sub", "jne"], "(%rsp)"),
    (["mov", "bt", "add", "sub", "pop", "jne"], "0x8(%rsp)"),
)
_CALLER_OPERANDS = ["$0x3f,%r11", "-0x4(%r11),%r11d"]
_UNCHECKED_MARK = "nopl 0x6966636e(%rax)"
_LOAD_TRAP = re.compile(r"(-?0x[0-9a-f]+)?\((%r\w+)\),%esi")


class Flaw(StrEnum):
    MISSING = "no guard"
    WRONG_REGISTER = "the guard tests another register"
    WRONG_TRAP = "the guard does not lead to the right trap"
    NOT_IN_TABLE = "the guard is not in the guard table, and is never armed"
    BYPASSED = "a jump leads past the guard"


def _low_half(register: str) -> str:
    return f"{register}d" if register[2].isdigit() else f"%e{register[2:]}"


def _mnemonics(instructions: Sequence[Instruction]) -> list[str]:
    return [instruction.mnemonic for instruction in instructions]


class Guards:
    def __init__(self, image: Image, tables: Tables, scan: Scan) -> None:
        self._image = image
        self._tables = tables
        self._scan = scan
        # The jumps of all guards met so far, sound or not.
        self._met: set[int] = set()

    def flaw(self, branch: Branch) -> Flaw | None:
        """None if the branch is guarded."""
        if branch.kind is Kind.RETURN:
            return self._return_flaw(branch)
        if branch.kind in _TRAP_MARK and branch.register:
            return self._register_flaw(branch, branch.register)
        return Flaw.MISSING

    def loads(self) -> list[tuple[Instruction, Flaw | None]]:
        """The trap of each load guard, and what is wrong with that guard."""
        return [
            (sequence[-1], self._load_flaw(sequence, int(match[1] or "0", 16), match[2]))
            for sequence in self._scan.traps
            if (match := _LOAD_TRAP.fullmatch(sequence[-1].operands))
        ]

    def stray_entries(self) -> list[int]:
        """Once all is judged: what would be armed although it is no guard."""
        return sorted(self._tables.guards - self._met)

    def _return_flaw(self, branch: Branch) -> Flaw | None:
        for check, slot in _CALLER_CHECKS:
            shared = branch.before[-len(check) :]
            if _mnemonics(shared) != check:
                continue
            self._met.add(shared[1].address)
            operands = [instruction.operands for instruction in shared[:3]]
            if operands != [f"{slot},%r11", *_CALLER_OPERANDS]:
                return Flaw.WRONG_REGISTER
            return self._placement_flaw([*shared, branch.instruction])

        guard = branch.before[-2:]
        if _mnemonics(guard) != ["cmpq", "jo"] or guard[0].operands != "$0x0,(%rsp)":
            return Flaw.MISSING
        jump = guard[1]
        self._met.add(jump.address)
        if self._image.read(direct_target(self._image, jump), len(_RETURN_TRAP)) != _RETURN_TRAP:
            return Flaw.WRONG_TRAP
        return self._placement_flaw([*guard, branch.instruction])

    def _register_flaw(self, branch: Branch, register: str) -> Flaw | None:
        between = len(_KCFI_CHECK) if self._has_kcfi_check(branch) else 0
        if between and _mnemonics(shared := branch.before[-between - 2 :])[:2] == ["test", "jo"]:
            return self._shared_trap_flaw([*shared, branch.instruction], register)
        if branch.before and str(branch.before[-1]) == _UNCHECKED_MARK:
            between = 1

        sequence = branch.before[-between - 3 :]
        if _mnemonics(sequence[:3]) != ["test", "jno", "ud1"]:
            return Flaw.MISSING
        test, jump, trap = sequence[:3]
        self._met.add(jump.address)
        if test.operands != f"{register},{register}":
            return Flaw.WRONG_REGISTER
        if trap.operands != f"{_low_half(register)},{_TRAP_MARK[branch.kind]}":
            return Flaw.WRONG_TRAP
        if direct_target(self._image, jump) != trap.end:
            return Flaw.WRONG_TRAP
        return self._placement_flaw([*sequence, branch.instruction])

    def _shared_trap_flaw(self, sequence: Sequence[Instruction], register: str) -> Flaw | None:
        test, jump, *_, trap, _ = sequence
        self._met.add(jump.address)
        if test.operands != f"{register},{register}":
            return Flaw.WRONG_REGISTER
        if direct_target(self._image, jump) != trap.address:
            return Flaw.WRONG_TRAP
        return self._placement_flaw(sequence)

    def _load_flaw(self, sequence: Sequence[Instruction], offset: int, base: str) -> Flaw | None:
        if _mnemonics(sequence) != ["cmp", "jno", "ud1"]:
            return Flaw.MISSING
        compare, jump, trap = sequence
        self._met.add(jump.address)
        if compare.operands != f"${-offset % 2**64:#x},{base}":
            return Flaw.WRONG_REGISTER
        if direct_target(self._image, jump) != trap.end:
            return Flaw.WRONG_TRAP
        return self._placement_flaw(sequence)

    @staticmethod
    def _has_kcfi_check(branch: Branch) -> bool:
        """The check may follow the guard only if it leaves the target alone."""
        check = branch.before[-len(_KCFI_CHECK) :]
        if _mnemonics(check) != _KCFI_CHECK or not branch.register:
            return False
        return not any(i.operands.endswith(f",{_low_half(branch.register)}") for i in check[:2])

    def _placement_flaw(self, sequence: Sequence[Instruction]) -> Flaw | None:
        """The second instruction is the one to arm; the only way in is through the first."""
        if any(first.end != second.address for first, second in pairwise(sequence)):
            return Flaw.MISSING
        if sequence[1].address not in self._tables.guards:
            return Flaw.NOT_IN_TABLE
        inside = range(sequence[0].address, sequence[-1].end)
        for instruction in sequence[1:]:
            address = instruction.address
            if (
                address in self._tables.hidden_targets
                or any(source not in inside for source in self._scan.sources.get(address, ()))
                or self._image.label_before(address).address == address
            ):
                return Flaw.BYPASSED
        return None
