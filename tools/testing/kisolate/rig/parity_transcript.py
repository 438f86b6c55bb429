# SPDX-License-Identifier: GPL-2.0
"""Reads the two logs of guest/parity.sh into a result for each job and each of its cases."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .verdict import alarms

PASS = "pass"
SKIP = "skip"
# The case that stands for a job's exit status.
WHOLE = ""

_BEGIN = re.compile(r"^(?:\[[ \d.]+\] )?kisolate-job: begin (\S+)\n", re.MULTILINE)
_END = re.compile(
    r"kisolate-job: end \S+ status=(?P<status>\d+) violations=(?P<violations>\d+)"
    r" sectors=(?P<sectors>\d+) protected=(?P<protected>[01])\n"
)
_STATUSES = {0: PASS, 4: SKIP, 124: "timeout", 126: "cannot run", 127: "cannot run"}
# TAP, and the notations of the livepatch and efivarfs tests.
_CASES = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^ *(?P<verdict>ok|not ok) \d+ ?(?P<name>[^#\n]*)(?P<skip>#.*(?i:skip|xfail|todo))?",
        r"^TEST: (?P<name>.*) \.\.\. (?P<verdict>ok|not ok)$",
        r"^running (?P<name>\S+)\n(?:.*\n)*?  \[(?P<verdict>PASS|FAIL)\]$",
    )
)
# Process IDs, addresses and times.
_VARYING = re.compile(r"\b(0x[0-9a-f]+|\d+)\b")
_OPERATIONS = re.compile(r"^stress-ng: metrc: \[\d+\] \S+ +(\d+) ", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """One job, run once. @alarm is the first thing in the kernel's log that is not clean."""

    cases: Mapping[str, str]
    alarm: str | None = None
    violations: int = 0
    sectors: int = 0
    # The drivers were confined, and moved.
    protected: bool = False
    # The guest outlived the job.
    ended: bool = True

    def passed(self) -> list[str]:
        return [case for case, verdict in self.cases.items() if verdict == PASS]


def _cases(output: str) -> dict[str, str]:
    cases = {}
    seen: Counter[str] = Counter()
    for found in (found for pattern in _CASES for found in pattern.finditer(output)):
        name = _VARYING.sub("N", found["name"]).strip() or "unnamed"
        seen[name] += 1
        verdict = PASS if found["verdict"] in ("ok", "PASS") else "fail"
        key = name if seen[name] == 1 else f"{name} ({seen[name]})"
        cases[key] = SKIP if found.groupdict().get("skip") else verdict
    return cases


def _whole(status: int, output: str, cases: Iterable[str]) -> str:
    """Both kinds of program can exit 0 when they have tested nothing."""
    if "stress-ng: " in output:
        if status == 3 or (status == 0 and not any(map(int, _OPERATIONS.findall(output)))):
            return SKIP
    elif status == 0 and (set(cases) == {SKIP} or re.search(r"^1\.\.0\b", output, re.MULTILINE)):
        return SKIP
    return _STATUSES.get(status, f"fail ({status})")


def _split(log: str) -> tuple[str, dict[str, tuple[str, re.Match[str] | None]]]:
    """The text outside of all jobs, and each job's text and closing mark."""
    outside, *parts = _BEGIN.split(log)
    jobs = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        end = _END.search(text)
        jobs[name] = text[: end.start()] if end else text, end
        outside += text[end.end() :] if end else ""
    return outside, jobs


def _alarm(console: str) -> str | None:
    return next((problem.summary for problem in alarms(console.splitlines(), False)), None)


def read_runs(console: str, output: str) -> dict[str, Run]:
    """The jobs that began, in order."""
    logs, outputs = _split(console)[1], _split(output)[1]
    runs = {}
    # When the guest dies, its last output is lost, but not what the kernel logged.
    for name in {**outputs, **logs}:
        text, end = outputs.get(name, ("", None))
        alarm = _alarm(logs[name][0]) if name in logs else "the console lacks this job"
        cases = _cases(text)
        if end is None:
            runs[name] = Run({**cases, WHOLE: "the guest died"}, alarm, ended=False)
            continue
        cases[WHOLE] = _whole(int(end["status"]), text, cases.values())
        counts = int(end["violations"]), int(end["sectors"])
        runs[name] = Run(cases, alarm, *counts, protected=end["protected"] == "1")
    return runs


def alarm_outside_jobs(console: str) -> str | None:
    return _alarm(_split(console)[0])
