# SPDX-License-Identifier: GPL-2.0
"""Entry point of "python3 -m overlay"."""

import io
import sys

from .cli import main

if isinstance(sys.stdout, io.TextIOWrapper):  # A path need not be valid UTF-8.
    sys.stdout.reconfigure(errors="surrogateescape")
sys.exit(main(sys.argv[1:]))
