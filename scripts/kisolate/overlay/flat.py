# SPDX-License-Identifier: GPL-2.0
"""The flat-patch command: all of an install as one diff, for a distribution's patch queue."""

from pathlib import Path

from . import history, identity, output, patchfile, source, stock
from . import tree as kernel_tree
from .content import encode
from .git import git
from .steps import Step


def flat_patch(root: Path, kernel: Path, directory: Path) -> None:
    overlay = source.load(root)
    before, after = stock.before_and_after(kernel, overlay)
    with history.repository(before, [Step("Install", after)], identity.nobody()) as repo:
        diff = git(repo, "diff-tree", "--patch", "--no-renames", "--text", "HEAD~", "HEAD")
    message = (
        f"Made for Linux {kernel_tree.version(kernel)}. Turn it on with "
        '"make kisolate.config";\nsee Documentation/kisolate/usage.rst.'
    )
    text = patchfile.render(f"Add kisolate {overlay.version}", message, diff)
    output.publish(directory / f"kisolate-{overlay.version}.patch", encode(text))
