# SPDX-License-Identifier: GPL-2.0
"""The guard sequences in time, on the host's own CPU."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rig.paths import REPO
from rig.process import build_environment, run

_SOURCE = Path(__file__).resolve().parent / "sequences/guards.c"


@dataclass(frozen=True)
class GuardTime:
    """The nanoseconds of a call in a loop, without and with the guard."""

    name: str
    bare: float
    guarded: float


def host_cpu() -> str:
    fields = dict(re.findall(r"^(\w[\w ]*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M))
    return f"{fields['model name']} (family {fields['cpu family']})"


def time_guards() -> list[GuardTime]:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "guards")
        flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-fno-pie", "-no-pie", f"-I{REPO}/include"]
        run("build the guards", ["gcc", *flags, "-o", program, _SOURCE], env=build_environment())
        lines = run("time the guards", [program]).splitlines()
    fields = (line.split("\t") for line in lines)
    return [GuardTime(name, float(bare), float(guarded)) for name, bare, guarded in fields]
