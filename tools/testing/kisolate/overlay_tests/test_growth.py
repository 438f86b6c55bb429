# SPDX-License-Identifier: GPL-2.0
"""Shared files, before and after the patch that adds what they name."""

import pytest
from overlay.growth import Arrivals, Stage

EARLY = ("d/a.c", "d/a.rst", "d/sub/early.h")
LATE = ("d/b.c", "d/b.rst", "d/b.h", "d/sub/Makefile", "d/Kconfig.b", "e/b.c")
ARRIVALS = Arrivals(
    dict.fromkeys(EARLY, 0) | dict.fromkeys(LATE, 1),
    {"A": 0, "B": 1},
    {"d/notes": {"two\nlines": 1}},
)
BORDER = "======== ========\n"
TOC = ".. toctree::\n   :maxdepth: 1\n\n"


@pytest.mark.parametrize(
    ("name", "whole", "early"),
    [
        ("Makefile", "obj-y := b.o a.o\nobj-y += sub/\n", "obj-y := a.o\n"),
        ("Makefile", "x := a.o \\\n\tb b.h\ny := ab.o\n", "x := a.o\ny := ab.o\n"),
        ("Makefile", "x := b.o \\\n\ta.o\n", "x :=\ta.o\n"),
        (
            "Makefile",
            "obj-$(CONFIG_A) += a.o\nobj-$(CONFIG_B) += a.o\n",
            "obj-$(CONFIG_A) += a.o\n",
        ),
        ("Makefile", "# SPDX\n# Why\nCFLAGS_REMOVE_b.o := -pg\n", "# SPDX\n"),
        ("Makefile", "x := 1\n\n# Why\nifdef C\nobj-y += b.o\nendif\n", "x := 1\n"),
        ("Makefile", "include $(srctree)/d/sub/Makefile\nx := 1\n", "x := 1\n"),
        (
            "Kconfig",
            'if X\n\n# Why\nconfig B\n\thelp\n\t  a\n\n\t  b\n\ncomment "b"\n\nconfig A\n\nendif\n',
            "if X\n\nconfig A\n\nendif\n",
        ),
        ("Kconfig", 'config A\n\nsource "d/Kconfig.b"\n\nendmenu\n', "config A\n\nendmenu\n"),
        ("x.config", "CONFIG_B=y\nCONFIG_A=y\nCONFIG_BB=y\n", "CONFIG_A=y\nCONFIG_BB=y\n"),
        ("index.rst", f"{TOC}   a\n   b\n\n{TOC}   b\n", f"{TOC}   a\n"),
        ("a.rst", ":doc:`a`, :doc:`b`, :doc:`that <b>`\n", ":doc:`a`, ``b``, that\n"),
        (
            "a.rst",
            f"{BORDER}:doc:`b` :doc:`b`\n{BORDER}\n:doc:`b` x\n",
            f"{BORDER}``b``    ``b``\n{BORDER}\n``b`` x\n",
        ),
        ("notes", "one\n\ntwo\nlines\n\nthree\n", "one\n\nthree\n"),
    ],
)
def test_shared_file(name, whole, early):
    assert Stage(ARRIVALS, 0).text(f"d/{name}", whole) == early
    assert Stage(ARRIVALS, 1).text(f"d/{name}", whole) == whole


def test_maintainers_lists_what_is_there():
    entry = ["TITLE\n", "F:\td/\n", "F:\te/\n", "F:\td/b.*\n", "F:\tmm/slub.c\n"]
    assert Stage(ARRIVALS, 0).maintainers_entry(entry) == [*entry[:2], entry[-1]]
    assert Stage(ARRIVALS, 1).maintainers_entry(entry) == entry
