# SPDX-License-Identifier: GPL-2.0
"""The test guest: the kselftest suite, the planted-fault modules and the driver workload."""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import kbuild
from .bpf import add_bpf
from .files import files_under, mirror, remove_tree, write_if_changed
from .initramfs import Initramfs, build_external_modules
from .kernel import Kernel
from .locks import locked
from .paths import GUEST, REPO, SAMPLES, SELFTESTS, TEST_MODULES, path_tag, tree_cache
from .process import run

_FEATURES = {
    "KISOLATE": "core",
    "KISOLATE_RET2USR": "ret2usr",
    "KISOLATE_CFI": "cfi",
    "KISOLATE_CFI_RETURNS": "cfi-returns",
    "KISOLATE_SLAB": "slab",
    "KISOLATE_CAPS": "caps",
    "KISOLATE_PIC": "pic",
    "KISOLATE_RERAND": "rerand",
    "KISOLATE_RERAND_STACK": "rerand-stack",
    "KISOLATE_RERAND_RETADDR": "rerand-retaddr",
    "KISOLATE_PKS": "pks",
}
# With debug information and BTF, the others would take minutes to build.
_MODULES_FOR_DEBIAN = (
    "kisolate_cfi.ko",
    "kisolate_host.ko",
    "kisolate_livepatch.ko",
    "confined/kisolate_confined.ko",
    "confined/kisolate_provider.ko",
    "cross/kisolate_cross_nic.ko",
    "moving/kisolate_moving.ko",
    "moving/kisolate_sleeper.ko",
    "tooling/kisolate_crash.ko",
    "tooling/kisolate_kfuncs.ko",
    "tooling/confined/kisolate_crash_caps.ko",
)
_FRAMEWORK = ("lib.mk", "kselftest.h", "kselftest_harness.h", "kselftest/ktap_helpers.sh")


def _add_selftests(root: Initramfs) -> None:
    """Build the suite in a skeleton of the kernel tree, which leaves the real one clean."""
    stage = tree_cache() / "guest" / f"selftests-{path_tag(REPO)}"
    suite = stage / SELFTESTS.relative_to(REPO)
    installed = stage / "installed"
    with locked(stage):
        for directory in (SELFTESTS, TEST_MODULES):
            mirror(directory, stage / directory.relative_to(REPO))
        for name in _FRAMEWORK:
            path = Path("tools/testing/selftests", name)
            write_if_changed(stage / path, (root.kernel.source / path).read_bytes())
        remove_tree(installed)
        arguments = ["-C", str(suite), f"INSTALL_PATH={installed}", "install"]
        kbuild.make("build the kselftest suite", arguments, suite)
        root.add_tree("/kselftest", installed)


def add_workload(root: Initramfs) -> None:
    """Put guest/ in /guest, with each C file compiled."""
    # From the configuration, so that the guest need not take the kernel's word for it.
    settings = root.kernel.settings()
    features = [name for symbol, name in _FEATURES.items() if settings.get(symbol) == "y"]
    if settings.get("KASAN") == "y":
        features = [name for name in features if not name.startswith(("pic", "rerand"))]
    root.add_bytes("/guest/features", "".join(f"{name}\n" for name in features).encode())
    modules = (module.stem.replace("-", "_") for module in root.kernel.modules())
    root.add_bytes("/guest/modules", "".join(f"{name}\n" for name in modules).encode())
    root.add_program("/bin/kisolate-status", *sorted(REPO.glob("tools/kisolate/*.c")))
    for name in files_under(GUEST):
        if name.suffix == ".c":
            root.add_program(f"/guest/{name.stem}", GUEST / name)
        elif name.suffix == ".sh":
            root.add_bytes(f"/guest/{name}", (GUEST / name).read_bytes(), executable=True)


def _stripped_test_modules(kernel: Kernel) -> dict[str, bytes]:
    modules = build_external_modules(kernel, TEST_MODULES)
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in modules.items():
            Path(scratch, name).write_bytes(data)
        run("strip test modules", ["sh", str(TEST_MODULES / "strip.sh"), scratch])
        return {name: Path(scratch, name).read_bytes() for name in modules}


def add_host_program(program: str, root: Initramfs) -> None:
    for path in (program, *re.findall(r"/\S+", run(f"ldd {program}", ["ldd", program]))):
        root.add_file(path, Path(path))


def _add_ftracetest(root: Initramfs) -> None:
    root.add_tree("/guest/ftrace", root.kernel.source / "tools/testing/selftests/ftrace")


def _add_faddr2line(root: Initramfs) -> None:
    root.add_file("/guest/faddr2line", root.kernel.source / "scripts/faddr2line")
    for program in ("bash", "sort", "readelf", "addr2line"):
        add_host_program(f"/usr/bin/{program}", root)


TOOLS: dict[str, Callable[[Initramfs], None]] = {
    "dmsetup": partial(add_host_program, "/usr/sbin/dmsetup"),
    "ethtool": partial(add_host_program, "/usr/sbin/ethtool"),
    "stress-ng": partial(add_host_program, "/usr/bin/stress-ng"),
    "fio": partial(add_host_program, "/usr/bin/fio"),
    "iperf3": partial(add_host_program, "/usr/bin/iperf3"),
    "bindfs": partial(add_host_program, "/usr/bin/bindfs"),
    "ftracetest": _add_ftracetest,
    "faddr2line": _add_faddr2line,
    "bpf": add_bpf,
}


def demo_guest(kernel: Kernel) -> Initramfs:
    """Needs no tool beyond the kernel's own compiler."""
    root = Initramfs(kernel, (TEST_MODULES,))
    add_workload(root)
    return root


def _samples_for(kernel: Kernel) -> tuple[Path, ...]:
    settings = kernel.settings()
    fits = settings.get("KISOLATE_SLAB") == settings.get("KISOLATE_CAPS") == "y"
    return (SAMPLES,) if fits else ()


def full_guest(kernel: Kernel, module_dirs: tuple[Path, ...] = ()) -> Initramfs:
    if kernel.size == "debian":
        test_modules = build_external_modules(kernel, TEST_MODULES, _MODULES_FOR_DEBIAN)
    else:
        module_dirs += _samples_for(kernel)
        test_modules = _stripped_test_modules(kernel)
    root = Initramfs(kernel, module_dirs, test_modules)
    _add_selftests(root)
    add_workload(root)
    return root
