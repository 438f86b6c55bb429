# SPDX-License-Identifier: GPL-2.0
"""The one error that users see."""


class OverlayError(Exception):
    """A refusal, with a message that names the cause."""


def refuse_if_any(problems: list[str], heading: str) -> None:
    """Report all problems at once, so that one round of repairs is enough."""
    if problems:
        raise OverlayError("\n  ".join([f"{heading}:", *dict.fromkeys(problems)]))
