# SPDX-License-Identifier: GPL-2.0
"""Read a kernel's own files as they are without kisolate, whether that is installed or not."""

from collections.abc import Iterable
from pathlib import Path

from . import hunks, journal, maintainers, record, unpatch
from . import tree as kernel_tree
from .content import File, is_tree_path, portable_mode
from .errors import OverlayError, refuse_if_any
from .hunks import Change, ConflictError
from .source import Overlay


def read(kernel: Path, paths: Iterable[str], changes: dict[str, list[Change]]) -> dict[str, File]:
    kernel_tree.check_is_kernel(kernel)
    kernel_tree.check_version(kernel)
    if journal.is_pending(kernel):
        raise OverlayError(f"an install in {kernel} is running or was interrupted; finish it first")
    installed = record.load(kernel) or record.Record()
    files = {}
    for path in sorted(paths):
        if path in installed.files:
            raise OverlayError(f"{path} is one of kisolate's own files; edit it in the overlay")
        file = kernel_tree.read(kernel, path) if is_tree_path(path) else None
        if file is None:
            raise OverlayError(f"{kernel} has no file {path} (give paths from the top of the tree)")
        recorded = installed.patched.get(path)
        data = unpatch.without_ours(path, file.data, recorded, changes.get(path, []))
        files[path] = File(data, portable_mode(file.mode))
    return files


def before_and_after(kernel: Path, overlay: Overlay) -> tuple[dict[str, File], dict[str, File]]:
    """The files that an install changes, and all that it writes but its record."""
    entry = overlay.maintainers_entry
    changes = overlay.changes | {maintainers.PATH: [maintainers.as_change(entry)]}
    before = read(kernel, changes, changes)
    ours = (record.load(kernel) or record.Record()).files
    refuse_if_any(
        [
            path
            for path, file in overlay.files.items()
            if path not in ours and (kernel_tree.read(kernel, path) or file).data != file.data
        ],
        f"{kernel} has files of its own where kisolate's go",
    )
    after = dict(overlay.files)
    for path, file in before.items():
        try:
            if path == maintainers.PATH:
                changes[path] = [maintainers.insertion(file.data, entry)]
            after[path] = File(hunks.apply(file.data, changes[path])[0], file.mode)
        except ConflictError as error:
            raise OverlayError(f"{kernel / path}: {error}") from error
    return before, after
