# SPDX-License-Identifier: GPL-2.0
"""A packager's whole job: Debian's configuration, packages, a Debian system, and DKMS."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import kconfig, kernel_packages, xen
from .boots import boots_for, load_boots
from .debian_archive import debian_settings, download
from .distro import Records, read_records
from .errors import require
from .files import write_if_changed
from .guest import run_qemu
from .initramfs import Initramfs
from .kernel import Kernel
from .paths import SAMPLES, TESTING, cache_dir
from .payload import add_workload
from .process import Command, run
from .qemu import Machine, escaped, hardware, kernel_parameters
from .suite import Tally, run_boots
from .toolchain import GCC
from .verdict import Expect

KERNEL = Kernel("hardened", "debian", GCC)
CORE_OPTIONS = (
    *("BPF_SYSCALL", "BPF_JIT", "BPF_LSM", "DEBUG_INFO_BTF", "DEBUG_INFO_BTF_MODULES"),
    *("DYNAMIC_FTRACE", "FUNCTION_GRAPH_TRACER", "LIVEPATCH", "X86_KERNEL_IBT", "MEMCG"),
    *("MODULE_SIG", "MODVERSIONS", "SECURITY_LOCKDOWN_LSM", "HIBERNATION", "XEN_PV"),
)
_FILES = TESTING / "debian"
_DKMS_PACKAGES = ("bbswitch-dkms", "acpi-call-dkms")
_MUST_LOAD = ("edu_io", "acpi_call")
# Emulated, for the protection keys. systemd's patience is made for real machines.
_MACHINE = Machine(
    cpu="max",
    emulated=True,
    ovmf=True,
    edu=True,
    devices=True,
    disks=0,
    memory_mib=2048,
    cmdline="root=LABEL=root ro net.ifnames=0 tsc_early_khz=2000000 systemd.show_status=0"
    " systemd.default_timeout_start_sec=900 rootdelay=5",
    timeout=5400,
)
_STOCK_STEPS = ("systemd_is_up", "load_external", "external_modules_work")
_HARDENED_STEPS = (
    *("systemd_is_up", "core_options_work", "drivers_work", "confined_samples_work"),
    *("build_sample_as_user", "install_dkms_packages", "load_external", "external_modules_work"),
    *("all_is_protected", "log_is_clean"),
)


def lost_options(ours: kconfig.Settings, debian: kconfig.Settings) -> Iterable[str]:
    for symbol in CORE_OPTIONS:
        if ours.get(symbol) != "y" or debian.get(symbol) != "y":
            yield f"CONFIG_{symbol} is {ours.get(symbol)} here, and {debian.get(symbol)} in Debian"


def differences(stock: Records, hardened: Records) -> Iterable[str]:
    for module in _MUST_LOAD:
        if stock["load"].get(module) != "ok":
            yield f"{module} did not load on stock, so nothing was compared"
    for kind in ("load", "answer"):
        if stock[kind] != hardened[kind]:
            yield f"{kind}: {stock[kind]} on stock, but {hardened[kind]} here"


def _as_root(title: str, command: Command) -> None:
    run(title, [*(["sudo"] if os.getuid() else []), "unshare", "--mount", *command])


def _base_system() -> Path:
    script = _FILES / "bootstrap.sh"
    tarball = cache_dir() / "debian" / f"{hashlib.sha256(script.read_bytes()).hexdigest()[:12]}.tar"
    if not tarball.exists():
        tarball.parent.mkdir(parents=True, exist_ok=True)
        _as_root("debootstrap", [script, tarball])
    return tarball


def _stage_stock(stage: Path) -> None:
    """Debian's own build of the source that ours is made from."""
    version = run("ask for the version", ["dpkg-query", "-Wf${Version}", "linux-config-6.12"])
    abi = f"{version.partition('-')[0]}+deb12"
    names = (f"image-{abi}-amd64", f"headers-{abi}-amd64", f"headers-{abi}-common", f"kbuild-{abi}")
    download([f"linux-{name}" for name in names], stage / "packages/kernel")
    write_if_changed(stage / "guest/features", b"")


def _stage_hardened(debs: Sequence[Path], stage: Path) -> None:
    (stage / "packages/kernel").mkdir(parents=True)
    for deb in debs:
        shutil.copy(deb, stage / "packages/kernel")
    shutil.copytree(SAMPLES, stage / "guest/samples")
    # Under lockdown, DKMS has to sign with a key that the kernel trusts.
    for kind in ("pem", "x509"):
        key = (KERNEL.build_dir / f"certs/signing_key.{kind}").read_bytes()
        write_if_changed(stage / f"etc/dkms/key.{kind}", key)
    choice = b"mok_signing_key=/etc/dkms/key.pem\nmok_certificate=/etc/dkms/key.x509\n"
    write_if_changed(stage / "etc/dkms/framework.conf.d/key.conf", choice)


def _boot(debs: Sequence[Path]) -> Records:
    """With no @debs, Debian's own kernel."""
    name, steps = (KERNEL.name, _HARDENED_STEPS) if debs else ("Debian's kernel", _STOCK_STEPS)
    locked_down = replace(_MACHINE, cmdline=f"{_MACHINE.cmdline} lockdown=integrity")
    machine = locked_down if debs else _MACHINE
    base = _base_system()
    with tempfile.TemporaryDirectory(dir=base.parent) as scratch:
        stage, disk = Path(scratch, "stage"), Path(scratch, "disk")
        workload = Initramfs(KERNEL)
        add_workload(workload)
        for path in ("/guest", "/bin/kisolate-status"):
            workload.export(path, stage)
        shutil.copytree(_FILES, stage / "guest/debian")
        write_if_changed(stage / "guest/steps", "\n".join(steps).encode())
        write_if_changed(stage / "guest/cmdline", kernel_parameters(machine).encode())
        download(_DKMS_PACKAGES, stage / "packages/dkms")
        if debs:
            _stage_hardened(debs, stage)
        else:
            _stage_stock(stage)
        _as_root(f"install {name}", [_FILES / "disk.sh", base, stage, disk])

        def command_in(files: Path) -> list[str]:
            return [
                *hardware(machine, False, files),
                *("-drive", f"file={escaped(disk)},format=raw,if=none,id=root,cache=unsafe"),
                *("-device", "nvme,drive=root,serial=root,bootindex=0"),
            ]

        outcome = run_qemu(f"{name} systemd", command_in, machine, Expect(len(steps)))
    return read_records(outcome.check().output)


def _package_and_boot() -> None:
    hardened = _boot(kernel_packages.build_debs(KERNEL))
    require(differences(_boot(()), hardened))


def shard(tally: Tally) -> None:
    if not tally.step(f"{KERNEL.name}: build", KERNEL.build):
        return
    lost = lost_options(KERNEL.settings(), debian_settings())
    tally.step(f"{KERNEL.name}: has Debian's core options", partial(require, lost))
    tally.step(f"{KERNEL.name}: binrpm-pkg", partial(kernel_packages.build_rpms, KERNEL))
    tally.step(f"{KERNEL.name}: bindeb-pkg, systemd and DKMS", _package_and_boot)
    tally.step(f"{KERNEL.name}: boot under Xen", partial(xen.boot, KERNEL))
    run_boots(tally, KERNEL, boots_for(KERNEL, load_boots(), slow=True))
