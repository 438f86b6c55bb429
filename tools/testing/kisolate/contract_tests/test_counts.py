# SPDX-License-Identifier: GPL-2.0
"""The rig's comparison of the manual's table with a kernel's modules."""

import pytest
from rig.counts import check_table
from rig.errors import RigError

from .world import tool, write


@pytest.fixture
def modules(world):
    one = world.module("", "one", uses=["Ikfree"])
    return [one, world.module("", "two", uses=["Ikfree", "Hpause"]), world.module("", "free")]


def page_with(world, table):
    return write(world.home / "page.rst", f"Before.\n\n{table}\nAfter.\n")


def test_a_true_table_passes_in_any_order(world, modules):
    check_table(page_with(world, tool("count", modules[1], modules[0]).output), modules)


def test_a_stale_table_fails_and_is_shown_anew(world, modules):
    true = tool("count", *modules[:2]).output
    extra = world.module("", "gone", uses=[])
    for stale in (
        true.replace("2", "3", 1),
        tool("count", modules[0]).output,
        tool("count", *modules[:2], extra).output,
        "",
    ):
        with pytest.raises(RigError, match="is out of date") as error:
            check_table(page_with(world, stale), modules)
        assert str(error.value).endswith(true.rstrip())
