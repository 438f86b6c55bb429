# SPDX-License-Identifier: GPL-2.0
"""The objects that the build was told to leave unguarded."""

import re
from pathlib import Path, PurePath

from . import InputError
from .origins import Origin

LIST = "scripts/kisolate/Makefile.exempt"


def _statements(makefile: Path) -> list[str]:
    try:
        text = makefile.read_text(errors="replace")
    except OSError as error:
        raise InputError(f"{makefile}: {error.strerror}") from error
    return [line.partition("#")[0].strip() for line in text.replace("\\\n", " ").splitlines()]


class ExemptionList:
    """The make patterns that Makefile.exempt assigns."""

    def __init__(self, makefile: Path) -> None:
        self._patterns = [
            re.compile(re.escape(word).replace("%", ".*", 1))
            for statement in _statements(makefile)
            if (match := re.fullmatch(r"[\w-]+\s*[:+]?=(.*)", statement))
            for word in match[1].split()
        ]

    def __contains__(self, origin: Origin) -> bool:
        return any(pattern.fullmatch(origin.object) for pattern in self._patterns)


def opted_out(origin: Origin, feature: str = "RET2USR") -> bool:
    """Whether the Kbuild file beside the source turns the guards off for it."""
    directory = origin.source.parent
    kbuild = next((f for f in (directory / "Kbuild", directory / "Makefile") if f.is_file()), None)
    if kbuild is None:
        return False
    settings = {
        match[1]: match[2]
        for statement in _statements(kbuild)
        if (match := re.fullmatch(r"(KISOLATE_\S*?)\s*:?=\s*(\w*)", statement))
    }
    own = settings.get(f"KISOLATE_{feature}_{PurePath(origin.object).name}")
    return (own or settings.get(f"KISOLATE_{feature}")) == "n"
