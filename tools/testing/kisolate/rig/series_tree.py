# SPDX-License-Identifier: GPL-2.0
"""A kernel tree that takes the series patch by patch, and compiles what they have touched."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import kbuild, kconfig
from .errors import RigError
from .files import remove_tree, write_if_changed
from .kernel import Kernel
from .process import build_environment, run
from .pypi import venv_python
from .toolchain import Toolchain

_RUNTIME = "security/kisolate/"
# The smallest module that is confined by default: it gets a note, the filter and gates.
_PROBE = "drivers/md/dm-zero.o"
_MODULES = ("tools/testing/kisolate/modules", "samples/kisolate")
_PROGRAMS = ("tools/testing/selftests/kisolate", "tools/kisolate")
_MANUAL = "Documentation/kisolate"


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


def unresolved(symbols: str) -> list[str]:
    """Our names that the output of "nm -P" uses and nowhere defines, but the linker's own."""
    rows = re.findall(r"(?m)^(?!__start|__stop)(\S*kisolate\S*) (\w)\b", symbols)
    defined = {name for name, kind in rows if kind != "U"}
    return sorted({name for name, _ in rows} - defined)


class GrowingTree:
    def __init__(self, stock: Path, work: Path, toolchain: Toolchain) -> None:
        self._source, self._output = work / "linux", work / "build"
        self._make = ["-C", str(self._source), f"O={self._output}", *toolchain.make_variables]
        self._touched: set[str] = set()
        self._unbuilt: set[str] = set()
        remove_tree(self._source)
        remove_tree(self._output)
        # patch replaces files and never writes into them, so links will do.
        run("link the tree", ["cp", "-al", stock, self._source])
        config = Kernel("stock", "full", toolchain, ("series",)).draft_config()
        write_if_changed(self._output / ".config", config.read_bytes())

    def apply(self, patch: Path) -> None:
        options = ["--strip=1", "--fuzz=0", "--force", "--no-backup-if-mismatch"]
        run("apply a patch", ["patch", *options, f"--input={patch}"], cwd=self._source)
        paths = re.findall(r"(?m)^diff --git a/\S+ b/(\S+)$", patch.read_text(errors="replace"))
        self._touched.update(paths)
        self._unbuilt.update(paths)

    def build(self) -> None:
        """Earlier patches' objects too, since a new option brings their hooks to life."""
        changed, self._unbuilt = self._unbuilt, set()

        def changed_in(*directories: str) -> list[Path]:
            found = [top for top in directories if any(p.startswith(f"{top}/") for p in changed)]
            return [self._source / top for top in found]

        if any(re.search(r"(Kconfig|kisolate\.config|check-config\.sh)$", p) for p in changed):
            self._configure()
        self._kernel()
        for directory in changed_in(*_MODULES):
            # No vmlinux has been linked, so modpost knows none of its symbols.
            for goal in (["modules_prepare"], [f"M={directory}", "KBUILD_MODPOST_WARN=1"]):
                run("series modules", ["make", *self._make, *goal], env=build_environment())
        for directory in changed_in(*_PROGRAMS):
            kbuild.make("series programs", ["-C", directory], directory)
        for directory in changed_in(_MANUAL):
            options = ["--isolated", "--builder=dummy", "--fail-on-warning", "--quiet"]
            with tempfile.TemporaryDirectory() as output:
                run("series manual", [venv_python(), "-m", "sphinx", *options, directory, output])

    def _configure(self) -> None:
        config = self._output / ".config"
        wanted = {"KISOLATE": "y", "KISOLATE_KUNIT_TEST": "y"}
        config.write_bytes(kconfig.render(kconfig.merge(kconfig.read_settings(config), wanted)))
        has_fragment = "kernel/configs/kisolate.config" in self._touched
        goal = "kisolate.config" if has_fragment else "olddefconfig"
        kbuild.make("series config", [*self._make, goal], self._output)

    def _kernel(self) -> None:
        objects = hooked_objects(self._touched)
        is_wired = kconfig.read_settings(self._output / ".config").get("KISOLATE") == "y"
        if is_wired != (f"{_RUNTIME}Makefile" in self._touched):
            raise RigError(f"CONFIG_KISOLATE and {_RUNTIME}Makefile must come in one patch")
        goals = [*objects, _PROBE, *([_RUNTIME] if is_wired else [])]
        kbuild.make("series build", [*self._make, *goals], self._output)
        built = [*objects, *map(str, sorted((self._output / _RUNTIME).rglob("*.o")))]
        symbols = run("series symbols", ["nm", "-Pg", *built], cwd=self._output) if built else ""
        if missing := unresolved(symbols):
            raise RigError(f"the kernel would not link: nothing defines {', '.join(missing)}")
