# SPDX-License-Identifier: GPL-2.0
"""When the hardened kernel's results count as equal to stock's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .parity_transcript import PASS, WHOLE, Run

RERUNS = 3

# Each job's first run, and then its reruns.
Results = Mapping[str, Sequence[Run]]


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    # It plants a fault that kisolate is there to stop, and so may be reported.
    attacks: bool = False
    # For reruns, if the command has a time limit that a slow guest can miss.
    patient: str | None = None


def _lost(stock: Run, hardened: Run) -> list[str]:
    return [case for case in stock.passed() if hardened.cases.get(case) != PASS]


def needs_reruns(job: Job, stock: Run, hardened: Run) -> bool:
    noisier = bool(hardened.alarm) and not stock.alarm and not job.attacks
    return noisier or bool(_lost(stock, hardened))


def _passes(case: str, runs: Iterable[Run]) -> int:
    return sum(run.cases.get(case) == PASS for run in runs)


def _is_chance(case: str, stock: Sequence[Run], hardened: Sequence[Run]) -> bool:
    """Given the reruns: it did as well here, or it varies on stock too and can pass here."""
    if len(stock) != RERUNS or len(hardened) != RERUNS:
        return False
    theirs, ours = _passes(case, stock), _passes(case, hardened)
    return ours >= theirs or (theirs < RERUNS and ours > 0)


def _title(job: Job, case: str) -> str:
    return job.name if case == WHOLE else f"{job.name}: {case}"


def lost_cases(
    job: Job, stock: Sequence[Run], hardened: Sequence[Run]
) -> Iterable[tuple[str, bool]]:
    """Describe each case that at first passed on stock alone, and say whether that was chance."""
    for case in _lost(stock[0], hardened[0]):
        verdicts = ", ".join(run.cases.get(case, "missing") for run in hardened)
        line = f"passed {_passes(case, stock)} of {len(stock)} times on stock; here: {verdicts}"
        yield f"{_title(job, case)}: {line}", _is_chance(case, stock[1:], hardened[1:])


def _kernel_problems(job: Job, stock: Sequence[Run], hardened: Sequence[Run]) -> Iterable[str]:
    """One bad run is enough: no good rerun makes up for these."""
    for run in hardened:
        if run.violations and not job.attacks:
            yield f"{job.name}: {run.violations} violation(s): {run.alarm}"
        elif run.alarm and not job.attacks and not any(theirs.alarm for theirs in stock):
            yield f"{job.name}: stock's log is clean, but here: {run.alarm}"
        if not run.ended and all(theirs.ended for theirs in stock):
            yield f"{job.name}: only the hardened guest died"
        if run.ended and not run.protected:
            yield f"{job.name}: the drivers were not confined and moving"


def differences(jobs: Iterable[Job], stock: Results, hardened: Results) -> Iterable[str]:
    for job in jobs:
        theirs, ours = stock.get(job.name), hardened.get(job.name)
        if not theirs or not ours:
            yield f"{job.name}: it did not run on both kernels"
            continue
        yield from (line for line, chance in lost_cases(job, theirs, ours) if not chance)
        yield from dict.fromkeys(_kernel_problems(job, theirs, ours))


@dataclass(frozen=True)
class Counts:
    """Of first runs: jobs that passed, cases that passed within jobs, jobs that used the disk."""

    jobs: int
    cases: int = 0
    on_disk: int = 0

    @classmethod
    def of(cls, results: Results) -> "Counts":
        first = [runs[0] for runs in results.values()]
        passed = [run for run in first if run.cases[WHOLE] == PASS]
        cases = sum(len(run.passed()) for run in first) - len(passed)
        return cls(len(passed), cases, sum(run.sectors > 0 for run in passed))

    def __str__(self) -> str:
        return f"{self.jobs} jobs ({self.on_disk} with disk I/O) and {self.cases} cases"


def weaknesses(results: Results, least: Counts) -> Iterable[str]:
    """Two kernels on which nothing passes are equal too."""
    got = Counts.of(results)
    if got.jobs < least.jobs or got.cases < least.cases or got.on_disk < least.on_disk:
        yield f"{got} passed, and {least} are needed"
    for name, runs in results.items():
        if runs[0].cases[WHOLE] == "cannot run":
            yield f"{name}: the guest lacks a program or a library"
