# SPDX-License-Identifier: GPL-2.0
"""The dist command: a source tarball that depends on nothing but the files' contents."""

import io
import os
import tarfile
from pathlib import Path

from . import source
from .content import File

# Any other directory or dot file at the top is somebody's workspace, not a source.
_DIRECTORIES = ("Documentation", "include", "kernel", "patches", "scripts", "security", "tools")
_HIDDEN = (".ci", ".clang-format", ".editorconfig", ".gitattributes", ".gitignore")
_NOT_SOURCES = (".tar", ".xz", ".gz", ".log")
# The day that Linux 6.12 was released: tar warns about a time of zero.
_MTIME = 1731801600


def dist(root: Path, directory: Path) -> None:
    name = f"kisolate-{source.version(root)}"
    source.load(root)  # Never ship an overlay that cannot be installed.
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:xz", format=tarfile.GNU_FORMAT) as archive:
        for path, file in sorted(_sources(root).items()):
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size, member.mode, member.mtime = len(file.data), file.mode, _MTIME
            archive.addfile(member, io.BytesIO(file.data))
    directory.mkdir(parents=True, exist_ok=True)
    draft = directory / f".{name}.{os.getpid()}.tmp"
    tarball = directory / f"{name}.tar.xz"
    try:
        draft.write_bytes(buffer.getvalue())
        draft.replace(tarball)
    finally:
        draft.unlink(missing_ok=True)
    print(tarball)


def _sources(root: Path) -> dict[str, File]:
    top_files = [
        path.name
        for path in root.iterdir()
        if path.is_file() and not path.name.startswith(".") and path.suffix not in _NOT_SOURCES
    ]
    tops = (*top_files, *_HIDDEN, *_DIRECTORIES)
    return {path: file for top in tops for path, file in source.walk(root, top)}
