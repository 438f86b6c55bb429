# SPDX-License-Identifier: GPL-2.0
"""The two managed source trees: one stock, one with the overlay installed."""

import functools
import hashlib
import os
from pathlib import Path

from .errors import RigError
from .files import read_or_empty, remove_tree, write_if_changed
from .locks import lock_kernels
from .paths import building_disabled, tree_cache, user_tree
from .process import build_environment, python_tool, run, say

DEBIAN_TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")
# The overlay's own directory, which only an installed tree has.
_OVERLAY_MARK = "security/kisolate"


def _tree_fingerprint(tree: Path) -> str:
    if not (tree / "Kbuild").is_file() or not (tree / "arch/x86").is_dir():
        raise RigError(f"KERNEL={tree} is not a Linux source tree")
    digest = hashlib.sha256()
    for directory, subdirectories, names in os.walk(tree):
        subdirectories[:] = sorted(set(subdirectories) - {".git"})
        for name in sorted(names):
            status = os.lstat(path := os.path.join(directory, name))
            digest.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\0"))
    return digest.hexdigest()


@functools.cache
def origin() -> str:
    """Identifies the upstream sources; it changes when the package or the user's tree does."""
    if tree := user_tree():
        return _tree_fingerprint(tree)
    if not DEBIAN_TARBALL.is_file():
        raise RigError(f"{DEBIAN_TARBALL} is missing: install linux-source-6.12, or give KERNEL=")
    with DEBIAN_TARBALL.open("rb") as tarball:
        return hashlib.file_digest(tarball, "sha256").hexdigest()


def _remove_overlay(tree: Path) -> None:
    if (tree / _OVERLAY_MARK).exists():
        run("remove the overlay", python_tool("overlay", "uninstall", tree))


def _populate(draft: Path) -> None:
    tree = user_tree()
    if tree is None:
        say(f"unpacking {DEBIAN_TARBALL}")
        options = ["--strip-components=1", "--no-same-owner", "--use-compress-program=xz -T0"]
        run("unpack", ["tar", "-xf", DEBIAN_TARBALL, "-C", draft, *options])
        return
    # A copy, because the user's tree may hold a build, which O= does not allow.
    say(f"copying {tree}")
    entries = [entry for entry in tree.iterdir() if entry.name != ".git"]
    run("copy the tree", ["cp", "-a", "--reflink=auto", "-t", draft, "--", *entries])
    run("clean the copy", ["make", "-C", draft, "mrproper"], env=build_environment())
    _remove_overlay(draft)


def _refresh(tree: Path) -> None:
    stamp = tree.with_name(tree.name + ".origin")
    if read_or_empty(stamp) == origin() and tree.is_dir():
        return
    draft = tree.with_name(tree.name + ".draft")
    remove_tree(draft)
    draft.mkdir(parents=True)
    _populate(draft)
    # This refuses if the old tree holds edits that exist nowhere else.
    _remove_overlay(tree)
    stamp.unlink(missing_ok=True)
    old = tree.with_name(tree.name + ".old")
    remove_tree(old)
    if tree.exists():
        tree.rename(old)
    draft.rename(tree)
    write_if_changed(stamp, origin().encode())
    remove_tree(old)


def source_dir(overlaid: bool) -> Path:
    return tree_cache() / "src" / ("kisolate" if overlaid else "stock")


@functools.cache
def prepare_source(overlaid: bool) -> Path:
    """Bring a managed tree up to date and return it."""
    tree = source_dir(overlaid)
    if building_disabled():
        if not tree.is_dir():
            raise RigError(f"KISOLATE_NO_BUILD is set, but {tree} does not exist")
        return tree
    lock_kernels()
    _refresh(tree)
    if overlaid:
        run("install the overlay", python_tool("overlay", "install", tree))
    return tree
