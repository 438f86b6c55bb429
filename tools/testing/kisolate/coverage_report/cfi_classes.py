# SPDX-License-Identifier: GPL-2.0
"""The reasons why a call or a return has no CFI check."""

from .branches import Kind
from .classes import BranchClass, Evidence, is_inline_assembly_return
from .exemptions import opted_out


def _is_assembly(site: Evidence) -> bool:
    return site.origin is not None and site.origin.is_assembly


def _is_static_call_trampoline(site: Evidence) -> bool:
    label = site.image.label_before(site.address)
    return label.name.startswith("__SCT__") and label.address == site.address


def _is_opted_out(site: Evidence) -> bool:
    feature = "CFI_RETURNS" if site.branch.kind is Kind.RETURN else "CFI"
    return site.origin is not None and opted_out(site.origin, feature)


def _is_indirect(site: Evidence) -> bool:
    return site.branch.kind is not Kind.RETURN


def _is_computed_goto(site: Evidence) -> bool:
    return site.branch.kind is Kind.JUMP and site.origin is not None


_NOCFI = BranchClass(
    "nocfi",
    "Calls in __nocfi functions, which reach firmware and other code that has no tags.",
    _is_indirect,
)

# The first that applies is the branch's class.
CLASSES = (
    BranchClass(
        "assembly",
        "In .S files that Makefile.objects does not list: entry code, trampolines and the like.",
        _is_assembly,
    ),
    BranchClass(
        "static-call",
        "Static call trampolines that have no target. Their call sites are patched inline.",
        _is_static_call_trampoline,
    ),
    BranchClass(
        "inline-assembly",
        "Returns of the few functions that C files define in asm() statements.",
        is_inline_assembly_return,
    ),
    BranchClass("opted-out", "Objects whose Kbuild file turns the check off.", _is_opted_out),
    BranchClass("goto", "Computed gotos, whose labels have no prototype.", _is_computed_goto),
    _NOCFI,
)


def classify(site: Evidence, nocfi: bool) -> BranchClass | None:
    """@nocfi: nothing says that this is any other call than one of a __nocfi function."""
    candidates = (known for known in CLASSES if nocfi or known is not _NOCFI)
    return next((known for known in candidates if known.applies(site)), None)
