# SPDX-License-Identifier: GPL-2.0
"""Run git in a scratch repository, with results that no personal setting can alter."""

import os
import subprocess
from pathlib import Path

from .content import decode
from .errors import OverlayError


def git(
    repo: Path,
    *arguments: str,
    stdin: bytes = b"",
    index: Path | None = None,
    variables: dict[str, str] | None = None,
) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        **(variables or {}),
    }
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    settings = ["-c", f"core.attributesFile={os.devnull}", "-c", "core.quotePath=false"]
    try:
        result = subprocess.run(
            ["git", "-C", str(repo), *settings, *arguments],
            input=stdin,
            env=environment,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise OverlayError("working on the patches needs git; install the git package") from None
    if result.returncode:
        raise OverlayError(f"git {arguments[0]} failed in {repo}: {decode(result.stderr).strip()}")
    return decode(result.stdout)
