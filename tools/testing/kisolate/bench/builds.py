# SPDX-License-Identifier: GPL-2.0
"""The figures that come from a kernel's build, and need no guest."""

import resource
from functools import cache

from coverage_report.elf import Elf
from rig.errors import RigError
from rig.files import remove_tree
from rig.kernel import Kernel
from rig.paths import building_disabled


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


@cache
def build_seconds(kernel: Kernel) -> float:
    """Builds it from nothing and with no ccache, the plugins included."""
    if building_disabled():
        raise RigError("KISOLATE_NO_BUILD is set, but the row build-time needs a build")
    remove_tree(kernel.build_dir)
    kernel.configure()
    before = _childrens_seconds()
    kernel.compile(uses_ccache=False)
    return _childrens_seconds() - before
