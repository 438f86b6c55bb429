# SPDX-License-Identifier: GPL-2.0
"""Work out what a kernel file would hold without kisolate, whatever has happened to it."""

from collections.abc import Sequence

from . import hunks
from .content import decode, digest, split_lines
from .errors import OverlayError
from .hunks import Change, ConflictError
from .record import Patched


def without_ours(
    path: str, data: bytes, recorded: Patched | None, current: Sequence[Change]
) -> bytes:
    """Take out the recorded changes, or the current overlay's, and keep all other edits."""
    if recorded and digest(data) == recorded.before:
        return data
    if recorded:
        try:
            return hunks.revert(data, recorded.changes, narrow=True)
        except ConflictError:
            pass
    # "git clean" deletes the record but leaves the hooks.
    base = _revert_if_applied(data, current)
    if base is not None:
        return base
    if recorded and not _are_gone(data, recorded.changes):
        origins = ", ".join(change.origin for change in recorded.changes)
        raise OverlayError(
            f"{path}: edited in or next to the lines from {origins}; save your edit and undo it, "
            "or put back the kernel's own version of the file"
        )
    if _has_traces(data, current):
        raise OverlayError(
            f"{path}: holds kisolate lines that are edited or from another release, and not in "
            "the install record; put back the kernel's own version of the file"
        )
    return data


def _revert_if_applied(data: bytes, changes: Sequence[Change]) -> bytes | None:
    if not hunks.added_lines(changes):  # Nothing would prove that they are there.
        return None
    try:
        base = hunks.revert(data, changes)
        # Stock code elsewhere in the file may happen to look like the result of a hunk.
        if _have_context(changes) and hunks.apply(base, changes)[0] != data:
            return None
    except ConflictError:
        return None
    return base


def _are_gone(data: bytes, changes: Sequence[Change]) -> bool:
    """Was the file replaced by one without our changes, as by a git reset and an update?"""
    if _telltales(changes) and b"kisolate" not in data.lower():
        return True
    if _has_traces(data, changes) or not _have_context(changes):
        return False
    try:
        hunks.apply(data, changes)
    except ConflictError:
        return False
    return True


def _telltales(changes: Sequence[Change]) -> set[str]:
    """Added lines that no stock kernel has."""
    return {line for line in hunks.added_lines(changes) if "kisolate" in line.lower()}


def _has_traces(data: bytes, changes: Sequence[Change]) -> bool:
    return not _telltales(changes).isdisjoint(split_lines(decode(data)))


def _have_context(changes: Sequence[Change]) -> bool:
    """A hunk without context applies anywhere, so applying it proves nothing."""
    return all(hunk.marked(" -") for change in changes for hunk in change.hunks)
