# SPDX-License-Identifier: GPL-2.0
"""File updates that leave timestamps alone when nothing changed, so make stays incremental."""

import shutil
from pathlib import Path


def read_or_empty(path: Path) -> str:
    return path.read_text() if path.exists() else ""


def write_if_changed(path: Path, content: bytes) -> bool:
    """Replace the file atomically; return whether it differed."""
    if path.exists() and path.read_bytes() == content:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".draft")
    draft.write_bytes(content)
    draft.replace(path)
    return True


def remove_tree(path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)


def files_under(directory: Path) -> list[Path]:
    """Relative names of the files in a directory and below it."""
    return sorted(path.relative_to(directory) for path in directory.rglob("*") if path.is_file())


def mirror(source: Path, target: Path) -> None:
    """Copy sources to where they will be built, starting afresh if one came or went."""
    names = files_under(source)
    listing = "".join(f"{name}\n" for name in names)
    if read_or_empty(target / ".mirrored") != listing:
        remove_tree(target)
    write_if_changed(target / ".mirrored", listing.encode())
    for name in names:
        write_if_changed(target / name, (source / name).read_bytes())
        shutil.copymode(source / name, target / name)
