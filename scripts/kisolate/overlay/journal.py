# SPDX-License-Identifier: GPL-2.0
"""Carry out a plan completely or not at all.

New contents and links to the old ones are gathered in a directory inside the tree. While
"undo.json" exists there, the tree may be half changed and is rolled back, by this run or the
next. Renaming it to "done.json" commits; only obsolete directories are then left to remove.
"""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import litter
from . import tree as kernel_tree
from .content import File, digest, is_tree_path, parents
from .errors import OverlayError, refuse_if_any
from .plan import Plan, Step

PATH = ".kisolate-journal"
_FORMAT = 1
_UNDO = "undo.json"
_DONE = "done.json"


def carry_out(tree: Path, plan: Plan) -> None:
    if not plan.steps:
        return
    _check_writable(tree, plan)
    journal = tree / PATH
    written = [step.path for step in plan.steps if step.new]
    missing = sorted(
        {top for path in written for top in parents(path) if not (tree / top).exists()}
    )
    try:
        journal.mkdir()
        _prepare(tree, plan, missing)
        for directory in missing:
            (tree / directory).mkdir()
            _copy_owner(tree, tree / directory)
        for number, step in enumerate(plan.steps):
            if step.new:
                os.replace(journal / f"new-{number}", tree / step.path)
            else:
                (tree / step.path).unlink()
        _sync_parents(tree, [*missing, *(step.path for step in plan.steps)])
        os.replace(journal / _UNDO, journal / _DONE)
    except OSError as error:
        recover(tree, keep_mtimes=True)
        where = error.filename2 or error.filename or tree
        raise OverlayError(
            f"cannot write {where}: {error.strerror}; {tree} was not changed"
        ) from error
    except KeyboardInterrupt:
        recover(tree, keep_mtimes=True)
        raise
    # The change is made. If tidying up fails, the next run does it.
    with suppress(OSError):
        _sync(journal)
        recover(tree)


def is_pending(tree: Path) -> bool:
    return os.path.lexists(tree / PATH)


def recover(tree: Path, *, keep_mtimes: bool = False) -> None:
    """Roll back or finish whatever the journal describes. This too may be interrupted."""
    journal = tree / PATH
    if not is_pending(tree):
        return
    if journal.is_symlink() or not journal.is_dir():
        raise OverlayError(f"{journal} is in the way of kisolate's journal; move it away")
    if (journal / _UNDO).exists():
        _roll_back(tree, _load(journal / _UNDO), keep_mtimes)
        (journal / _UNDO).unlink()
        _sync(journal)
    elif (journal / _DONE).exists():
        for directory in _load(journal / _DONE)["obsolete"]:
            _prune(tree / directory)
    shutil.rmtree(journal)


def _check_writable(tree: Path, plan: Plan) -> None:
    directories = {tree}
    for step in plan.steps:
        directories.add(next(top for top in (tree / step.path).parents if top.exists()))
    refuse_if_any(
        [str(top) for top in sorted(directories) if not os.access(top, os.W_OK | os.X_OK)],
        "nothing was changed, because these directories are read-only for you",
    )


def _prepare(tree: Path, plan: Plan, missing: list[str]) -> None:
    journal = tree / PATH
    for number, step in enumerate(plan.steps):
        if step.old:
            _back_up(tree / step.path, step.old, journal / f"old-{number}")
        if step.new:
            staged = journal / f"new-{number}"
            _write(staged, step.new, like=tree / step.path if step.old else tree)
            if step.old and step.old.data == step.new.data:  # A new mode needs no rebuild.
                _copy_times(tree / step.path, staged)
    description = {
        "format": _FORMAT,
        "steps": [_describe(step) for step in plan.steps],
        "created": missing,
        "obsolete": plan.obsolete_directories,
    }
    _write(journal / "draft", File(json.dumps(description).encode(), 0o644), like=tree)
    _sync(journal)
    os.replace(journal / "draft", journal / _UNDO)
    _sync(journal)
    _sync(tree)


def _describe(step: Step) -> dict[str, str | None]:
    return {"path": step.path, "old": _digest(step.old), "new": _digest(step.new)}


def _digest(file: File | None) -> str | None:
    return digest(file.data) if file else None


def _load(path: Path) -> dict[str, Any]:
    try:
        description: dict[str, Any] = json.loads(path.read_bytes())
        if description["format"] != _FORMAT:
            raise OverlayError(
                f"{path} is from an interrupted run of a newer kisolate; run that release again"
            )
        paths = [step["path"] for step in description["steps"]]
        if not all(map(is_tree_path, paths + description["created"] + description["obsolete"])):
            raise ValueError("a path leaves the tree")
    except (ValueError, KeyError, TypeError) as error:
        raise OverlayError(
            f"the journal {path} is damaged ({error}); move its directory away and install again"
        ) from error
    return description


def _roll_back(tree: Path, description: dict[str, Any], keep_mtimes: bool) -> None:
    steps = description["steps"]
    refuse_if_any(
        [
            step["path"]
            for step in steps
            if _digest(kernel_tree.read(tree, step["path"])) not in (None, step["old"], step["new"])
        ],
        "cannot undo an interrupted run, because these files were edited since; "
        "move them out of the tree and try again",
    )
    for number, step in enumerate(steps):
        target = tree / step["path"]
        backup = tree / PATH / f"old-{number}"
        current = kernel_tree.read(tree, step["path"])
        if step["old"] is None:
            target.unlink(missing_ok=True)
        elif (old := kernel_tree.read(backup.parent, backup.name)) and old != current:
            if not keep_mtimes:
                # Objects may have been built from the half-changed tree since.
                backup = backup.with_name("restored")
                backup.unlink(missing_ok=True)
                _write(backup, old, like=tree / PATH / f"old-{number}")
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(backup, target)
    for directory in reversed(description["created"]):
        _prune(tree / directory)
    _sync_parents(tree, [*description["created"], *(step["path"] for step in steps)])


def _prune(directory: Path) -> None:
    """Remove a directory of ours, with the build output that "make clean" no longer reaches."""
    if directory.resolve() != directory or not directory.is_dir():
        return
    output = [
        path
        for path in directory.iterdir()
        if litter.is_cache(path) or litter.is_build_output(path)
    ]
    for path in output:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(PermissionError):
                path.unlink()
    with suppress(OSError):  # What remains is the user's.
        directory.rmdir()


def _back_up(path: Path, file: File, backup: Path) -> None:
    try:
        os.link(path, backup)
    except OSError:  # Some file systems have no hard links.
        _write(backup, file, like=path)
        _copy_times(path, backup)


def _write(path: Path, file: File, *, like: Path) -> None:
    with path.open("xb") as stream:
        stream.write(file.data)
        stream.flush()
        _copy_owner(like, path)
        path.chmod(file.mode)
        os.fsync(stream.fileno())


def _copy_owner(model: Path, path: Path) -> None:
    """Under sudo, leave the tree to its owner."""
    status = model.stat()
    with suppress(OSError):
        os.chown(path, status.st_uid, status.st_gid)


def _copy_times(model: Path, path: Path) -> None:
    status = model.stat()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _sync_parents(tree: Path, paths: Iterable[str]) -> None:
    for directory in {(tree / path).parent for path in paths}:
        if directory.is_dir():
            _sync(directory)


def _sync(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
