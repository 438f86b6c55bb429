# SPDX-License-Identifier: GPL-2.0
"""A scratch kernel tree, to configure and to ask for command lines. No kernel is built."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from rig.toolchain import LLVM_VERSION

from .commands import attempt, succeeded
from .compilers import CLANG, GCC

# The host programs stay the same for both compilers, so that they are built once.
HOST = ("HOSTCC=gcc", "HOSTCXX=g++", "HOSTCFLAGS=-O0", "HOSTCXXFLAGS=-w")
VARIABLES = {GCC: (), CLANG: (f"LLVM=-{LLVM_VERSION}",)}
EVERYTHING = {
    "KISOLATE",
    "KISOLATE_RET2USR",
    "KISOLATE_CFI",
    "KISOLATE_CFI_RETURNS",
    "KISOLATE_SLAB",
    "KISOLATE_CAPS",
    "KISOLATE_PIC",
    "KISOLATE_RERAND",
    "KISOLATE_RERAND_STACK",
    "KISOLATE_RERAND_RETADDR",
    "KISOLATE_PKS",
}
BASE_CONFIG = ("CONFIG_64BIT=y", "CONFIG_MODULES=y", "CONFIG_SMP=y")


@dataclass(frozen=True)
class Tree:
    """The files of @source are hard links: replace them, and never write into them."""

    source: Path
    output: Path

    def make(self, *arguments):
        separate = [f"O={self.output}"] if self.output != self.source else []
        return attempt(["make", "-s", "-C", self.source, *separate, *HOST, *arguments])

    def seed(self, *lines):
        """Start a configuration. What @lines leave open gets its default."""
        self.output.mkdir(exist_ok=True)
        (self.output / ".config").write_text("".join(f"{line}\n" for line in lines))

    def enabled(self):
        return set(re.findall(r"^CONFIG_(\w+)=y$", (self.output / ".config").read_text(), re.M))

    def environment(self, *arguments):
        """What the top-level Makefile hands to the makefile of each directory."""
        dump = self.output / "environment"
        succeeded(self.make(*arguments, "run-command", f"KBUILD_RUN_COMMAND=env -0 >{dump}"))
        variables = dict(entry.split("=", 1) for entry in dump.read_text().split("\0")[:-1])
        return {name: value for name, value in variables.items() if "MAKE" not in name}

    def compile_command(self, environment, directory, name):
        """The words of the command that would compile an object."""
        target = f"{directory}/{name}"
        command = ["make", "-rRn", "-f", self.source / "scripts/Makefile.build", f"obj={directory}"]
        command += ["need-builtin=1", "--assume-old=tools/objtool/objtool", target]
        output = succeeded(attempt(command, env=environment, cwd=self.output))
        # A position-independent object is assembled by a later command.
        result = rf"(-c -o {target}|-[SE] -o {target.removesuffix('.o')}\.s)"
        return shlex.split(re.search(rf"[^;\n]* {result} \S+", output)[0])
