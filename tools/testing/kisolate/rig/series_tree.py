# SPDX-License-Identifier: GPL-2.0
"""A kernel tree that takes the series patch by patch, and compiles what they have touched."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from . import kbuild, kconfig, series_manual, sparse
from .errors import RigError
from .files import remove_tree, write_if_changed
from .kernel import Kernel
from .process import build_environment, run
from .toolchain import Toolchain

_RUNTIME = "security/kisolate/"
# The smallest module that is confined by default: it gets a note, the filter and gates.
_PROBE = "drivers/md/dm-zero.o"
_SIDE_FILES = f"{_RUNTIME}caps/contracts/modules/"
# Only its own module reads a side file.
READERS = {
    "can.h": "net/can/can.o",
    "can_bcm.h": "net/can/can-bcm.o",
    "dm_crypt.h": "drivers/md/dm-crypt.o",
    "dm_snapshot.h": "drivers/md/dm-snapshot.o",
    "dm_snapshot_targets.h": "drivers/md/dm-snapshot.o",
    "e1000.h": "drivers/net/ethernet/intel/e1000/e1000.o",
    "nvme.h": "drivers/nvme/host/nvme.o",
    "pcnet32.h": "drivers/net/ethernet/amd/pcnet32.o",
    "rds.h": "net/rds/rds.o",
    "snd_ens1370.h": "sound/pci/snd-ens1370.o",
    "snd_intel8x0.h": "sound/pci/snd-intel8x0.o",
}
# These compile only with CFI_CLANG, which GCC gets from a later patch than their hooks.
_CFI_OBJECTS = ("arch/x86/kernel/cfi.o", "kernel/cfi.o")
_MODULES = ("tools/testing/kisolate/modules", "samples/kisolate")
_PROGRAMS = ("tools/testing/selftests/kisolate", "tools/kisolate")
_MANUAL = "Documentation/kisolate"
_NOT_KERNEL = ("Documentation/", "MAINTAINERS", "samples/", "tools/kisolate/", "tools/testing/")


def paths_in(patch: Path) -> list[str]:
    return re.findall(r"(?m)^diff --git a/\S+ b/(\S+)$", patch.read_text(errors="replace"))


def hooked_objects(paths: Iterable[str]) -> list[str]:
    """Of the kernel's own sources. "make prepare" compiles the tools and asm-offsets.c."""
    return sorted(
        str(path.with_suffix(".o"))
        for path in map(Path, paths)
        if path.suffix in (".c", ".S")
        and path.parts[0] not in ("scripts", "tools")
        and "kisolate" not in path.parts
        and path.stem != "asm-offsets"
    )


def kernel_goals(paths: set[str], with_runtime: bool) -> list[str]:
    """What to make for these paths. A header is read by "make prepare" or by the probe."""
    if all(path.startswith(_NOT_KERNEL) for path in paths):
        return []
    return [*hooked_objects(paths), _PROBE, *([_RUNTIME] if with_runtime else [])]


def unresolved(symbols: str) -> list[str]:
    """Our names that the output of "nm -P" uses and nowhere defines, but the linker's own."""
    rows = re.findall(r"(?m)^(?!__start|__stop)(\S*kisolate\S*) (\w)\b", symbols)
    defined = {name for name, kind in rows if kind != "U"}
    return sorted({name for name, _ in rows} - defined)


