# SPDX-License-Identifier: GPL-2.0
"""Runs sparse on kisolate's kernel code, and makes sure that it really ran."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from . import kbuild
from .errors import RigError
from .files import mirror, write_if_changed
from .kernel import Kernel
from .paths import SAMPLES, TESTING, building_disabled, tree_cache
from .process import build_environment, host_cpus, run

_RUNTIME = "security/kisolate"
_OPTIONS = ("C=2", "CF=-Wsparse-error")
_CHECKED = re.compile(r"^  CHECK +(\S+)$", re.MULTILINE)
_LOW_USES = TESTING / "sparse"
_FINDING = re.compile(r"^(\S+?):(\d+):\d+: (?:warning|error): (.*)$", re.MULTILINE)
_EXPECTED = re.compile(r"/\* sparse: (.*) \*/")
_CANARY = b"""#include <linux/module.h>
#include <linux/slab.h>
int canary(int __user *pointer);
int canary(int __user *pointer) { return *pointer; }
MODULE_DESCRIPTION("A fault that sparse must find");
MODULE_LICENSE("GPL");
"""


def prove_sparse_works(kernel: Kernel) -> None:
    """A sparse that gives up on this kernel's headers would pass everything."""
    work = tree_cache() / "guest" / kernel.name / "sparse-canary"
    write_if_changed(work / "canary.c", _CANARY)
    write_if_changed(work / "Kbuild", b"obj-m := canary.o\n")
    command = ["make", *kernel.make_arguments(), f"M={work}", *_OPTIONS, "canary.o"]
    try:
        run("sparse canary", command, env=build_environment())
    except RigError as error:
        if re.search(r"canary\.c:.*dereference of noderef expression", str(error)):
            return
        raise
    raise RigError("sparse passed a dereference of a __user pointer, so it checks nothing")


def unchecked_sources(output: str, built: Path) -> list[str]:
    """The C files compiled under @built for which make's output shows no CHECK."""
    checked = _CHECKED.findall(output)
    compiled = [
        source
        for record in sorted(built.rglob(".*.o.cmd"))
        for source in re.findall(r"^source_\S+ := (\S+\.c)$", record.read_text(), re.MULTILINE)
        if Path(source).exists()
    ]
    if not compiled:
        raise RigError(f"nothing was compiled under {built}")
    return [source for source in compiled if source not in checked]


def check_runtime(kernel: Kernel) -> None:
    if building_disabled():
        raise RigError("sparse runs make in the build directory: unset KISOLATE_NO_BUILD")
    prove_sparse_works(kernel)
    arguments = [*kernel.make_arguments(), *_OPTIONS, f"{_RUNTIME}/"]
    output = kbuild.make(f"sparse {kernel.name}", arguments, kernel.build_dir)
    if missed := unchecked_sources(output, kernel.build_dir / _RUNTIME):
        raise RigError(f"sparse did not see: {', '.join(missed)}")


def findings(arguments: list[str], objects: list[str], source: Path) -> Counter[str]:
    """What make's run of sparse says, by file and without lines, which a patch moves."""
    command = ["make", f"-j{host_cpus()}", "--output-sync=target", *arguments]
    output = run("sparse findings", command, env=build_environment())
    checked = _CHECKED.findall(output)
    sources = [(source / name).with_suffix(".c") for name in objects]
    if missed := [str(path) for path in sources if path.exists() and str(path) not in checked]:
        raise RigError(f"sparse did not see: {', '.join(missed)}")
    return Counter(f"{path}: {message}" for path, _, message in _FINDING.findall(output))


def compare_findings(output: str, directory: Path) -> None:
    """Sparse must flag the lines that have a "sparse:" comment, in its words, and no others."""
    expected = {
        (source.name, number): match[1]
        for source in directory.glob("*.c")
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (match := _EXPECTED.search(line))
    }
    missed = dict(expected)
    faults = []
    for path, number, message in _FINDING.findall(output):
        place = (Path(path).name, int(number))
        if place in expected and expected[place] in message:
            missed.pop(place, None)
        else:
            faults.append(f"{path}:{number}: {message}")
    faults += [f"{name}:{number}: not flagged: {text}" for (name, number), text in missed.items()]
    if faults:
        raise RigError("\n".join([f"sparse on {directory}:", *faults]))


def check_low_pointers(kernel: Kernel) -> None:
    """A plain "make C=1" flags each use of a __low pointer, and nothing in the samples."""
    for directory in (_LOW_USES, SAMPLES):
        # C=1 checks only what is compiled, so nothing may be left from an earlier run.
        with tempfile.TemporaryDirectory(dir=tree_cache()) as scratch:
            work = Path(scratch, directory.name)
            mirror(directory, work)
            command = ["make", *kernel.make_arguments(), f"M={work}", "C=1", "modules"]
            output = run(f"sparse on {directory.name}", command, env=build_environment())
            checked = {Path(source).name for source in _CHECKED.findall(output)}
        if missed := {source.name for source in directory.glob("*.c")} - checked:
            raise RigError(f"sparse did not see: {', '.join(sorted(missed))}")
        compare_findings(output, directory)
