# SPDX-License-Identifier: GPL-2.0
"""Whatever passes on stock, of stress-ng and the kernel's selftests, passes when hardened."""

import itertools
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from . import parity_suites
from .errors import RigError
from .guest import Outcome, abandon_guests, run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .parity_rules import (
    RERUNS,
    Counts,
    Job,
    Results,
    differences,
    lost_cases,
    needs_reruns,
    weaknesses,
)
from .parity_suites import Suite
from .parity_transcript import Run, alarm_outside_jobs, read_runs
from .paths import log_file
from .payload import add_host_program, add_workload
from .process import say
from .suite import Tally
from .toolchain import Toolchain
from .verdict import alarms

# For a job that hangs.
_JOB_SECONDS = 300

Boot = Callable[[Sequence[Job]], Outcome]


def booter(kernel: Kernel, suite: Suite) -> Boot:
    root = Initramfs(kernel)
    add_workload(root)
    add_host_program("/usr/bin/timeout", root)
    suite.install(root)
    script = f"/guest/parity.sh {_JOB_SECONDS} {shlex.quote(suite.set_up)}"
    numbers = itertools.count(1)

    def boot(jobs: Sequence[Job]) -> Outcome:
        root.add_bytes("/parity/jobs", "".join(f"{j.name} {j.command}\n" for j in jobs).encode())
        return run_guest(root, script, suite.machine, name=f"parity {suite.name} {next(numbers)}")

    return boot


def run_jobs(boot: Boot, jobs: Sequence[Job]) -> dict[str, Run]:
    """Run each job once. After one that ends the guest, the rest get a new guest."""
    runs: dict[str, Run] = {}
    while left := [job for job in jobs if job.name not in runs]:
        outcome = boot(left)
        new = read_runs(outcome.console, outcome.output)
        runs |= new
        # What a job logs is for the comparison to judge. All else must be in order.
        logged = alarms(outcome.console.splitlines(), False)
        troubled = any(problem not in logged for problem in outcome.problems)
        # A guest that ends without a word may have been ended from outside.
        fatal = [name for name, run in new.items() if not run.ended and run.alarm]
        if alarm_outside_jobs(outcome.console) or (troubled and not fatal):
            outcome.check()
        if fatal:
            say(f"{outcome.name}: {fatal[0]} ended the guest")
        if not new:
            raise RigError(f"{outcome.name} ran no job; see {outcome.logs[1]}")
    return runs


def _side_by_side(boots: Sequence[Boot], jobs: Sequence[Job]) -> list[dict[str, Run]]:
    """So the host's load is the same for both."""
    with ThreadPoolExecutor(len(boots)) as pool:
        try:
            return list(pool.map(partial(run_jobs, jobs=jobs), boots))
        except KeyboardInterrupt:
            abandon_guests.set()
            raise


def _table(stock: Results, hardened: Results) -> Iterable[str]:
    yield "job\tcase\tstock\thardened\n"
    for name in stock:
        both = stock[name], hardened[name]
        for case in dict.fromkeys(case for runs in both for run in runs for case in run.cases):
            verdicts = (", ".join(run.cases.get(case, "missing") for run in runs) for runs in both)
            yield "\t".join((name, case, *verdicts)) + "\n"


def compare(name: str, jobs: Sequence[Job], least: Counts, boots: Sequence[Boot]) -> None:
    """@boots are those of the stock kernel and of the hardened one."""
    stock, hardened = both = defaultdict[str, list[Run]](list), defaultdict[str, list[Run]](list)

    def run_on_both(chosen: Sequence[Job]) -> None:
        for results, runs in zip(both, _side_by_side(boots, chosen), strict=True):
            for job_name, run in runs.items():
                results[job_name].append(run)

    run_on_both(jobs)
    again = [job for job in jobs if needs_reruns(job, stock[job.name][0], hardened[job.name][0])]
    for _ in range(RERUNS):
        run_on_both([replace(job, command=job.patient or job.command) for job in again])

    table = log_file(f"parity {name}.tsv")
    table.write_text("".join(_table(stock, hardened)))
    problems = list(differences(jobs, stock, hardened))
    for flavour, results in (("stock", stock), ("hardened", hardened)):
        say(f"{name}, {flavour}: of {len(jobs)} jobs, {Counts.of(results)} passed")
        problems += (f"{flavour}: {line}" for line in weaknesses(results, least))
    for job in again:
        for line, chance in lost_cases(job, stock[job.name], hardened[job.name]):
            if chance:
                say(f"unsteady: {line}")
    if problems:
        raise RigError("\n".join([*problems, f"All verdicts: {table}"]))


def _compare_suite(suite: Suite, kernels: Sequence[Kernel]) -> None:
    compare(suite.name, suite.jobs(), suite.least, [booter(kernel, suite) for kernel in kernels])


def _shard(suites: Sequence[Suite], toolchain: Toolchain, tally: Tally) -> None:
    kernels = [Kernel(flavour, "full", toolchain) for flavour in ("stock", "hardened")]
    if all(tally.step(f"{kernel.name}: build", kernel.build) for kernel in kernels):
        for suite in suites:
            title = f"{kernels[1].name}: {suite.name} as on stock"
            tally.step(title, partial(_compare_suite, suite, kernels))


def stress_shard(toolchain: Toolchain, tally: Tally) -> None:
    _shard([parity_suites.STRESS_NG], toolchain, tally)


def selftests_shard(toolchain: Toolchain, tally: Tally) -> None:
    _shard([parity_suites.SELFTESTS, parity_suites.LKDTM, parity_suites.KUNIT], toolchain, tally)


def ftrace_shard(toolchain: Toolchain, tally: Tally) -> None:
    _shard([parity_suites.FTRACE], toolchain, tally)
