# SPDX-License-Identifier: GPL-2.0
"""Apply and reverse hunks: offsets are tolerated, fuzz is not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .content import decode, encode, split_lines
from .errors import OverlayError


class ConflictError(OverlayError):
    """A hunk matches nowhere in its file."""


@dataclass(frozen=True)
class Hunk:
    """Lines marked " ", "-" or "+", and where they start (from 0) before and after."""

    old_start: int
    new_start: int
    lines: tuple[str, ...]

    def marked(self, marks: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in marks]

    def context(self) -> tuple[int, int]:
        """How many unchanged lines lead and trail."""
        marks = "".join(line[0] for line in self.lines)
        return len(marks) - len(marks.lstrip()), len(marks) - len(marks.rstrip())

    def inverse(self) -> "Hunk":
        swap = {" ": " ", "+": "-", "-": "+"}
        lines = tuple(swap[line[0]] + line[1:] for line in self.lines)
        return Hunk(self.new_start, self.old_start, lines)


@dataclass(frozen=True)
class Change:
    """What one patch, named by origin, does to one file."""

    origin: str
    hunks: tuple[Hunk, ...]


def added_lines(changes: Sequence[Change]) -> list[str]:
    return [line for change in changes for hunk in change.hunks for line in hunk.marked("+")]


def apply(data: bytes, changes: Sequence[Change]) -> tuple[bytes, tuple[Change, ...]]:
    """Return the new content, and the changes with the positions where they landed."""
    lines = split_lines(decode(data))
    landed = []
    for change in changes:
        lines, placed = _apply_change(lines, change, narrow=False)
        landed.append(placed)
    return encode("".join(lines)), tuple(landed)


def revert(data: bytes, changes: Sequence[Change], *, narrow: bool = False) -> bytes:
    """Take changes out again.

    With narrow, one line of context each side is enough if it matches only once: git merges
    kernel updates that close to our lines, and they must not make the hooks irremovable.
    """
    lines = split_lines(decode(data))
    for change in reversed(changes):
        inverse = Change(change.origin, tuple(hunk.inverse() for hunk in change.hunks))
        lines, _ = _apply_change(lines, inverse, narrow=narrow)
    return encode("".join(lines))


def _apply_change(lines: list[str], change: Change, *, narrow: bool) -> tuple[list[str], Change]:
    result: list[str] = []
    placed = []
    consumed = offset = 0
    for number, hunk in enumerate(change.hunks, 1):
        start = _nearest_match(lines, hunk, consumed, offset)
        if start is None and narrow:
            hunk = _narrowed(hunk)
            matches = _matches(lines, hunk, consumed)
            start = matches[0] if len(matches) == 1 else None
        if start is None:
            raise ConflictError(
                f"hunk {number} of {change.origin} does not apply near line {hunk.old_start + 1}"
            )
        result += lines[consumed:start]
        placed.append(replace(hunk, old_start=start, new_start=len(result)))
        result += hunk.marked(" +")
        consumed = start + len(hunk.marked(" -"))
        offset = start - hunk.old_start
    return result + lines[consumed:], Change(change.origin, tuple(placed))


def _matches(lines: list[str], hunk: Hunk, first: int) -> list[int]:
    old = hunk.marked(" -")
    starts = range(first, len(lines) - len(old) + 1)
    return [start for start in starts if lines[start : start + len(old)] == old]


def _nearest_match(lines: list[str], hunk: Hunk, first: int, offset: int) -> int | None:
    matches = _matches(lines, hunk, first)
    # A hunk with no context on one side was made at that end of the file, and belongs there.
    leading, trailing = hunk.context()
    if trailing and not leading:
        matches = [start for start in matches if start == 0]
    if leading and not trailing:
        matches = [start for start in matches if start == len(lines) - len(hunk.marked(" -"))]
    return min(matches, key=lambda start: abs(start - hunk.old_start - offset), default=None)


def _narrowed(hunk: Hunk) -> Hunk:
    leading, trailing = (max(count - 1, 0) for count in hunk.context())
    lines = hunk.lines[leading : len(hunk.lines) - trailing]
    return Hunk(hunk.old_start + leading, hunk.new_start + leading, lines)
