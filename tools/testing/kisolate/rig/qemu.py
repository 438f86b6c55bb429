# SPDX-License-Identifier: GPL-2.0
"""The emulated machine, as a QEMU command line."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .audio import CAPTURING_CARDS, RECORDED_CARDS, recording
from .process import run

OVMF_CODE = Path("/usr/share/OVMF/OVMF_CODE_4M.fd")
OVMF_VARS = Path("/usr/share/OVMF/OVMF_VARS_4M.fd")
CARDS = ("e1000", "e1000e", "rtl8139", "pcnet")
_DISK_SIZE = "64M"
_IMAGE_DISK_SIZE = "256M"
# QEMU translates moved code anew, keeps the old translations until this is full, and goes
# through all of a page's at each write to it. With its default, patching text takes minutes.
_CODE_CACHE_MIB = 64
# A panic restarts the machine at once, which -no-reboot turns into an exit.
# On a busy host the timer check misses its ticks, and panics.
_BASE_CMDLINE = "console=ttyS0 loglevel=7 panic=-1 printk.devkmsg=on kunit.enable=0 no_timer_check"
# KVM can remap interrupts only with a split interrupt controller.
_IOMMU = ("-machine", "q35", "-device", "intel-iommu,intremap=off")
# By default it cuts addresses to 28 bits, and so would write elsewhere in the guest.
_EDU = ("-device", "edu,dma_mask=0xffffffff")


@dataclass(frozen=True)
class Machine:
    """The default CPU has neither SMEP nor SMAP, with KVM as without."""

    cpu: str = "qemu64"
    cmdline: str = ""
    cpus: int = 2
    memory_mib: int = 768
    # For each model a hub with two cards, and NVMe controllers whose disks hold an empty ext4.
    devices: bool = False
    cards: tuple[str, ...] = ("e1000",)
    disks: int = 1
    # Each controller has one MSI-X vector for all its queues. A pin would be shared too, but
    # QEMU 7.2 can leave that raised with nothing to handle, until the kernel disables the line.
    one_vector: bool = False
    # An xHCI controller with one more such disk.
    usb: bool = False
    # The sound cards of audio.py.
    sound: bool = False
    # A q35 board with Intel's IOMMU, which the kernel uses with intel_iommu=on.
    iommu: bool = False
    # QEMU's teaching device, which copies to and from any bus address that it is given.
    edu: bool = False
    ovmf: bool = False
    # It is started twice, with the same disks. These have room for an image of its memory.
    hibernates: bool = False
    # One CPU, never KVM, and a guest nanosecond is one instruction.
    icount: bool = False
    # Never KVM, whose host may lack what the boot needs of its CPU.
    emulated: bool = False
    # Under emulation, a host thread for each CPU. Without it the CPUs take turns, which avoids
    # a race in QEMU 7.2: one CPU can go on running an INT3 that the other has patched away.
    parallel: bool = False
    timeout: int = 600
    qemu_arguments: tuple[str, ...] = ()


def escaped(path: Path) -> str:
    """A path inside a QEMU option list."""
    return str(path).replace(",", ",,")


def _drive(name: str, scratch: Path, size: str = _DISK_SIZE) -> list[str]:
    disk = scratch / f"{name}.img"
    run("make a guest disk", ["mke2fs", "-q", "-t", "ext4", "-b", "4096", disk, size])
    return ["-drive", f"file={escaped(disk)},format=raw,if=none,id={name},cache=unsafe"]


def _devices(machine: Machine, scratch: Path) -> list[str]:
    arguments = []
    vectors = ",msix_qsize=1" if machine.one_vector else ""
    for name in (f"disk{number}" for number in range(machine.disks)):
        arguments += _drive(name, scratch, _IMAGE_DISK_SIZE if machine.hibernates else _DISK_SIZE)
        arguments += ["-device", f"nvme,drive={name},serial={name}{vectors}"]
    if machine.usb:
        arguments += _drive("stick", scratch)
        arguments += ["-device", "qemu-xhci", "-device", "usb-storage,drive=stick"]
    for hub, card in enumerate(machine.cards):
        for port in (2 * hub, 2 * hub + 1):
            arguments += ["-netdev", f"hubport,id=port{port},hubid={hub}"]
            arguments += ["-device", f"{card},netdev=port{port},romfile="]
    return arguments


def _sound_cards(scratch: Path) -> list[str]:
    arguments = []
    for slot, model in (RECORDED_CARDS | CAPTURING_CARDS).items():
        wav = f"wav,path={escaped(recording(scratch, slot))}"
        arguments += ["-audiodev", f"{wav if slot in RECORDED_CARDS else 'none'},id=sound{slot}"]
        arguments += ["-device", f"{model},audiodev=sound{slot},addr={slot:#x}"]
    return arguments


def _firmware(scratch: Path) -> list[str]:
    variables = scratch / "vars.fd"
    shutil.copyfile(OVMF_VARS, variables)
    return [
        *("-drive", f"if=pflash,format=raw,readonly=on,file={OVMF_CODE}"),
        *("-drive", f"if=pflash,format=raw,file={escaped(variables)}"),
    ]


def kernel_parameters(machine: Machine) -> str:
    return f"{_BASE_CMDLINE} {machine.cmdline}".strip()


def hardware(machine: Machine, kvm: bool, scratch: Path) -> list[str]:
    """All but the serial ports and what to boot. Disk, sound and firmware files go to @scratch."""
    cpus = 1 if machine.icount else machine.cpus
    emulator = f"tcg,thread={'multi' if machine.parallel else 'single'},tb-size={_CODE_CACHE_MIB}"
    return [
        "qemu-system-x86_64",
        *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none"),
        *("-accel", "kvm" if kvm else emulator),
        *("-cpu", machine.cpu, "-m", str(machine.memory_mib)),
        # Without ACPI the kernel reads the MP table, which lists one CPU a socket.
        *("-smp", f"{cpus},sockets={cpus}"),
        *(("-icount", "shift=0,sleep=off") if machine.icount else ()),
        # It translates only for the devices that come after it.
        *(_IOMMU if machine.iommu else ()),
        *(_EDU if machine.edu else ()),
        *(_devices(machine, scratch) if machine.devices else ()),
        *(_sound_cards(scratch) if machine.sound else ()),
        *(_firmware(scratch) if machine.ovmf else ()),
        *machine.qemu_arguments,
    ]


def command_line(machine: Machine, kvm: bool, image: Path, initrd: Path) -> list[str]:
    return [
        *hardware(machine, kvm, initrd.parent),
        *("-kernel", str(image), "-initrd", str(initrd), "-append", kernel_parameters(machine)),
    ]
