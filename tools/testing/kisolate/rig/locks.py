# SPDX-License-Identifier: GPL-2.0
"""Keeps concurrent runs out of each other's files."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .paths import tree_cache
from .process import say

_held_until_exit: dict[Path, IO[str]] = {}


def _acquire(path: Path) -> IO[str]:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = path.open("a")
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say(f"waiting for another run to release {path}")
        fcntl.flock(handle, fcntl.LOCK_EX)
    return handle


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock that guards a file or directory."""
    with _acquire(path.with_name(path.name + ".lock")):
        yield


def lock_kernels() -> None:
    """Own the sources and builds until exit: a kernel must not change while it is tested."""
    path = tree_cache() / "kernels.lock"
    if path not in _held_until_exit:
        _held_until_exit[path] = _acquire(path)


def unlock_kernels() -> None:
    while _held_until_exit:
        _held_until_exit.popitem()[1].close()
