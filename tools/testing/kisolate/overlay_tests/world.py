# SPDX-License-Identifier: GPL-2.0
"""A tiny kernel, a tiny overlay, and ways to drive and inspect them."""

import difflib
import os
import stat

from overlay.cli import main
from overlay.git import git

RECORD = "kisolate-install.json"
SLUB = "".join(f"line {number}\n" for number in range(1, 41))
HOOKED = SLUB.replace("line 10\n", "line 10\nkisolate_alloc();\n").replace(
    "line 30\n", "kisolate_free();\n"
)
ENTRY = "KISOLATE\nS:\tMaintained\nF:\tsecurity/kisolate/\n"
MAINTAINERS = "List of maintainers\n\n\tM: Mail\n\n" + "\n".join(
    f"{title}\nS:\tMaintained\n"
    for title in ("ACPI", "ZZ MISFILED", "BPF", "KASAN", "kexec", "KMSAN", "XFS", "THE REST")
)
KERNEL = {
    "Makefile": "VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 3\n",
    ".gitignore": ".*\n!.gitignore\n*.o\n",
    "Kbuild": "",
    "Kconfig": "",
    "MAINTAINERS": MAINTAINERS,
    "include/linux/slab.h": "slab\n",
    "init/main.c": "start\nrest\n",
    "kernel/configs/tiny.config": "",
    "mm/slub.c": SLUB,
    "security/Kconfig": "menu\nendmenu\n",
}


def diff(path, old, new):
    lines = difflib.unified_diff(
        old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}"
    )
    return f"diff --git a/{path} b/{path}\n" + "".join(lines)


def patch(path, old, new, subject="Hook"):
    return f"Subject: {subject}\n\nWhy.\n---\n{diff(path, old, new)}"


OVERLAY = {
    "VERSION": "0.1.0\n",
    "Kconfig": "config KISOLATE\n",
    "MAINTAINERS": f"# A comment\n\n{ENTRY}",
    "include/kisolate/api.h": "api\n",
    "security/kisolate/core.c": "core\n",
    "security/kisolate/slab/cache.c": "cache\n",
    "kernel/configs/kisolate.config": "CONFIG_KISOLATE=y\n",
    "patches/0001-slab.patch": patch("mm/slub.c", SLUB, HOOKED, "Hook slab"),
    "patches/0002-menu.patch": patch(
        "security/Kconfig", "menu\nendmenu\n", "menu\nsource kisolate\nendmenu\n", "Hook menu"
    ),
}


def write(top, files):
    for name, content in files.items():
        path = top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def substitute(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def snapshot(top, *, times=False):
    """Every name, mode and content below top, and with times each file's inode and mtime."""
    found = {}
    for path in top.rglob("*"):
        name = str(path.relative_to(top))
        if name.split("/")[0] == ".git":
            continue
        status = path.lstat()
        found[name] = (status.st_mode,)
        if stat.S_ISREG(status.st_mode):
            found[name] += (path.read_bytes(),)
            found[name] += (status.st_ino, status.st_mtime_ns) if times else ()
    return found


def age(top):
    for path in top.rglob("*"):
        os.utime(path, (1000, 1000))


def fresh(top):
    files = [path for path in top.rglob("*") if path.is_file()]
    return {str(path.relative_to(top)) for path in files if path.stat().st_mtime != 1000}


def git_init(repo):
    git(repo, "init", "--quiet", "--template=", "--initial-branch=main")
    git(repo, "config", "user.name", "test")
    git(repo, "config", "user.email", "test@localhost")
    commit(repo, "Start")


def commit(repo, message):
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "-m", message)


class World:
    def __init__(self, top, capsys):
        self.top = top
        self.root = top / "overlay"
        self.kernel = top / "linux"
        self._capsys = capsys
        write(self.root, OVERLAY)
        write(self.kernel, KERNEL)
        self.stock = snapshot(self.kernel)

    def run(self, *arguments):
        status = main([str(argument) for argument in arguments], self.root)
        return status, self._capsys.readouterr()

    def ok(self, *arguments):
        status, output = self.run(*arguments)
        assert (status, output.err) == (0, "")
        return output.out

    def install(self):
        return self.ok("install", self.kernel)

    def uninstall(self):
        return self.ok("uninstall", self.kernel)

    def refused(self, command, *arguments):
        """Return the message of a command that must fail and touch neither tree."""
        before = snapshot(self.kernel, times=True), snapshot(self.root, times=True)
        status, output = self.run(command, *(arguments or [self.kernel]))
        assert status == 1
        assert (snapshot(self.kernel, times=True), snapshot(self.root, times=True)) == before
        return output.err

    def text(self, path):
        return (self.kernel / path).read_text()

    def next_release(self):
        """Add, change and drop one file each; do the same to the patches."""
        (self.root / "security/kisolate/slab/cache.c").unlink()
        (self.root / "patches/0002-menu.patch").unlink()
        changed = HOOKED.replace("kisolate_free", "kisolate_release")
        files = {
            "VERSION": "0.2.0\n",
            "security/kisolate/core.c": "core 2\n",
            "security/kisolate/cfi/check.c": "check\n",
            "patches/0001-slab.patch": patch("mm/slub.c", SLUB, changed),
            "patches/0002-init.patch": patch(
                "init/main.c", "start\nrest\n", "start\nkisolate_init();\nrest\n", "Hook init"
            ),
        }
        write(self.root, files)
