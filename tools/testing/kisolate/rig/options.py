# SPDX-License-Identifier: GPL-2.0
"""Kernel options that change what kisolate builds on: what Kconfig leaves on must work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from . import coverage
from .boots import boots_for, load_boots
from .errors import RigError
from .guest import run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .payload import add_workload
from .qemu import Machine
from .steps import PROBE, PROBE_IS_STOPPED, build_modules, run_steps
from .suite import Tally, run_boots
from .toolchain import CLANG, Toolchain
from .verdict import Expect

_BRANCHES = "ret2usr cfi cfi-returns"
_MOVES = "rerand rerand-stack rerand-retaddr"


@dataclass(frozen=True)
class Combination:
    fragments: tuple[str, ...]
    # Written out, since Kconfig's own answer would hide a mechanism that it has lost.
    features: str
    kunit: int
    steps: tuple[str, ...] = ()
    # Of the suite's own.
    boots: tuple[str, ...] = ()
    toolchain: Toolchain | None = None


COMBINATIONS = {
    "no-modules": Combination(("no-modules", "no-smp", "slub-tiny"), _BRANCHES, kunit=28),
    "no-smp": Combination(
        ("no-smp",),
        f"{_BRANCHES} slab pic",
        kunit=44,
        steps=(f"labels_objects {PROBE}", PROBE_IS_STOPPED),
    ),
    "realtime": Combination(
        ("realtime",),
        f"{_BRANCHES} slab pic {_MOVES}",
        kunit=44,
        steps=(f"moves {PROBE}", f"labels_objects {PROBE}", PROBE_IS_STOPPED),
        boots=("cfi-oops", "slab", "slab-lifetime", "pages", "pd-plain", "rerand"),
    ),
    # Apart from those boots, since the counters keep LKDTM from planting a wrong return.
    "gcov": Combination(
        ("realtime", "gcov"),
        f"{_BRANCHES} slab pic {_MOVES}",
        kunit=44,
        steps=(f"counts_while_moving {PROBE}", f"labels_objects {PROBE}", PROBE_IS_STOPPED),
    ),
    "thinlto": Combination(
        ("thinlto", "fineibt"),
        "slab",
        kunit=24,
        steps=(f"labels_objects {PROBE}", "fineibt_stops_a_call"),
        toolchain=CLANG,
    ),
    "fineibt": Combination(
        ("fineibt",),
        f"ret2usr slab pic {_MOVES}",
        kunit=34,
        steps=(f"moves {PROBE}", PROBE_IS_STOPPED, "fineibt_stops_a_call", "moves lkdtm"),
        toolchain=CLANG,
    ),
}


def _boot(kernel: Kernel, combination: Combination) -> None:
    steps = [f"only_on {combination.features}"]
    modules = []
    if kernel.settings().get("MODULES") == "y":
        modules = build_modules(kernel)
        steps += [f"has_only {name} {combination.features}" for name in (PROBE, "kisolate_nongpl")]
    root = Initramfs(kernel, built={module.name: module.read_bytes() for module in modules})
    add_workload(root)
    run_steps(root, "options", [*steps, "no_violation", *combination.steps])


def run_kunit(kernel: Kernel, cases: int) -> None:
    machine = Machine(cmdline="pti=off kunit.enable=1 kunit.filter_glob=kisolate*", timeout=2400)
    run_guest(Initramfs(kernel), "true", machine, Expect(kunit=cases), name="kunit").check()


def _run_suite(kernel: Kernel, names: tuple[str, ...], tally: Tally) -> None:
    boots = [boot for boot in boots_for(kernel, load_boots(), slow=False) if boot.name in names]
    if missing := set(names) - {boot.name for boot in boots}:
        raise RigError(f"the boot {min(missing)} does not apply to {kernel.name}")
    run_boots(tally, kernel, boots)


def _shard(combination: Combination, toolchain: Toolchain, tally: Tally) -> None:
    kernel = Kernel(
        "hardened", "minimal", combination.toolchain or toolchain, combination.fragments
    )
    if not tally.step(f"{kernel.name}: build", kernel.build):
        return
    tally.step(f"{kernel.name}: boot options", partial(_boot, kernel, combination))
    tally.step(f"{kernel.name}: boot kunit", partial(run_kunit, kernel, combination.kunit))
    settings = kernel.settings()
    if settings.get("KISOLATE_PLUGIN") == settings.get("MODULES") == "y":
        tally.step(f"{kernel.name}: coverage", partial(coverage.report, kernel))
    if combination.boots:
        _run_suite(kernel, combination.boots, tally)


def shards(toolchain: Toolchain) -> dict[str, Callable[[Tally], None]]:
    return {name: partial(_shard, one, toolchain) for name, one in COMBINATIONS.items()}
