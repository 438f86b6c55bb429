# SPDX-License-Identifier: GPL-2.0
"""Write what dist, deb and flat-patch make: whole or not at all."""

import os
from pathlib import Path


def publish(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    print(target)
