# SPDX-License-Identifier: GPL-2.0
"""The figures that come from a kernel's build, and need no guest."""

import resource
import shutil
import tempfile
from pathlib import Path

from coverage_report.elf import Elf
from rig.kernel import Kernel
from rig.process import build_environment, host_cpus, run


def text_kib(kernel: Kernel) -> float:
    """From vmlinux.o, since the final link pads the text to 2 MiB boundaries."""
    return sum(s.size for s in Elf(kernel.build_dir / "vmlinux.o").sections if s.is_code) / 1024


def functions_kib(kernel: Kernel) -> float:
    """The sum of the functions' sizes, without the padding and tags in front of them."""
    sizes = {
        (symbol.section, symbol.value): symbol.size
        for symbol in Elf(kernel.build_dir / "vmlinux.o").symbols
        if symbol.is_function and not symbol.name.startswith(("__cfi_", "__pfx_"))
    }
    return sum(sizes.values()) / 1024


def _childrens_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build_seconds(kernel: Kernel) -> float:
    """Builds it once more, from nothing and with no cache, the plugins included."""
    with tempfile.TemporaryDirectory(dir=kernel.build_dir.parent) as output:
        shutil.copy(kernel.build_dir / ".config", output)
        command = ["make", f"-j{host_cpus()}", *kernel.make_arguments(Path(output))]
        environment = build_environment() | {"CCACHE_DISABLE": "1"}
        before = _childrens_seconds()
        run(f"time the build of {kernel.name}", [*command, "bzImage", "modules"], env=environment)
        return _childrens_seconds() - before
