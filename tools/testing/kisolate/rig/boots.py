# SPDX-License-Identifier: GPL-2.0
"""Reads the TOML files that describe each test boot."""

import re
import shlex
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .errors import RigError
from .kernel import Kernel
from .paths import GUEST, SELFTESTS
from .payload import TOOLS
from .qemu import CARDS, Machine
from .toolchain import TOOLCHAINS
from .verdict import Expect

BOOT_FILES = (SELFTESTS / "boots.toml", *sorted(GUEST.glob("*.toml")))
_KINDS = ("hardened-full", "hardened-minimal", "hardened-debian", "stock-full", "stock-minimal")
_KEYS: dict[str, type] = {
    **dict.fromkeys(("name", "cpu", "cmdline", "panic", "firmware", "compiler"), str),
    **dict.fromkeys(("kernels", "run", "console", "needs", "tools", "cards"), list),
    **dict.fromkeys(("tests", "kunit", "timeout", "memory", "disks"), int),
    **dict.fromkeys(("slow", "devices", "kexec", "parallel", "sound", "emulated"), bool),
    **dict.fromkeys(("one_vector", "usb", "iommu", "edu", "hibernates"), bool),
}
_SLOW_TIMEOUT = 2400
# Only the fragments debug, kasan and soak have these.
_DEBUG_OPTIONS = {"FAILSLAB", "FUSE_FS", "PROVE_LOCKING", "SECURITY_LOCKDOWN_LSM"}


@dataclass(frozen=True)
class Boot:
    name: str
    kernels: tuple[str, ...]
    commands: tuple[str, ...]
    machine: Machine
    expect: Expect
    slow: bool
    # The guest gets its own kernel as /boot/bzImage.
    kexec: bool
    # Kconfig symbols that must be on, or with a leading "!" off, for the boot to apply.
    needs: tuple[str, ...]
    # Large programs that only this boot's guest gets.
    tools: tuple[str, ...]
    # The boot applies to the kernels of this compiler only.
    compiler: str | None

    def script(self) -> str:
        """Run every command, and fail if any did."""
        lines = ["cd /kselftest || exit", "status=0"]
        for command in self.commands:
            failure = shlex.quote(f"# failed: {command}")
            lines.append(f"sh -c {shlex.quote(command)} || {{ status=$?; echo {failure}; }}")
        return "\n".join([*lines, "exit $status\n"])


def _validate(table: dict[str, Any]) -> None:
    for key, value in table.items():
        if key not in _KEYS:
            raise ValueError(f"unknown key {key!r}")
        if type(value) is not _KEYS[key]:
            raise ValueError(f"{key} must be of type {_KEYS[key].__name__}")
        if isinstance(value, list) and not all(isinstance(item, str) for item in value):
            raise ValueError(f"{key} must be a list of strings")
    for key in ("name", "kernels"):
        if not table.get(key):
            raise ValueError(f"{key} is missing")
    if unknown := set(table["kernels"]) - set(_KINDS):
        raise ValueError(f"unknown kernel {min(unknown)!r}; choose from {', '.join(_KINDS)}")
    if unknown := set(table.get("tools", ())) - TOOLS.keys():
        raise ValueError(f"unknown tool {min(unknown)!r}; choose from {', '.join(TOOLS)}")
    if table.get("compiler", "gcc") not in TOOLCHAINS:
        raise ValueError(f"compiler must be one of {', '.join(TOOLCHAINS)}")
    if unknown := set(table.get("cards", ())) - set(CARDS):
        raise ValueError(f"unknown card {min(unknown)!r}; choose from {', '.join(CARDS)}")
    if table.get("firmware", "ovmf") != "ovmf":
        raise ValueError('firmware can only be "ovmf"')
    if not any(table.get(key) for key in ("tests", "kunit", "panic", "console")):
        raise ValueError("it checks nothing: give tests, kunit, panic or console")
    for pattern in (*table.get("console", ()), table.get("panic", "")):
        re.compile(pattern)


