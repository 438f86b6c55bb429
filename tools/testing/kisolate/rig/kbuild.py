# SPDX-License-Identifier: GPL-2.0
"""Runs Kbuild, and turns its warnings into failures that persist."""

import re
from collections.abc import Sequence
from pathlib import Path

from .errors import RigError
from .paths import log_file
from .process import build_environment, host_cpus, run, say

_STEP = re.compile(r"  [A-Z][A-Z0-9_]*(?: \[M\])? +(\S+)")
_WARNING = re.compile(r"(^|: )warning: ", re.IGNORECASE)


def find_warnings(output: str) -> list[tuple[str, str]]:
    """Pair each warning with the target that was being made."""
    warnings = []
    target = ""
    for line in output.splitlines():
        if _WARNING.search(line):
            warnings.append((target, line))
        elif step := _STEP.fullmatch(line):
            target = step[1]
    return warnings


def make(title: str, arguments: Sequence[str | Path], output: Path, strict: bool = True) -> str:
    """Run make, whose targets land in @output; if @strict, a warning is an error."""
    log = log_file(f"{title}.log")
    log.write_bytes(b"")
    command = ["make", f"-j{host_cpus()}", "--output-sync=target", *arguments]
    try:
        text = run(title, command, env=build_environment(), log=log)
    finally:
        warnings = find_warnings(log.read_text(errors="replace"))
        # Without this the next run would find the target up to date, and pass.
        for target, _ in warnings if strict else ():
            made = (output / target).resolve()
            if made.is_file() and made.is_relative_to(output.resolve()):
                made.unlink()
    if warnings:
        lines = "\n".join(line for _, line in warnings[:20])
        message = f"{title} gave {len(warnings)} warning(s):\n{lines}\nFull log: {log}"
        if strict:
            raise RigError(message)
        say(message)
    return text
