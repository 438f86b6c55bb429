# SPDX-License-Identifier: GPL-2.0

import pytest

from .world import World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)