def _parse(table: dict[str, Any]) -> Boot:
    _validate(table)
    slow = table.get("slow", False)
    kunit = "kunit.enable=1 kunit.filter_glob=kisolate* " if "kunit" in table else ""
    machine = Machine(
        cpu=table.get("cpu", Machine.cpu),
        cmdline=kunit + table.get("cmdline", ""),
        memory_mib=table.get("memory", Machine.memory_mib),
        devices=table.get("devices", False),
        cards=tuple(table.get("cards", Machine.cards)),
        disks=table.get("disks", Machine.disks),
        one_vector=table.get("one_vector", False),
        usb=table.get("usb", False),
        sound=table.get("sound", False),
        iommu=table.get("iommu", False),
        edu=table.get("edu", False),
        hibernates=table.get("hibernates", False),
        emulated=table.get("emulated", False),
        parallel=table.get("parallel", False),
        ovmf="firmware" in table,
        timeout=table.get("timeout", _SLOW_TIMEOUT if slow else Machine.timeout),
    )
    expect = Expect(
        tests=table.get("tests", 0),
        kunit=table.get("kunit"),
        panic=table.get("panic"),
        console=tuple(table.get("console", ())),
        failing_allocations="FAILSLAB" in table.get("needs", ()),
    )
    return Boot(
        name=table["name"],
        kernels=tuple(table["kernels"]),
        commands=tuple(table.get("run", ())),
        machine=machine,
        expect=expect,
        slow=slow,
        kexec=table.get("kexec", False),
        needs=tuple(table.get("needs", ())),
        tools=tuple(table.get("tools", ())),
        compiler=table.get("compiler"),
    )


def load_boots(files: tuple[Path, ...] = BOOT_FILES) -> list[Boot]:
    boots: list[Boot] = []
    for path in files:
        try:
            document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise RigError(f"cannot read {path}: {error}") from error
        if set(document) != {"boot"} or not isinstance(document["boot"], list):
            raise RigError(f"{path}: expected [[boot]] tables and nothing else")
        for number, table in enumerate(document["boot"], 1):
            try:
                boot = _parse(table)
                if any(b.name == boot.name and set(b.kernels) & set(boot.kernels) for b in boots):
                    raise ValueError("another boot of the same kernel has this name")
            except (ValueError, re.error) as error:
                raise RigError(f"{path}: boot {table.get('name', number)}: {error}") from error
            boots.append(boot)
    return boots


def _with_patience(boot: Boot) -> Boot:
    timeout = max(boot.machine.timeout, _SLOW_TIMEOUT)
    return replace(boot, machine=replace(boot.machine, timeout=timeout))


def _without_cmpxchg16b(boot: Boot) -> Boot:
    """In a hardened free list's code, QEMU 7.2 can leave a pointer in EFLAGS: a double fault."""
    return replace(boot, machine=replace(boot.machine, cpu=f"{boot.machine.cpu},-cx16"))


def boots_for(kernel: Kernel, boots: list[Boot], slow: bool) -> list[Boot]:
    """The boots that apply to a built kernel."""
    chosen = [boot for boot in boots if kernel.kind in boot.kernels and (slow or not boot.slow)]
    chosen = [boot for boot in chosen if boot.compiler in (None, kernel.toolchain.name)]
    if kernel.extras or kernel.size == "debian":
        chosen = [_with_patience(boot) for boot in chosen]
    if kernel.size == "debian":
        chosen = [_without_cmpxchg16b(boot) for boot in chosen]
    if not kernel.extras:
        # The standard kernels run everything, so a lost option cannot hide its tests.
        return [boot for boot in chosen if not _DEBUG_OPTIONS & set(boot.needs)]
    settings = kernel.settings()
    return [
        boot
        for boot in chosen
        if all(
            (settings.get(need.lstrip("!"), "n") == "n") == need.startswith("!")
            for need in boot.needs
        )
    ]
