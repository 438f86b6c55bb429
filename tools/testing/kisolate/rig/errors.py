# SPDX-License-Identifier: GPL-2.0
"""The one exception that the rig reports without a traceback."""


class RigError(Exception):
    """A step failed; the message names the cause for the user."""
