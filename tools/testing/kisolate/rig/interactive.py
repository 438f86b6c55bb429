# SPDX-License-Identifier: GPL-2.0
"""The kernel that a user tries out: "make run", "make shell" and "make menuconfig"."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from . import kconfig
from .errors import RigError
from .files import write_if_changed
from .guest import run_guest, run_shell
from .kernel import Kernel
from .paths import tree_cache
from .payload import demo_guest
from .process import build_environment, say
from .qemu import Machine
from .toolchain import selected_toolchain

# With page table isolation, the page tables themselves would stop user code.
_MACHINE = Machine(cmdline="pti=off", devices=True)
# KVM gives a guest no supervisor protection keys.
_DEMO_MACHINE = replace(_MACHINE, cpu="qemu64,+pks", emulated=True)


def choices_file() -> Path:
    """A fragment with what the user changed. The tests never read it."""
    return tree_cache() / "menuconfig.config"


def _choices() -> kconfig.Settings:
    return kconfig.read_settings(choices_file()) if choices_file().exists() else {}


def default_kernel() -> Kernel:
    return Kernel("hardened", "full", selected_toolchain())


def _built_kernel() -> Kernel:
    kernel = default_kernel()
    if choices := _choices():
        say(f"using your choices in {choices_file()}; delete it to go back to the defaults")
    kernel.build(choices)
    return kernel


def demonstrate() -> int:
    kernel = _built_kernel()
    root = demo_guest(kernel)
    say(f"booting {kernel.name}")
    outcome = run_guest(root, "/guest/demo.sh", _DEMO_MACHINE, name="demo", echo=True).check()
    print(f"All steps passed. The kernel's log is in {outcome.logs[0]}")
    return 0


def shell() -> int:
    return run_shell(demo_guest(_built_kernel()), _MACHINE)


def edit_choices(kernel: Kernel, target: str) -> None:
    """Run a Kconfig front end, and keep what then differs from the tested configuration."""
    draft = kernel.draft_config()
    tested = kconfig.read_settings(draft)
    asked = set(kernel.draft_minimal())
    kernel.draft_choices(_choices())
    command = ["make", "-s", *kernel.make_arguments(kernel.config_dir), target]
    if subprocess.call(command, env=build_environment()):
        raise RigError(f"{target} failed; your earlier choices are unchanged")
    changed = kconfig.difference(tested, kconfig.read_settings(draft))
    # Keep only what somebody chose: the rest follows, and may differ between compilers.
    asked |= set(kernel.draft_minimal())
    choices = {name: value for name, value in changed.items() if name in asked}
    write_if_changed(choices_file(), kconfig.render(choices))
    say(f"{len(choices)} setting(s) for make run and make shell are in {choices_file()}")


def menuconfig() -> int:
    if not sys.stdin.isatty():
        raise RigError(
            f"menuconfig needs a terminal; without one, put settings in {choices_file()}"
        )
    edit_choices(default_kernel(), "menuconfig")
    return 0
