# SPDX-License-Identifier: GPL-2.0
"""Reads each image, judges its branches and collects the verdicts."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from . import InputError
from .branches import scan
from .classes import CLASSES, Evidence, classify
from .disassembly import disassemble
from .exemptions import ExemptionList
from .guards import Flaw, Guards
from .image import Image
from .origins import Origins
from .tables import Tables
from .tracing import counts_for


class Finding(NamedTuple):
    file: str
    place: str
    kind: str
    instruction: str
    object: str | None
    flaw: str


@dataclass
class Survey:
    files: list[str] = field(default_factory=list)
    found: Counter[str] = field(default_factory=Counter)
    guarded: Counter[str] = field(default_factory=Counter)
    load_guards: int = 0
    call_sites: int = 0
    untraced: int = 0
    classes: dict[str, list[Finding]] = field(
        default_factory=lambda: {known.name: [] for known in CLASSES}
    )
    unexplained: list[Finding] = field(default_factory=list)

    def add(self, path: Path, build: Path, exemptions: ExemptionList) -> None:
        image = Image(path)
        tables = Tables(image)
        origins = Origins(image, build)
        code = scan(image, disassemble(image))
        guards = Guards(image, tables, code)
        name = str(path.relative_to(build) if path.is_relative_to(build) else path)
        self.files.append(name)
        for call_sites, untraced in counts_for(path):
            self.call_sites += call_sites
            self.untraced += untraced

        def finding(address: int, kind: str, instruction: object, flaw: str) -> Finding:
            home = tables.home(address)
            place = image.describe(home) + ("" if home == address else " (alternative)")
            origin = origins.at(home)
            return Finding(name, place, kind, str(instruction), origin and origin.object, flaw)

        for branch in code.branches:
            self.found[branch.kind] += 1
            flaw = guards.flaw(branch)
            if flaw is None:
                self.guarded[branch.kind] += 1
                continue
            address = branch.instruction.address
            site = Evidence(branch, origins.at(tables.home(address)), image, tables, exemptions)
            # No class excuses a guard that is there but does not work.
            known = classify(site) if flaw is Flaw.MISSING else None
            findings = self.classes[known.name] if known else self.unexplained
            findings.append(finding(address, branch.kind, branch, flaw))

        for trap, flaw in guards.loads():
            if flaw is None:
                self.load_guards += 1
            else:
                self.unexplained.append(finding(trap.address, "load", trap, flaw))

        # Branches may hide behind bytes that put the disassembler out of step.
        for bad in code.undecodable:
            origin = origins.at(tables.home(bad.address))
            if origin is None or origin not in exemptions:
                self.unexplained.append(finding(bad.address, "bytes", bad, "cannot be decoded"))

        self.unexplained += [
            finding(address, "entry", image.read(address, 2).hex(" "), "in the table, but no guard")
            for address in guards.stray_entries()
        ]


def images_in(build: Path) -> list[Path]:
    """vmlinux and the modules of a kernel build, or the modules of an external one."""
    images = [build / "vmlinux"] if (build / ".config").is_file() else []
    order = build / "modules.order"
    if order.is_file():
        images += [(build / line).with_suffix(".ko") for line in order.read_text().splitlines()]
    elif images and "CONFIG_MODULES=y" in (build / ".config").read_text().splitlines():
        raise InputError(f"{order} is missing: build the modules first")
    if not images:
        raise InputError(f"{build} holds no built kernel and no modules")
    return images
