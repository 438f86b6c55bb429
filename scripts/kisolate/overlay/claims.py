# SPDX-License-Identifier: GPL-2.0
"""Match the manifest against the overlay: the one patch that each thing belongs to."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from . import growth
from .content import decode
from .errors import refuse_if_any
from .growth import Arrivals
from .hunks import Hunk
from .manifest import DIRECTORY, Entry
from .patchfile import Patch
from .source import Overlay

_Thing = TypeVar("_Thing")
_BRACES = re.compile(r"(.*?)\{([^{}]*)\}(.*)")
# More than the length of any pattern.
_EXACT = 1 << 16


@dataclass(frozen=True, eq=False)
class HookHunk:
    patch: Patch
    path: str
    hunk: Hunk

    def __str__(self) -> str:
        return f"patches/{self.patch.name}"


def hook_name(patch: Patch) -> str:
    """Without its number, which changes when a patch is put in front of it."""
    return patch.name.removesuffix(".patch").partition("-")[2]


def resolve(
    entries: list[Entry], overlay: Overlay, patches: list[Patch]
) -> tuple[Arrivals, dict[HookHunk, int]]:
    """Patches are given by their index in entries."""
    diffs = [(patch, diff) for patch in patches for diff in patch.diffs]
    hooks = [HookHunk(patch, d.path, hunk) for patch, d in diffs for hunk in d.change.hunks]
    from_hooks = {diff.path for _, diff in diffs}
    texts = {path: decode(f.data) for path, f in overlay.files.items() if path not in from_hooks}
    symbols = [name for path, text in texts.items() for name in growth.symbols_in(path, text)]

    claims = _Claims(entries)
    arrivals = Arrivals(
        claims.assign("files", texts, _names, lambda entry: _expand(entry.files)),
        claims.assign("symbols", symbols, _names, lambda entry: _expand(entry.symbols)),
        claims.paragraphs(texts),
    )
    hunks = claims.assign("hooks", hooks, _hook_hunks, lambda entry: entry.hooks)
    refuse_if_any(
        claims.problems,
        f"{DIRECTORY}/ does not match the overlay (see Documentation/kisolate/submitting.rst)",
    )
    return arrivals, hunks


class _Claims:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.problems: list[str] = []

    def assign(
        self,
        key: str,
        things: Iterable[_Thing],
        matcher: Callable[[str], tuple[int, Callable[[_Thing], object]]],
        claims_of: Callable[[Entry], list[str]],
    ) -> dict[_Thing, int]:
        """Of the claims that match a thing, the one with the highest rank gets it."""
        claims = [
            (index, claim, *matcher(claim))
            for index, entry in enumerate(self.entries)
            for claim in claims_of(entry)
        ]
        idle = dict.fromkeys((index, claim) for index, claim, _, _ in claims)
        owners = {}
        for thing in things:
            bids = [(rank, index, claim) for index, claim, rank, test in claims if test(thing)]
            if not bids:
                self.problems.append(f'{thing}: no patch claims it; add it to a patch\'s "{key}"')
                continue
            best = [bid[1:] for bid in bids if bid[0] == max(bids)[0]]
            for winner in best:
                idle.pop(winner, None)
            if best[0][0] != best[-1][0]:
                first, last = self.entries[best[0][0]], self.entries[best[-1][0]]
                self.problems.append(f"{thing}: claimed by {first.where} and by {last.where}")
            owners[thing] = best[0][0]
        for index, claim in idle:
            self.problems.append(f'{self.entries[index].where}: "{claim}" gets it no {key}')
        return owners

    def paragraphs(self, texts: dict[str, str]) -> dict[str, dict[str, int]]:
        owners: dict[str, dict[str, int]] = {}
        for index, entry in enumerate(self.entries):
            for claim in entry.paragraphs:
                path, _, words = claim.partition(":")
                found = [p for p in growth.paragraphs_of(texts.get(path, "")) if words in p]
                if not words or not found:
                    self.problems.append(f'{entry.where}: "{claim}" gets it no paragraphs')
                for paragraph in found:
                    owner = owners.setdefault(path, {}).setdefault(paragraph, index)
                    if owner != index:
                        both = f"{self.entries[owner].where} and by {entry.where}"
                        self.problems.append(f"{claim}: claimed by {both}")
        return owners


def _expand(patterns: list[str]) -> list[str]:
    """a.{c,h} is two claims, so that each must match."""
    names = []
    for pattern in patterns:
        if match := _BRACES.fullmatch(pattern):
            names += _expand([match[1] + word + match[3] for word in match[2].split(",")])
        else:
            names.append(pattern)
    return names


def _names(pattern: str) -> tuple[int, Callable[[str], object]]:
    if "*" not in pattern and not pattern.endswith("/"):
        return _EXACT, pattern.__eq__
    below = ".+" if pattern.endswith("/") else ""
    return len(pattern), re.compile(re.escape(pattern).replace(r"\*", "[^/]*") + below).fullmatch


def _hook_hunks(claim: str) -> tuple[int, Callable[[HookHunk], object]]:
    fields = claim.split(":", 2)
    name, path, words = [*fields, "", ""][:3]

    def test(hook: HookHunk) -> bool:
        changed = "".join(hook.hunk.marked("+-"))
        return hook_name(hook.patch) == name and path in ("", hook.path) and words in changed

    return len(fields), test
