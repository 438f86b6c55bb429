# SPDX-License-Identifier: GPL-2.0
"""The compiler choice, spelled as in the kernel's LLVM= variable."""

import os
from dataclasses import dataclass

from .errors import RigError

LLVM_VERSION = "19"


@dataclass(frozen=True)
class Toolchain:
    name: str
    make_variables: tuple[str, ...]


GCC = Toolchain("gcc", ("CC=ccache gcc",))
CLANG = Toolchain("clang", (f"LLVM=-{LLVM_VERSION}", f"CC=ccache clang-{LLVM_VERSION}"))
TOOLCHAINS = {toolchain.name: toolchain for toolchain in (GCC, CLANG)}


def selected_toolchain() -> Toolchain:
    """LLVM=1 means Clang 19 too: Debian 12's plain clang is too old for the plugin."""
    llvm = os.environ.get("KISOLATE_LLVM", "")
    if not llvm:
        return GCC
    if llvm in ("1", f"-{LLVM_VERSION}"):
        return CLANG
    raise RigError(
        f"LLVM={llvm} is not supported: use LLVM=1 or LLVM=-{LLVM_VERSION} for "
        f"Clang {LLVM_VERSION}, or leave it out for GCC"
    )


def other_toolchain(toolchain: Toolchain) -> Toolchain:
    return CLANG if toolchain == GCC else GCC
