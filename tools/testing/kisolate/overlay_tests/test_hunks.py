# SPDX-License-Identifier: GPL-2.0
"""Parsing patches and placing their hunks."""

import random

import pytest
from overlay import hunks, patchfile, unpatch
from overlay.errors import OverlayError

from .world import HOOKED, SLUB, patch

GOOD = patch("a", SLUB, HOOKED)


def changes(old, new):
    return [patchfile.parse("p", patch("a", old, new)).diffs[0].change]


def test_random_edits_apply_and_revert_exactly():
    generator = random.Random(1)
    for _ in range(300):
        old = "".join(generator.choices(["a\n", "b\n", "\n"], k=generator.randrange(30)))
        lines = old.splitlines(True)
        for _ in range(generator.randint(1, 3)):
            start = generator.randint(0, len(lines))
            lines[start : start + generator.randrange(3)] = ["c\n"]
        new = "".join(lines)
        data, landed = hunks.apply(old.encode(), changes(old, new))
        assert data.decode() == new
        assert hunks.revert(data, landed).decode() == old


def test_the_nearest_of_two_matches_is_taken():
    padding = "x\n" * 50
    wanted = changes(padding + SLUB, padding + HOOKED)
    data, _ = hunks.apply((SLUB + SLUB).encode(), wanted)
    assert data.decode() == SLUB + HOOKED


@pytest.mark.parametrize(
    ("new", "moved"), [(SLUB + "end\n", SLUB + "x\n"), ("top\n" + SLUB, "x\n" + SLUB)]
)
def test_hunk_at_an_end_of_the_file_stays_there(new, moved):
    with pytest.raises(hunks.ConflictError):
        hunks.apply(moved.encode(), changes(SLUB, new))


def test_narrowed_context_must_be_unambiguous():
    edited = HOOKED.replace("line 8\n", "fixed\n")
    assert b"kisolate" not in hunks.revert(edited.encode(), changes(SLUB, HOOKED), narrow=True)
    twice = "line 10\nkisolate_alloc();\nline 11\n" + edited
    with pytest.raises(hunks.ConflictError):
        hunks.revert(twice.encode(), changes(SLUB, HOOKED), narrow=True)


def test_stock_code_that_resembles_a_hook_is_left_alone():
    lookalike = SLUB.replace("line 10\n", "other\n")
    stock = SLUB + lookalike
    wanted = changes(stock, lookalike + lookalike)
    assert unpatch.without_ours("a", stock.encode(), None, wanted).decode() == stock


def test_missing_final_newline():
    text = "Subject: s\n\nm\n---\ndiff --git a/a b/a\n@@ -1 +1,2 @@\n-a\n\\ No newline\n+a\n+b\n"
    data, landed = hunks.apply(b"a", [patchfile.parse("p", text).diffs[0].change])
    assert data == b"a\nb\n"
    assert hunks.revert(data, landed) == b"a"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"From: someone\n{GOOD}", "Subject"),
        (GOOD.replace("\n---\n", "\n"), "Subject"),
        ("Subject: s\n\nm\n---\n", "changes nothing"),
        (GOOD.replace("a/a b/a", "a/a b/b"), "expected"),
        (GOOD.replace("+++ b/a", "+++ /dev/null"), "only edit or add"),
        (GOOD.replace("--- a/a", "old mode 100644"), "only edit or add"),
        (GOOD.partition("@@")[0], "no hunk"),
        (GOOD.replace("@@ -8,6", "@@ -x"), "malformed"),
        (GOOD.replace(" line 9\n", ""), "counts"),
        (GOOD.removesuffix(" line 33\n"), "counts"),
        (GOOD + "+extra\n", "expected"),
    ],
)
def test_malformed_patch(text, cause):
    with pytest.raises(OverlayError, match=f"^0001-a.patch: .*{cause}"):
        patchfile.parse("0001-a.patch", text)
