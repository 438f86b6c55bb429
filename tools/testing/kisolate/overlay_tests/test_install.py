# SPDX-License-Identifier: GPL-2.0
"""Install, upgrade and uninstall when nothing is in the way."""

import os
import shutil

import pytest

from .world import (
    ENTRY,
    HOOKED,
    KERNEL,
    MAINTAINERS,
    RECORD,
    SLUB,
    age,
    fresh,
    patch,
    snapshot,
    substitute,
    write,
)


def test_install_lays_files_patches_and_entry(world):
    assert "5 added, 3 changed, 0 removed" in world.install()
    assert world.text("security/kisolate/Kconfig") == "config KISOLATE\n"
    assert world.text("Kconfig") == ""
    assert world.text("mm/slub.c") == HOOKED
    assert world.text("MAINTAINERS") == MAINTAINERS.replace("KMSAN\n", f"{ENTRY}\nKMSAN\n")


@pytest.mark.parametrize(
    "path",
    [
        "Documentation/ABI/testing/securityfs-kisolate",
        "Documentation/kisolate/index.rst",
        "scripts/kisolate/gcc/plugin.c",
        "tools/testing/kisolate/plugins/guard.ll",
        "samples/kisolate/Kbuild",
        "tools/testing/selftests/kisolate/.gitignore",
    ],
)
def test_source_and_its_directories_come_and_go(world, path):
    write(world.root, {path: "text"})
    world.install()
    assert world.text(path) == "text"
    world.next_release()
    world.install()
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_litter_and_repository_files_are_not_installed(world):
    world.install()
    names = "core.o .core.o.cmd core.c~ .core.c.swp #core.c# a.orig __pycache__/a tool .tool.cmd"
    write(world.root / "security/kisolate", dict.fromkeys(names.split(), ""))
    write(world.root, {"security/kisolate/test": b"\x7fELF", "README.md": ""})
    write(world.root, {"scripts/kisolate/overlay/cli.py": ""})
    assert "up to date" in world.install()


def test_modes_are_kept_and_restored(world):
    (world.root / "security/kisolate/core.c").chmod(0o700)
    (world.kernel / "mm/slub.c").chmod(0o440)
    before = snapshot(world.kernel)
    world.install()
    assert (world.kernel / "security/kisolate/core.c").stat().st_mode & 0o777 == 0o755
    assert (world.kernel / "mm/slub.c").stat().st_mode & 0o777 == 0o440
    world.uninstall()
    assert snapshot(world.kernel) == before


def test_new_mode_alone_keeps_the_mtime(world):
    world.install()
    age(world.kernel)
    (world.root / "security/kisolate/core.c").chmod(0o755)
    world.install()
    assert os.access(world.kernel / "security/kisolate/core.c", os.X_OK)
    assert fresh(world.kernel) == set()


def test_repeating_touches_nothing(world):
    world.install()
    before = snapshot(world.kernel, times=True)
    assert "up to date" in world.install()
    assert snapshot(world.kernel, times=True) == before
    world.uninstall()
    assert "not installed" in world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_upgrade_equals_a_fresh_install_and_rewrites_only_what_differs(world):
    world.install()
    world.next_release()
    age(world.kernel)
    age(world.root)
    assert "0.1.0 to 0.2.0" in world.install()
    assert fresh(world.kernel) == {
        RECORD,
        "init/main.c",
        "mm/slub.c",
        "security/Kconfig",
        "security/kisolate/core.c",
        "security/kisolate/cfi/check.c",
    }
    write(world.top / "other", KERNEL)
    world.ok("install", world.top / "other")
    assert snapshot(world.kernel) == snapshot(world.top / "other")
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_splitting_a_patch_rewrites_no_source(world):
    world.install()
    age(world.kernel)
    half = SLUB.replace("line 30\n", "kisolate_free();\n")
    write(world.root, {"patches/0001-slab.patch": patch("mm/slub.c", SLUB, half)})
    write(world.root, {"patches/0003-more.patch": patch("mm/slub.c", half, HOOKED)})
    world.install()
    assert fresh(world.kernel) == {RECORD}


def test_uninstall_needs_only_the_record(world):
    world.install()
    shutil.rmtree(world.root)
    substitute(world.kernel / "Makefile", "12", "13")
    world.uninstall()
    substitute(world.kernel / "Makefile", "13", "12")
    assert snapshot(world.kernel) == world.stock


def test_uninstall_removes_build_output_from_our_directories_only(world):
    write(world.kernel, {"mm/slub.o": ""})
    before = snapshot(world.kernel)
    world.install()
    names = "core.o built-in.a slab/.cache.o.cmd slab/__pycache__/a.pyc table.h .table.h.cmd"
    write(world.kernel / "security/kisolate", dict.fromkeys(names.split(), ""))
    world.uninstall()
    assert snapshot(world.kernel) == before


def test_uninstall_keeps_a_users_file_in_our_directory(world):
    world.install()
    write(world.kernel, {"security/kisolate/notes.txt": "mine"})
    assert "Kept security/kisolate/" in world.uninstall()
    assert os.listdir(world.kernel / "security/kisolate") == ["notes.txt"]


def test_edits_away_from_the_hooks_survive(world):
    world.install()
    substitute(world.kernel / "mm/slub.c", "line 20\n", "mine\nalso mine\n")
    world.next_release()
    assert "Kept the changes made to mm/slub.c" in world.install()
    world.uninstall()
    assert world.text("mm/slub.c") == SLUB.replace("line 20\n", "mine\nalso mine\n")


def test_hard_linked_twin_is_untouched(world):
    twin = shutil.copytree(world.kernel, world.top / "twin", copy_function=os.link)
    before = snapshot(twin, times=True)
    world.install()
    assert snapshot(twin, times=True) == before


def test_bytes_that_are_not_text_survive(world):
    write(world.kernel, {"mm/slub.c": b"\xff\x0c\r\n" + SLUB.encode() + b"no newline"})
    before = snapshot(world.kernel)
    world.install()
    world.uninstall()
    assert snapshot(world.kernel) == before


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("a 'b\" $c `d`", "a 'b\" $c `d`"),
        ("tree", "./tree/"),
        ("home/tree", "~/tree"),
        ("~/tree", "~/tree"),
        ("tree", "link"),
    ],
)
def test_paths_as_users_type_them(world, monkeypatch, name, typed):
    monkeypatch.chdir(world.top)
    monkeypatch.setenv("HOME", str(world.top / "home"))
    write(world.top / name, KERNEL)
    (world.top / "link").symlink_to("tree")
    world.ok("install", typed)
    assert (world.top / name / "mm/slub.c").read_text() == HOOKED
