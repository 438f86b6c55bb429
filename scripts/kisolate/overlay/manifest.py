# SPDX-License-Identifier: GPL-2.0
"""Read upstream/*.toml: the series' parts and patches, and what each patch claims."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import OverlayError

DIRECTORY = "upstream"
_COVER = "cover.toml"
_PART_NAME = re.compile(r"\d\d-([a-z0-9-]+)\.toml")
_LISTS = ("files", "symbols", "hooks", "paragraphs")


@dataclass(frozen=True, eq=False)
class Entry:
    """One patch. Without a subject, it takes the subject and message of its first hook."""

    where: str
    subject: str
    message: str
    files: list[str]
    symbols: list[str]
    hooks: list[str]
    paragraphs: list[str]


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    cover: str
    entries: list[Entry]


@dataclass(frozen=True)
class Manifest:
    """The opening and the closing are in every part's cover letter."""

    opening: str
    closing: str
    parts: list[Part]

    @property
    def entries(self) -> list[Entry]:
        return [entry for part in self.parts for entry in part.entries]


def load(root: Path) -> Manifest:
    where = f"{DIRECTORY}/{_COVER}"
    cover = _read(root, where)
    _check_keys(cover, where, "opening", "closing")
    names = sorted(path.name for path in (root / DIRECTORY).glob("[!.]*.toml"))
    names.remove(_COVER)
    if not names:
        raise OverlayError(f"{root / DIRECTORY} describes no part")
    parts = [_part(root, name, number) for number, name in enumerate(names, 1)]
    return Manifest(_text(cover, where, "opening"), _text(cover, where, "closing"), parts)


def _part(root: Path, name: str, number: int) -> Part:
    where = f"{DIRECTORY}/{name}"
    match = _PART_NAME.fullmatch(name)
    if not match:
        raise OverlayError(f"{where}: a part must be named NN-name.toml, in lower case")
    table = _read(root, where)
    _check_keys(table, where, "title", "cover", "patch")
    patches = table.get("patch")
    if not patches or not isinstance(patches, list) or {type(p) for p in patches} != {dict}:
        raise OverlayError(f"{where}: a part needs one [[patch]] or more")
    entries = [_entry(patch, f"{where}, patch {index}") for index, patch in enumerate(patches, 1)]
    title, cover = _line(table, where, "title"), _text(table, where, "cover")
    return Part(f"{number}-{match[1]}", title, cover, entries)


def _entry(table: dict[str, Any], where: str) -> Entry:
    _check_keys(table, where, "subject", "message", *_LISTS)
    lists = [_list(table, where, key) for key in _LISTS]
    if table.get("hooks") and "subject" not in table and "message" not in table:
        return Entry(where, "", "", *lists)
    return Entry(where, _line(table, where, "subject"), _text(table, where, "message"), *lists)


def _read(root: Path, where: str) -> dict[str, Any]:
    try:
        return tomllib.loads((root / where).read_bytes().decode())
    except ValueError as error:
        raise OverlayError(f"{where}: {error}") from error


def _check_keys(table: dict[str, Any], where: str, *known: str) -> None:
    if unknown := [key for key in table if key not in known]:
        raise OverlayError(f'{where}: "{unknown[0]}" is none of: {", ".join(known)}')


def _text(table: dict[str, Any], where: str, key: str) -> str:
    value = table.get(key)
    if not isinstance(value, str) or not value.strip():
        raise OverlayError(f'{where}: "{key}" must be a text that is not empty')
    return value.strip("\n")


def _line(table: dict[str, Any], where: str, key: str) -> str:
    value = _text(table, where, key)
    if "\n" in value:
        raise OverlayError(f'{where}: "{key}" must be one line')
    return value


def _list(table: dict[str, Any], where: str, key: str) -> list[str]:
    value = table.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) and item for item in value):
        raise OverlayError(f'{where}: "{key}" must be a list of texts')
    return value
