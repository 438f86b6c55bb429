# SPDX-License-Identifier: GPL-2.0
"""Reads, merges and compares Kconfig fragments."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path

from .errors import RigError

# Symbol, without CONFIG_, to value; "n" stands for "is not set".
Settings = dict[str, str]

_SET = re.compile(
    r'CONFIG_(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|[ymnYMN]|-?\d+|0[xX][\da-fA-F]+|)\s*(#.*)?'
)
_UNSET = re.compile(r"#\s*CONFIG_(\w+)\s+is\s+not\s+set", re.IGNORECASE)


def _decode(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise RigError(f"cannot read {path}: {error.strerror}") from error
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return raw.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def read_settings(path: Path) -> Settings:
    """Read a fragment or a .config; a line that is neither setting nor comment is an error."""
    settings: Settings = {}
    for number, raw_line in enumerate(_decode(path).splitlines(), 1):
        line = raw_line.strip()
        if match := _UNSET.fullmatch(line):
            settings[match[1]] = "n"
        elif match := _SET.fullmatch(line):
            settings[match[1]] = match[2].lower() if match[2] in ("Y", "M", "N") else match[2]
        elif line and not line.startswith("#"):
            raise RigError(f"{path}:{number}: expected CONFIG_NAME=value, found {line!r}")
    return settings


def render(settings: Mapping[str, str]) -> bytes:
    return "".join(
        f"# CONFIG_{name} is not set\n" if value == "n" else f"CONFIG_{name}={value}\n"
        for name, value in settings.items()
    ).encode()


def merge(base: Mapping[str, str], wanted: Mapping[str, str]) -> Settings:
    """Put the wanted settings last: within a choice, Kconfig takes the last one."""
    return {name: value for name, value in base.items() if name not in wanted} | dict(wanted)


def difference(before: Mapping[str, str], after: Mapping[str, str]) -> Settings:
    return {name: value for name, value in after.items() if before.get(name) != value}


def dropped(wanted: Mapping[str, str], actual: Mapping[str, str]) -> list[str]:
    """Describe each wanted setting that Kconfig did not keep."""
    return [
        f"CONFIG_{name}={value} (got {actual.get(name, 'nothing: unknown or unmet dependency')})"
        for name, value in wanted.items()
        if actual.get(name, "n") != value
    ]
