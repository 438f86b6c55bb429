# SPDX-License-Identifier: GPL-2.0
"""The upstream series, from a tiny overlay."""

import errno
import os
import shutil

import pytest
from overlay.git import git

from .world import HOOKED, RECORD, SLUB, git_init, patch, snapshot, substitute, write

CORE, SLAB = "upstream/10-core.toml", "upstream/20-slab.toml"
KCONFIG = 'config KISOLATE\n\tbool\n\nconfig KISOLATE_SLAB\n\tbool\n\ncomment "slab"\n'
MANIFEST = {
    "Kconfig": KCONFIG,
    "upstream/cover.toml": 'opening = "Opening."\nclosing = "Closing."\n',
    CORE: """title = "the core"
cover = "About the core."
[[patch]]
subject = "Add the core"
message = "Because."
files = ["include/kisolate/api.h", "security/kisolate/", "kernel/configs/*"]
symbols = ["KISOLATE"]
[[patch]]
hooks = ["menu"]
""",
    SLAB: """title = "slabs"
cover = "About slabs."
[[patch]]
subject = "Add slabs"
message = "Because."
files = ["security/kisolate/slab/"]
symbols = ["KISOLATE_*"]
hooks = ["slab"]
""",
}
USER = "Zoë O'Test <zoe@example.org>"


@pytest.fixture
def out(world, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "EMAIL"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(world.top / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    write(world.root, MANIFEST)
    return world.top / "out 'a' $b"


def introduce(world, more=""):
    write(world.top, {"gitconfig": f"[user]\nname = Zoë O'Test\nemail = zoe@example.org\n{more}"})


def mails(out):
    return {str(path.relative_to(out)): path.read_text() for path in sorted(out.glob("*/*"))}


def applied(world, out, parts="*"):
    twin = shutil.copytree(world.kernel, world.top / "twin")
    git_init(twin)
    git(twin, "am", "--empty=drop", *map(str, sorted(out.glob(f"{parts}/*"))))
    return twin


def refused(world, out, *options):
    message = world.refused("patches", world.kernel, out, *options)
    assert not out.exists()
    return message


def test_series_equals_an_install(world, out):
    odd = {"run é.sh": "#!/bin/sh", "empty": "", "latin": b"\xe9\n"}
    write(world.root / "security/kisolate", odd)
    (world.root / "security/kisolate/run é.sh").chmod(0o755)
    created = "diff --git a/mm/new.c b/mm/new.c\nnew file mode 100644\n@@ -0,0 +1 @@\n+new\n"
    with (world.root / "patches/0001-slab.patch").open("a") as hook:
        hook.write(created)
    before = snapshot(world.kernel, times=True)
    world.ok("patches", world.kernel, out)
    assert snapshot(world.kernel, times=True) == before
    twin = applied(world, out)
    world.install()
    (world.kernel / RECORD).unlink()
    assert snapshot(twin) == snapshot(world.kernel)


def test_each_part_has_its_own_cover_and_numbers(world, out):
    world.ok("patches", world.kernel, out)
    texts = mails(out)
    assert {name: text.split("Subject: ")[1].split("\n")[0] for name, text in texts.items()} == {
        "1-core/0000-cover-letter.patch": "[PATCH 0/2] kisolate: the core",
        "1-core/0001-Add-the-core.patch": "[PATCH 1/2] Add the core",
        "1-core/0002-Hook-menu.patch": "[PATCH 2/2] Hook menu",
        "2-slab/0000-cover-letter.patch": "[PATCH 0/1] kisolate: slabs",
        "2-slab/0001-Add-slabs.patch": "[PATCH 1/1] Add slabs",
    }
    cover = texts["2-slab/0000-cover-letter.patch"]
    assert "Opening.\n\nAbout slabs.\n\nThis is part 2 of 2, on top of Linux 6.12.3 and" in cover
    assert "Closing." in cover and "***" not in cover


def test_first_part_knows_nothing_of_the_second(world, out):
    world.ok("patches", world.kernel, out)
    twin = applied(world, out, "1-*")
    assert (twin / "security/kisolate/Kconfig").read_text() == "config KISOLATE\n\tbool\n"
    assert (twin / "mm/slub.c").read_text() == SLUB
    assert not (twin / "security/kisolate/slab").exists()


def test_hook_can_be_split(world, out):
    substitute(world.root / CORE, '["menu"]', '["menu", "slab:mm/slub.c:kisolate_free"]')
    world.ok("patches", world.kernel, out)
    early = HOOKED.replace("kisolate_alloc();\n", "")
    assert (applied(world, out, "1-*") / "mm/slub.c").read_text() == early


@pytest.mark.parametrize("has_record", [True, False])
def test_installed_tree_gives_the_same_series(world, out, monkeypatch, has_record):
    introduce(world)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "1800000000 +0100")
    world.ok("patches", world.kernel, world.top / "stock")
    world.install()
    if not has_record:
        (world.kernel / RECORD).unlink()
    world.ok("patches", world.kernel, out)
    assert mails(out) == mails(world.top / "stock")


def test_no_sign_off_unless_asked(world, out):
    introduce(world, "[format]\nsignOff = true\n")
    world.ok("patches", world.kernel, out)
    assert git(applied(world, out), "log", "-3", "--format=%an <%ae>%(trailers)") == f"{USER}\n" * 3


def test_trailers_when_asked(world, out):
    introduce(world)
    world.ok("patches", world.kernel, out, "--signoff", "--assisted-by=a:b $c")
    trailers = git(applied(world, out), "log", "-3", "--format=format:%(trailers)")
    assert trailers == "\n".join([f"Assisted-by: a:b $c\nSigned-off-by: {USER}\n"] * 3)


def test_identity_of_the_tree_comes_first(world, out):
    introduce(world)
    git_init(world.kernel)
    world.ok("patches", world.kernel, out, "--signoff")
    assert "Signed-off-by: test <test@localhost>\n" in mails(out)["2-slab/0001-Add-slabs.patch"]


def test_nobody_cannot_sign_off(world, out):
    assert "set user.name and user.email" in refused(world, out, "--signoff")
    assert "the author is kisolate <kisolate@localhost>" in world.ok("patches", world.kernel, out)


def test_trailer_is_one_line(world, out):
    assert "one plain line" in refused(world, out, "--assisted-by=a\nSigned-off-by: b")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"include/kisolate/new.h": ""}, "include/kisolate/new.h: no patch claims it"),
        ({"Kconfig": KCONFIG + "config NEW\n"}, "NEW: no patch claims it"),
        (
            {"patches/0003-new.patch": patch("init/main.c", "start\nrest\n", "start\nx\nrest\n")},
            "patches/0003-new.patch: no patch claims it",
        ),
        (
            {"security/kisolate/core.c": '#include "slab/cache.c"\n'},
            "patch 1: security/kisolate/core.c needs security/kisolate/slab/cache.c, which only",
        ),
        (
            {"Kconfig": KCONFIG.replace("bool", "select KISOLATE_SLAB", 1)},
            "Kconfig needs KISOLATE_SLAB, which only",
        ),
        ({"security/kisolate/Makefile": "ifdef A\n"}, "needs the other end of a conditional"),
        ({"upstream/extra.toml": ""}, "must be named NN-name.toml"),
        ({"upstream/30-none.toml": 'title = "a"\ncover = "b"\n'}, "needs one [[patch]]"),
        ({SLAB: b"\xff"}, f"{SLAB}: 'utf-8' codec"),
    ],
)
def test_overlay_that_the_manifest_does_not_fit(world, out, files, cause):
    write(world.root, files)
    assert cause in refused(world, out)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("slab/", "slab/{cache,typo}.c", '"security/kisolate/slab/typo.c" gets it no files'),
        ('slab/"', 'slab/", "include/kisolate/api.h"', f"claimed by {CORE}, patch 1 and by {SLAB}"),
        ("hooks", 'paragraphs = ["security/kisolate/core.c:typo"]\nhooks', "gets it no paragraphs"),
        ("hooks", "hoks", '"hoks" is none of'),
        ('["slab"]', '"slab"', '"hooks" must be a list'),
        ('["slab"]', '["slab"', f"{SLAB}: Unclosed array"),
        ('"Because."', '" "', '"message" must be a text'),
        ('"Because."', r'"a\n---\nb"', 'the line "---" would end its message'),
        ("Add slabs", r"Add\nslabs", '"subject" must be one line'),
        ("[[patch]]", '[[patch]]\nsubject = "a"\nmessage = "b"\n[[patch]]', "changes nothing"),
    ],
)
def test_mistakes_in_the_manifest(world, out, old, new, cause):
    substitute(world.root / SLAB, old, new)
    assert cause in refused(world, out)