class GrowingTree:
    def __init__(self, stock: Path, work: Path, toolchain: Toolchain) -> None:
        self.source, self._output = work / "linux", work / "build"
        self._make = ["-C", str(self.source), f"O={self._output}", *toolchain.make_variables]
        self._touched: set[str] = set()
        self._unbuilt: set[str] = set()
        self._dormant: set[str] = set()
        self._unread: set[str] = set()
        remove_tree(self.source)
        remove_tree(self._output)
        # patch replaces files and never writes into them, so links will do.
        run("link the tree", ["cp", "-al", stock, self.source])
        config = Kernel("stock", "full", toolchain, ("series",)).draft_config()
        write_if_changed(self._output / ".config", config.read_bytes())

    def apply(self, patch: Path) -> None:
        options = ["--strip=1", "--fuzz=0", "--force", "--no-backup-if-mismatch"]
        run("apply a patch", ["patch", *options, f"--input={patch}"], cwd=self.source)
        paths = paths_in(patch)
        self._touched.update(paths)
        self._unbuilt.update(paths)
        self._dormant.update(paths)
        self._unread.update(Path(path).name for path in paths if path.startswith(_SIDE_FILES))

    def build(self, ends_part: bool) -> None:
        """A new option brings to life what came since the last. A part's end builds all."""
        changed, self._unbuilt = self._unbuilt, set()

        def changed_in(*directories: str) -> list[Path]:
            found = [top for top in directories if any(p.startswith(f"{top}/") for p in changed)]
            return [self.source / top for top in found]

        before = self._options()
        if any(re.search(r"(Kconfig|kisolate\.config|check-config\.sh)$", p) for p in changed):
            self._configure()
        due = changed
        if self._options() != before:
            due, self._dormant = self._dormant, set()
        self._kernel(self._touched if ends_part else due)
        for directory in changed_in(*_MODULES):
            # No vmlinux has been linked, so modpost knows none of its symbols.
            for goal in (["modules_prepare"], [f"M={directory}", "KBUILD_MODPOST_WARN=1"]):
                run("series modules", ["make", *self._make, *goal], env=build_environment())
        for directory in changed_in(*_PROGRAMS):
            kbuild.make("series programs", ["-C", directory], directory)
        for directory in changed_in(_MANUAL):
            series_manual.check_alone(directory)

    def sparse_findings(self, objects: list[str]) -> Counter[str]:
        objects = self._buildable(objects)
        return sparse.findings([*self._make, "C=2", *objects], objects, self.source)

    def _buildable(self, goals: list[str]) -> list[str]:
        has_cfi = kconfig.read_settings(self._output / ".config").get("CFI_CLANG") == "y"
        return [goal for goal in goals if has_cfi or goal not in _CFI_OBJECTS]

    def _options(self) -> set[str]:
        settings = kconfig.read_settings(self._output / ".config")
        return {name for name, value in settings.items() if "KISOLATE" in name and value == "y"}

    def _configure(self) -> None:
        config = self._output / ".config"
        wanted = {"KISOLATE": "y", "KISOLATE_KUNIT_TEST": "y"}
        config.write_bytes(kconfig.render(kconfig.merge(kconfig.read_settings(config), wanted)))
        has_fragment = "kernel/configs/kisolate.config" in self._touched
        goal = "kisolate.config" if has_fragment else "olddefconfig"
        kbuild.make("series config", [*self._make, goal], self._output)

    def _kernel(self, paths: set[str]) -> None:
        options = self._options()
        if ("KISOLATE" in options) != (f"{_RUNTIME}Makefile" in self._touched):
            raise RigError(f"CONFIG_KISOLATE and {_RUNTIME}Makefile must come in one patch")
        in_runtime = any(re.fullmatch(rf"{_RUNTIME}(Kconfig|.*\.[cS])", path) for path in paths)
        goals = self._buildable(kernel_goals(paths, in_runtime and "KISOLATE" in options))
        if not goals:
            return
        if "KISOLATE_CAPS" in options:
            goals += sorted({READERS[name] for name in self._unread})
            self._unread.clear()
        kbuild.make("series build", [*self._make, *goals], self._output)
        hooked = self._buildable(hooked_objects(self._touched))
        built = [*hooked, *map(str, (self._output / _RUNTIME).rglob("*.o"))]
        symbols = run("series symbols", ["nm", "-Pg", *built], cwd=self._output) if built else ""
        if missing := unresolved(symbols):
            raise RigError(f"the kernel would not link: nothing defines {', '.join(missing)}")
