# SPDX-License-Identifier: GPL-2.0

import functools

import pytest

from .programs import build_sanitized
from .samples import make_objects


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    return build_sanitized(tmp_path_factory.mktemp("sanitized"))


@pytest.fixture
def gates(sanitized, tmp_path):
    return functools.partial(sanitized["gates"], cwd=tmp_path)


@pytest.fixture
def far_text(sanitized, tmp_path):
    return functools.partial(sanitized["far-text"], cwd=tmp_path)


@pytest.fixture(scope="session")
def sound_objects(sanitized, tmp_path_factory):
    return make_objects(sanitized["gates"], tmp_path_factory.mktemp("objects"))


@pytest.fixture
def objects(sound_objects, tmp_path):
    """The bytes of module.o, index.o and gated.o, which are in the test's directory too."""
    for name, data in sound_objects.items():
        (tmp_path / name).write_bytes(data)
    return sound_objects
