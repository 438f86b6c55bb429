# SPDX-License-Identifier: GPL-2.0
"""Builds the BPF programs and their loader, for the boots that ask for them."""

import tempfile
from pathlib import Path

from .initramfs import Initramfs
from .paths import TESTING
from .process import build_environment, run
from .toolchain import LLVM_VERSION

_SOURCES = TESTING / "bpf"
# Clang leaves the host's <asm/...> out of the path for another target.
_FLAGS = ("--target=bpf", "-D__TARGET_ARCH_x86", "-idirafter", "/usr/include/x86_64-linux-gnu")


def add_bpf(root: Initramfs) -> None:
    root.add_program("/bpf/run", _SOURCES / "run.c", libraries=("bpf", "elf", "z"))
    with tempfile.TemporaryDirectory() as scratch:
        for source in sorted(_SOURCES.glob("*.bpf.c")):
            built = Path(scratch, source.name).with_suffix(".o")
            command = [f"clang-{LLVM_VERSION}", *_FLAGS, "-g", "-O2", "-Wall", "-Werror", "-c"]
            run(f"compile {source.name}", [*command, "-o", built, source], env=build_environment())
            root.add_file(f"/bpf/{built.name}", built)
