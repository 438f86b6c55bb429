# SPDX-License-Identifier: GPL-2.0
"""The checks that need no kernel build."""

import re
import tempfile
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .errors import RigError
from .paths import cache_dir
from .process import Command, python_tool, run, tool_environment
from .pypi import venv_python
from .toolchain import LLVM_VERSION

_SPDX = "SPDX-License-Identifier: GPL-2.0"
_UNTAGGED = ("COPYING", "MAINTAINERS", "README.md", "VERSION", "*.json", "*.patch")
_PLUGIN_DIRS = tuple(f"scripts/kisolate{name}" for name in ("", "/gcc", "/llvm", "/stores"))
# For what checkpatch misreads, such as assembler macros. The reason is required.
WAIVER = re.compile(r"checkpatch: ignore ([A-Z_,]+) \(\w")
CHECKPATCH_OPTIONS = ("--no-tree", "--strict", "--terse", "--show-types", "--no-summary")


def is_cpp(name: Path) -> bool:
    return name.suffix == ".cpp" or (name.suffix == ".h" and str(name.parent) in _PLUGIN_DIRS)


def _is_test(name: Path) -> bool:
    in_test_dir = any(part.endswith("_tests") or part == "plugins" for part in name.parts)
    return in_test_dir or name.match("test_*.py") or name.name == "conftest.py"


@dataclass(frozen=True)
class Linter:
    """Checks the files @names under @root, with the scripts of the tree @kernel."""

    root: Path
    names: list[Path]
    kernel: Path

    def checks(self) -> dict[str, Callable[[], object]]:
        return {
            "spdx": self.spdx,
            "checkpatch": self.checkpatch,
            "checkpatch-patches": self.checkpatch_patches,
            "kernel-doc": self.kernel_doc,
            "clang-format": self.clang_format,
            "shellcheck": self.shellcheck,
            "ruff": self.ruff,
            "mypy": self.mypy,
            "docs": self.docs,
            "patches": self.patches,
            "pytest": self.pytest,
        }

    def _run(self, title: str, command: Command, files: list[Path]) -> str:
        if not files:
            raise RigError(f"{title} found no files to check")
        return run(title, [*command, *files], cwd=self.root)

    def _with_suffix(self, *suffixes: str) -> list[Path]:
        return [name for name in self.names if name.suffix in suffixes and not is_cpp(name)]

    def _text(self, name: Path) -> str:
        return (self.root / name).read_text(errors="replace")

    def _head(self, name: Path) -> list[str]:
        return self._text(name).splitlines()[:2]

    def spdx(self) -> None:
        untagged = [
            str(name)
            for name in self.names
            if not any(map(name.match, _UNTAGGED))
            and not any(line.rstrip(" */->").endswith(_SPDX) for line in self._head(name))
        ]
        if untagged:
            raise RigError(f"no {_SPDX!r} in the first two lines of: {', '.join(untagged)}")

    def _checkpatch(self, title: str, options: list[str], files: list[Path]) -> None:
        # checkpatch would read a patch that git tracks as a source file, context and all.
        command = ["env", "GIT_DIR=/nonexistent", "perl"]
        command += [str(self.kernel / "scripts/checkpatch.pl"), *CHECKPATCH_OPTIONS]
        by_waivers: dict[str, list[Path]] = {}
        for name in files:
            waived = ",".join(sorted(set(WAIVER.findall(self._text(name)))))
            by_waivers.setdefault(waived, []).append(name)
        failures = []
        for waived, group in sorted(by_waivers.items()) or [("", [])]:
            ignored = ["--ignore", waived] if waived else []
            try:
                # The title names the log, and each group needs its own.
                self._run(" ".join([title, *ignored]), [*command, *options, *ignored], group)
            except RigError as error:
                failures.append(str(error))
        if failures:
            raise RigError("\n".join(failures))

    def checkpatch(self) -> None:
        kconfigs = [name for name in self.names if name.name == "Kconfig"]
        sources = self._with_suffix(".c", ".h", ".S", ".sh")
        self._checkpatch("checkpatch", ["--file"], sources + kconfigs)

    def checkpatch_patches(self) -> None:
        patches = [name for name in self.names if name.match("patches/*.patch")]
        self._checkpatch("checkpatch on patches", ["--no-signoff"], patches)

    def kernel_doc(self) -> None:
        command = ["perl", str(self.kernel / "scripts/kernel-doc"), "-none", "-Wall", "-Werror"]
        self._run("kernel-doc", command, self._with_suffix(".c", ".h"))

    def clang_format(self) -> None:
        command = [f"clang-format-{LLVM_VERSION}", "--dry-run", "-Werror"]
        self._run("clang-format", command, [name for name in self.names if is_cpp(name)])

    def _is_shell(self, name: Path) -> bool:
        first = "".join(self._head(name)[:1])
        return name.suffix == ".sh" or (first.startswith("#!") and first.endswith("sh"))

    def shellcheck(self) -> None:
        scripts = [name for name in self.names if self._is_shell(name)]
        self._run("shellcheck", ["shellcheck", "--external-sources", "--format=gcc"], scripts)

    def ruff(self) -> None:
        ruff = [str(venv_python()), "-m", "ruff"]
        files = self._with_suffix(".py")
        self._run("ruff check", [*ruff, "check", "--no-cache", "--output-format=concise"], files)
        self._run("ruff format", [*ruff, "format", "--no-cache", "--diff"], files)

    def mypy(self) -> None:
        sources = [name for name in self._with_suffix(".py") if not _is_test(name)]
        options = ["--strict", f"--cache-dir={cache_dir() / 'mypy'}"]
        self._run("mypy", [str(venv_python()), "-m", "mypy", *options], sources)

    def docs(self) -> None:
        """Sphinx, as in the kernel, so that a page missing from the index fails too."""
        options = ["--isolated", "--builder=dummy", "--fail-on-warning", "--quiet"]
        with tempfile.TemporaryDirectory() as output:
            directories = [Path("Documentation/kisolate"), Path(output)]
            self._run("sphinx", [str(venv_python()), "-m", "sphinx", *options], directories)

    def patches(self) -> None:
        # Line numbers move with each 6.12.y update, which is no fault of the patches.
        command = python_tool("overlay", "check-patches", "--allow-offsets", self.kernel)
        run("check the patches", command)

    def pytest(self) -> None:
        # The tests may read the managed trees, but this process holds their lock.
        env = tool_environment() | {"KISOLATE_NO_BUILD": "1"}
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report.xml")
            options = ["-q", "-ra", "--tb=short", "-pno:cacheprovider", f"--junitxml={report}"]
            command = [str(venv_python()), "-m", "pytest", *options, "tools/testing/kisolate"]
            output = run("pytest", command, env=env, cwd=self.root)
            if ElementTree.parse(report).find(".//skipped") is not None:
                raise RigError(f"a skipped test is a failure:\n{output[-2000:]}")
        print(f"      pytest: {output.splitlines()[-1]}")
