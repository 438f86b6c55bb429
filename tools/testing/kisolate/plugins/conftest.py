# SPDX-License-Identifier: GPL-2.0

import functools
import shutil
import tempfile
from pathlib import Path

import pytest
from rig.paths import tree_cache
from rig.process import python_tool, tool_environment
from rig.source import prepare_source

from .commands import run, succeeded
from .trees import BASE_CONFIG, VARIABLES, Tree


@pytest.fixture(scope="session")
def tree():
    """The pristine tree with the overlay. It lies in the cache, where hard links reach."""
    pristine = prepare_source(overlaid=False).resolve()
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=tree_cache()) as scratch:
        source = Path(scratch, "linux")
        run(["cp", "-al", pristine, source])
        run(python_tool("overlay", "install", source), env=tool_environment())
        yield Tree(source, Path(scratch, "build"))


@pytest.fixture(scope="session")
def configured(tree):
    """For a compiler: a tree with kisolate.config that stays so, and its environment."""

    @functools.cache
    def configure(compiler):
        tree.seed(*BASE_CONFIG)
        succeeded(tree.make(*VARIABLES[compiler], "kisolate.config"))
        # A copy has Kconfig's programs already.
        copy = Tree(tree.source, tree.output.with_name(compiler.name))
        shutil.copytree(tree.output, copy.output, symlinks=True)
        return copy, copy.environment(*VARIABLES[compiler], "asm-generic")

    return configure
