# SPDX-License-Identifier: GPL-2.0
"""After a change that Kbuild and ccache cannot see for themselves, no object may be stale."""

from dataclasses import dataclass
from functools import partial

from . import kbuild
from .errors import RigError
from .files import remove_tree, write_if_changed
from .kernel import Kernel
from .suite import Tally

_BUILT_IN, _CONFINED = "lib/bcd.o", "lib/test_module.o"


@dataclass(frozen=True)
class Change:
    title: str
    # In the source tree, but for .config.
    file: str
    old: str
    new: str
    affects: tuple[str, ...]


_CHANGES = (
    Change(
        "a plugin",
        "scripts/kisolate/sequences.h",
        "return decrypt + KISOLATE_CALLER_LOAD",
        'return decrypt + "nop\\n\\t" KISOLATE_CALLER_LOAD',
        (_BUILT_IN, _CONFINED),
    ),
    Change(
        "a contract",
        "security/kisolate/caps/contracts/kernel.h",
        "gate == THIS_MODULE->exit",
        "gate != THIS_MODULE->exit",
        (_CONFINED,),
    ),
    Change(
        "the modules to move",
        ".config",
        'RERAND_MODULES="*"',
        'RERAND_MODULES=""',
        (_CONFINED,),
    ),
    Change(
        "the modules to confine",
        ".config",
        'CAPS_MODULES="test_module"',
        'CAPS_MODULES=""',
        (_CONFINED,),
    ),
)


def _make(kernel: Kernel, *variables: str) -> dict[str, bytes]:
    arguments = [*kernel.make_arguments(), *variables, _BUILT_IN, _CONFINED]
    kbuild.make(f"rebuild {kernel.name}", arguments, kernel.build_dir)
    return {name: (kernel.build_dir / name).read_bytes() for name in (_BUILT_IN, _CONFINED)}


def _make_anew(kernel: Kernel, *variables: str) -> dict[str, bytes]:
    for name in (_BUILT_IN, _CONFINED):
        (kernel.build_dir / name).unlink()
    return _make(kernel, *variables)


def _check(kernel: Kernel, change: Change) -> None:
    before = _make(kernel)
    file = (kernel.build_dir if change.file == ".config" else kernel.source) / change.file
    text = file.read_text()
    if text.count(change.old) != 1:
        raise RigError(f"{change.file} does not hold {change.old!r} once")
    write_if_changed(file, text.replace(change.old, change.new).encode())

    builds = {"an incremental": _make(kernel), "a cached": _make_anew(kernel)}
    if change.file.startswith("scripts/"):
        remove_tree(kernel.build_dir / "scripts/kisolate")
    clean = _make_anew(kernel, "CCACHE_DISABLE=1")

    for name, data in clean.items():
        if name in change.affects and data == before[name]:
            raise RigError(f"the change has no effect on {name}")
        for kind, build in builds.items():
            if build[name] != data:
                raise RigError(f"{name} of {kind} build is not that of a clean one")


def check_changes(kernel: Kernel, tally: Tally) -> None:
    """This spoils the sources and the build of @kernel, which must be a copy."""
    for change in _CHANGES:
        title = f"{kernel.name}: nothing is stale after a change to {change.title}"
        tally.step(title, partial(_check, kernel, change))
