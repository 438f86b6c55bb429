# SPDX-License-Identifier: GPL-2.0
"""Finds what goes with a module: its kernel, its side files, and a source of prototypes."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from coverage_report import InputError

from .btf import Btf, kernel_btf
from .catalog import Catalog
from .declarations import Declarations
from .module import Module
from .sources import Build, is_build_directory

_MODULE_FILE = re.compile(r"(.*)\.ko(\.(xz|gz|zst))?")


class Surroundings:
    """@notes say where the prototypes came from, and what went wrong on the way."""

    def __init__(self, module: Module, kernel: Path | None, btf: Path | None) -> None:
        self.module = module
        self.notes: list[str] = []
        self.has_types = False
        # The headers that the contracts include already.
        self.included: set[str] = set()
        self._btf = btf
        self._parents = list(module.path.resolve().parents)
        # An unpacked package has lib/modules and boot as a running system has.
        installed = (path for path in self._parents if path.match(f"lib/modules/{module.release}"))
        self._installed = next(installed, Path("/lib/modules", module.release))

        guesses = (*self._parents, self._installed / "build")
        kernel = kernel or next(filter(is_build_directory, guesses), None)
        self.build = Build(kernel) if kernel else None
        self._units = self.build.units(module.path) if self.build else []
        self.home = self._units[0].source.parent if self._units else self._parents[0]

    def side_files(self, contracts: Path) -> list[Path]:
        """The same as Makefile.confine picks."""
        stem = self.module.path.name.partition(".ko")[0]
        beside = (place / f"{stem}.contracts.h" for place in (self.home, self._parents[0]))
        paths = dict.fromkeys((contracts / "modules" / f"{self.module.name}.h", *beside))
        return [path for path in paths if path.is_file()]

    def declarations(self, catalog: Catalog, wanted: Iterable[str] = ()) -> Declarations:
        """@wanted are symbols that are worth a search through all headers."""
        found = Declarations()
        if self.build:
            self._read_sources(self.build, catalog, wanted, found)
        if self._btf or not self._units:
            self._read_btf(found)
        self.has_types = bool(found.structures)
        if not self.notes:
            self.notes.append("No prototypes were found: give --kernel or --btf.")
        own = catalog.declarations
        found.fall_back_on(own.symbols, own.typedefs, own.structures)
        return found

    def _read_sources(
        self, build: Build, catalog: Catalog, wanted: Iterable[str], into: Declarations
    ) -> None:
        what = "the module's sources and the headers" if self._units else "the headers"
        self.notes.append(f"Prototypes are from {what} of {build.path}.")
        errors = build.read_units(self._units, into)
        self.included, error = build.read_headers(catalog.includes, into)
        errors.append(error)
        if not self._units and (unknown := [name for name in wanted if name not in into.symbols]):
            errors.append(build.read_headers(build.headers_that_declare(unknown), into)[1])
        self.notes += [f"Some may be missing: {error}" for error in dict.fromkeys(errors) if error]

    def _base_btf(self) -> tuple[Path, Btf] | None:
        if self._btf:
            if base := kernel_btf(self._btf):
                return self._btf, base
            raise InputError(f"{self._btf} has no BTF")

        release = self.module.release
        paths = [self.build.path / "vmlinux"] if self.build else []
        paths += [Path("/sys/kernel/btf/vmlinux")] if os.uname().release == release else []
        paths += [root / f"boot/vmlinuz-{release}" for root in self._installed.parents[2:4]]
        for path in paths:
            if os.access(path, os.R_OK) and (base := kernel_btf(path)):
                return path, base
        return None

    def _read_btf(self, into: Declarations) -> None:
        if not self._btf and self.module.section(".BTF") is None:
            return
        if not (found := self._base_btf()):
            self.notes.append("The module has BTF, which needs its kernel's: give --btf.")
            return

        path, base = found
        self.notes.append(f"Prototypes are from the BTF of {path}.")
        own = _btf_of(self.module, base)
        others = {m.name: btf for m in self._dependencies() if (btf := _btf_of(m, base))}
        for btf in filter(None, (own, *others.values(), base)):
            btf.add_to(into)
        if absent := sorted({*self.module.depends} - others.keys()):
            self.notes.append(f"Some may be missing: no BTF was found for {', '.join(absent)}.")
        elif own:
            into.own |= {
                s for s in own.structures if all(s not in o.structures for o in others.values())
            }

    def _dependencies(self) -> Iterator[Module]:
        wanted = set(self.module.depends)
        built = self.build.modules() if self.build else []
        for path in (*self._parents[0].glob("*.ko*"), *built, *self._installed.rglob("*.ko*")):
            match = _MODULE_FILE.fullmatch(path.name)
            if match and (name := match[1].replace("-", "_")) in wanted and path.is_file():
                wanted.remove(name)
                yield Module(path)


def _btf_of(module: Module, base: Btf) -> Btf | None:
    data = module.section(".BTF")
    if data is None:
        return None
    # An external module may bring the few of the kernel's types that it needs.
    if distilled := module.section(".BTF.base"):
        base = Btf(module.path, distilled)
    btf = Btf(module.path, data, base)
    # Behind the strings of another kernel, its names would be scraps.
    if len(module.function_names() & btf.symbols.keys()) < len(btf.symbols) / 2:
        raise InputError(f"{module.path}: its BTF is for another kernel")
    return btf
