# SPDX-License-Identifier: GPL-2.0
"""Runs host commands with a log, progress lines and a controlled environment."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .errors import RigError
from .paths import REPO, TESTING, cache_dir, log_file

Command = Sequence[str | Path]

PROGRESS_SECONDS = 30
_EXCERPT_LINES = 40
_ERROR = re.compile(r"\berror\b|\*\*\*|undefined reference", re.IGNORECASE)
_SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def say(message: str) -> None:
    """Progress goes to stderr, which leaves stdout to results."""
    print(f"* {message}", file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return f"{int(seconds) // 60}m{int(seconds) % 60:02}s"


def host_cpus() -> int:
    return len(os.sched_getaffinity(0))


def search_path() -> str:
    """depmod and mke2fs are in sbin, which a user's PATH lacks."""
    return f"{os.environ['PATH']}:{_SYSTEM_PATH}" if os.environ.get("PATH") else _SYSTEM_PATH


def build_environment() -> dict[str, str]:
    """An allowlist, since Kbuild obeys MAKEFLAGS and any variable given to the outer make."""
    kept = {name: os.environ[name] for name in ("HOME", "TERM", "TMPDIR") if name in os.environ}
    return kept | {
        "PATH": search_path(),
        "LC_ALL": "C",
        "KBUILD_BUILD_TIMESTAMP": "@0",
        "CCACHE_DIR": str(cache_dir() / "ccache"),
        "CCACHE_DEPEND": "1",
    }


def tool_environment() -> dict[str, str]:
    """The user's environment, less make's own variables, with our packages importable."""
    outer_make = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")
    kept = {name: value for name, value in os.environ.items() if name not in outer_make}
    return kept | {"PATH": search_path(), "PYTHONPATH": f"{REPO / 'scripts/kisolate'}:{TESTING}"}


def python_tool(package: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-m", package, *arguments]


def excerpt(output: str) -> str:
    """The part of a failed command's output that starts at its first error."""
    lines = output.splitlines()
    first = next((n for n, line in enumerate(lines) if _ERROR.search(line)), len(lines))
    start = max(0, min(first - 5, len(lines) - _EXCERPT_LINES))
    return "\n".join(lines[start : start + _EXCERPT_LINES])


def _wait(process: subprocess.Popen[bytes], title: str, log: Path) -> int:
    started = time.monotonic()
    while True:
        try:
            return process.wait(PROGRESS_SECONDS)
        except subprocess.TimeoutExpired:
            lines = log.read_text(errors="replace").splitlines()
            latest = f", line {len(lines)}: {' '.join(lines[-1].split())[:70]}" if lines else ""
            say(f"{title}: {duration(time.monotonic() - started)}{latest}")


def run(
    title: str,
    command: Command,
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    log: Path | None = None,
) -> str:
    """Return a command's output, or raise RigError with the lines that matter."""
    log = log or log_file(f"{title}.log")
    with log.open("wb") as sink:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=subprocess.STDOUT,
                env=tool_environment() if env is None else env,
                cwd=cwd,
                process_group=0,
            )
        except OSError as error:
            raise RigError(f"{title}: cannot run {command[0]}: {error.strerror}") from error
        try:
            status = _wait(process, title, log)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            raise
    output = log.read_text(errors="replace")
    if status:
        raise RigError(f"{title} failed (status {status}):\n{excerpt(output)}\nFull log: {log}")
    return output
