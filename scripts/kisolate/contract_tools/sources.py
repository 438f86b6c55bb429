# SPDX-License-Identifier: GPL-2.0
"""Types from a kernel's headers and a module's sources, by way of the preprocessor."""

import bisect
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coverage_report import InputError

from .declarations import Declarations
from .parser import read_declaration
from .text import include_if_there, statements

_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.M)
_PRAGMA = re.compile(r"^\s*#.*", re.M)
_ASSIGNMENT = re.compile(r"(?:\.|->)\s*(\w+)\s*=\s*\(?&?(\w+)\)?\s*[,;}]")
_MEMBER_CALL = re.compile(r"(?:\.|->)\s*(\w+)\s*\(")
_INCLUDE_DIRECTORIES = (
    *("arch/x86/include", "arch/x86/include/generated", "include"),
    *("arch/x86/include/uapi", "arch/x86/include/generated/uapi"),
    *("include/uapi", "include/generated/uapi"),
)
_FLAGS = (
    *("-E", "-w", "-nostdinc", "-std=gnu11", "-O2", "-fshort-wchar", "-funsigned-char"),
    *("-D__KERNEL__", "-DMODULE", "-DCC_USING_FENTRY"),
    *("-include", "linux/kconfig.h", "-include", "linux/compiler_types.h"),
)
_PROBE_FLAGS = ('-DKBUILD_MODNAME="probe"', '-DKBUILD_BASENAME="probe"', "-xc", "-")


@dataclass(frozen=True)
class Unit:
    """A source file, and those of its flags that the preprocessor needs."""

    source: Path
    flags: tuple[str, ...]


def _compiler() -> list[str]:
    text = os.environ.get("CC", "").strip() or "cc"
    with suppress(ValueError):
        if shutil.which((words := shlex.split(text))[0]):
            return words
    raise InputError(f"{text!r} is no C compiler: install one, or name it in CC")


def is_build_directory(path: Path) -> bool:
    return (path / "include/generated/autoconf.h").is_file()


