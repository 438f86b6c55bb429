# SPDX-License-Identifier: GPL-2.0
"""The dist command: a source tarball that depends on nothing but the files' contents."""

import io
import tarfile
from pathlib import Path

from . import output, source
from .content import File, parents

# Any other directory or dot file at the top is somebody's workspace, not a source.
_DIRECTORIES = (
    *("Documentation", "include", "kernel", "patches", "samples", "scripts", "security"),
    *("tools", "upstream"),
)
_HIDDEN = (".ci", ".clang-format", ".editorconfig", ".gitattributes", ".gitignore")
_NOT_SOURCES = (".tar", ".xz", ".gz", ".log", ".deb", ".patch")
# The day that Linux 6.12 was released: tar warns about a time of zero.
MTIME = 1731801600


def dist(root: Path, directory: Path) -> None:
    name = f"kisolate-{source.version(root)}"
    source.load(root)  # Never ship an overlay that cannot be installed.
    output.publish(directory / f"{name}.tar.xz", tarball(name, sources(root)))


def tarball(top: str, files: dict[str, File], *, directories: bool = False) -> bytes:
    """tar makes the directories that an archive leaves out, but dpkg does not."""
    members: dict[str, File | None] = {f"{top}/{path}": file for path, file in files.items()}
    if directories:
        members |= {parent: None for path in members for parent in parents(path)}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:xz", format=tarfile.GNU_FORMAT) as archive:
        for path, file in sorted(members.items()):
            member = tarfile.TarInfo(path)
            member.mtime = MTIME
            if file:
                member.size, member.mode = len(file.data), file.mode
            else:
                member.type, member.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(member, io.BytesIO(file.data) if file else None)
    return buffer.getvalue()


def sources(root: Path) -> dict[str, File]:
    top_files = [
        path.name
        for path in root.iterdir()
        if path.is_file() and not path.name.startswith(".") and path.suffix not in _NOT_SOURCES
    ]
    tops = (*top_files, *_HIDDEN, *_DIRECTORIES)
    return {path: file for top in tops for path, file in source.walk(root, top)}
