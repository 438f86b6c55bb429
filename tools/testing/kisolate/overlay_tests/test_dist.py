# SPDX-License-Identifier: GPL-2.0
"""The source tarball."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import overlay

from .world import HOOKED, OVERLAY, age, git_init, write

TARBALL = "kisolate-0.1.0.tar.xz"


def test_tarball_holds_the_sources_and_nothing_else(world):
    write(world.root, {".ci/run": "", "README.md": ""})
    (world.root / ".ci/run").chmod(0o755)
    git_init(world.root)
    write(world.root, dict.fromkeys([".env", "build/a", "README.md~", "tools/a.o", TARBALL], ""))
    world.ok("dist", world.root)
    with tarfile.open(world.root / TARBALL) as archive:
        modes = {member.name: member.mode for member in archive}
    expected = {f"kisolate-0.1.0/{name}": 0o644 for name in [*OVERLAY, "README.md"]}
    assert modes == expected | {"kisolate-0.1.0/.ci/run": 0o755}


def test_times_and_umask_make_no_difference(world):
    world.ok("dist", world.top / "one")
    age(world.root)
    (world.root / "Kconfig").chmod(0o600)
    world.ok("dist", world.top / "two")
    assert (world.top / "one" / TARBALL).read_bytes() == (world.top / "two" / TARBALL).read_bytes()


def test_unpacked_tarball_installs_and_repacks_without_git(world):
    shutil.copytree(Path(overlay.__file__).parent, world.root / "scripts/kisolate/overlay")
    world.ok("dist", world.top)
    subprocess.run(["tar", "-xf", TARBALL], cwd=world.top, check=True)
    unpacked = world.top / "kisolate-0.1.0"
    environment = os.environ | {"PYTHONPATH": "scripts/kisolate", "PATH": ""}
    for arguments in (["install", "../linux"], ["dist"]):
        command = [sys.executable, "-m", "overlay", *arguments]
        subprocess.run(command, cwd=unpacked, env=environment, check=True)
    assert world.text("mm/slub.c") == HOOKED
    assert (unpacked / TARBALL).read_bytes() == (world.top / TARBALL).read_bytes()


def test_broken_overlay_is_not_shipped(world):
    (world.root / "Kconfig").unlink()
    assert "Kconfig is missing" in world.refused("dist", world.root)


def test_output_directory_that_is_a_file(world):
    assert "VERSION: File exists" in world.refused("dist", world.root / "VERSION")
