# SPDX-License-Identifier: GPL-2.0
"""Tell sources from what compilers, test runners and editors leave beside them."""

from fnmatch import fnmatchcase
from pathlib import Path

_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_BUILD_OUTPUT = (
    *("*.o", "*.a", "*.so", "*.ko", "*.mod", "*.mod.c", "*.dwo", "*.gcno", "*.gcda", "*.pyc"),
    *(".*.cmd", ".*.d", "*.o.d", ".*.tmp", ".tmp_*", "modules.order", "Module.symvers"),
)
EDITOR_FILES = ("*~", ".*.sw?", "[#]*#", ".#*", "*.orig", "*.rej", "*.bak", ".DS_Store")


def is_cache(directory: Path) -> bool:
    return directory.name in _CACHES


def is_editor_file(path: Path) -> bool:
    return any(fnmatchcase(path.name, pattern) for pattern in EDITOR_FILES)


def is_build_output(path: Path) -> bool:
    if any(fnmatchcase(path.name, pattern) for pattern in _BUILD_OUTPUT):
        return True
    if path.is_symlink() or not path.is_file():
        return False
    # Kbuild keeps the command of all that it generates, whatever the name.
    if path.with_name(f".{path.name}.cmd").exists():
        return True
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
