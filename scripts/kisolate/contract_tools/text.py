# SPDX-License-Identifier: GPL-2.0
"""Takes C text apart at its brackets."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

LITERAL = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'"""
_COMMENT = re.compile(rf"({LITERAL})|/\*.*?\*/|//[^\n]*", re.S)
_STATEMENT_MARK = re.compile(rf"{LITERAL}|[{{}};]")
_ARGUMENT_MARK = re.compile(rf"{LITERAL}|[][(){{}},]")
# Its group is empty for a literal, a number and a member.
NAME = re.compile(rf"{LITERAL}|(?:->|(?<!\.)\.)\s*\w+|\b\d\w*|(\w+)")


class Statement(NamedTuple):
    """For a function's definition, @text is its head."""

    offset: int
    text: str
    body: str | None = None


def without_comments(text: str) -> str:
    """Each line keeps its number."""
    return _COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)


def statements(text: str) -> Iterator[Statement]:
    """Those at the top level of a file."""
    start = depth = 0
    body: int | None = None
    for mark in _STATEMENT_MARK.finditer(text):
        if mark[0] == "{":
            head = "" if depth else text[start : mark.start()]
            if head.rstrip().endswith(")") and head.count("(") == head.count(")"):
                body = None if "=" in head else mark.start()
            depth += 1
            continue
        if mark[0] == "}":
            depth = max(depth - 1, 0)
        if depth or mark[0] != (";" if body is None else "}"):
            continue

        head = text[start : mark.start() if body is None else body]
        # The clauses of a contract have semicolons of their own.
        bare = re.sub(LITERAL, "", head) if '"' in head or "'" in head else head
        if bare.count("(") > bare.count(")"):
            continue
        offset = start + len(head) - len(head.lstrip())
        yield Statement(offset, head.strip(), None if body is None else text[body : mark.end()])
        start, body = mark.end(), None


def arguments_at(text: str, opening: int) -> tuple[list[str], int]:
    """What lies between the commas of the bracket at @opening, and the offset behind it."""
    found, start, depth = [], opening + 1, 0
    for mark in _ARGUMENT_MARK.finditer(text, opening):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if not depth or (depth == 1 and mark[0] == ","):
            found.append(" ".join(text[start : mark.start()].split()))
            start = mark.end()
        if not depth:
            break
    return ([] if found == [""] else found), start


def substitute(text: str, values: Mapping[str, str]) -> str:
    return NAME.sub(lambda match: values.get(match[1], match[0]), text)


def include_if_there(header: str) -> str:
    """@header has its quotes or angle brackets."""
    return f"#if __has_include({header})\n#include {header}\n#endif"
