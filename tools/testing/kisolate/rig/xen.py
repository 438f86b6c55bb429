# SPDX-License-Identifier: GPL-2.0
"""Boots a kernel as Xen's paravirtualized first domain, in which it does not run in ring 0."""

import gzip
from pathlib import Path

from .debian_archive import download
from .guest import run_qemu
from .kernel import Kernel
from .payload import full_guest
from .process import run
from .qemu import Machine, escaped, hardware, kernel_parameters
from .verdict import Expect

_PACKAGE = "xen-hypervisor-4.17-amd64"
_MACHINE = Machine(
    emulated=True,
    devices=True,
    memory_mib=2048,
    cmdline="console=hvc0 kisolate.exempt=lkdtm",
    timeout=1800,
)
_XEN_PARAMETERS = "console=com1 dom0_mem=1536M loglvl=error no_timer_check"
_STEPS = (
    "is_paravirtualized load_drivers 'send_traffic tcp' use_disk reload_far_module claims_no_more"
)
_SCRIPT = f"set -e; /guest/xen.sh {_STEPS}; cd /kselftest; ./cfi_test -f wild; ./caps_test -f caps"
_TESTS = 6 + 4 + 40


def _hypervisor(scratch: Path) -> Path:
    """Unpacked and not installed, which would change the host's boot menu."""
    download([_PACKAGE], scratch / "xen")
    run("unpack Xen", ["dpkg-deb", "--extract", *scratch.glob("xen/*.deb"), scratch / "xen"])
    (packed,) = scratch.glob("xen/boot/xen-*.gz")
    image = scratch / "xen.elf"
    image.write_bytes(gzip.decompress(packed.read_bytes()))
    return image


def boot(kernel: Kernel) -> None:
    root = full_guest(kernel)
    root.add_bytes("/script", _SCRIPT.encode())

    def command_in(scratch: Path) -> list[str]:
        initrd = scratch / "initrd"
        initrd.write_bytes(root.archive())
        modules = f"{escaped(kernel.image)} {kernel_parameters(_MACHINE)},{escaped(initrd)}"
        return [
            *hardware(_MACHINE, False, scratch),
            *("-kernel", str(_hypervisor(scratch)), "-append", _XEN_PARAMETERS, "-initrd", modules),
        ]

    run_qemu(f"{kernel.name} xen", command_in, _MACHINE, Expect(_TESTS)).check()
