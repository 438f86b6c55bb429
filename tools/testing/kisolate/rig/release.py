# SPDX-License-Identifier: GPL-2.0
"""A kernel as a packager builds it: it is reproducible, and installing keeps modules protected."""

import gzip
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import kbuild, stale
from .errors import RigError
from .files import remove_tree, write_if_changed
from .initramfs import Initramfs
from .kernel import Kernel
from .options import run_kunit
from .paths import tree_cache
from .payload import add_workload
from .process import run
from .steps import (
    PROBE,
    PROBE_IS_STOPPED,
    WRITE_IS_STOPPED,
    build_modules,
    modules_dir,
    run_steps,
)
from .suite import Tally
from .toolchain import LLVM_VERSION, Toolchain

# SLUB_TINY comes along since no other test kernel has it beside confined modules.
_FRAGMENTS = ("release", "slub-tiny")
_KUNIT_CASES = 45
_KEY = "fixed_key.pem"
_FEATURES = "ret2usr cfi cfi-returns caps pic rerand rerand-stack rerand-retaddr"
_CONFINED = ("test_module", "kisolate_provider", "kisolate_confined")
_UNCONFINED = ("kisolate_host", PROBE, "kisolate_nongpl")
_STRIPS = [
    (program, option)
    for program in ("strip", f"llvm-strip-{LLVM_VERSION}")
    for option in ("--strip-debug", "--strip-unneeded")
]


def _key() -> bytes:
    key = tree_cache() / _KEY
    if not key.exists():
        command = "openssl req -new -nodes -x509 -days 36500 -subj /CN=kisolate-test"
        draft = key.with_suffix(".draft")
        run("make a signing key", [*command.split(), "-out", draft, "-keyout", draft])
        draft.replace(key)
    return key.read_bytes()


@dataclass(frozen=True)
class Release(Kernel):
    """Follows Documentation/kbuild/reproducible-builds.rst."""

    def make_arguments(self, output: Path | None = None) -> list[str]:
        places = {self.source: "/source", self.build_dir: "/build", modules_dir(self): "/external"}
        # Of two prefixes that match, GCC takes the later and Clang the longer.
        maps = " ".join(f"-ffile-prefix-map={old}={new}" for old, new in places.items())
        identity = [f"KBUILD_BUILD_{name}" for name in ("USER=user", "HOST=host", "VERSION=1")]
        return [*super().make_arguments(output), f"KCFLAGS={maps}", f"KAFLAGS={maps}", *identity]

    def configure(self, choices: dict[str, str] | None = None) -> None:
        super().configure(choices)
        write_if_changed(self.build_dir / _KEY, _key())


@dataclass(frozen=True)
class Twin(Release):
    """The same in other directories, with a compiler cache of its own."""

    @property
    def home(self) -> Path:
        return tree_cache() / "twin"

    @property
    def name(self) -> str:
        return f"{super().name}+twin"

    @property
    def source(self) -> Path:
        return self.home / "elsewhere/linux"

    @property
    def build_dir(self) -> Path:
        return self.home / "objects"

    @property
    def config_dir(self) -> Path:
        return self.home / "config"

    def make_arguments(self, output: Path | None = None) -> list[str]:
        return [*super().make_arguments(output), f"CCACHE_DIR={self.home / 'ccache'}"]

    def start_afresh(self, original: Kernel) -> None:
        remove_tree(self.home)
        self.source.parent.mkdir(parents=True)
        run("link the twin's sources", ["cp", "-as", original.source, self.source])


def _install(kernel: Kernel, *variables: str) -> dict[str, bytes]:
    """The kernel's modules and the external ones, as modules_install leaves them."""
    with tempfile.TemporaryDirectory() as root:
        arguments = [*kernel.make_arguments(), f"INSTALL_MOD_PATH={root}", "DEPMOD=true"]
        for place in ([], [f"M={modules_dir(kernel)}"]):
            command = [*arguments, *place, *variables, "modules_install"]
            kbuild.make(f"install the modules of {kernel.name}", command, Path(root))
        return {module.name: module.read_bytes() for module in Path(root).rglob("*.ko.gz")}


def _survives_installing(kernel: Kernel, program: str, option: str) -> None:
    modules = _install(kernel, f"STRIP={program}", f"INSTALL_MOD_STRIP={option}")
    root = Initramfs(kernel)
    add_workload(root)
    for name, data in modules.items():
        if b".debug_info" in gzip.decompress(data):
            raise RigError(f"{program} {option} did not strip {name}")
        root.add_bytes(f"/installed/{name}", data)
    root.add_file("/unsigned.ko", modules_dir(kernel) / f"{PROBE}.ko")

    everything = " ".join((*_UNCONFINED, *_CONFINED))
    steps = [
        f"only_on {_FEATURES}",
        "refuses_unsigned /unsigned.ko",
        f"insert /installed {everything}",
        *(f"has_only {module} {_FEATURES}" for module in _CONFINED),
        *(f"has_only {module} {_FEATURES.replace(' caps', '')}" for module in _UNCONFINED),
        *(f"moves {everything}", "no_violation"),
        *(PROBE_IS_STOPPED, WRITE_IS_STOPPED, f"moves {everything}"),
    ]
    run_steps(root, f"{program}{option}", steps, "module.sig_enforce=1")


def _products(kernel: Kernel) -> dict[str, bytes]:
    files = [kernel.build_dir / "vmlinux", kernel.image, *kernel.modules()]
    files += modules_dir(kernel).rglob("*.ko")
    return {file.name: file.read_bytes() for file in files} | _install(kernel)


def differences(first: Mapping[str, bytes], second: Mapping[str, bytes]) -> Iterable[str]:
    return (name for name in sorted({*first, *second}) if first.get(name) != second.get(name))


def _compare(kernel: Kernel, twin: Twin) -> None:
    if names := list(differences(_products(kernel), _products(twin))):
        raise RigError(f"{kernel.build_dir} and {twin.build_dir} differ in {', '.join(names)}")


def _build(kernel: Kernel) -> None:
    kernel.build()
    build_modules(kernel)


def installed_shard(toolchain: Toolchain, tally: Tally) -> None:
    kernel = Release("hardened", "minimal", toolchain, _FRAGMENTS)
    if not tally.step(f"{kernel.name}: build", partial(_build, kernel)):
        return
    tally.step(f"{kernel.name}: boot kunit", partial(run_kunit, kernel, _KUNIT_CASES))
    for program, option in _STRIPS:
        action = partial(_survives_installing, kernel, program, option)
        tally.step(f"{kernel.name}: signed and compressed after {program} {option}", action)


def reproducible_shard(toolchain: Toolchain, tally: Tally) -> None:
    """After installed_shard(), this has only the twin to build."""
    kernel = Release("hardened", "minimal", toolchain, _FRAGMENTS)
    twin = Twin("hardened", "minimal", toolchain, _FRAGMENTS)
    if not tally.step(f"{kernel.name}: build", partial(_build, kernel)):
        return
    twin.start_afresh(kernel)
    if not tally.step(f"{twin.name}: build", partial(_build, twin)):
        return
    if tally.step(f"{twin.name}: the same files", partial(_compare, kernel, twin)):
        stale.check_changes(twin, tally)
