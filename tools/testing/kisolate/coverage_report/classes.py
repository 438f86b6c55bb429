# SPDX-License-Identifier: GPL-2.0
"""The reasons that excuse an unguarded branch, and the evidence for each."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .branches import Branch, Kind
from .exemptions import LIST, ExemptionList, opted_out
from .image import Image
from .origins import Origin
from .tables import Tables

_STATIC_CALL_SIGNATURE = bytes.fromhex("0fb9cc")
_STATIC_CALL_SIGNATURE_OFFSET = 5
# The functions that the kernel writes in asm() statements of its C files.
_WRITTEN_IN_ASM = re.compile(
    r"__raw_callee_save_\w+|paravirt_ret0|_paravirt_ident_64|nop_func"
    r"|pv_native_(save_fl|irq_disable|irq_enable|read_cr2)"
    r"|int3_magic|just_return_func|arch_rethook_trampoline|__static_call_return"
)


class Evidence(NamedTuple):
    branch: Branch
    origin: Origin | None
    image: Image
    tables: Tables
    exemptions: ExemptionList

    @property
    def address(self) -> int:
        return self.branch.instruction.address


class BranchClass(NamedTuple):
    name: str
    reason: str
    applies: Callable[[Evidence], bool]


def _is_far(site: Evidence) -> bool:
    return site.branch.kind is Kind.FAR


def _is_paravirt_call(site: Evidence) -> bool:
    home = site.tables.home(site.address)
    return site.branch.kind is Kind.CALL and (
        site.address in site.tables.paravirt_calls
        or (home != site.address and home in site.tables.paravirt_calls)
    )


def _is_static_call_trampoline(site: Evidence) -> bool:
    label = site.image.label_before(site.address)
    signature = site.image.read(
        site.address + _STATIC_CALL_SIGNATURE_OFFSET, len(_STATIC_CALL_SIGNATURE)
    )
    return (
        label.name.startswith("__SCT__")
        and label.address == site.address
        and signature == _STATIC_CALL_SIGNATURE
    )


def _is_exempt(site: Evidence) -> bool:
    return site.origin is not None and site.origin in site.exemptions


def _is_opted_out(site: Evidence) -> bool:
    return site.origin is not None and opted_out(site.origin)


def _is_assembly_branch(site: Evidence) -> bool:
    # Not returns: the RET macro carries a guard.
    is_assembly = site.origin is not None and site.origin.is_assembly
    return is_assembly and site.branch.kind in (Kind.CALL, Kind.JUMP)


def is_inline_assembly_return(site: Evidence) -> bool:
    label = site.image.label_before(site.address)
    return (
        site.branch.kind is Kind.RETURN
        and site.address < label.address + label.size
        and _WRITTEN_IN_ASM.fullmatch(label.name) is not None
    )


# The first that applies is the branch's class.
CLASSES = (
    BranchClass(
        "far",
        "iret, sysret and far branches load a code segment too: they enter user mode,"
        " change the CPU's mode or serialise it, and no compiler emits them.",
        _is_far,
    ),
    BranchClass(
        "paravirt",
        "Marked in the alternatives table: boot turns each into a direct call, or replaces it.",
        _is_paravirt_call,
    ),
    BranchClass(
        "static-call",
        "Static call trampolines that have no target yet. The patcher fixes their size and bytes.",
        _is_static_call_trampoline,
    ),
    BranchClass(
        "exempt",
        f"Objects named in {LIST}, which gives the reason for each.",
        _is_exempt,
    ),
    BranchClass(
        "opted-out",
        "Objects whose Kbuild file sets KISOLATE_RET2USR to n.",
        _is_opted_out,
    ),
    BranchClass(
        "assembly",
        "Indirect calls and jumps in .S files, which no compiler plugin sees.",
        _is_assembly_branch,
    ),
    BranchClass(
        "inline-assembly",
        "Returns of the few functions that C files define in asm() statements.",
        is_inline_assembly_return,
    ),
)


def classify(site: Evidence) -> BranchClass | None:
    return next((known for known in CLASSES if known.applies(site)), None)
