# SPDX-License-Identifier: GPL-2.0
"""The program reaches a kernel tree, and from there a package."""

import subprocess
from pathlib import Path

from overlay import source
from rig.paths import REPO

from .system import make


def test_it_builds_and_installs_from_what_the_overlay_lays_down(tmp_path: Path) -> None:
    for name, file in source.load(REPO).files.items():
        if name.startswith("tools/kisolate/"):
            (tmp_path / Path(name).name).write_bytes(file.data)
    places = (f"DESTDIR={tmp_path}/a stage", "prefix=/usr")
    program = tmp_path / "a stage/usr/sbin/kisolate-status"

    make("install", "CFLAGS=-O2 -Werror", "LDFLAGS=-static", *places, directory=tmp_path)
    assert subprocess.check_output([program, "--help"]).startswith(b"Usage:")
    make("uninstall", "clean", *places, directory=tmp_path)
    assert not list(tmp_path.rglob("kisolate-status"))
