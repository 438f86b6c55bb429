# SPDX-License-Identifier: GPL-2.0
"""Where things are in the repository and in the cache."""

import hashlib
import os
import re
from pathlib import Path

from .errors import RigError

REPO = Path(__file__).resolve().parents[4]
TESTING = REPO / "tools/testing/kisolate"
CONFIGS = TESTING / "configs"
GUEST = TESTING / "guest"
TEST_MODULES = TESTING / "modules"
SAMPLES = REPO / "samples/kisolate"
SELFTESTS = REPO / "tools/testing/selftests/kisolate"


def cache_dir() -> Path:
    """The root of everything that the rig unpacks, builds and logs."""
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not base.is_absolute():
        base = Path.home() / ".cache"
    cache = (base / "kisolate").resolve()
    if not re.fullmatch(r"[\w/.+@-]+", str(cache)):
        raise RigError(
            f"Kbuild cannot work under {str(cache)!r}: set XDG_CACHE_HOME to a path "
            "without spaces or shell characters"
        )
    return cache


def user_tree() -> Path | None:
    """The tree given as KERNEL=, or None for Debian's."""
    text = os.environ.get("KISOLATE_TREE")
    return Path(os.path.expanduser(text)).resolve() if text else None


def path_tag(path: Path) -> str:
    """A short name for a path that is safe in a makefile."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def tree_cache() -> Path:
    """Holds src/, build/ and the rest that depends on which kernel tree is in use."""
    tree = user_tree()
    return cache_dir() / "trees" / path_tag(tree) if tree else cache_dir()


def log_file(name: str) -> Path:
    """A file in the log directory, which KISOLATE_LOGS overrides."""
    directory = Path(os.environ.get("KISOLATE_LOGS") or tree_cache() / "logs").absolute()
    directory.mkdir(parents=True, exist_ok=True)
    return directory / re.sub(r"[^\w.+-]", "_", name)


def building_disabled() -> bool:
    """KISOLATE_NO_BUILD=1 uses source trees and kernels as they are."""
    return os.environ.get("KISOLATE_NO_BUILD", "") not in ("", "0")
