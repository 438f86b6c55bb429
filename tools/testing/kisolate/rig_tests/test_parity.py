# SPDX-License-Identifier: GPL-2.0
"""How the parity shards read a guest's logs, and what they accept."""

import itertools
from pathlib import Path

import pytest
from rig import parity
from rig.errors import RigError
from rig.guest import Outcome
from rig.parity_rules import RERUNS, Counts, Job
from rig.parity_transcript import WHOLE, read_runs
from rig.verdict import Expect, judge

WARNING = "WARNING: CPU: 0 PID: 1 at fs/open.c:1"
VIOLATION = {"log": "kisolate: cfi-call violation in f+0x1 [m]", "violations": 1}
PASSES, FAILS, DIES = {}, {"status": 1}, {"dies": True, "log": "Kernel panic - not syncing: x"}
STRESS = "stress-ng: metrc: [7] fork {} 0.10 0.00 0.01 40.0 400.0\n"


def logs(name, output="", log="", dies=False, **fields):
    fields = {"status": 0, "violations": 0, "sectors": 8, "protected": 1} | fields
    begin = f"kisolate-job: begin {name}\n"
    end = f"kisolate-job: end {name} {' '.join(f'{k}={v}' for k, v in fields.items())}\n"
    return tuple(f"{begin}{text}\n{'' if dies else end}" for text in (log, output))


class Guest:
    """Job "x" behaves as each of @runs in turn, and then as the last; the others pass."""

    def __init__(self, *runs, before="", after="", status=0):
        self.runs = itertools.chain(runs, itertools.repeat(runs[-1]))
        self.before, self.after, self.status = before, after, status
        self.boots = []

    def __call__(self, jobs):
        self.boots.append([job.name for job in jobs])
        console, output = f"{self.before}\n", ""
        for job in jobs:
            behaviour = next(self.runs) if job.name == "x" else PASSES
            logged, printed = logs(job.name, **behaviour)
            console, output = console + logged, output + printed
            if behaviour.get("dies"):
                break
        else:
            console += f"{self.after}\nreboot: Restarting system\n"
            output += f"kisolate-guest: finished, status {self.status}\n"
        return Outcome("guest", console, output, judge(console, output, Expect()), (Path(), Path()))


@pytest.fixture(autouse=True)
def log_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("KISOLATE_LOGS", str(tmp_path))


def compare(stock, hardened, attacks=False, least=None):
    jobs = [Job("first", ""), Job("x", "", attacks), Job("last", "")]
    parity.compare("suite", jobs, least or Counts(2), [stock, hardened])


def cases(**behaviour):
    return read_runs(*logs("x", **behaviour))["x"].cases


@pytest.mark.parametrize(
    ("behaviour", "verdict"),
    [
        (PASSES, "pass"),
        (FAILS, "fail (1)"),
        (DIES, "the guest died"),
        ({"status": 4}, "skip"),
        ({"status": 124}, "timeout"),
        ({"status": 127}, "cannot run"),
        ({"output": "1..0 # SKIP no such call"}, "skip"),
        ({"output": "ok 1 a # SKIP\nok 2 # SKIP b"}, "skip"),
        ({"output": "ok 1 a # SKIP\nok 2 b"}, "pass"),
        ({"output": STRESS.format(4)}, "pass"),
        ({"output": STRESS.format(0)}, "skip"),
        ({"output": "stress-ng: info: [7] fork stressor will be skipped"}, "skip"),
        ({"output": STRESS.format(4), "status": 2}, "fail (2)"),
        ({"output": STRESS.format(4), "status": 3}, "skip"),
    ],
)
def test_a_job_passes_only_if_it_tested_something(behaviour, verdict):
    assert cases(**behaviour)[WHOLE] == verdict


def test_each_notation_gives_cases():
    output = (
        "ok 1 pid 345 at 0x7f00\nnot ok 2 pid 346 at 0x7f10\n    ok 1 inner\n# ok 3 a remark\n"
        "ok 3 known # XFAIL\nnot ok 4 absent # UNRESOLVED\n"
        "TEST: basic patching ... ok\nTEST: two patches ... not ok\n"
        "running test_create\n----\n  [FAIL]\nrunning test_delete\n----\n  [PASS]\n"
    )
    assert cases(output=output) == {
        **dict.fromkeys((WHOLE, "pid N at N", "inner", "basic patching", "test_delete"), "pass"),
        **dict.fromkeys(("pid N at N (2)", "absent", "two patches", "test_create"), "fail"),
        "known": "skip",
    }


def test_equal_kernels_boot_once_and_every_verdict_is_recorded(tmp_path):
    stock, hardened = Guest({"output": "not ok 1 a"}), Guest({"output": "ok 1 a"})
    compare(stock, hardened)
    assert stock.boots == hardened.boots == [["first", "x", "last"]]
    assert "x\ta\tfail\tpass\n" in (tmp_path / "parity_suite.tsv").read_text()