class Build:
    """A kernel's build directory, or a distribution's package of headers."""

    def __init__(self, path: Path) -> None:
        if not is_build_directory(path):
            raise InputError(f"{path} is not the build directory of a configured kernel")
        self.path = self.source = path.resolve()
        if (path / "source").is_dir():
            self.source = (path / "source").resolve()
        elif not (path / "Kbuild").exists() and (path / "Makefile").exists():
            real = re.search(r"^include (/.*)/Makefile$", (path / "Makefile").read_text(), re.M)
            self.source = Path(real[1]) if real else self.source
        self._read_files: set[str] = set()

    def modules(self) -> list[Path]:
        order = self.path / "modules.order"
        names = order.read_text().split() if order.is_file() else []
        return [(self.path / name).with_suffix(".ko") for name in names]

    def units(self, module: Path) -> list[Unit]:
        """By the records that Kbuild leaves beside a module. Their commands are never run."""
        stem = module.name.partition(".ko")[0]
        places = [module, *(path for path in self.modules() if path.stem == stem)]
        for listing in (place.with_name(f"{stem}.mod") for place in places):
            if listing.is_file():
                objects = listing.read_text().split()
                return [unit for name in objects if (unit := self._unit(self.path / name))]
        return []

    def _unit(self, object_: Path) -> Unit | None:
        record = object_.with_name(f".{object_.name}.cmd")
        text = record.read_text(errors="replace") if record.is_file() else ""
        command = re.search(r"^savedcmd_\S+ := (.*?) -[cS] -o ", text, re.M)
        source = re.search(r"^source_\S+ := (.*\.c)$", text, re.M)
        if not command or not source or not (self.path / source[1]).is_file():
            return None
        words = iter(shlex.split(command[1]))
        flags = []
        for word in words:
            if word in ("-I", "-D", "-U"):
                flags.append(word + next(words, ""))
            elif word == "-include":
                flags += [word, next(words, "")]
            elif word.startswith(("-I", "-D", "-U")):
                flags.append(word)
        return Unit(self.path / source[1], tuple(flags))

    def _preprocess(self, arguments: Iterable[str], text: str = "") -> tuple[str, str]:
        """Returns what came out, and the first error."""
        roots = dict.fromkeys((self.source, self.path))
        includes = [f"-I{root / name}" for name in _INCLUDE_DIRECTORIES for root in roots]
        compiler = _compiler()
        process = subprocess.run(
            [*compiler, *_FLAGS, *includes, *arguments],
            input=text,
            capture_output=True,
            errors="replace",
            cwd=self.path,
        )
        errors = (line for line in process.stderr.splitlines() if "error" in line)
        return process.stdout, next(errors, f"{compiler[0]} failed") if process.returncode else ""

    def _file(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.path, name))

    def _new_parts(self, output: str) -> Iterator[tuple[str, str]]:
        """Each file and its text, but for the files that an earlier unit has had."""
        pieces = _LINE_MARKER.split(output)
        known = frozenset(self._read_files)
        for name, text in zip(pieces[1::2], pieces[2::2], strict=True):
            file = self._file(name)
            if file not in known:
                self._read_files.add(file)
                yield file, _PRAGMA.sub("", text) if "#" in text else text

    def _read(self, output: str, into: Declarations, home: Path | None = None) -> None:
        starts, files, texts = [0], [], []
        for file, text in self._new_parts(output):
            files.append(file)
            texts.append(_without_attributes(text))
            starts.append(starts[-1] + len(texts[-1]))
            if home and Path(file).is_relative_to(home):
                into.assigned |= {value: member for member, value in _ASSIGNMENT.findall(text)}
                into.called.update(_MEMBER_CALL.findall(text))
        for statement in statements("".join(texts)):
            read_declaration(
                statement.text, into, files[bisect.bisect(starts, statement.offset) - 1]
            )
        if home:
            into.own.update(s for s in into.structures if Path(into.files[s]).is_relative_to(home))

    def read_units(self, units: list[Unit], into: Declarations) -> list[str]:
        """Returns the preprocessor's complaints."""
        errors = []
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = pool.map(self._preprocess, ([*u.flags, str(u.source)] for u in units))
            for unit, (output, error) in zip(units, results, strict=True):
                self._read(output, into, Path(os.path.normpath(unit.source.parent)))
                errors.append(error)
        return errors

    def read_headers(self, directives: Iterable[str], into: Declarations) -> tuple[set[str], str]:
        """Returns the files that @directives include, and the preprocessor's complaint."""
        text = "\n".join(["#include <linux/types.h>", *directives, ""])
        output, error = self._preprocess(_PROBE_FLAGS, text)
        self._read(output, into)
        return {self._file(name) for name in set(_LINE_MARKER.findall(output))}, error

    def headers_that_declare(self, names: Iterable[str]) -> list[str]:
        """A guess from their text: for each name, an #include of one that has it."""
        wanted, found = {name.encode() for name in names}, []
        declared = re.compile(rb"^(?:[A-Za-z_][\w \t*]*?[ \t*])?(\w+)[(;[]", re.M)
        for top in ("include", "arch/x86/include"):
            for path in sorted((self.source / top).glob("*/**/*.h")):
                name = path.relative_to(self.source / top)
                if not wanted or name.parts[0] in ("dt-bindings", "uapi", "asm-generic", "trace"):
                    continue
                if matches := wanted.intersection(declared.findall(path.read_bytes())):
                    wanted -= matches
                    found.append(include_if_there(f"<{name}>"))
        return found


def _without_attributes(text: str) -> str:
    """One may stand between "struct" and its brace, which would then look like a function's."""
    return re.sub(
        r"\b(struct|union|enum)(\s+__attribute__\s*\(\([^{;]*?\)\))+(?=\s*\{)", r"\1", text
    )
