# SPDX-License-Identifier: GPL-2.0
"""Recognise, lock and read a kernel source tree."""

import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .content import File, decode, parents
from .errors import OverlayError

_SERIES = "6.12"
_LANDMARKS = ("Kbuild", "Kconfig", "MAINTAINERS", "init/main.c", "security/Kconfig")


def user_path(argument: str) -> Path:
    """Resolve a path as typed. Not every shell expands the tilde in KERNEL=~/linux."""
    if not argument:
        raise OverlayError("the directory name is empty")
    if not os.path.lexists(argument):
        argument = os.path.expanduser(argument)
    return Path(os.path.realpath(argument))


def check_is_kernel(tree: Path) -> None:
    if not tree.is_dir():
        raise OverlayError(f"{tree} {'is not a directory' if tree.exists() else 'does not exist'}")
    missing = [name for name in ("Makefile", *_LANDMARKS) if not (tree / name).is_file()]
    if not missing:
        return
    source = tree / "source"
    if source.is_symlink() and (source / "init/main.c").is_file():
        raise OverlayError(
            f"{tree} is a build directory (O=); name its source tree, {source.resolve()}"
        )
    if (tree / "include/linux").is_dir() and "init/main.c" in missing:
        raise OverlayError(
            f"{tree} holds only kernel headers; kisolate needs the full source, "
            "such as Debian's linux-source-6.12"
        )
    if (tree / "include/generated").is_dir() and "init/main.c" in missing:
        raise OverlayError(
            f"{tree} is a build directory (O=) or holds only kernel headers; "
            "name the full source tree"
        )
    raise OverlayError(f"{tree} is not the top of a Linux source tree: it has no {missing[0]}")


def version(tree: Path) -> str:
    makefile = decode((tree / "Makefile").read_bytes())
    numbers = []
    for name in ("VERSION", "PATCHLEVEL", "SUBLEVEL"):
        match = re.search(rf"^{name}[ \t]*=[ \t]*(\d+)", makefile, re.MULTILINE)
        if not match:
            raise OverlayError(f"{tree} is not a Linux source tree: its Makefile sets no {name}")
        numbers.append(match[1])
    return ".".join(numbers)


def check_version(tree: Path) -> None:
    release = version(tree)
    if not release.startswith(f"{_SERIES}."):
        raise OverlayError(f"{tree} is Linux {release}; kisolate supports only {_SERIES}.y")


@contextmanager
def locked(tree: Path) -> Iterator[None]:
    """Lock the directory itself: that writes nothing, and a killed run leaves no stale lock."""
    descriptor = os.open(tree, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OverlayError(
                f"another kisolate command is working on {tree}; try again when it has finished"
            ) from None
        yield
    finally:
        os.close(descriptor)


def read(tree: Path, path: str) -> File | None:
    """Read a regular file, if it exists. Links are refused: they may lead out of the tree."""
    for name in (*parents(path), path):
        try:
            mode = (tree / name).lstat().st_mode
        except FileNotFoundError:
            return None
        if stat.S_ISLNK(mode):
            raise OverlayError(f"{name}: a symbolic link is in the way; move it away")
        if name != path and not stat.S_ISDIR(mode):
            raise OverlayError(f"{name}: a file is in the way of a directory; move it away")
    if not stat.S_ISREG(mode):
        raise OverlayError(f"{path}: a directory or special file is in the way; move it away")
    return File((tree / path).read_bytes(), stat.S_IMODE(mode))
