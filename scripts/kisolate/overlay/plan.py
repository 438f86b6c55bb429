# SPDX-License-Identifier: GPL-2.0
"""Decide what an install, upgrade or uninstall must write. Nothing here changes the tree."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from . import hunks, maintainers, record, unpatch
from . import tree as kernel_tree
from .content import File, digest, parents, portable_mode
from .errors import OverlayError, refuse_if_any
from .hunks import Change, ConflictError
from .record import Patched, Record
from .source import Overlay

_NOTHING = Overlay("", {}, {}, [])


@dataclass(frozen=True)
class Step:
    """Replace one file; None stands for no file."""

    path: str
    old: File | None
    new: File | None


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    obsolete_directories: list[str] = field(default_factory=list)
    kept_edits: list[str] = field(default_factory=list)


def install(tree: Path, installed: Record, overlay: Overlay) -> Plan:
    planner = _Planner(tree, installed, overlay)
    planner.plan_sources("cannot install")
    planner.want(record.PATH, File(record.dump(planner.record), 0o644))
    return planner.plan


def uninstall(tree: Path, installed: Record) -> Plan:
    planner = _Planner(tree, installed, _NOTHING)
    planner.plan_sources("cannot uninstall")
    planner.want(record.PATH, None)
    return planner.plan


def recognise(tree: Path, overlay: Overlay) -> Record:
    """Stand in for a lost record: claim what is exactly as this overlay would install it."""
    found = Record(overlay.version)

    def claim_file(path: str) -> None:
        if file := kernel_tree.read(tree, path):
            if file.data != overlay.files[path].data:
                raise OverlayError(f"{path}: differs from this release's file")
            found.files[path] = digest(file.data)
        found.directories.update(_named_after_us(path))

    def claim_changes(path: str) -> None:
        if file := kernel_tree.read(tree, path):
            changes = _recognisable_changes(overlay, path)
            base = unpatch.without_ours(path, file.data, None, changes)
            if base != file.data:
                found.patched[path] = Patched(digest(base), digest(file.data), tuple(changes))

    refuse_if_any(
        _problems(claim_file, overlay.files) + _problems(claim_changes, _patched_paths(overlay)),
        f"{tree} has no install record ({record.PATH}), so only the release that was installed "
        "can remove kisolate, and only unedited; nothing was changed",
    )
    return found


class _Planner:
    def __init__(self, tree: Path, installed: Record, overlay: Overlay) -> None:
        self.tree = tree
        self.installed = installed
        self.overlay = overlay
        self.plan = Plan()
        self.record = Record(overlay.version)

    def plan_sources(self, refusal: str) -> None:
        own = {*self.installed.files, *self.overlay.files}
        patched = {*self.installed.patched, *_patched_paths(self.overlay)}
        refuse_if_any(
            _problems(self._plan_own_file, own) + _problems(self._plan_kernel_file, patched),
            f"{refusal}; {self.tree} was not changed",
        )
        obsolete = self.installed.directories - self.record.directories
        self.plan.obsolete_directories = sorted(obsolete, reverse=True)

    def want(self, path: str, new: File | None) -> None:
        old = kernel_tree.read(self.tree, path)
        if (
            old
            and new
            and (old.data, portable_mode(old.mode)) == (new.data, portable_mode(new.mode))
        ):
            return
        if old or new:
            self.plan.steps.append(Step(path, old, new))

    def _plan_own_file(self, path: str) -> None:
        old = kernel_tree.read(self.tree, path)
        new = self.overlay.files.get(path)
        recorded = self.installed.files.get(path)
        if old and digest(old.data) != recorded and not (new and new.data == old.data):
            if recorded:
                raise OverlayError(
                    f"{path}: edited since it was installed; "
                    "move it out of the tree to keep the edit, or delete it"
                )
            raise OverlayError(
                f"{path}: a file that kisolate did not install is in the way; move it away"
            )
        self.want(path, new)
        if new:
            self.record.files[path] = digest(new.data)
            self.record.directories.update(
                directory
                for directory in parents(path)
                if directory in self.installed.directories or not (self.tree / directory).exists()
            )
            # These may outlive a lost record, for instance with build output in them.
            self.record.directories.update(_named_after_us(path))

    def _plan_kernel_file(self, path: str) -> None:
        old = kernel_tree.read(self.tree, path)
        recorded = self.installed.patched.get(path)
        recognisable = _recognisable_changes(self.overlay, path)
        if old is None:
            if recognisable:
                raise OverlayError(f"{path}: missing, but {recognisable[0].origin} changes it")
            return
        base = unpatch.without_ours(path, old.data, recorded, recognisable)
        try:
            data, landed = hunks.apply(base, self._changes(path, base))
        except ConflictError as error:
            raise OverlayError(f"{path}: {error}") from error
        if landed:
            self.record.patched[path] = Patched(digest(base), digest(data), landed)
        if recorded and digest(base) != recorded.before and data != old.data:
            self.plan.kept_edits.append(path)
        self.want(path, File(data, old.mode))

    def _changes(self, path: str, base: bytes) -> list[Change]:
        entry = self.overlay.maintainers_entry
        if path != maintainers.PATH or not entry:
            return self.overlay.changes.get(path, [])
        return [maintainers.insertion(base, entry)]


def _patched_paths(overlay: Overlay) -> list[str]:
    return [*overlay.changes, *([maintainers.PATH] if overlay.maintainers_entry else [])]


def _recognisable_changes(overlay: Overlay, path: str) -> list[Change]:
    if path == maintainers.PATH and overlay.maintainers_entry:
        return [maintainers.as_change(overlay.maintainers_entry)]
    return overlay.changes.get(path, [])


def _named_after_us(path: str) -> list[str]:
    return [directory for directory in parents(path) if "kisolate" in directory.split("/")]


def _problems(action: Callable[[str], None], paths: Iterable[str]) -> list[str]:
    problems = []
    for path in sorted(paths):
        try:
            action(path)
        except OverlayError as error:
            problems.append(str(error))
    return problems
