# SPDX-License-Identifier: GPL-2.0
"""Builds the manual of a tree that has some or all of the series."""

import re
import tempfile
from pathlib import Path

from .errors import RigError
from .files import remove_tree
from .process import build_environment, run
from .pypi import venv_python

# Graphviz is for figures, and these pages have none.
_COMPLAINT = re.compile(r"(?im)^(?!WARNING: dot\(1\) not found).*\b(?:warning|error)\b.*$")


def check_alone(manual: Path) -> None:
    options = ["--isolated", "--builder=dummy", "--fail-on-warning", "--quiet"]
    with tempfile.TemporaryDirectory() as output:
        run("series manual", [venv_python(), "-m", "sphinx", *options, manual, output])


def check_in_kernel(source: Path, work: Path) -> None:
    """With the kernel's extensions and the system's Sphinx. Without one, make only says SKIP."""
    output = work / "htmldocs"
    remove_tree(output)
    command = ["make", "-C", str(source), f"O={output}", "SPHINXDIRS=kisolate", "htmldocs"]
    if complaints := _COMPLAINT.findall(run("htmldocs", command, env=build_environment())):
        raise RigError("\n".join(["make htmldocs is not clean:", *complaints]))
    pages, html = source / "Documentation/kisolate", output / "Documentation/output/kisolate"
    names = [page.relative_to(pages).with_suffix(".html") for page in pages.rglob("*.rst")]
    if missing := [str(name) for name in names if not (html / name).is_file()]:
        raise RigError(f"make htmldocs did not write: {', '.join(sorted(missing))}")
