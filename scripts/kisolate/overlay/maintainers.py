# SPDX-License-Identifier: GPL-2.0
"""Merge our entry into the kernel's MAINTAINERS file."""

import re
from itertools import accumulate

from .content import decode, split_lines
from .errors import OverlayError
from .hunks import Change, ConflictError, Hunk

PATH = "MAINTAINERS"
_FIELD = re.compile(r"[A-Z]:\s")


def parse_entry(text: str) -> list[str]:
    """Return the title and fields of the overlay's entry, without comments round it."""
    lines = split_lines(text + "\n")
    titles = _titles(lines)
    if len(titles) != 1:
        raise OverlayError(f"the overlay's {PATH} must hold one entry, not {len(titles)}")
    return [lines[titles[0]], *filter(_FIELD.match, lines[titles[0] :])]


def insertion(data: bytes, entry: list[str]) -> Change:
    """The change that puts the entry in alphabetical order."""
    lines = split_lines(decode(data))
    titles = _titles(lines)
    if not titles:
        raise ConflictError("it has no entries to sort kisolate's among")
    # The list is not strictly sorted, so take the place that the fewest titles disagree with.
    # Our entry always goes in front of another: the last one is the catch-all.
    ours = entry[0].upper()
    votes = (1 if lines[title].upper() < ours else -1 for title in titles[:-1])
    scores = list(accumulate(votes, initial=0))
    return as_change(entry, titles[scores.index(max(scores))])


def as_change(entry: list[str], start: int = 0) -> Change:
    added = tuple(f"+{line}" for line in [*entry, "\n"])
    return Change(f"the {PATH} entry", (Hunk(start, start, added),))


def _titles(lines: list[str]) -> list[int]:
    return [
        index
        for index, line in enumerate(lines[:-1])
        if line.strip() and not _FIELD.match(line) and _FIELD.match(lines[index + 1])
    ]
