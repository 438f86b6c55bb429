# SPDX-License-Identifier: GPL-2.0
from pathlib import Path

import pytest

from .system import System, make


@pytest.fixture(scope="session")
def status_program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    output = tmp_path_factory.mktemp("status")
    make(f"O={output}", "CFLAGS=-g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all")
    return output / "kisolate-status"


@pytest.fixture
def system(status_program: Path, tmp_path: Path) -> System:
    return System(status_program, tmp_path)
