# SPDX-License-Identifier: GPL-2.0
"""What the tests take from Debian: its amd64 kernel's configuration, and packages as files."""

import lzma
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import kconfig
from .errors import RigError
from .process import run

DEBIAN_CONFIG = Path("/usr/src/linux-config-6.12/config.amd64_none_amd64.xz")


def debian_settings() -> kconfig.Settings:
    if not DEBIAN_CONFIG.is_file():
        raise RigError(f"{DEBIAN_CONFIG} is missing: install linux-config-6.12")
    with tempfile.NamedTemporaryFile() as unpacked:
        unpacked.write(lzma.decompress(DEBIAN_CONFIG.read_bytes()))
        unpacked.flush()
        return kconfig.read_settings(Path(unpacked.name))


def without_modules() -> kconfig.Settings:
    """All that Debian builds in, and none of its 4,000 modules."""
    return {name: "n" if value == "m" else value for name, value in debian_settings().items()}


def download(packages: Sequence[str], directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    run("download Debian's packages", ["apt-get", "download", *packages], cwd=directory)
