# SPDX-License-Identifier: GPL-2.0
"""Modules without a domain, and those that come and go during a read."""

import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

import pytest

from .system import System


def during_the_read_of(path: Path, action: Callable[[], None]) -> None:
    """A FIFO holds the program in this read until @action is over."""
    content = path.read_bytes()
    path.unlink()
    os.mkfifo(path)

    def serve() -> None:
        with path.open("wb") as fifo:
            path.unlink()
            path.write_bytes(content)
            action()
            fifo.write(content)

    threading.Thread(target=serve, daemon=True).start()


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ("Live", "it has no domain"),
        ("Loading", "it is being loaded"),
        ("Unloading", "it is being unloaded"),
    ],
)
def test_a_module_without_a_domain(system: System, state: str, reason: str) -> None:
    system.list_module("e100", state)
    module = system.module("e100")
    assert (module["no_domain"], module["features"], module["violations"]) == (reason, {}, None)
    assert f"  e100\n    no known protection: {reason}\n" in system.text()


@pytest.mark.parametrize("moment", ["e1000/features", "nvme/features"])
def test_a_module_that_goes_is_left_out(system: System, moment: str) -> None:
    before = (system.root / "proc/modules").read_text()
    system.load("nvme")

    def unload() -> None:
        shutil.rmtree(system.path("domains/nvme"))
        system.write("proc/modules", before)

    during_the_read_of(system.path(f"domains/{moment}"), unload)
    assert list(system.json()["modules"]) == ["e1000"]


def test_a_module_that_comes_gets_its_domain(system: System) -> None:
    system.list_module("nvme", "Loading")
    during_the_read_of(system.root / "proc/modules", lambda: system.load("nvme"))
    assert system.module("nvme")["no_domain"] is None


def test_a_kernel_without_modules(system: System) -> None:
    shutil.rmtree(system.path("domains/e1000"))
    (system.root / "proc/modules").unlink()
    assert system.json()["modules"] == {}
