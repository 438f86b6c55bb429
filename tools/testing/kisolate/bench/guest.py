# SPDX-License-Identifier: GPL-2.0
"""The files of a guest that measures."""

import re
from pathlib import Path

from rig.initramfs import Initramfs, build_external_modules
from rig.kernel import Kernel
from rig.payload import add_host_program
from rig.process import build_environment, run

_HERE = Path(__file__).resolve().parent
_DRIVER = _HERE / "driver"
_COMPILED = ("devices.c", "measure.c", "syscalls.c")


def measuring_guest(kernel: Kernel) -> Initramfs:
    root = Initramfs(kernel)
    root.add_program("/bench/kbench", *sorted(_DRIVER.glob("*.c")))
    root.add_file("/bench/network.sh", _DRIVER / "network.sh")
    for name, module in build_external_modules(kernel, _HERE / "modules").items():
        root.add_bytes(f"/bench/{name}", module)
    return root


def _ask_gcc(*arguments: str | Path) -> str:
    return run("ask gcc", ["/usr/bin/gcc", *arguments], env=build_environment())


def with_compiler(root: Initramfs) -> Initramfs:
    """Adds the host's GCC, and three of the driver's files for it to compile."""
    root = root.copy()
    for program in ("/usr/bin/gcc", "/usr/bin/as", _ask_gcc("-print-prog-name=cc1").strip()):
        add_host_program(program, root)
    for name in re.findall(r"/\S+", _ask_gcc("-O2", "-M", *(_DRIVER / c for c in _COMPILED))):
        path = Path(name)
        root.add_file(f"/bench/job/{path.name}" if path.parent == _DRIVER else name, path)
    return root
