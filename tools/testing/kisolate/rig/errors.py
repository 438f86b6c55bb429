# SPDX-License-Identifier: GPL-2.0
"""The one exception that the rig reports without a traceback."""

from collections.abc import Iterable


class RigError(Exception):
    """A step failed; the message names the cause for the user."""


def require(problems: Iterable[str]) -> None:
    """Raise RigError with all of the problems, if there are any."""
    if found := list(problems):
        raise RigError("\n".join(found))
