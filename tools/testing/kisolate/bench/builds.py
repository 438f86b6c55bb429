# SPDX-License-Identifier: GPL-2.0
"""The figures that come from a kernel's build, and need no guest."""

import resource
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

from coverage_report.elf import Elf
from rig.errors import RigError
from rig.files import remove_tree
from rig.kernel import Kernel
from rig.paths import building_disabled

_SECONDS_FILE = "build-seconds"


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


def _timed_build(kernel: Kernel) -> None:
    before = _childrens_seconds()
    kernel.compile(uses_ccache=False)
    (kernel.build_dir / _SECONDS_FILE).write_text(f"{_childrens_seconds() - before}\n")


def build_side_by_side(kernels: Sequence[Kernel]) -> None:
    """Builds them from nothing and with no ccache, the plugins included.

    All at once, since a shared host's speed drifts by more than their builds differ.
    """
    if building_disabled():
        raise RigError("KISOLATE_NO_BUILD is set, but the row build-time needs a build")
    for kernel in kernels:
        remove_tree(kernel.build_dir)
        kernel.configure()
    with ProcessPoolExecutor(len(kernels)) as pool:
        list(pool.map(_timed_build, kernels))


def build_seconds(kernel: Kernel) -> float:
    """The CPU time that it took in build_side_by_side()."""
    return float((kernel.build_dir / _SECONDS_FILE).read_text())
