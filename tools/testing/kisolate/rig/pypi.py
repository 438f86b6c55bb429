# SPDX-License-Identifier: GPL-2.0
"""The pinned tools from PyPI, in a virtual environment in the cache."""

import functools
import hashlib
import sys
from pathlib import Path

from .files import remove_tree
from .locks import locked
from .paths import TESTING, cache_dir
from .process import run, say

REQUIREMENTS = TESTING / "requirements.txt"


@functools.cache
def venv_python() -> Path:
    identity = hashlib.sha256(REQUIREMENTS.read_bytes() + sys.version.encode()).hexdigest()
    venv = cache_dir() / "venv" / identity[:12]
    python, complete = venv / "bin/python", venv / "complete"
    with locked(venv):
        if not (complete.exists() and python.exists()):
            say(f"installing mypy, pytest, ruff and Sphinx from PyPI into {venv}")
            remove_tree(venv)
            run("create the venv", [sys.executable, "-m", "venv", str(venv)])
            run("pip install", [str(python), "-m", "pip", "install", "-r", str(REQUIREMENTS)])
            complete.touch()
    return python
