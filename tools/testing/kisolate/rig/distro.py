# SPDX-License-Identifier: GPL-2.0
"""Several hundred of Debian's modules must load, work and unload as they do on stock."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from . import kconfig
from .debian_archive import debian_settings
from .errors import require
from .guest import run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .payload import add_workload
from .process import run, say
from .qemu import Machine
from .suite import Tally
from .toolchain import Toolchain
from .verdict import Expect

LEAST_BUILT = 310
LEAST_WORKING = 300

# What guest/distro.sh recorded: by kind, then by name.
Records = Mapping[str, Mapping[str, str]]

# A real CPU may lack SVM, or need a mitigation that turns pic off. On a busy host the TSC
# cannot be calibrated, and KVM then never enters a guest.
_MACHINE = Machine(
    cpu="max",
    emulated=True,
    cmdline="module.sig_enforce=1 nf_conntrack.enable_hooks=1 tsc_early_khz=2000000",
    timeout=2400,
)
_STEPS = (
    "load_witness",
    "refuse unsigned Loading of unsigned module is rejected",
    "refuse altered Key was rejected by service",
    "refuse other-version disagrees about version of symbol __register_nls",
    *("load_all", "list_selftests", "use_vfat", "track_connections", "run_kvm_guest"),
    *("unload_all", "stay_clean"),
)
_RECORD = re.compile(r"^# record: (\S+) (\S+) ?(.*)$", re.MULTILINE)
_EVERY_MODULE_HAS = {"ret2usr", "cfi", "cfi-returns", "slab", "pic"}
# The kernel starts 2 GiB below the top, and a 32-bit distance reaches 2 GiB further.
_FAR = range(1 << 63, (1 << 64) - (4 << 30))
_CRC_SIZE = 8
# With 5-level paging, and text that lies across two tables of the lowest level.
_MOST_TABLES_OF_A_MODULE = 4


def _name(module: Path) -> str:
    return module.stem.replace("-", "_")


def choice_problems(ours: kconfig.Settings, debian: kconfig.Settings, built: int) -> Iterable[str]:
    for symbol, value in ours.items():
        if value == "m" and debian.get(symbol) != "m":
            yield f"CONFIG_{symbol} is a module here, but {debian.get(symbol, 'n')} in Debian"
    if built < LEAST_BUILT:
        yield f"{built} modules were built, and {LEAST_BUILT} are needed"


def _check_choice(kernel: Kernel) -> None:
    require(choice_problems(kernel.settings(), debian_settings(), len(kernel.modules())))


def _signed(kernel: Kernel, module: bytes) -> bytes:
    tool, certs = kernel.build_dir / "scripts/sign-file", kernel.build_dir / "certs"
    keys = certs / "signing_key.pem", certs / "signing_key.x509"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "module.ko")
        path.write_bytes(module)
        run(f"sign a module of {kernel.name}", [tool, "sha256", *keys, path])
        return path.read_bytes()


def _flipped(data: bytes, offset: int) -> bytes:
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


def _guest(kernel: Kernel) -> Initramfs:
    plain = {module.name: module.read_bytes() for module in kernel.modules()}
    signed = {name: _signed(kernel, data) for name, data in plain.items()}
    root = Initramfs(kernel, built=signed)
    add_workload(root)
    root.add_bytes("/distro/modules", "".join(f"{_name(m)}\n" for m in kernel.modules()).encode())

    # A symbol's name comes first in __versions, behind its CRC.
    sample = plain["nls_ascii.ko"]
    crc = sample.index(b"__register_nls\0") - _CRC_SIZE
    root.add_bytes("/distro/unsigned.ko", sample)
    root.add_bytes("/distro/altered.ko", _flipped(signed["nls_ascii.ko"], crc))
    root.add_bytes("/distro/other-version.ko", _signed(kernel, _flipped(sample, crc)))
    return root


def read_records(output: str) -> Records:
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for kind, name, value in _RECORD.findall(output):
        records[kind][name] = value
    return records


def _boot(kernel: Kernel) -> Records:
    script = " ".join(["/guest/distro.sh", *(f"'{step}'" for step in _STEPS)])
    outcome = run_guest(_guest(kernel), script, _MACHINE, Expect(len(_STEPS)), name="modules")
    return read_records(outcome.check().output)


def working(records: Records) -> list[str]:
    """The modules that loaded and unloaded."""
    loaded = [name for name, result in records["load"].items() if result == "ok"]
    return [name for name in loaded if records["unload"].get(name) == "ok"]


def work_problems(records: Records, in_assembly: Iterable[str]) -> Iterable[str]:
    """@in_assembly are the modules of arch/x86/crypto."""
    if (count := len(working(records))) < LEAST_WORKING:
        yield f"{count} modules loaded and unloaded, and {LEAST_WORKING} are needed"
    for algorithm, result in records["selftest"].items():
        if result != "passed":
            yield f"the self-test of {algorithm}: {result}"
    tested = {algorithm.partition("/")[0] for algorithm in records["selftest"]}
    for name in in_assembly:
        if name not in tested:
            yield f"{name} has no algorithm that was tested (load: {records['load'].get(name)})"


def placement_problems(records: Records) -> Iterable[str]:
    for name in (name for name, result in records["load"].items() if result == "ok"):
        if missing := _EVERY_MODULE_HAS - set(records["features"].get(name, "").split()):
            yield f"{name} lacks {', '.join(sorted(missing))}"
        if (text := int(records["text"].get(name, "0"), 16)) not in _FAR:
            yield f"the text of {name} is not far: {text:#x}"
    before, loaded, after = (int(records["tables"][when]) for when in ("before", "loaded", "after"))
    staying = sum(result != "ok" for result in records["unload"].values())
    if not before <= after <= before + staying * _MOST_TABLES_OF_A_MODULE or after >= loaded:
        yield f"the region's page tables went from {before} to {loaded}, and back to {after}"


def differences(stock: Records, hardened: Records) -> Iterable[str]:
    for kind in ("load", "selftest", "unload"):
        for name in sorted({*stock[kind], *hardened[kind]}):
            theirs, ours = stock[kind].get(name, "nothing"), hardened[kind].get(name, "nothing")
            # A better algorithm displaces a template's instance, if its self-test ends later.
            if theirs != ours and not ("(" in name and {theirs, ours} == {"passed", "nothing"}):
                yield f"{kind} {name}: {theirs} on stock, but {ours} here"


def _test_kernel(kernel: Kernel, tally: Tally) -> Records | None:
    if not tally.step(f"{kernel.name}: build", kernel.build):
        return None
    tally.step(f"{kernel.name}: its modules are Debian's", partial(_check_choice, kernel))

    booted: list[Records] = []
    if not tally.step(f"{kernel.name}: boot", lambda: booted.append(_boot(kernel))):
        return None
    records = booted[0]
    say(f"{len(working(records))} of {len(kernel.modules())} modules loaded and unloaded")

    crypto = kernel.build_dir / "arch/x86/crypto"
    problems = work_problems(records, [_name(m) for m in kernel.modules() if m.parent == crypto])
    tally.step(f"{kernel.name}: the modules work", partial(require, problems))
    return records


def stock_shard(toolchain: Toolchain, tally: Tally) -> Records | None:
    return _test_kernel(Kernel("stock", "minimal", toolchain, ("distro",)), tally)


def hardened_shard(toolchain: Toolchain, tally: Tally) -> None:
    """After stock_shard(), this has only its own kernel to build."""
    kernel = Kernel("hardened", "minimal", toolchain, ("distro",))
    stock, hardened = stock_shard(toolchain, tally), _test_kernel(kernel, tally)
    if hardened is None:
        return
    tally.step(f"{kernel.name}: the text is far", partial(require, placement_problems(hardened)))
    if stock is not None:
        tally.step(f"{kernel.name}: as on stock", partial(require, differences(stock, hardened)))
