# SPDX-License-Identifier: GPL-2.0
"""Decides from a guest's two logs whether it passed."""

import re
from dataclasses import dataclass

FINISHED = re.compile(r"^kisolate-guest: finished, status (\d+)\n", re.MULTILINE)
_SHUT_DOWN = re.compile("reboot: Restarting system|kisolate-guest: the log ends here")
_PANIC = "Kernel panic - not syncing"
_WINDOW_BEGIN = "kisolate-test: expect-begin"
_WINDOW_END = "kisolate-test: expect-end"
_ALARM = re.compile(
    r"kisolate: \S+ violation in |\bWARNING:|\bBUG[: ]|\bOops\b|\bUBSAN:|\bCFI failure"
    r"|general protection fault|invalid opcode:|Call Trace:|-\[ cut here \]-"
    r"|Initramfs unpacking failed"
)
# The advice that comes with a choice of CPU mitigations is no fault.
_ADVICE = re.compile(r"(Spectre V2 |RETBleed|ITS|Speculative Return Stack Overflow): WARNING: ")
# An allocator prints this, and then a stack trace. SLUB says EINVAL if a cache's node fails.
_NO_MEMORY = re.compile(
    r": (vmalloc error|page allocation failure): |__kmem_cache_create_args\(.*error -(12|22)$"
)
_TRACE = "Call Trace:"
# No planted fault excuses these.
_STUCK = re.compile(r"soft lockup|hard LOCKUP|detected stalls? on|blocked for more than")
_RESULT = re.compile(r"(?P<indent> *)(?P<failed>not )?ok\b(?P<rest>.*)")
_DIRECTIVE = re.compile(r"#\s*(SKIP|TODO|XFAIL)", re.IGNORECASE)
_KUNIT_CASE_INDENT = 4


@dataclass(frozen=True)
class Expect:
    """What a boot must show, besides a clean console and an orderly end."""

    # Exact numbers of passing TAP results and of KUnit cases.
    tests: int | None = None
    kunit: int | None = None
    # The boot must end in a panic, with a console that matches this.
    panic: str | None = None
    console: tuple[str, ...] = ()
    # The boot injects failures, of which the allocators may complain.
    failing_allocations: bool = False


@dataclass(frozen=True)
class Problem:
    summary: str
    context: tuple[str, ...] = ()


def _around(lines: list[str], index: int, before: int, after: int) -> tuple[str, ...]:
    return tuple(lines[max(0, index - before) : index + after + 1])


def _without_allocators_traces(lines: list[str]) -> list[str]:
    kept = []
    owed = 0
    for line in lines:
        owed += bool(_NO_MEMORY.search(line))
        if owed and line.endswith(_TRACE):
            owed -= 1
        else:
            kept.append(line)
    return kept


def alarms(lines: list[str], panic_expected: bool) -> list[Problem]:
    in_window = False
    for index, line in enumerate(lines):
        if _WINDOW_BEGIN in line:
            if in_window:
                return [Problem("expect-begin came twice", _around(lines, index, 10, 0))]
            in_window = True
        elif _WINDOW_END in line:
            in_window = False
        elif _PANIC in line:
            if panic_expected:
                return []
            return [Problem("the kernel panicked", _around(lines, index, 45, 5))]
        elif _STUCK.search(line) or (not in_window and _ALARM.search(_ADVICE.sub("", line))):
            return [Problem(f"unexpected on the console: {line}", _around(lines, index, 3, 35))]
    return [Problem("expect-begin without expect-end", tuple(lines[-30:]))] if in_window else []


def _results(lines: list[str], what: str, wanted: int, indent: int) -> list[Problem]:
    problems = []
    passed = 0
    previous = -1
    for index, line in enumerate(lines):
        result = _RESULT.fullmatch(line)
        skipped = (result or line.startswith("1..0")) and _DIRECTIVE.search(line)
        if skipped or line.startswith("Bail out!") or (result and result["failed"]):
            context = _around(lines, index, min(index - previous - 1, 15), 0)
            problems.append(Problem(f"{what}: {line.strip()}", context))
        elif result and len(result["indent"]) == indent:
            passed += 1
        if result:
            previous = index
    if passed != wanted:
        problems.append(Problem(f"{passed} {what} results passed, expected {wanted}"))
    return problems


def _ending(console: str, output: str, expect: Expect) -> list[Problem]:
    console_tail = tuple(console.splitlines()[-15:])
    output_tail = tuple(output.splitlines()[-25:])
    if expect.panic is not None:
        if _PANIC not in console:
            return [Problem("the kernel did not panic", console_tail + output_tail)]
        if not re.search(expect.panic, console, re.MULTILINE):
            return [Problem(f"the panic does not match {expect.panic!r}", console_tail)]
        return []
    finished = FINISHED.search(output)
    if not finished:
        return [Problem("the guest's script did not finish", console_tail + output_tail)]
    if finished[1] != "0":
        return [Problem(f"the guest's script ended with status {finished[1]}", output_tail)]
    if not _SHUT_DOWN.search(console):
        return [Problem("the guest did not shut down in order", console_tail)]
    return []


def judge(console: str, output: str, expect: Expect) -> list[Problem]:
    """@console is the kernel's log and @output the script's. No problems means a pass."""
    lines = console.splitlines()
    if expect.failing_allocations:
        lines = _without_allocators_traces(lines)
    problems = alarms(lines, expect.panic is not None)
    if expect.tests is not None:
        problems += _results(output.splitlines(), "TAP", expect.tests, 0)
    if expect.kunit is not None:
        untimed = [re.sub(r"^\[ *\d+\.\d+\] ", "", line) for line in lines]
        problems += _results(untimed, "KUnit", expect.kunit, _KUNIT_CASE_INDENT)
    problems += [
        Problem(f"the console never showed {pattern!r}")
        for pattern in expect.console
        if not re.search(pattern, console, re.MULTILINE)
    ]
    return problems + _ending(console, output, expect)