def test_hook_in_front_of_the_one_that_it_builds_on(world, out):
    later = patch("mm/slub.c", HOOKED, HOOKED.replace("line 11\n", "kisolate_more();\n"))
    write(world.root, {"patches/0003-more.patch": later})
    substitute(world.root / CORE, '["menu"]', '["menu", "more"]')
    assert "it builds on a hook that comes later" in refused(world, out)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"mm/slub.c": "other\n"}, "mm/slub.c: hunk 1 of 0001-slab.patch does not apply"),
        ({"include/kisolate/api.h": "theirs\n"}, "files of its own where kisolate's go"),
        ({"Makefile": "VERSION = 6\nPATCHLEVEL = 120\nSUBLEVEL = 0\n"}, "supports only 6.12.y"),
    ],
)
def test_tree_that_does_not_fit(world, out, files, cause):
    write(world.kernel, files)
    assert cause in refused(world, out)


def test_earlier_export_is_kept(world, out):
    write(out, {"cover": "edited"})
    assert "not an empty directory" in world.refused("patches", world.kernel, out)
    assert os.listdir(out) == ["cover"]


def test_full_disk_leaves_no_half_series(world, out, monkeypatch):
    def copy(source, target):
        target.mkdir()
        if source.name == "2-slab":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copytree", copy)
    assert "No space left" in world.refused("patches", world.kernel, out)
    assert os.listdir(out) == []
