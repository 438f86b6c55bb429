# SPDX-License-Identifier: GPL-2.0
"""What the series shard compiles, and what fails it."""

from collections import Counter

import pytest
from rig import series, series_style, series_tree
from rig.errors import RigError
from rig.paths import REPO
from rig.source import source_dir

# Looked up before the tests get their own cache; "make check" unpacks it.
KERNEL = source_dir(overlaid=False)
PATCH = "Subject: [PATCH] Add a\n\nA reason.\n---\n--- a/{0}\n+++ b/{0}\n"
PATCH += "@@ -1,1 +1,2 @@\n int a;\n+int b=1;\n"


def test_patches_are_in_order(tmp_path):
    for name in ("10-b/0001-x", "2-a/0000-cover-letter", "2-a/0010-y", "2-a/0002-z"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.patch").touch()
    assert list(series.numbered(tmp_path)) == ["2/2", "2/10", "10/1"]


def test_hooked_sources_are_compiled():
    others = ["mm/a.h", "tools/objtool/a.c", "security/kisolate/a.c", "arch/asm-offsets.c"]
    assert series_tree.hooked_objects(["mm/a.c", "arch/b.S", *others]) == ["arch/b.o", "mm/a.o"]


def test_a_patch_compiles_what_it_touches():
    runtime, probe = "security/kisolate/", "drivers/md/dm-zero.o"
    assert series_tree.kernel_goals({"mm/a.c", "MAINTAINERS"}, False) == ["mm/a.o", probe]
    assert series_tree.kernel_goals({"mm/a.h"}, False) == [probe]
    assert series_tree.kernel_goals({f"{runtime}a.c"}, True) == [probe, runtime]
    assert series_tree.kernel_goals({"MAINTAINERS", "tools/kisolate/a.c"}, False) == []


def test_each_side_file_has_a_module_that_reads_it():
    side_files = (REPO / "security/kisolate/caps/contracts/modules").iterdir()
    assert {path.name for path in side_files} == set(series_tree.READERS)


def test_hooks_may_add_no_finding():
    series.refuse_new(Counter(["a.c: old", "b.c: gone"]), Counter(["a.c: old"]))
    with pytest.raises(RigError, match="a.c: old"):
        series.refuse_new(Counter(["a.c: old"]), Counter(["a.c: old"] * 2))


def test_kernel_doc_sees_a_member_that_a_hook_adds(tmp_path):
    header = tmp_path / "a.h"
    header.write_text("/**\n * struct a - A\n * @b: B\n */\nstruct a {\n\tint b;\n\tint c;\n};\n")
    (finding,) = series_style.kernel_doc_findings(KERNEL, [str(header)])
    assert "'c' not described" in finding


def test_hook_without_a_definition_is_found():
    symbols = "kisolate/a.o:\nkisolate_a U\n__kisolate_b U\nprintk U\n__stop_kisolate_guards U\n"
    assert series_tree.unresolved(f"{symbols}b.o:\nkisolate_a T 0 5\n") == ["__kisolate_b"]


def test_waiver_holds_only_in_its_own_file(tmp_path, monkeypatch):
    monkeypatch.setattr(series_style, "REPO", tmp_path)
    (tmp_path / "a.c").write_text("/* checkpatch: ignore SPACING (a reason) */\n")
    for name in ("a", "b"):
        (tmp_path / f"{name}.patch").write_text(PATCH.format(f"{name}.c"))
    series_style.check(KERNEL, [tmp_path / "a.patch"])
    with pytest.raises(RigError, match=r"b\.c:2: ERROR:SPACING"):
        series_style.check(KERNEL, [tmp_path / "b.patch"])


def test_checkpatch_that_cannot_run_fails(tmp_path):
    with pytest.raises(RigError, match="checkpatch.pl"):
        series_style.check(tmp_path, [tmp_path / "a.patch"])
