# SPDX-License-Identifier: GPL-2.0
"""Builds the tools with sanitizers, and runs programs within limits.

A hang is too much CPU time, so a busy machine changes no result.
"""

import os
import subprocess
from dataclasses import dataclass

from plugins.commands import run
from plugins.compilers import SCRIPTS
from rig.paths import REPO

MIB = 1 << 20
CPU_SECONDS = 10
MEMORY = 512 * MIB
OUTPUT = 64 * MIB

_SANITIZE = ("-g", "-Wall", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# The tools leave their memory to exit(), and a sanitizer's status must not pass for a refusal.
_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "ASAN_OPTIONS": f"detect_leaks=0:exitcode=99:mmap_limit_mb={MEMORY // MIB}",
    "UBSAN_OPTIONS": "exitcode=99",
}


@dataclass(frozen=True)
class Outcome:
    status: int
    output: bytes
    errors: str

    def accepted(self):
        assert (self.status, self.errors) == (0, "")
        return self.output

    def refused(self):
        assert self.status == 1, self.errors
        return self.errors


@dataclass(frozen=True)
class Program:
    path: os.PathLike
    # A sanitizer reserves terabytes, and has its own limit.
    is_sanitized: bool = False

    def __call__(self, *arguments, cwd):
        limits = [f"--cpu={CPU_SECONDS}", f"--fsize={OUTPUT}", "--core=0"]
        limits += [] if self.is_sanitized else [f"--as={MEMORY}"]
        with (cwd / "stdout").open("w+b") as output, (cwd / "stderr").open("w+b") as errors:
            status = subprocess.call(
                ["prlimit", *limits, self.path, *arguments],
                cwd=cwd,
                env=_ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            output.seek(0)
            errors.seek(0)
            return Outcome(status, output.read(), errors.read().decode(errors="backslashreplace"))


def build_sanitized(directory):
    """The gate tool and far-text."""
    fence = REPO / "tools/testing/kisolate/fuzz_tests/fence.c"
    run(["gcc", *_SANITIZE, "-c", fence], cwd=directory)
    shared = sorted((SCRIPTS / "elf").glob("*.c"))
    run(["gcc", *_SANITIZE, "-Dmmap=fenced_mmap", "-c", *shared], cwd=directory)
    # Without their shared libraries, the sanitizers start in half the time.
    linked = ["-static-libasan", "-static-libubsan", *sorted(directory.glob("*.o"))]
    programs = {}
    for name, part in (("gates", "caps"), ("far-text", "pic")):
        sources = sorted((SCRIPTS / part).glob("*.c"))
        run(["gcc", *_SANITIZE, "-o", name, *sources, *linked], cwd=directory)
        programs[name] = Program(directory / name, is_sanitized=True)
    return programs
