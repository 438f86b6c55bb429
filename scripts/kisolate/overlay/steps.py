# SPDX-License-Identifier: GPL-2.0
"""Turn the manifest and the overlay into the message and the files of each patch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from . import claims, dangling, hunks, maintainers
from .claims import HookHunk
from .content import File, decode, encode
from .errors import OverlayError, refuse_if_any
from .growth import Stage
from .hunks import Change, ConflictError
from .manifest import Entry
from .patchfile import Patch
from .source import Overlay

# "git am" takes each of these for the end of the message.
_ENDS_MESSAGE = re.compile(r"(?m)^(---|diff -|Index: ).*")
_WAIVER = re.compile(r"(?m)^checkpatch: ignore .*\n?")


@dataclass(frozen=True)
class Step:
    message: str
    changed: dict[str, File]


def derive(
    entries: list[Entry],
    overlay: Overlay,
    patches: list[Patch],
    before: dict[str, File],
    after: dict[str, File],
) -> list[Step]:
    arrivals, hooks = claims.resolve(entries, overlay, patches)
    texts = {path: decode(overlay.files[path].data) for path in arrivals.files}
    place = maintainers.insertion(before[maintainers.PATH].data, overlay.maintainers_entry)
    tree = dict(before)
    steps = []
    problems: list[str] = []
    for index, entry in enumerate(entries):
        stage = Stage(arrivals, index)
        new = {path: encode(stage.text(path, texts[path])) for path in sorted(stage.present)}
        new |= _hooked(entry, tree, [hook for hook, at in hooks.items() if at == index])
        listed = stage.maintainers_entry(overlay.maintainers_entry)
        change = maintainers.as_change(listed, place.hunks[0].old_start)
        new[maintainers.PATH] = hunks.apply(before[maintainers.PATH].data, [change])[0]
        changed = {
            path: File(data, after[path].mode)
            for path, data in new.items()
            if path not in tree or tree[path].data != data
        }
        tree |= changed
        steps.append(Step(_message(entry, patches), changed))
        problems += _problems(entry, stage, steps[-1])
    problems += [
        f"{path}: its hooks give another result in this order than in that of patches/"
        for path, file in after.items()
        if tree.get(path) != file
    ]
    refuse_if_any(problems, "the patches of the series would not stand alone")
    return steps


def _hooked(entry: Entry, tree: dict[str, File], hooks: list[HookHunk]) -> dict[str, bytes]:
    grouped: dict[tuple[str, str], list[hunks.Hunk]] = {}
    for hook in hooks:
        grouped.setdefault((hook.path, hook.patch.name), []).append(hook.hunk)
    new: dict[str, bytes] = {}
    for (path, origin), group in grouped.items():
        old = new.get(path, tree[path].data if path in tree else b"")
        try:
            new[path] = hunks.apply(old, [Change(origin, tuple(group))])[0]
        except ConflictError as error:
            raise OverlayError(
                f"{entry.where}: {path}: {error}; it builds on a hook that comes later"
            ) from error
    return new


def _message(entry: Entry, patches: list[Patch]) -> str:
    if entry.subject:
        return f"{entry.subject}\n\n{entry.message}\n"
    name = entry.hooks[0].partition(":")[0]
    hook = next(patch for patch in patches if claims.hook_name(patch) == name)
    return f"{hook.subject}\n\n{_WAIVER.sub('', hook.message).strip()}\n"


def _problems(entry: Entry, stage: Stage, step: Step) -> Iterator[str]:
    if not step.changed:
        yield f"{entry.where}: it changes nothing"
    if end := _ENDS_MESSAGE.search(step.message):
        yield f'{entry.where}: the line "{end[0]}" would end its message'
    for path, file in step.changed.items():
        for name in dangling.uses(stage, path, decode(file.data)):
            yield f"{entry.where}: {path} needs {name}, which only a later patch adds"
