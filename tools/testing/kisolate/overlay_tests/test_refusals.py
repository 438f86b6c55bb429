# SPDX-License-Identifier: GPL-2.0
"""Each refusal names its cause; World.refused() also checks that nothing was touched."""

import os

import pytest
from overlay import tree

from .world import MAINTAINERS, SLUB, patch, snapshot, substitute, write


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "does not exist"),
        ({"other": ""}, "is not a directory"),
        ({"other/Makefile": ""}, "not the top of a Linux source tree"),
        ({"other/Makefile": "", "other/include/linux/a.h": ""}, "only kernel headers"),
        ({"other/Makefile": "", "other/include/generated/a.h": ""}, "build directory"),
    ],
)
def test_not_a_kernel(world, command, files, cause):
    write(world.top, files)
    assert cause in world.refused(command, world.top / "other")


def test_empty_name_is_not_the_current_directory(world, monkeypatch):
    monkeypatch.chdir(world.kernel)
    assert "empty" in world.refused("install", "")


def test_build_directory_points_to_its_source(world):
    write(world.top, {"build/Makefile": ""})
    (world.top / "build/source").symlink_to(world.kernel)
    assert f"source tree, {world.kernel}" in world.refused("install", world.top / "build")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("12", "1", "Linux 6.1.3"), ("6", "5", "Linux 5.12.3"), ("PATCH", "", "no PATCHLEVEL")],
)
def test_other_version(world, old, new, cause):
    substitute(world.kernel / "Makefile", old, new)
    assert cause in world.refused("install")


def test_all_problems_are_named_at_once(world):
    substitute(world.kernel / "mm/slub.c", "line 33", "changed context")
    (world.kernel / "security/Kconfig").write_text("other\n")
    write(world.kernel, {"include/kisolate/api.h": "mine"})
    message = world.refused("install")
    assert "mm/slub.c: hunk 2 of 0001-slab.patch does not apply near line 27" in message
    assert "security/Kconfig: hunk 1 of 0002-menu.patch" in message
    assert "include/kisolate/api.h: a file that kisolate did not install" in message


def test_conflicting_upgrade_leaves_the_old_install(world):
    world.install()
    world.next_release()
    write(world.kernel, {"init/main.c": "other\n"})
    assert "0002-init.patch" in world.refused("install")


def test_missing_kernel_file(world):
    (world.kernel / "mm/slub.c").unlink()
    assert "mm/slub.c: missing" in world.refused("install")


@pytest.mark.parametrize("path", ["mm/slub.c", "mm", "include/kisolate", "kisolate-install.json"])
def test_symlink_in_the_way(world, path):
    if (world.kernel / path).exists():
        (world.kernel / path).rename(world.top / "outside")
    (world.kernel / path).symlink_to(world.top / "outside")
    assert f"{path}: a symbolic link" in world.refused("install")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("include/kisolate", "include/kisolate: a file is in the way"),
        ("include/kisolate/api.h/a", "include/kisolate/api.h: a directory"),
        (".kisolate-journal", "in the way of kisolate's journal"),
    ],
)
def test_wrong_kind_of_file_in_the_way(world, path, cause):
    write(world.kernel, {path: ""})
    assert cause in world.refused("install")


def test_foreign_maintainers_entry(world):
    write(world.kernel, {"MAINTAINERS": f"{MAINTAINERS}\nKISOLATE\nS:\tOrphan\n"})
    assert "MAINTAINERS: holds kisolate lines" in world.refused("install")


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("security/kisolate/core.c", "core", "mine"),
        ("mm/slub.c", "kisolate_alloc()", "kisolate_alloc(mine)"),
        ("mm/slub.c", "kisolate_alloc();\n", "kisolate_alloc();\nmine\n"),
        ("security/Kconfig", "source kisolate", "source kisolate/mine"),
        ("MAINTAINERS", "F:\tsecurity/kisolate/\n", "F:\tsecurity/kisolate/\nF:\tmine\n"),
    ],
)
def test_edits_are_never_discarded(world, command, path, old, new):
    world.install()
    substitute(world.kernel / path, old, new)
    assert f"{path}: edited" in world.refused(command)
    substitute(world.kernel / path, new, old)
    world.ok(command, world.kernel)


def test_moving_an_edited_file_away_lets_uninstall_finish(world):
    world.install()
    (world.kernel / "security/kisolate/core.c").rename(world.top / "saved.c")
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_read_only_directory(world, monkeypatch):
    # Permission bits do not stop root, so answer as a read-only mount does.
    monkeypatch.setattr(os, "access", lambda path, mode: path != world.kernel / "mm")
    assert f"read-only for you:\n  {world.kernel / 'mm'}\n" in world.refused("install")


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_concurrent_run(world, command):
    with tree.locked(world.kernel):
        assert "another kisolate command" in world.refused(command)
    world.ok(command, world.kernel)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"VERSION": "../1"}, "not a version"),
        ({"MAINTAINERS": ""}, "one entry, not 0"),
        ({"security/kisolate/Kconfig": ""}, "has both"),
        ({"patches/hook.patch": ""}, "NNNN-name.patch"),
        ({"patches/0003-a.patch": patch("../a", SLUB, "")}, "not a path inside"),
        ({"patches/0003-a.patch": patch("MAINTAINERS", SLUB, "")}, "edit the overlay's copy"),
        ({"patches/0003-a.patch": patch("include/kisolate/api.h", "api\n", "")}, "overlay's copy"),
    ],
)
def test_broken_overlay(world, files, cause):
    write(world.root, files)
    assert cause in world.refused("install")


def test_symlink_in_the_overlay(world):
    (world.root / "include/kisolate/link.h").symlink_to("api.h")
    assert "link.h is a symbolic link" in world.refused("install")


def test_maintainers_without_entries(world):
    write(world.kernel, {"MAINTAINERS": "nobody\n"})
    assert "MAINTAINERS: it has no entries" in world.refused("install")
