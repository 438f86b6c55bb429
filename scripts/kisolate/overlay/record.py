# SPDX-License-Identifier: GPL-2.0
"""The install record, whose format Documentation/kisolate/install.rst defines.

Every later release must read every format. Never change what a format number means:
add a number and a reader for it.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import tree as kernel_tree
from .content import digest, is_tree_path
from .errors import OverlayError
from .hunks import Change, Hunk

# Not a dot file, which the kernel's .gitignore would hide: a commit, stash or clone of an
# installed tree must carry the record along with the files that it describes.
PATH = "kisolate-install.json"
FORMAT = 1


@dataclass(frozen=True)
class Patched:
    """A kernel file's digests without and with our changes, and the changes as they landed."""

    before: str
    after: str
    changes: tuple[Change, ...]


@dataclass
class Record:
    version: str = ""
    files: dict[str, str] = field(default_factory=dict)
    patched: dict[str, Patched] = field(default_factory=dict)
    directories: set[str] = field(default_factory=set)


def dump(record: Record) -> bytes:
    body = {
        "format": FORMAT,
        "version": record.version,
        "files": record.files,
        "directories": sorted(record.directories),
        "patched": {
            path: {
                "before": patched.before,
                "after": patched.after,
                "changes": [_dump_change(change) for change in patched.changes],
            }
            for path, patched in record.patched.items()
        },
    }
    sealed = {**body, "checksum": _checksum(body)}
    return (json.dumps(sealed, indent=1, sort_keys=True) + "\n").encode()


def load(tree: Path) -> Record | None:
    file = kernel_tree.read(tree, PATH)
    if file is None:
        return None
    try:
        body = json.loads(file.data)
        if body["format"] > FORMAT:
            raise OverlayError(
                f"{tree / PATH} was written by a newer kisolate (record format {body['format']}; "
                f"this release reads up to {FORMAT}); use that release or a later one"
            )
        if body.pop("checksum") != _checksum(body):
            raise ValueError("wrong checksum")
        return _load_format_1(body)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise OverlayError(
            f"the install record {tree / PATH} is damaged ({error}); restore it, or delete it "
            "and repeat the command with the kisolate release that is installed"
        ) from error


def _checksum(body: dict[str, Any]) -> str:
    return digest(json.dumps(body, sort_keys=True, separators=(",", ":")).encode())


def _dump_change(change: Change) -> dict[str, Any]:
    hunks = [
        {"old_start": hunk.old_start, "new_start": hunk.new_start, "lines": hunk.lines}
        for hunk in change.hunks
    ]
    return {"origin": change.origin, "hunks": hunks}


def _load_change(change: dict[str, Any]) -> Change:
    hunks = tuple(
        Hunk(hunk["old_start"], hunk["new_start"], tuple(hunk["lines"])) for hunk in change["hunks"]
    )
    return Change(change["origin"], hunks)


def _load_format_1(body: dict[str, Any]) -> Record:
    patched = {
        path: Patched(entry["before"], entry["after"], tuple(map(_load_change, entry["changes"])))
        for path, entry in body["patched"].items()
    }
    record = Record(body["version"], dict(body["files"]), patched, set(body["directories"]))
    for path in (*record.files, *record.patched, *record.directories):
        if not is_tree_path(path):
            raise ValueError(f"{path!r} is not a path inside the tree")
    return record
