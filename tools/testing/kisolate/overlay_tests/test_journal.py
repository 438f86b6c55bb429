# SPDX-License-Identifier: GPL-2.0
"""Kill or fail a run at each of its writes in turn."""

import errno
import itertools
import json
import os
import shutil

import pytest
from overlay import journal

from .world import HOOKED, age, fresh, snapshot, write

KILLED = 99


def intercept(monkeypatch, names, nth, action):
    calls = itertools.count()

    def wrap(real):
        def wrapper(*arguments, **keywords):
            if next(calls) == nth:
                action()
            return real(*arguments, **keywords)

        return wrapper

    for name in names:
        monkeypatch.setattr(os, name, wrap(getattr(os, name)))


def killed_at(world, command, nth, names=("mkdir", "replace", "unlink", "rmdir", "fsync")):
    """Run the command in a child that dies, without cleaning up, at its nth write."""
    child = os.fork()
    if not child:
        status = 1
        try:
            intercept(pytest.MonkeyPatch(), names, nth, lambda: os._exit(KILLED))
            status = world.run(command, world.kernel)[0]
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, KILLED)
    return status == KILLED


def restore(world, saved):
    shutil.rmtree(world.kernel)
    shutil.copytree(saved, world.kernel)


@pytest.fixture(params=["install", "upgrade", "uninstall"])
def command(request, world):
    if request.param != "install":
        world.install()
        world.next_release()
    return "uninstall" if request.param == "uninstall" else "install"


def test_kill_at_any_point_leaves_the_old_tree_or_the_new(world, command):
    saved = shutil.copytree(world.kernel, world.top / "saved")
    outcomes = []
    for nth in itertools.count():
        if not killed_at(world, command, nth):
            break
        journal.recover(world.kernel)
        outcomes.append(snapshot(world.kernel))
        restore(world, saved)
    old, new = snapshot(saved), snapshot(world.kernel)
    assert old in outcomes
    assert new in outcomes
    assert outcomes == [old] * outcomes.count(old) + [new] * outcomes.count(new)


def kill_half_patched(world):
    assert killed_at(world, "install", 8, ["replace"])
    assert world.text("mm/slub.c") == HOOKED
    assert "kisolate" not in world.text("security/Kconfig")


def test_kill_during_recovery(world):
    kill_half_patched(world)
    saved = shutil.copytree(world.kernel, world.top / "saved")
    for nth in itertools.count():
        if not killed_at(world, "uninstall", nth):
            break
        world.uninstall()
        assert snapshot(world.kernel) == world.stock
        restore(world, saved)
    assert nth > 10


def test_next_install_recovers(world):
    kill_half_patched(world)
    assert "Recovered" in world.install()
    assert "kisolate" in world.text("security/Kconfig")
    assert not journal.is_pending(world.kernel)


def test_recovered_files_are_rebuilt(world):
    age(world.kernel)
    kill_half_patched(world)
    world.uninstall()
    assert fresh(world.kernel) == {"MAINTAINERS", "mm/slub.c"}


def test_recovery_does_not_discard_edits(world):
    kill_half_patched(world)
    write(world.kernel, {"mm/slub.c": "mine"})
    assert "mm/slub.c" in world.refused("install")
    (world.kernel / "mm/slub.c").rename(world.top / "mine.c")
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 2}, "newer kisolate"), ({"created": [".."]}, "damaged")]
)
def test_unusable_journal(world, change, cause):
    kill_half_patched(world)
    path = world.kernel / journal.PATH / "undo.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert cause in world.refused("install")


def test_full_disk_at_any_point(world, command):
    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = snapshot(world.kernel, times=True)
    for nth in itertools.count():
        with pytest.MonkeyPatch.context() as monkeypatch:
            intercept(monkeypatch, ["mkdir", "replace", "fsync"], nth, full)
            status, output = world.run(command, world.kernel)
        if status == 0:
            break
        assert "No space left on device" in output.err
        assert snapshot(world.kernel, times=True) == before
    assert nth > 10


def test_interrupt_rolls_back(world, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    intercept(monkeypatch, ["replace"], 8, interrupt)
    assert world.run("install", world.kernel)[0] == 130
    assert snapshot(world.kernel) == world.stock


def test_file_system_without_hard_links(world, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", refuse)
    kill_half_patched(world)
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_everything_is_on_disk_before_the_tree_changes(world, monkeypatch):
    synced = set()
    replace = os.replace

    def checked_replace(source, target):
        assert source.stat().st_ino in synced
        if target.name == "undo.json":
            synced.discard(target.parent.stat().st_ino)
        elif target.name == "done.json":
            assert (world.kernel / "mm").stat().st_ino in synced
        else:
            assert source.parent.stat().st_ino in synced
        replace(source, target)

    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", checked_replace)
    world.install()
