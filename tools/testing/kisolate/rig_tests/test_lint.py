# SPDX-License-Identifier: GPL-2.0
"""Each linter passes a clean file and fails its faulty twin."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rig import lint
from rig.errors import RigError
from rig.paths import REPO
from rig.repository import project_files
from rig.source import source_dir

# Looked up before the tests get their own cache; "make check" unpacks it.
KERNEL = source_dir(overlaid=False)
TAG = "SPDX-License-Identifier: GPL-2.0"
C = f"// {TAG}\n/**\n * f() - Double.\n * @a: a number\n *\n * Return: twice @a.\n */\n"
C += "int f(int a)\n{\n\treturn a + a;\n}\n"
WAIVED = C.replace("a + a;", "a+a; /* checkpatch: ignore SPACING (a reason) */")
PATCH = "Subject: [PATCH] Add a\n\nA reason.\n---\n--- a/a.c\n+++ b/a.c\n"
PATCH += "@@ -1,2 +1,3 @@\n \n int  theirs ;\n+int a;\n"
TEST = "import pytest\ndef test_a():\n    assert True\n"


@pytest.mark.parametrize(
    ("check", "name", "clean", "old", "new"),
    [
        ("spdx", "a.c", C, "GPL-2.0", "MIT"),
        ("checkpatch", "a.c", C, "a + a", "a+a"),
        ("checkpatch", "a.c", WAIVED, " (a reason)", ""),
        ("checkpatch-patches", "patches/a.patch", PATCH, "int a;", "int a ;"),
        ("kernel-doc", "a.c", C, "@a:", "@b:"),
        ("clang-format", "a.cpp", C, "\treturn", "  return"),
        ("shellcheck", "run", '#!/bin/sh\nls "$1"\n', '"', ""),
        ("ruff", "a.py", "import os\n\nprint(os.name)\n", "os.name", "1"),
        ("ruff", "a.py", "print(1)\n", "(1)", "( 1)"),
        ("mypy", "a.py", "def f(a: int) -> None:\n    print(a)\n", ": int", ""),
        ("docs", "Documentation/kisolate/index.rst", "Title\n=====\n\n*a*\n", "a*", "a"),
        ("pytest", "tools/testing/kisolate/test_a.py", TEST, "True", "False"),
        ("pytest", "tools/testing/kisolate/test_a.py", TEST, "True", "pytest.skip()"),
    ],
    ids=lambda value: value[:18],
)
def test_linter(tmp_path, monkeypatch, check, name, clean, old, new):
    monkeypatch.setattr(lint, "venv_python", lambda: sys.executable)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    shutil.copy(REPO / ".clang-format", tmp_path)
    shutil.copy(REPO / "pyproject.toml", tmp_path)
    run_check = lint.Linter(tmp_path, [Path(name)], KERNEL).checks()[check]
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(clean)
    subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path, check=True)
    run_check()
    (tmp_path / name).write_text(clean.replace(old, new))
    with pytest.raises(RigError, match=Path(name).name):
        run_check()


def test_checkpatch_reports_files_with_different_waivers(tmp_path):
    (tmp_path / "a.c").write_text(C.replace("a + a", "a+a"))
    (tmp_path / "b.c").write_text(WAIVED.replace("\treturn", "  return"))
    with pytest.raises(RigError, match=r"(?s)a\.c:\d+: .*b\.c:\d+: "):
        lint.Linter(tmp_path, [Path("a.c"), Path("b.c")], KERNEL).checkpatch()


def test_nothing_to_check_is_a_failure(tmp_path):
    with pytest.raises(RigError, match="no files"):
        lint.Linter(tmp_path, [], KERNEL).checkpatch()


def test_files_are_found_without_git(tmp_path):
    for name in (".ci/run", "a/__pycache__/b.pyc", "kisolate-1.tar.xz"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert project_files(tmp_path) == [Path(".ci/run")]
