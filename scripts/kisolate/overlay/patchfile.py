# SPDX-License-Identifier: GPL-2.0
"""The format of patches/NNNN-name.patch: a subject, a message, "---" and a git-style diff."""

import re
from collections import deque
from dataclasses import dataclass

from .content import is_tree_path, portable_mode, split_lines
from .errors import OverlayError
from .hunks import Change, Hunk

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_FILE_HEADER = re.compile(r"diff --git a/(.+) b/\1\n")
_NEW_FILE = re.compile(r"new file mode 100([0-7]{3})\n")


@dataclass(frozen=True)
class FileDiff:
    path: str
    change: Change
    new_file_mode: int | None


@dataclass(frozen=True)
class Patch:
    name: str
    subject: str
    message: str
    diffs: tuple[FileDiff, ...]
    text: str


def render(subject: str, message: str, diff: str) -> str:
    body = f"{message}\n" if message else ""
    return f"Subject: {subject}\n\n{body}---\n{diff}"


def parse(name: str, text: str) -> Patch:
    head, separator, diff = text.partition("\n---\n")
    subject = re.match(r"Subject: (\S.*)(\n\n|\n?\Z)", head)
    if not subject or not separator:
        raise OverlayError(
            f'{name}: a patch is a "Subject: ..." line, a blank line, a message, "---" and a diff'
        )
    lines = deque(split_lines(diff))
    diffs = []
    try:
        while any(line != "\n" for line in lines):
            diffs.append(_parse_file(name, lines))
    except ValueError as error:
        raise OverlayError(f"{name}: {error}") from error
    if not diffs:
        raise OverlayError(f"{name}: the patch changes nothing")
    return Patch(name, subject[1], head[subject.end() :].strip("\n"), tuple(diffs), text)


def _parse_file(name: str, lines: deque[str]) -> FileDiff:
    while lines[0] == "\n":
        lines.popleft()
    line = lines.popleft()
    header = _FILE_HEADER.fullmatch(line)
    if not header:
        raise ValueError(f'expected "diff --git a/PATH b/PATH", found {line!r}')
    path = header[1]
    if not is_tree_path(path):
        raise ValueError(f"{path} is not a path inside the kernel tree")
    mode = None
    while lines and not lines[0].startswith(("@@", "diff --git ")):
        line = lines.popleft()
        if new_file := _NEW_FILE.fullmatch(line):
            mode = portable_mode(int(new_file[1], 8))
        elif not line.startswith(("index ", "--- ", "+++ b/")):
            raise ValueError(f"{path}: a patch can only edit or add text files, found {line!r}")
    hunks = []
    while lines and lines[0].startswith("@@"):
        hunks.append(_parse_hunk(path, lines))
    if not hunks and mode is None:
        raise ValueError(f"{path}: the diff has no hunk")
    return FileDiff(path, Change(name, tuple(hunks)), mode)


def _parse_hunk(path: str, lines: deque[str]) -> Hunk:
    title = lines.popleft().rstrip()
    header = _HUNK_HEADER.match(title)
    if not header:
        raise ValueError(f"{path}: malformed hunk header {title!r}")
    old_line, old_left, new_line, new_left = (int(field) for field in header.groups("1"))
    # An empty range is numbered by the line before it.
    starts = old_line - bool(old_left), new_line - bool(new_left)
    body = []
    while old_left or new_left:
        line = lines.popleft() if lines else "?"
        if line == "\n":  # Editors strip the space from an empty context line.
            line = " \n"
        old_left -= line[0] in " -"
        new_left -= line[0] in " +"
        if line[0] not in " -+" or min(old_left, new_left) < 0 or not line.endswith("\n"):
            raise ValueError(f"{path}: the lines after {title!r} do not match its counts")
        if lines and lines[0].startswith("\\"):  # "\ No newline at end of file"
            lines.popleft()
            line = line[:-1]
        body.append(line)
    return Hunk(*starts, tuple(body))
