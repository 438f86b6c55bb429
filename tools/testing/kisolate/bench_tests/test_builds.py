# SPDX-License-Identifier: GPL-2.0
"""How the benchmark times kernel builds."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from bench.builds import build_seconds, build_side_by_side
from rig.errors import RigError


@dataclass(frozen=True)
class FakeKernel:
    """Its build runs @command, if any, and ends only once @partner's has got as far."""

    build_dir: Path
    partner: Path
    command: str = ""

    def configure(self):
        self.build_dir.mkdir()

    def compile(self, uses_ccache):
        assert not uses_ccache
        status = subprocess.call(self.command) if self.command else 0
        (self.build_dir / "built").touch()
        deadline = time.monotonic() + 60
        while not (self.partner / "built").exists():
            assert time.monotonic() < deadline, "the builds do not overlap"
            time.sleep(0.01)
        if status:
            raise RigError("the build failed")


@pytest.fixture(autouse=True)
def building_allowed(monkeypatch):
    monkeypatch.delenv("KISOLATE_NO_BUILD", raising=False)


def pair(directory, command):
    first, second = directory / "first", directory / "second"
    return FakeKernel(first, second, command), FakeKernel(second, first)


def test_builds_overlap_and_each_is_charged_only_its_own_commands(tmp_path):
    busy, idle = pair(tmp_path, "true")
    build_side_by_side([busy, idle])
    assert build_seconds(busy) > 0
    assert build_seconds(idle) == 0


def test_a_failed_build_gives_its_error(tmp_path):
    with pytest.raises(RigError, match="the build failed"):
        build_side_by_side(pair(tmp_path, "false"))


def test_kernels_that_may_not_be_built_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("KISOLATE_NO_BUILD", "1")
    kernels = pair(tmp_path, "true")
    kernels[0].configure()
    with pytest.raises(RigError, match="needs a build"):
        build_side_by_side(kernels)
    assert kernels[0].build_dir.is_dir()
