# SPDX-License-Identifier: GPL-2.0
"""Who the caller is to git. This alone is read from their own git settings."""

import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .content import decode


@dataclass(frozen=True)
class Identity:
    name: str
    email: str
    date: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"


def nobody() -> Identity:
    return Identity("kisolate", "kisolate@localhost", f"{int(time.time())} +0000")


def of_caller(kernel: Path) -> Identity | None:
    """As for "git commit -s" in that tree, but never guessed from the host's name."""
    command = ["git", "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"]
    try:
        result = subprocess.run(command, cwd=kernel, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    match = re.fullmatch(r"(.+) <(.+)> (\d+ [-+]\d+)\n", decode(result.stdout))
    return Identity(*match.groups()) if match else None
