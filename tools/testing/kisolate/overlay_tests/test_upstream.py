# SPDX-License-Identifier: GPL-2.0
"""This repository's own series, on the files that it touches of the managed stock tree."""

import os
import re
import subprocess

import pytest
from overlay import source
from overlay.cli import main
from overlay.git import git
from rig import series, series_style
from rig.paths import REPO
from rig.source import source_dir

from . import interfaces
from .world import RECORD, git_init, snapshot, write

# "make check" unpacks it.
STOCK = source_dir(overlaid=False)
LANDMARKS = ("Makefile", "Kbuild", "Kconfig", "MAINTAINERS", "init/main.c", "security/Kconfig")


def small_tree(path):
    write(path, {n: (STOCK / n).read_bytes() for n in (*LANDMARKS, *source.load(REPO).changes)})
    return path


def our_entry(tree):
    return "KISOLATE" + (tree / "MAINTAINERS").read_text().split("\nKISOLATE")[1].split("\n\n")[0]


def check_what_is_documented(tree):
    """A part that is posted alone has to describe all that it adds, and no page is yet to come."""
    assert interfaces.files_in_abi(tree) == interfaces.files_in_code(tree) > {"policy"}
    documented = interfaces.parameters_in(tree / interfaces.PARAMETERS)
    assert documented == interfaces.parameters_in_code(tree) > {"violation"}
    texts = [*tree.glob("*/kisolate/**/*.[ch]"), *tree.glob("*/kisolate/Kconfig")]
    text = "".join(path.read_text() for path in [*texts, tree / interfaces.ABI])
    pages = set(re.findall(r"Documentation/kisolate/[\w/]+\.rst", text))
    assert pages and [page for page in pages if not (tree / page).is_file()] == []


def subsystems(tree, *arguments):
    options = ["--no-tree", "--no-git-fallback", "--no-m", "--no-rolestats", "--subsystem"]
    command = ["perl", STOCK / "scripts/get_maintainer.pl", *options, *arguments]
    return subprocess.check_output(command, cwd=tree, text=True).splitlines()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    directory = tmp_path_factory.mktemp("series")
    assert main(["patches", str(STOCK), str(directory)]) == 0
    return directory


def test_parts_are_short(out):
    sizes = {part.name: len(os.listdir(part)) - 1 for part in out.iterdir()}
    assert len(sizes) >= 4 and max(sizes.values()) <= 15, sizes


def test_series_and_flat_patch_equal_an_install(out, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    tree, flat, installed = (small_tree(tmp_path / name) for name in ("am", "flat", "install"))
    git_init(tree)
    git(tree, "config", "gc.auto", "0")
    self_test = ["perl", STOCK / "scripts/get_maintainer.pl", "--self-test=patterns"]
    for part in sorted(out.iterdir()):
        git(tree, "am", "--empty=drop", "--whitespace=error", *map(str, sorted(part.iterdir())))
        check_what_is_documented(tree)
        # The other entries' files are not in this tree.
        write(tree, {"MAINTAINERS": f"{our_entry(tree)}\n"})
        assert subprocess.check_output(self_test, cwd=tree, stderr=subprocess.STDOUT) == b""
        git(tree, "checkout", "MAINTAINERS")

    # By an F: line, and a hook in the kernel's own files by the K: line.
    hook = next(out.glob("*/*-iommu-dma-*.patch"))
    for arguments in (["--file", "security/kisolate/core/report.c"], [hook]):
        found = subsystems(tree, *arguments)
        assert {"KISOLATE KERNEL ISOLATION", "linux-hardening@vger.kernel.org"} <= set(found)

    assert main(["flat-patch", str(STOCK), str(tmp_path)]) == 0
    git(flat, "apply", *map(str, tmp_path.glob("*.patch")))
    assert main(["install", str(installed)]) == 0
    (installed / RECORD).unlink()
    assert snapshot(tree) == snapshot(installed) == snapshot(flat)


def test_maintainers_entry_covers_every_file():
    overlay = source.load(REPO)
    listed = tuple(line.split()[1] for line in overlay.maintainers_entry if line.startswith("F:"))
    assert [path for path in overlay.files if not path.startswith(listed)] == []


def test_abi_file_is_valid():
    """get_abi.pl exits with 0 whatever it finds."""
    directory = REPO / "Documentation/ABI"
    command = ["perl", STOCK / "scripts/get_abi.pl", "validate", "--dir", directory]
    assert subprocess.check_output(command, stderr=subprocess.STDOUT) == b""


def test_usage_page_has_each_parameter_file_and_option():
    page = REPO / "Documentation/kisolate/usage.rst"
    assert interfaces.parameters_in(page) == interfaces.parameters_in_code(REPO)
    quoted = {name.rpartition("/")[2] for name in re.findall(r"``(\S+?)``", page.read_text())}
    options = re.findall(r'config (\w+)\n\t(?:bool|int|string) "', (REPO / "Kconfig").read_text())
    wanted = {re.sub("(?<=_VIOLATION_).*", "*", name) for name in options}
    wanted |= {name.rpartition("/")[2] for name in interfaces.files_in_code(REPO)}
    assert wanted - quoted == set()


def test_messages_pass_checkpatch(out, tmp_path):
    """The diffs take minutes, and are the series shard's."""
    diff = "\n---\n--- a/a.c\n+++ b/a.c\n@@ -1,1 +1,2 @@\n int a;\n+int b;\n"
    messages = {
        f"{name.replace('/', '-')}.patch": patch.read_text().partition("\n---\n")[0] + diff
        for name, patch in series.numbered(out).items()
    }
    assert messages and not any("\nSigned-off-by:" in text for text in messages.values())
    write(tmp_path, messages)
    series_style.check(STOCK, sorted(tmp_path.iterdir()))
