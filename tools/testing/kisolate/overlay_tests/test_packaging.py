# SPDX-License-Identifier: GPL-2.0
"""The flat patch and the Debian package, through the tools that a packager gives them to."""

import os
import shutil
import subprocess
from pathlib import Path

import overlay
import pytest

from .world import ENTRY, HOOKED, RECORD, age, snapshot, write

FLAT, DEB = "kisolate-0.1.0.patch", "kisolate_0.1.0_all.deb"
DEBIAN = {
    "debian/source/format": "3.0 (quilt)\n",
    "debian/patches/series": f"{FLAT}\n",
    "debian/changelog": "linux (6.12.3-1) unstable; urgency=low\n\n  * Test.\n\n"
    " -- test <test@localhost>  Sun, 17 Nov 2024 00:00:00 +0000\n",
    "debian/control": "Source: linux\nMaintainer: test <test@localhost>\n\n"
    "Package: linux\nArchitecture: all\n",
}


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(autouse=True)
def _shippable(world):
    write(world.root, {"MAINTAINERS": f"{ENTRY}L:\tlist@example.org (moderated)\n"})
    write(world.root, {"scripts/kisolate/check.sh": "#!/bin/sh\n"})
    (world.root / "scripts/kisolate/check.sh").chmod(0o755)


@pytest.mark.parametrize(
    "command",
    [
        ["patch", "-p1", "--fuzz=0", f"--input=debian/patches/{FLAT}"],
        ["git", "apply", f"debian/patches/{FLAT}"],
        ["dpkg-source", "--before-build", "."],
    ],
    ids=lambda command: command[0],
)
def test_flat_patch_equals_an_install(world, command):
    twin = shutil.copytree(world.kernel, world.top / "twin")
    write(twin, DEBIAN)
    world.ok("flat-patch", world.kernel, twin / "debian/patches")
    assert snapshot(world.kernel) == world.stock
    run(*command, cwd=twin, env=os.environ | {"GIT_CEILING_DIRECTORIES": str(world.top)})
    for name in ("debian", ".pc"):
        shutil.rmtree(twin / name, ignore_errors=True)
    world.install()
    (world.kernel / RECORD).unlink()
    assert snapshot(twin) == snapshot(world.kernel)


def test_flat_patch_is_the_same_from_an_installed_tree(world):
    world.ok("flat-patch", world.kernel, world.top / "one")
    world.install()
    world.ok("flat-patch", world.kernel, world.top / "two")
    assert (world.top / "one" / FLAT).read_bytes() == (world.top / "two" / FLAT).read_bytes()


def test_no_flat_patch_for_a_tree_that_conflicts(world):
    write(world.kernel, {"mm/slub.c": "other\n"})
    assert "0001-slab.patch does not apply" in world.refused("flat-patch", world.kernel, world.root)


def test_package_is_reproducible_beside_earlier_output(world):
    world.ok("deb", world.root)
    world.ok("flat-patch", world.kernel, world.root)
    age(world.root)
    (world.root / "Kconfig").chmod(0o600)
    world.ok("deb", world.top)
    assert (world.root / DEB).read_bytes() == (world.top / DEB).read_bytes()


def test_package_installs_satisfies_a_build_and_leaves_nothing(world):
    shutil.copytree(Path(overlay.__file__).parent, world.root / "scripts/kisolate/overlay")
    world.ok("deb", world.top)
    system = world.top / "a system"
    database = system / "var/lib/dpkg"
    write(database, {"status": ""})
    write(world.top, {"control": "Source: linux\nBuild-Depends: kisolate (>= 0.1)\n"})
    path = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    dpkg = ["dpkg", f"--root={system}", "--log=/dev/null", "--force-not-root,depends,unsafe-io"]
    run(*dpkg, "--install", world.top / DEB, env=path)
    assert run(*dpkg, "--verify", "kisolate", env=path) == ""
    run("dpkg-checkbuilddeps", "-I", f"--admindir={database}", world.top / "control")

    command = system / "usr/bin/kisolate-overlay"
    assert run(command, "--help").startswith("usage: kisolate-overlay ")
    run(command, "flat-patch", world.kernel, cwd=world.top)
    assert "+kisolate_alloc();\n" in (world.top / FLAT).read_text()
    run(command, "install", world.kernel)
    assert world.text("mm/slub.c") == HOOKED
    assert os.access(world.kernel / "scripts/kisolate/check.sh", os.X_OK)
    run(command, "uninstall", world.kernel)
    assert snapshot(world.kernel) == world.stock
    run(*dpkg, "--purge", "kisolate", env=path)
    assert not (system / "usr").exists()


def test_release_candidate_sorts_first(world):
    write(world.root, {"VERSION": "1.0.0-rc1\n"})
    package = world.ok("deb", world.top).strip()
    fields = run("dpkg-deb", "--field", package, "Version", "Maintainer")
    assert fields == "Version: 1.0.0~rc1\nMaintainer: kisolate <list@example.org>\n"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"VERSION": "1.0.0_a\n"}, "dpkg takes only"),
        ({"MAINTAINERS": ENTRY}, "no M: or L: line"),
        ({"patches/0003-bad.patch": "?"}, "0003-bad.patch: a patch is"),
    ],
)
def test_no_package_of_a_broken_overlay(world, files, cause):
    write(world.root, files)
    assert cause in world.refused("deb", world.root)
