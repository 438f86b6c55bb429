# SPDX-License-Identifier: GPL-2.0

import tempfile
from pathlib import Path

import pytest
from rig.paths import tree_cache
from rig.process import python_tool, tool_environment
from rig.source import prepare_source

from .commands import run
from .trees import Tree


@pytest.fixture(scope="session")
def tree():
    """The pristine tree with the overlay. It lies in the cache, where hard links reach."""
    pristine = prepare_source(overlaid=False).resolve()
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=tree_cache()) as scratch:
        source = Path(scratch, "linux")
        run(["cp", "-al", pristine, source])
        run(python_tool("overlay", "install", source), env=tool_environment())
        yield Tree(source, Path(scratch, "build"))
