# SPDX-License-Identifier: GPL-2.0
"""File contents and names, handled so that every byte survives."""

import hashlib
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    data: bytes
    mode: int


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split_lines(text: str) -> list[str]:
    """Split after newlines only: str.splitlines() also splits at form feeds."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def portable_mode(mode: int) -> int:
    """Keep what git keeps, so that the umask of a checkout makes no difference."""
    return 0o755 if mode & 0o100 else 0o644


def is_tree_path(path: object) -> bool:
    """Is this a normalised relative path that stays among a tree's sources?"""
    return (
        isinstance(path, str)
        and "\0" not in path
        and all(part not in ("", ".", "..", ".git") for part in path.split("/"))
    )


def parents(path: str) -> list[str]:
    """The directories above a tree path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]
