# SPDX-License-Identifier: GPL-2.0
"""Read the overlay repository: what it lays onto a kernel tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import hunks, litter, maintainers, patchfile
from .content import File, decode, portable_mode
from .errors import OverlayError
from .hunks import Change
from .patchfile import Patch

_INSTALLED = (
    "Documentation/ABI",
    "Documentation/kisolate",
    "include/kisolate",
    "kernel/configs/kisolate.config",
    "samples/kisolate",
    "scripts/kisolate",
    "security/kisolate",
    "tools/kisolate",
    "tools/testing/kisolate",
    "tools/testing/selftests/kisolate",
)
_NOT_INSTALLED = ("scripts/kisolate/overlay/", "tools/testing/kisolate/overlay_tests/")
_MOVED = {"Kconfig": "security/kisolate/Kconfig"}


@dataclass(frozen=True)
class Overlay:
    version: str
    files: dict[str, File]
    changes: dict[str, list[Change]]
    maintainers_entry: list[str]


def load(root: Path) -> Overlay:
    release = version(root)
    files = {
        path: file
        for top in _INSTALLED
        for path, file in walk(root, top)
        if not path.startswith(_NOT_INSTALLED)
    }
    for origin, target in _MOVED.items():
        if target in files:
            raise OverlayError(f"{root} has both {origin} and {target}, which it is installed as")
        files[target] = _read(root / origin)
    changes: dict[str, list[Change]] = {}
    created: dict[str, int] = {}
    for patch in load_patches(root):
        for diff in patch.diffs:
            if diff.path in files or diff.path == maintainers.PATH:
                raise OverlayError(f"{patch.name} patches {diff.path}; edit the overlay's copy")
            if diff.new_file_mode is not None:
                created[diff.path] = diff.new_file_mode
            changes.setdefault(diff.path, []).append(diff.change)
    for path, mode in created.items():
        files[path] = File(hunks.apply(b"", changes.pop(path))[0], mode)
    entry = maintainers.parse_entry(decode(_read(root / maintainers.PATH).data))
    return Overlay(release, files, changes, entry)


def version(root: Path) -> str:
    text = decode(_read(root / "VERSION").data).strip()
    if not re.fullmatch(r"\d+\.\d+\.\d+[-+.\w]*", text):
        raise OverlayError(f"{root / 'VERSION'} holds {text!r}, not a version such as 1.2.3")
    return text


def read_patch_texts(root: Path) -> dict[str, str]:
    texts = {}
    for path in sorted((root / "patches").glob("*.patch")):
        if litter.is_editor_file(path):
            continue
        if not re.fullmatch(r"\d{4}-.+\.patch", path.name):
            raise OverlayError(f"{path}: a patch must be named NNNN-name.patch")
        texts[path.name] = decode(path.read_bytes())
    return texts


def load_patches(root: Path) -> list[Patch]:
    return [patchfile.parse(name, text) for name, text in read_patch_texts(root).items()]


def walk(root: Path, top: str) -> Iterator[tuple[str, File]]:
    """Yield the source files at or below top. Git is not asked: a tarball has none."""
    path = root / top
    if litter.is_editor_file(path) or litter.is_cache(path) or litter.is_build_output(path):
        return
    if path.is_symlink():
        raise OverlayError(f"{path} is a symbolic link; the overlay holds only regular files")
    if path.is_dir():
        for child in sorted(path.iterdir()):
            yield from walk(root, f"{top}/{child.name}")
    elif path.exists():
        yield top, _read(path)


def _read(path: Path) -> File:
    if not path.is_file():
        raise OverlayError(f"the overlay is incomplete: {path} is missing or not a regular file")
    return File(path.read_bytes(), portable_mode(path.stat().st_mode))
