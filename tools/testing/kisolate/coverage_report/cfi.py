# SPDX-License-Identifier: GPL-2.0
"""Which calls and returns of a booted kernel have a CFI check, and what those allow.

call:    mov $-TAG,%r10d; add -15(%r11),%r10d; je 1f; ud2; 1: CALL *%r11
return:  see returns.py
"""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .booted import Booted
from .branches import Branch, Kind, scan
from .cfi_classes import CLASSES, classify
from .classes import Evidence
from .disassembly import disassemble
from .exemptions import ExemptionList
from .image import Image
from .origins import Origins
from .returns import SLOW_PATH, checked_function
from .survey import Finding
from .tables import Tables

_PREAMBLE, _MOV_EAX, _NOP = 16, 0xB8, b"\x90"
_TAG_CHECK = re.compile(r"mov \$(0x\w+),%r10d; add -0xf\(%r11\),%r10d; je \w+; ud2(; lfence)?$")
_MARK = re.compile(r"nopl 0x6966636e\(%rax\)(; lfence)?$")
# Their RET or JMP is the second half of a branch that is counted where it begins.
_THUNK_OBJECTS = ("arch/x86/lib/retpoline.o", "security/kisolate/cfi/thunk.o")


class Targets(NamedTuple):
    sets: int
    mean: float
    largest: int

    @classmethod
    def of(cls, sizes: Sequence[int]) -> "Targets":
        return cls(len(sizes), statistics.fmean(sizes) if sizes else 0, max(sizes, default=0))


def _tags(image: Image) -> dict[int, int]:
    """The functions that an indirect call can reach. Boot zeroes the tags of the others."""
    tags = {}
    for name, labels in image.labels.items():
        for label in labels if name.startswith("__cfi_") else ():
            code = image.read(label.address, 5)
            if len(code) == 5 and code[0] == _MOV_EAX and any(code[1:]):
                tags[label.address + _PREAMBLE] = int.from_bytes(code[1:], "little")
    return tags


@dataclass
class CfiSurvey:
    files: list[str] = field(default_factory=list)
    found: Counter[str] = field(default_factory=Counter)
    guarded: Counter[str] = field(default_factory=Counter)
    in_thunks: int = 0
    classes: dict[str, list[Finding]] = field(
        default_factory=lambda: {known.name: [] for known in CLASSES}
    )
    unexplained: list[Finding] = field(default_factory=list)

    _kernel: Image | None = None
    _tags: dict[int, int] = field(default_factory=dict)
    _checked_calls: Counter[int] = field(default_factory=Counter)
    _marked_calls: int = 0
    _direct_calls: Counter[int] = field(default_factory=Counter)
    _returning: set[int] = field(default_factory=set)

    @property
    def _slow_path(self) -> int | None:
        """None in a kernel that is built without return checks."""
        labels = self._kernel.labels.get(SLOW_PATH) if self._kernel else None
        return labels[0].address if labels else None

    def add(self, booted: Booted, build: Path, exemptions: ExemptionList) -> None:
        """The first is vmlinux."""
        image = booted.image
        self._kernel = self._kernel or image
        name = str(booted.original.relative_to(build))
        self.files.append(name)
        self._tags |= _tags(image)
        code = scan(image, disassemble(image), self._kernel, booted.jumps)
        self._direct_calls.update({target: len(sites) for target, sites in code.sources.items()})
        origins, tables = Origins(image, build, booted.original), Tables(image)

        for branch in code.branches:
            if branch.kind is Kind.FAR or (branch.kind is Kind.RETURN and not self._slow_path):
                continue
            address = branch.instruction.address
            origin = origins.at(address)
            if origin and origin.object in _THUNK_OBJECTS:
                self.in_thunks += 1
                continue
            self.found[branch.kind] += 1
            if self._is_checked(booted, branch):
                self.guarded[branch.kind] += 1
                continue
            marked = bool(_MARK.search(branch.spelled_before()))
            self._marked_calls += marked
            site = Evidence(branch, origin, image, tables, exemptions)
            known = classify(site, nocfi=marked or not self._slow_path)
            place, source = image.describe(address), origin and origin.object
            findings = self.classes[known.name] if known else self.unexplained
            findings.append(Finding(name, place, branch.kind, str(branch), source, "no check"))

    def _is_checked(self, booted: Booted, branch: Branch) -> bool:
        if branch.kind is not Kind.RETURN:
            check = (
                _TAG_CHECK.search(branch.spelled_before()) if branch.register == "%r11" else None
            )
            if check:
                self._checked_calls[-int(check[1], 16) % 2**32] += 1
            return bool(check)

        image = booted.image
        function = checked_function(booted, self._kernel or image, branch)
        if function is None:
            return False
        if image.label_before(function).address == function:
            self._returning.add(function)
            return True
        # A weak function that was overridden has lost its symbol, but not its padding.
        return function % _PREAMBLE == 0 and image.read(function - 1, 1) == _NOP

    def targets(self) -> dict[str, Targets]:
        functions = Counter(self._tags.values())
        return {
            "prototype": Targets.of(list(functions.values())),
            "call site": Targets.of([functions[tag] for tag in self._checked_calls.elements()]),
            "function": Targets.of([self._return_sites(entry) for entry in self._returning]),
        }

    def _return_sites(self, function: int) -> int:
        sites = self._direct_calls[function]
        if tag := self._tags.get(function):
            sites += self._checked_calls[tag] + self._marked_calls
        return sites
