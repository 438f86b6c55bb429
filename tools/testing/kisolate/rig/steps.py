# SPDX-License-Identifier: GPL-2.0
"""Boots that need only a few of the test modules, and run steps of guest/options.sh."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from . import kbuild
from .errors import RigError
from .files import mirror, write_if_changed
from .guest import run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .paths import TEST_MODULES
from .qemu import Machine
from .verdict import Expect

PROBE = "kisolate_probe_a"
# The probe calls into user space. The twin of that fault must go through.
PROBE_IS_STOPPED = f"stops {PROBE} CALL,kernel CALL,user"
WRITE_IS_STOPPED = "stops kisolate_host KERNEL_DATA,clean KERNEL_DATA,planted"

_KBUILD = f"""
obj-m += {PROBE}.o kisolate_nongpl.o kisolate_parts.o
kisolate_parts-y := kisolate_idle.o
obj-$(CONFIG_KISOLATE_CAPS:y=m) += kisolate_host.o confined/
"""


def modules_dir(kernel: Kernel) -> Path:
    return kernel.build_dir.with_name(f"{kernel.build_dir.name}.external")


def build_modules(kernel: Kernel) -> list[Path]:
    """Build those few as external modules, and return their files."""
    work = modules_dir(kernel)
    mirror(TEST_MODULES, work)
    write_if_changed(work / "Kbuild", _KBUILD.encode())
    arguments = [*kernel.make_arguments(), f"M={work}", "modules"]
    output = kbuild.make(f"build external modules for {kernel.name}", arguments, work)
    if " in prebuilt " in output:
        raise RigError(f"objects that Kbuild has compiled were taken for prebuilt ones:\n{output}")
    return sorted(work.rglob("*.ko"))


def run_steps(root: Initramfs, name: str, steps: Sequence[str], cmdline: str = "") -> None:
    script = shlex.join(["/guest/options.sh", *steps])
    machine = Machine(cmdline=f"pti=off {cmdline}", timeout=2400)
    run_guest(root, script, machine, Expect(len(steps)), name=name).check()
