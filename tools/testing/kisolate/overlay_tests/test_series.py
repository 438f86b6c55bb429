# SPDX-License-Identifier: GPL-2.0
"""Editing, exporting and checking the hook patches."""

import pytest
from overlay.git import git

from .world import HOOKED, KERNEL, SLUB, commit, snapshot, substitute, write


@pytest.fixture
def repo(world):
    """A scratch repository, with patches/ in exported form."""
    path = world.top / "my 'scratch'"
    world.ok("edit", path, "--kernel", world.kernel)
    world.ok("refresh", path)
    return path


def names(world):
    return sorted(path.name for path in (world.root / "patches").iterdir())


def test_one_commit_a_patch(repo):
    subjects = git(repo, "log", "--format=%s").splitlines()
    assert subjects == ["Hook menu", "Hook slab", "Kernel files, unpatched"]
    assert git(repo, "ls-files").split() == ["mm/slub.c", "security/Kconfig"]
    assert (repo / "mm/slub.c").read_text() == HOOKED


def test_tree_with_an_older_install_gives_the_same_base(world):
    world.install()
    world.next_release()
    world.ok("edit", world.top / "repo", "--kernel", world.kernel, "--add", "security/Kconfig")
    assert git(world.top / "repo", "show", "HEAD~2:mm/slub.c") == SLUB
    assert git(world.top / "repo", "show", "HEAD:security/Kconfig") == KERNEL["security/Kconfig"]


def test_default_kernel_is_the_managed_tree(world, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(world.top / "cache"))
    assert "--kernel" in world.refused("edit", world.top / "repo")
    write(world.top / "cache/kisolate/src/stock", KERNEL)
    world.ok("edit", world.top / "repo")


def test_refresh_is_stable_whatever_the_git_settings(world, repo, monkeypatch):
    before = snapshot(world.root, times=True)
    write(world.top, {".gitconfig": "[diff]\nnoprefix\nsuppressBlankEmpty\n[core]\nautocrlf\n"})
    monkeypatch.setenv("HOME", str(world.top))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u1")
    world.ok("refresh", repo)
    assert snapshot(world.root, times=True) == before


def test_new_patch_on_an_added_file(world, repo):
    substitute(repo / "mm/slub.c", "line 20\n", "uncommitted\n")
    world.ok("edit", repo, "--add", "./init/main.c")
    assert git(repo, "status", "--porcelain") == " M mm/slub.c\n"
    write(repo, {"init/main.c": "start\nkisolate", "include/linux/kisolate.h": "new\n"})
    commit(repo, "init: Start it\n\n#include is why.")
    world.ok("refresh", repo)
    assert names(world) == ["0001-slab.patch", "0002-menu.patch", "0003-init-start-it.patch"]
    world.install()
    world.ok("check-patches", world.kernel)
    assert world.text("init/main.c") == "start\nkisolate"
    assert world.text("include/linux/kisolate.h") == "new\n"
    world.uninstall()
    assert snapshot(world.kernel) == world.stock


def test_dropping_a_commit_renumbers(world, repo):
    git(repo, "rebase", "--onto", "HEAD~2", "HEAD~1")
    world.ok("refresh", repo)
    assert names(world) == ["0001-menu.patch"]


def test_edit_refusals(world, repo):
    assert "not empty" in world.refused("edit", world.kernel)
    assert "has no file mm/slob.c" in world.refused("edit", repo, "--add", "mm/slob.c")
    assert "has no file" in world.refused("edit", repo, "--add", "../overlay/VERSION")
    assert "was made from" in world.refused("edit", repo, "--kernel", world.top)
    write(repo, {"init/main.c": "mine"})
    assert "already exists" in world.refused("edit", repo, "--add", "init/main.c")


@pytest.mark.parametrize(
    ("path", "message", "cause"),
    [
        ("mm/slub.c", None, "uncommitted"),
        ("mm/slub.c", "No body", "needs a message"),
        ("mm/slub.c", "fixup! Hook slab", "autosquash"),
        ("mm/slub.c", "Rule\n\nA\n---\nB", '"---" line'),
        ("init/main.c", "Copied\n\nWhy.", "--add"),
    ],
)
def test_refresh_refusals(world, repo, path, message, cause):
    write(repo, {path: "changed\n"})
    if message:
        commit(repo, message)
    assert cause in world.refused("refresh", repo)


def test_refresh_needs_a_whole_scratch_branch(world, repo):
    assert "not a scratch" in world.refused("refresh", world.kernel)
    git(repo, "switch", "--detach", "HEAD~2")
    assert "not on a branch" in world.refused("refresh", repo)
    git(repo, "switch", "-c", "amended")
    write(repo, {"mm/slub.c": "changed\n"})
    git(repo, "commit", "--all", "--amend", "--no-edit")
    assert "first commit" in world.refused("refresh", repo)


def test_refresh_does_not_overwrite_newer_patches(world, repo):
    substitute(world.root / "patches/0001-slab.patch", "Why.", "Better.")
    assert "has changed since" in world.refused("refresh", repo)
    assert "Wrote patches/0001-slab.patch" in world.ok("refresh", repo, "--force")


def test_check_counts_upstream_lines(world, repo):
    output = world.ok("check-patches", world.kernel)
    assert output == "patches: 2, upstream files: 2, upstream lines touched: 4 (+3 -1)\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Why.\n", "", "needs a message"),
        ("--- a/", "index 1..2\n--- a/", "-index 1..2"),
        (" line 9\n", " other\n", "does not apply"),
    ],
)
def test_check_failures(world, repo, old, new, cause):
    substitute(world.root / "patches/0001-slab.patch", old, new)
    assert cause in world.refused("check-patches", world.kernel, "--allow-offsets")


def test_check_wants_consecutive_numbers(world, repo):
    (world.root / "patches/0002-menu.patch").rename(world.root / "patches/0009-menu.patch")
    assert "should be named 0002-menu.patch" in world.refused("check-patches")


def test_check_fails_on_offsets_unless_allowed(world, repo):
    write(world.kernel, {"mm/slub.c": "new\n" + SLUB})
    assert "+@@ -9,6" in world.refused("check-patches")
    world.ok("check-patches", world.kernel, "--allow-offsets")


def test_edit_does_not_take_our_own_files(world, repo):
    world.install()
    assert "own files" in world.refused("edit", repo, "--add", "include/kisolate/api.h")


def test_edit_does_not_read_a_half_installed_tree(world):
    (world.kernel / ".kisolate-journal").mkdir()
    assert "interrupted" in world.refused("edit", world.top / "repo", "--kernel", world.kernel)


def test_merge_commit_is_refused(world, repo):
    side = git(repo, "commit-tree", "HEAD~2^{tree}", "-p", "HEAD~2", "-m", "Side").strip()
    git(repo, "merge", "--no-edit", side)
    assert "merge commit" in world.refused("refresh", repo)


def test_missing_git_is_named(world, monkeypatch):
    monkeypatch.setenv("PATH", str(world.top))
    assert "needs git" in world.refused("check-patches")
