# SPDX-License-Identifier: GPL-2.0
"""Every test gets an empty cache, and can put stand-ins for host programs on PATH."""

import os

import pytest
from rig import guest, locks, source


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("cache")
    for name in [name for name in os.environ if name.startswith("KISOLATE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(home))
    yield home / "kisolate"
    new_run()


def new_run():
    """Forget what one process of the rig remembers."""
    for function in (source.origin, source.prepare_source, guest.kvm_works):
        function.cache_clear()
    locks.unlock_kernels()


@pytest.fixture
def program(tmp_path, monkeypatch):
    directory = tmp_path / "bin"
    directory.mkdir()
    monkeypatch.setenv("PATH", f"{directory}:{os.environ['PATH']}")

    def install(name, script):
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)
        return directory / name

    return install
