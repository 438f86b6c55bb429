# SPDX-License-Identifier: GPL-2.0
"""What a shared file holds halfway through the series: nothing that names what is to come."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

# An unindented line, with the comment above it and the indented lines below.
_KCONFIG_ENTRY = re.compile(r"(?m)^(?:#.*\n)*\S.*\n?(?:[ \t].*\n?|\n)*")
_KCONFIG_SYMBOL = re.compile(r"(?m)^(?:menu)?config (\w+)")
_ASSIGNMENT = re.compile(
    r"(?m)^(?P<comment>(?:#(?! SPDX).*\n)*)"
    r"(?P<name>[\w$][^\n=]*?)(?P<operator>[ \t]*[:+?]?=)(?P<value>(?:.*\\\n)*.*)\n"
)
_EMPTY_CONDITIONAL = re.compile(r"(?m)^(?:#(?! SPDX).*\n)*if.*\n+endif.*\n")
_EMPTY_TOCTREE = re.compile(r"(?m)^\.\. toctree::\n(?: +:.*\n)*\n*(?=\S|\Z)")
_SIMPLE_TABLE = re.compile(r"(?m)^(=+(?: +=+)+\n)(?:.*\n)*?\1$")
_DOC_LINK = re.compile(r":doc:`(?:([^`<]*?)\s*<)?([^`<>]+)>?`")


@dataclass(frozen=True)
class Arrivals:
    """The patch that adds each file, each Kconfig symbol, and some paragraphs of some files."""

    files: dict[str, int]
    symbols: dict[str, int]
    paragraphs: dict[str, dict[str, int]]


def paragraphs_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n\n")


def symbols_in(path: str, text: str) -> list[str]:
    return _KCONFIG_SYMBOL.findall(text) if _is_kconfig(path) else []


def is_makefile(path: str) -> bool:
    return posixpath.basename(path).startswith(("Makefile", "Kbuild"))


def _is_kconfig(path: str) -> bool:
    return posixpath.basename(path).startswith("Kconfig")


class Stage:
    """The overlay's files as they are after one patch."""

    def __init__(self, arrivals: Arrivals, index: int) -> None:
        self._arrivals = arrivals
        self._index = index
        self.present = {path for path, at in arrivals.files.items() if at <= index}
        self.pending = arrivals.files.keys() - self.present
        self.pending_symbols = {name for name, at in arrivals.symbols.items() if at > index}

    def text(self, path: str, whole: str) -> str:
        text = whole
        if claimed := self._arrivals.paragraphs.get(path):
            kept = [p for p in paragraphs_of(whole) if claimed.get(p, 0) <= self._index]
            text = "\n\n".join(kept) + "\n" * whole.endswith("\n")
        if rule := self._rule(path):
            text = rule(posixpath.dirname(path), text)
        return whole if text == whole else re.sub(r"\n{3,}", "\n\n", text).rstrip("\n") + "\n"

    def maintainers_entry(self, entry: list[str]) -> list[str]:
        def covers(line: str, paths: set[str]) -> bool:
            pattern = line[len("F:") :].strip()
            return any(fnmatchcase(path, pattern + "*" * pattern.endswith("/")) for path in paths)

        return [
            line
            for line in entry
            if not line.startswith("F:")
            or covers(line, self.present)
            or not covers(line, self.pending)
        ]

    def _rule(self, path: str) -> Callable[[str, str], str] | None:
        name = posixpath.basename(path)
        if _is_kconfig(path):
            return self._kconfig
        if is_makefile(path):
            return self._makefile
        if name == "config" or name.endswith(".config"):
            return self._fragment
        return self._page if name.endswith(".rst") else None

    def _kconfig(self, _: str, text: str) -> str:
        dropped = False

        def entry(match: re.Match[str]) -> str:
            nonlocal dropped
            if symbol := _KCONFIG_SYMBOL.search(match[0]):
                dropped = symbol[1] in self.pending_symbols
            elif source := re.search(r'(?m)^source "(.*)"', match[0]):
                dropped = source[1] in self.pending
            elif not re.search(r'(?m)^comment "', match[0]):  # That explains the option above.
                dropped = False
            return "" if dropped else match[0]

        return _KCONFIG_ENTRY.sub(entry, text)

    def _fragment(self, _: str, text: str) -> str:
        return _drop_lines(r"CONFIG_(\w+)=.*", self.pending_symbols.__contains__, text)

    def _makefile(self, directory: str, text: str) -> str:
        def assignment(match: re.Match[str]) -> str:
            name = match["name"]
            flagged = re.fullmatch(r"[A-Z_]+_([\w-]+\.o)", name)
            if self.pending_symbols.intersection(re.findall(r"CONFIG_(\w+)", name)) or (
                flagged and self._is_pending(directory, flagged[1])
            ):
                return ""
            value = match["value"]
            for word in value.split():
                if self._is_pending(directory, word):
                    value = re.sub(rf"[ \t]*(?<!\S){re.escape(word)}(?!\S)", "", value)
            if value == match["value"]:
                return match[0]
            lines = [line.removesuffix("\\").rstrip() for line in value.split("\n")]
            value = " \\\n".join(filter(None, lines))
            return f"{match['comment']}{name}{match['operator']}{value}\n" if value else ""

        kept = _drop_lines(r"include \$\(srctree\)/(\S+)", self.pending.__contains__, text)
        kept = _ASSIGNMENT.sub(assignment, kept)
        return text if kept == text else _EMPTY_CONDITIONAL.sub("", kept)

    def _is_pending(self, directory: str, word: str) -> bool:
        """Is this word of a makefile a file, a directory, an object or a program to come?"""
        path = f"{directory}/{word}"
        if word.endswith("/"):
            return path in self._pending_directories
        stem = path.removesuffix(".o")
        return not self.pending.isdisjoint((path, f"{stem}.c", f"{stem}.S", f"{stem}.cpp"))

    @cached_property
    def _pending_directories(self) -> set[str]:
        """One that has only headers so far cannot be entered yet."""
        makefiles = [p for p in self.pending if p.endswith(("/Makefile", "/Kbuild"))]
        return {f"{posixpath.dirname(path)}/" for path in makefiles}

    def _page(self, directory: str, text: str) -> str:
        def is_pending(page: str) -> bool:
            return posixpath.normpath(f"{directory}/{page}.rst") in self.pending

        def link(match: re.Match[str]) -> str:
            return (match[1] or f"``{match[2]}``") if is_pending(match[2]) else match[0]

        def table(match: re.Match[str]) -> str:
            """Its columns must stay where they are."""
            rows = _DOC_LINK.sub(lambda found: link(found).ljust(len(found[0])), match[0])
            return re.sub(r"(?m) +$", "", rows)

        if ".. toctree::" in text:
            text = _EMPTY_TOCTREE.sub("", _drop_lines(r" +([\w/-]+)", is_pending, text))
        return _DOC_LINK.sub(link, _SIMPLE_TABLE.sub(table, text))


def _drop_lines(pattern: str, is_pending: Callable[[str], bool], text: str) -> str:
    return re.sub(rf"(?m)^{pattern}\n", lambda m: "" if is_pending(m[1]) else m[0], text)
