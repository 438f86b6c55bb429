# SPDX-License-Identifier: GPL-2.0
"""Runs the coverage tool on a kernel: as built for ret2usr, and as booted for CFI."""

import tempfile
from pathlib import Path

from .guest import run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .process import python_tool, run
from .qemu import Machine, escaped

_MEMORY_MIB = 256
# Loads the drivers, but no test module, since those run their tests as they load.
_SCRIPT = r"""
for module in /lib/modules/*/*.ko; do
    case $module in *test*|*kunit*) continue ;; esac
    modprobe "$(basename "$module" .ko)"
done
cd /sys/module
for file in */sections/.*text*; do
    echo "${file%%/*} ${file##*/} $(cat "$file")"
done
"""


def take_snapshot(kernel: Kernel, directory: Path, cmdline: str = "") -> None:
    """Boot, load the modules, and leave the guest's memory behind in a file."""
    backend = f"id=ram,size={_MEMORY_MIB}M,share=on,mem-path={escaped(directory / 'memory')}"
    machine = Machine(
        cmdline=f"nokaslr {cmdline}",
        memory_mib=_MEMORY_MIB,
        qemu_arguments=("-object", f"memory-backend-file,{backend}", "-M", "memory-backend=ram"),
    )
    outcome = run_guest(Initramfs(kernel), _SCRIPT, machine, name="snapshot").check()
    (directory / "sections").write_text(outcome.output)


def report(kernel: Kernel) -> str:
    """Raises RigError if anything is unexplained, or if the full kernel is behind the paper."""
    settings = kernel.settings()
    command = python_tool("coverage_report", kernel.build_dir)
    parts = []
    if settings.get("KISOLATE_RET2USR") == "y":
        parts += ["== ret2usr guards, as built", run(f"coverage {kernel.name}", command)]
    if settings.get("KISOLATE_CFI") == "y":
        with tempfile.TemporaryDirectory(prefix="kisolate-") as snapshot:
            take_snapshot(kernel, Path(snapshot))
            options = ["--booted", snapshot, *(["--check"] if kernel.size == "full" else [])]
            parts += ["== CFI checks, as booted"]
            parts += [run(f"CFI coverage {kernel.name}", [*command, *options])]
    return "\n".join(parts)
