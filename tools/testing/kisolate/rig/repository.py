# SPDX-License-Identifier: GPL-2.0
"""The project's own files, in a git clone or an unpacked tarball."""

import hashlib
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .files import files_under

_LITTER = {".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_PRODUCTS = ("kisolate-*.tar.xz", "kisolate-*.patch", "kisolate_*.deb")


def project_files(root: Path) -> list[Path]:
    """Names relative to @root. New files count before they are committed."""
    if (root / ".git").exists():
        listing = subprocess.run(
            ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
            cwd=root,
            stdout=subprocess.PIPE,
            check=False,
        )
        if listing.returncode == 0:
            names = {Path(os.fsdecode(name)) for name in listing.stdout.split(b"\0") if name}
            return sorted(name for name in names if (root / name).is_file())
    return [
        name
        for name in files_under(root)
        if not _LITTER & set(name.parts) and not any(map(name.match, _PRODUCTS))
    ]


def fingerprint(root: Path, names: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for name in names:
        digest.update(os.fsencode(name) + b"\0")
        digest.update(hashlib.sha256((root / name).read_bytes()).digest())
    return digest.hexdigest()
