# SPDX-License-Identifier: GPL-2.0
import pytest
from rig.verdict import Expect, judge

END = "reboot: Restarting system\n"
DONE = "kisolate-guest: finished, status 0\n"
BEGIN, CLOSE = "kisolate-test: expect-begin\n", "kisolate-test: expect-end\n"
PANIC = "Kernel panic - not syncing: kisolate\n"
ALARMS = [
    "kisolate: ret2usr violation in f+0x1/0x2 [m]\n",
    "WARNING: CPU: 0 PID: 1 at mm/slub.c:1 f+0x1/0x2\n",
    "BUG kmalloc-64 (Not tainted): Redzone overwritten\n",
    "BUG: KFENCE: use-after-free read in f\n",
    "kernel BUG at mm/usercopy.c:102!\n",
    "Oops: 0010 [#1] SMP\n",
    "UBSAN: shift-out-of-bounds\n",
    "Initramfs unpacking failed: write error\n",
]


def problems(console=END, output=DONE, **expect):
    return "; ".join(problem.summary for problem in judge(console, output, Expect(**expect)))


def test_clean_boot_passes():
    advice = "Spectre V2 : WARNING: LFENCE mitigation is not recommended\n"
    assert problems(advice + "kisolate: violation policy oops\n" + END) == ""


@pytest.mark.parametrize("alarm", ALARMS)
def test_alarm_is_allowed_only_in_a_window(alarm):
    assert problems(BEGIN + alarm + CLOSE + END) == ""
    assert alarm.strip() in problems(alarm + END)
    assert alarm.strip() in problems(BEGIN + CLOSE + END + alarm)


@pytest.mark.parametrize(
    "notice",
    [
        "sh: vmalloc error: size 1",
        "sh: page allocation failure: order:0",
        "__kmem_cache_create_args(x) failed with error -12",
        "__kmem_cache_create_args(x) failed with error -22",
    ],
)
def test_injected_failure_excuses_only_its_own_trace(notice):
    trace = "Call Trace:\n"
    failure = f"{notice}\nCPU: 0\n{trace}"
    assert problems(failure + END, failing_allocations=True) == ""
    assert "Call Trace" in problems(failure + END)
    assert "Call Trace" in problems(failure + trace + END, failing_allocations=True)
    for alarm in ALARMS:
        assert alarm.strip() in problems(f"{notice}\n{alarm}{trace}{END}", failing_allocations=True)


@pytest.mark.parametrize(
    ("console", "output", "expected"),
    [
        (BEGIN + END, DONE, "without expect-end"),
        (BEGIN + BEGIN + CLOSE + END, DONE, "came twice"),
        (BEGIN + "watchdog: soft lockup\n" + CLOSE + END, DONE, "soft lockup"),
        (BEGIN + PANIC + CLOSE + END, DONE, "panicked"),
        (END, "", "did not finish"),
        (END, "kisolate-guest: finished, status 3\n", "status 3"),
        ("", DONE, "did not shut down"),
    ],
)
def test_bad_endings(console, output, expected):
    assert expected in problems(console, output)


def test_expected_panic():
    assert problems(BEGIN + ALARMS[0] + PANIC + ALARMS[1], "", panic="syncing: kisolate") == ""
    assert "does not match" in problems(BEGIN + PANIC, "", panic="in interrupt")
    assert "did not panic" in problems(panic="Restarting")
    assert "WARNING" in problems(ALARMS[1] + BEGIN + PANIC, "", panic="kisolate")


@pytest.mark.parametrize("wanted", [1, 3])
def test_result_count_is_exact(wanted):
    output = "ok 1 a\n# ok 9 comment\n    ok 1 nested\nokay\nok 2 b\n" + DONE
    assert problems(output=output, tests=2) == ""
    assert f"2 TAP results passed, expected {wanted}" in problems(output=output, tests=wanted)


@pytest.mark.parametrize(
    "line",
    ["not ok 2 b", "  not ok 1 b", "ok 2 b # SKIP x", "ok 2 # XFAIL", "1..0 # SKIP", "Bail out!"],
)
def test_failure_or_skip_fails_even_with_the_right_count(line):
    assert line.strip() in problems(output=f"ok 1 a\n{line}\n{DONE}", tests=1)


def test_kunit_counts_cases():
    console = "        ok 1 parameter\n    ok 1 a\n[    1.5]     ok 2 b\nok 1 kisolate\n" + END
    assert problems(console, kunit=2) == ""
    assert "expected 3" in problems(console, kunit=3)
    assert "not ok" in problems("not ok 2 kisolate_slab\n" + console, kunit=2)


def test_required_console_lines():
    assert not judge("x\n" + END, DONE, Expect(console=("^x$",)))
    assert "never showed" in judge(END, DONE, Expect(console=("^x$",)))[0].summary
