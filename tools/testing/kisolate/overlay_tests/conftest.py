# SPDX-License-Identifier: GPL-2.0
"""Fixtures shared by the overlay tests."""

import os

import pytest

from .world import World


@pytest.fixture
def world(tmp_path, capsys, monkeypatch):
    # Flushing a disk that a kernel build is writing to takes seconds.
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return World(tmp_path.resolve(), capsys)
