# SPDX-License-Identifier: GPL-2.0
"""The install record as a stored format."""

import json
from pathlib import Path

import pytest
from overlay import record

from .world import RECORD, snapshot, substitute, write

# Written by kisolate 0.1.0. Never regenerate it: users' trees hold records like its own.
FROZEN = json.loads(Path(__file__).with_name("format-1-install.json").read_text())


@pytest.mark.parametrize("upgrade", [False, True])
def test_format_1_install_can_be_upgraded_and_removed(world, upgrade):
    old, stock = world.top / "old", world.top / "stock"
    write(old, FROZEN["installed"])
    write(stock, FROZEN["stock"])
    world.next_release()
    if upgrade:
        assert "0.1.0 to 0.2.0" in world.ok("install", old)
    world.ok("uninstall", old)
    assert snapshot(old) == snapshot(stock)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format": 1}', '{"format": "a"}', b"\xff"])
def test_damaged_record(world, command, content):
    world.install()
    write(world.kernel, {RECORD: content})
    assert "is damaged" in world.refused(command)
    (world.kernel / RECORD).unlink()
    world.ok(command, world.kernel)
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_altered_record(world):
    world.install()
    substitute(world.kernel / RECORD, "-line 30", "-line 31")
    assert "wrong checksum" in world.refused("uninstall")


def test_newer_record(world):
    world.install()
    substitute(world.kernel / RECORD, '"format": 1', f'"format": {record.FORMAT + 1}')
    assert "newer kisolate" in world.refused("install")


def test_record_cannot_name_a_path_outside_the_tree(world):
    write(world.kernel, {RECORD: record.dump(record.Record(directories={"../overlay"}))})
    assert "not a path inside" in world.refused("uninstall")


def test_without_a_record_a_differing_file_is_not_removed(world):
    world.install()
    (world.kernel / RECORD).unlink()
    write(world.kernel, {"security/kisolate/core.c": "mine"})
    assert "security/kisolate/core.c: differs" in world.refused("uninstall")