@pytest.mark.parametrize(
    ("stock", "hardened", "problem"),
    [
        ([PASSES], [FAILS], "x: passed 4 of 4 times on stock; here: fail"),
        ([PASSES], [{"status": 4}], "here: skip"),
        ([PASSES], [{"status": 124}], "here: timeout"),
        ([{"output": "ok 1 a\nok 2 b"}], [{"output": "ok 1 a\nnot ok 2 b"}], "x: b: .* here: fail"),
        ([{"output": "ok 1 a\nok 2 b"}], [{"output": "ok 1 a"}], "x: b: .* here: missing"),
        ([{"output": "ok 1 a", "status": 1}], [FAILS], "x: a: .* here: missing"),
        # Steady on stock and not here; unsteady on stock and hopeless here.
        ([PASSES], [FAILS, PASSES, FAILS, PASSES], "x: passed 4 of 4"),
        ([PASSES, FAILS, PASSES], [FAILS], "x: passed 3 of 4"),
        # A later good run does not make up for these.
        ([PASSES], [{"log": WARNING}, PASSES], "stock's log is clean, but here: .*WARNING"),
        ([FAILS], [{"log": WARNING, "status": 1}], "stock's log is clean"),
        ([PASSES], [FAILS, {"log": WARNING}, PASSES], "stock's log is clean"),
        ([PASSES], [{"violations": 2}], "x: 2 violation"),
        ([{"log": WARNING}], [VIOLATION, PASSES], "x: 1 violation"),
        ([{"log": WARNING}], [DIES, PASSES], "only the hardened guest died"),
        ([PASSES], [{"protected": 0}], "not confined and moving"),
        ([{"status": 127}], [{"status": 127}], "the guest lacks a program"),
    ],
)
def test_each_departure_is_named(stock, hardened, problem):
    with pytest.raises(RigError, match=problem):
        compare(Guest(*stock), Guest(*hardened))


@pytest.mark.parametrize(
    ("stock", "hardened"),
    [
        ([PASSES], [FAILS, PASSES]),
        ([PASSES, FAILS], [FAILS]),
        ([PASSES, FAILS, PASSES], [FAILS, FAILS, FAILS, PASSES]),
    ],
)
def test_chance_is_settled_by_reruns_on_both_and_is_told(stock, hardened, capsys):
    guests = Guest(*stock), Guest(*hardened)
    compare(*guests)
    assert guests[0].boots[1:] == guests[1].boots[1:] == [["x"]] * RERUNS
    assert "unsteady: x: passed" in capsys.readouterr().err


def test_what_stock_logs_may_be_logged_here():
    compare(Guest(PASSES, {"log": WARNING}, PASSES), Guest({"log": WARNING}))


def test_an_attack_may_be_reported_but_may_not_end_the_guest():
    compare(Guest(FAILS), Guest(VIOLATION), attacks=True)
    with pytest.raises(RigError, match="only the hardened guest died"):
        compare(Guest(FAILS), Guest(DIES), attacks=True)


def test_the_rest_run_after_a_job_that_ends_both_guests():
    stock, hardened = Guest(DIES), Guest(DIES)
    compare(stock, hardened)
    assert stock.boots == hardened.boots == [["first", "x", "last"], ["last"]]


@pytest.mark.parametrize("trouble", [{"before": WARNING}, {"after": WARNING}, {"status": 1}])
def test_trouble_outside_of_the_jobs_fails_even_on_both(trouble):
    with pytest.raises(RigError, match="guest failed"):
        compare(*(Guest({"log": WARNING}, **trouble) for _ in range(2)))


def test_a_guest_that_ends_in_silence_fails_even_on_both():
    with pytest.raises(RigError, match="did not finish"):
        compare(Guest({"dies": True}), Guest({"dies": True}))


def test_reruns_are_patient():
    commands = []

    def hardened(jobs):
        commands.append(jobs[0].command)
        return Guest(PASSES if jobs[0].command == "long" else FAILS)(jobs)

    parity.compare(
        "suite", [Job("x", "short", patient="long")], Counts(0), [Guest(PASSES), hardened]
    )
    assert commands == ["short", *["long"] * RERUNS]


def test_a_guest_that_runs_no_job_is_not_booted_for_ever():
    with pytest.raises(RigError, match="ran no job"):
        parity.run_jobs(lambda _: Guest(PASSES)([]), [Job("x", "")])


@pytest.mark.parametrize("least", [Counts(4), Counts(3, cases=2), Counts(3, on_disk=3)])
def test_too_few_passes_are_no_comparison(least):
    behaviour = {"output": "ok 1 a\nnot ok 2 b", "sectors": 0}
    compare(Guest(behaviour), Guest(behaviour), least=Counts(3, 1, 2))
    with pytest.raises(RigError, match="stock: 3 jobs .* are needed"):
        compare(Guest(behaviour), Guest(behaviour), least=least)
