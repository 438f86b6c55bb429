# SPDX-License-Identifier: GPL-2.0
"""The checks on built kernels: sparse really ran, and the code equals stock."""

import pytest
from rig.errors import RigError
from rig.kernel import Kernel
from rig.samecode import compare_listings
from rig.sparse import compare_findings, prove_sparse_works, unchecked_sources

LISTING = "0000 <f>:\n   0:\tmov    $0x120,%esi\n\t\t1: R_X86_64_32S\tkey.12\n   5:\tret\n"


def compare(old, new):
    other = LISTING.replace(old, new)
    return compare_listings("vmlinux.o", LISTING.splitlines(True), other.splitlines(True))


def test_line_numbers_and_serials_may_differ():
    assert compare("key.12", "key.13") == []
    assert compare("0x120", "0x123") == ["f"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("0x120", "0x920"), ("%esi", "%edi"), ("key", "hook"), ("ret\n", "ret\n   6:\tnop\n")],
)
def test_other_differences_are_named(old, new):
    with pytest.raises(RigError, match="vmlinux.o differs in f"):
        compare(old, new)


@pytest.mark.parametrize(
    ("make", "expected"),
    [("true", "checks nothing"), ("echo 'slab.h:1: error: too old'; false", "too old")],
)
def test_useless_sparse_is_noticed(program, make, expected):
    program("make", make)
    with pytest.raises(RigError, match=expected):
        prove_sparse_works(Kernel("stock", "full"))


def test_file_that_sparse_missed(tmp_path):
    with pytest.raises(RigError, match="nothing was compiled"):
        unchecked_sources("", tmp_path)
    source = tmp_path / "a.c"
    source.touch()
    (tmp_path / ".a.o.cmd").write_text(f"source_dir/a.o := {source}\n")
    assert unchecked_sources(f"  CHECK   {source}\n", tmp_path) == []
    assert unchecked_sources("  CHECK   other.c\n", tmp_path) == [str(source)]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", "a.c:2: not flagged: noderef"),
        ("/x/a.c:2:9: warning: unused\n", "a.c:2: unused"),
        ("/x/a.c:2:9: warning: noderef\n/x/a.h:2:1: error: noderef\n", "a.h:2: noderef"),
    ],
)
def test_findings_must_be_the_marked_ones(tmp_path, more, expected):
    (tmp_path / "a.c").write_text("int a;\nint b = *p; /* sparse: noderef */\n")
    compare_findings("/x/a.c:2:9: warning: dereference of noderef expression\n", tmp_path)
    with pytest.raises(RigError, match=expected):
        compare_findings(more, tmp_path)
