# SPDX-License-Identifier: GPL-2.0
"""The configuration of Debian's own amd64 kernel."""

import lzma
import tempfile
from pathlib import Path

from . import kconfig
from .errors import RigError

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
