# SPDX-License-Identifier: GPL-2.0
"""What git does to an installed tree."""

import pytest
from overlay.git import git

from .world import HOOKED, SLUB, commit, git_init, patch, snapshot, substitute, write


@pytest.fixture
def installed(world):
    git_init(world.kernel)
    world.install()
    return snapshot(world.kernel)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    "accident",
    [
        "reset --hard",
        "checkout mm/slub.c",
        "clean -fd",
        "clean -fdx",
        "stash --include-untracked",
        "commit -am Hooks",
    ],
)
def test_after_a_git_command(world, installed, accident, command):
    git(world.kernel, *accident.split())
    world.ok(command, world.kernel)
    assert snapshot(world.kernel) == (installed if command == "install" else world.stock)


def test_clone_of_a_committed_install_upgrades_and_uninstalls(world, installed):
    commit(world.kernel, "Install")
    clone = world.top / "clone"
    git(world.top, "clone", str(world.kernel), str(clone))
    world.next_release()
    world.ok("install", clone)
    world.ok("uninstall", clone)
    assert snapshot(clone) == world.stock


def test_update_merged_into_the_context_of_a_hook(world, installed):
    def update(text):
        return "new\n" * 5 + text.replace("line 8\n", "fixed\n")

    commit(world.kernel, "Install")
    git(world.kernel, "switch", "-c", "stable", "HEAD^")
    write(world.kernel, {"mm/slub.c": update(SLUB)})
    commit(world.kernel, "Update")
    git(world.kernel, "merge", "--no-edit", "main")
    assert world.text("mm/slub.c") == update(HOOKED)
    assert "hunk 1 of 0001-slab.patch" in world.refused("install")
    world.uninstall()
    assert world.text("mm/slub.c") == update(SLUB)


def test_reset_then_update(world, installed):
    git(world.kernel, "reset", "--hard")
    write(world.kernel, {"mm/slub.c": "new\n" + SLUB})
    substitute(world.kernel / "MAINTAINERS", "XFS", "XEN")
    world.install()
    assert world.text("mm/slub.c") == "new\n" + HOOKED
    assert world.text("MAINTAINERS").count("KISOLATE") == 1


def test_reset_then_update_that_rewrites_a_hooked_file(world, installed):
    write(world.kernel, {"mm/slub.c": "rewritten\n"})
    world.uninstall()
    assert world.text("mm/slub.c") == "rewritten\n"


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_hooks_of_another_release_without_a_record(world, installed, command):
    git(world.kernel, "clean", "-fdx")
    world.next_release()
    assert "mm/slub.c: holds kisolate lines" in world.refused(command)


def test_build_output_that_outlived_git_clean_is_removed(world, installed):
    write(world.kernel, {"security/kisolate/core.o": ""})
    git(world.kernel, "clean", "-fd")
    world.install()
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


@pytest.mark.parametrize("kept", ["", "/* Try kisolate here. */\n"])
def test_reverted_hook_whose_lines_do_not_name_us(world, kept):
    write(
        world.root,
        {"patches/0001-slab.patch": patch("mm/slub.c", SLUB, HOOKED.replace("kisolate", "our"))},
    )
    world.install()
    substitute(world.kernel / "mm/slub.c", "our_alloc()", "our_alloc(mine)")
    assert "mm/slub.c: edited" in world.refused("uninstall")
    write(world.kernel, {"mm/slub.c": f"new\n{SLUB}{kept}"})
    world.uninstall()
    assert world.text("mm/slub.c") == f"new\n{SLUB}{kept}"
