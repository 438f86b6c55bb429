# SPDX-License-Identifier: GPL-2.0
"""Recognises the return checks of a booted kernel, and finds the function that each names.

near:    mov (%rsp),%r11; [bts]; add -4(%r11),%r11d; sub $SELF,%r11d; jne __kisolate_return; RET
far:     the same with lea SELF(%rip),%r10; sub %r10d,%r11d; jne __kisolate_far_return

Where %r10 has to be kept, the first leads to __kisolate_keeping_return instead.
An assembly helper keeps %r11 too, and goes on to one of those if its own checks fail:

direct:  push; mov 8(%rsp),%r11; [bts]; add; sub $SELF,%r11d; pop; jne; RET
padding: push; mov 8(%rsp),%r11; add; sub $SELF-16,%r11d; cmp $16,%r11d; pop; ja; [ret2usr] RET
stub:    the site is far; movslq -4(%rax),%rcx; cmpl $SELF,11(%rax,%rcx); jne; pop; [ret2usr] RET
"""

import re
from typing import NamedTuple

from .booted import Booted
from .branches import Branch, destination
from .disassembly import direct_target
from .image import Image

SLOW_PATH = "__kisolate_return"
_KERNEL_HALF = 0xFFFF_FFFF_0000_0000

_FOLLOW = r"(?:bts? \$0x3f,%r11; )?add -0x4\(%r11\),%r11d; "
_LOAD = rf"mov \(%rsp\),%r11; {_FOLLOW}"
_SUBTRACT_NEAR = r"sub \$(?P<self>0x\w+),%r11d; "
_SUBTRACT_FAR = r"lea \S+\(%rip\),%r10; sub %r10d,%r11d; "
_IN_PADDING = r"cmp \$0x10,%r11d; pop %r11; ja \w+"
_RET2USR = r"(?:; cmpq \$0x0,\(%rsp\); j\w+ \w+)?"


class _Check(NamedTuple):
    pattern: str
    slow_paths: tuple[str, ...] = ()  # its last instruction has to lead to one of these
    bias: int = 0  # from the address that it holds to the function


_CHECKS = (
    _Check(rf"{_LOAD}{_SUBTRACT_NEAR}jne \w+$", (SLOW_PATH, "__kisolate_keeping_return")),
    _Check(rf"{_LOAD}{_SUBTRACT_FAR}jne \w+$", ("__kisolate_far_return",)),
    _Check(rf"mov 0x8\(%rsp\),%r11; {_FOLLOW}{_SUBTRACT_NEAR}pop %r11; jne \w+$"),
    _Check(
        rf"mov 0x8\(%rsp\),%r11; add -0x4\(%r11\),%r11d; {_SUBTRACT_NEAR}{_IN_PADDING}{_RET2USR}$",
        bias=16,
    ),
    _Check(
        rf"mov 0x10\(%rsp\),%r11; add -0x4\(%r11\),%r11d; {_SUBTRACT_FAR}"
        rf"add \$0x10,%r11d; pop %r10; {_IN_PADDING}{_RET2USR}$"
    ),
    _Check(
        r"mov 0x10\(%rsp\),%rax; cmp \$0xffffffff80000000,%rax; jge \w+; movslq -0x4\(%rax\),%rcx;"
        r" cmpl \$(?P<self>0x\w+),0xb\(%rax,%rcx,1\); jne \w+;"
        rf" pop %rcx; pop %rax{_RET2USR}$"
    ),
)


def checked_function(booted: Booted, kernel: Image, branch: Branch) -> int | None:
    """The address that the check in front of a return names, or None if there is no check."""
    for check in _CHECKS:
        match = re.search(check.pattern, branch.spelled_before())
        if not match:
            continue
        if check.slow_paths:
            slow_paths = [
                label.address for name in check.slow_paths for label in kernel.labels.get(name, ())
            ]
            if destination(booted.image, branch.before[-1], booted.jumps) not in slow_paths:
                return None
        if "self" in match.groupdict():
            return _KERNEL_HALF | int(match["self"], 16) + check.bias
        lea = next(before for before in reversed(branch.before) if before.mnemonic == "lea")
        return direct_target(booted.image, lea)
    return None
