# SPDX-License-Identifier: GPL-2.0
"""Unpacking, configuring and building, on a kernel that is one small makefile."""

import fcntl
import subprocess

import pytest
from rig import interactive, kernel, source
from rig.errors import RigError
from rig.kernel import Kernel

from .conftest import new_run

MAKEFILE = """
tinyconfig:
\t@echo CONFIG_TINY=y >$(O)/.config
olddefconfig:
\t@sed -i /CONFIG_UNMET/d $(O)/.config
savedefconfig:
\t@grep -v CONFIG_DERIVED $(O)/.config >$(O)/defconfig
menuconfig:
\t@printf 'CONFIG_MINE=y\\nCONFIG_DERIVED=y\\n' >>$(O)/.config
mrproper:
\t@rm -f vmlinux
bzImage: $(O)/main.o
\t@echo '$(MAKEFLAGS) $(KCFLAGS)' >$(O)/flags
$(O)/main.o: main.c
\t@echo '  CC      main.o'; cat main.c; cp main.c $@
"""
STOCK = Kernel("stock", "minimal")


class World:
    def __init__(self, root):
        self.tree = root / "a tree's $name"
        self.tarball = root / "linux.tar.xz"
        self.fragment = root / "minimal.config"
        (self.tree / "arch/x86").mkdir(parents=True)
        (self.tree / "Kbuild").touch()
        (self.tree / "Makefile").write_text(MAKEFILE)
        self.fragment.write_text("CONFIG_WANTED=y\n")
        self.release("first\n")

    def release(self, main):
        (self.tree / "main.c").write_text(main)
        command = ["tar", "--mtime=@1", "-cJf", self.tarball, self.tree.name]
        subprocess.run(command, cwd=self.tree.parent, check=True)
        new_run()


@pytest.fixture
def world(tmp_path, monkeypatch):
    world = World(tmp_path)
    monkeypatch.setattr(source, "DEBIAN_TARBALL", world.tarball)
    monkeypatch.setattr(kernel, "CONFIGS", tmp_path)
    return world


def test_second_build_touches_nothing(world):
    STOCK.build()
    watched = [STOCK.source / "main.c", STOCK.build_dir / ".config", STOCK.build_dir / "main.o"]
    before = [path.stat().st_ctime_ns for path in watched]
    new_run()
    STOCK.build()
    assert [path.stat().st_ctime_ns for path in watched] == before
    assert STOCK.settings() == {"TINY": "y", "WANTED": "y"}


def test_new_package_is_built_though_its_files_are_old(world):
    STOCK.build()
    world.release("second\n")
    STOCK.build()
    assert (STOCK.build_dir / "main.o").read_text() == "second\n"


def test_failed_unpack_keeps_the_old_tree(world):
    STOCK.build()
    world.release("second\n")
    world.tarball.write_bytes(world.tarball.read_bytes()[:-40])
    with pytest.raises(RigError, match="unpack failed"):
        STOCK.build()
    assert (STOCK.source / "main.c").read_text() == "first\n"


def test_dropped_symbol_is_named(world):
    world.fragment.write_text("CONFIG_UNMET=y\n")
    with pytest.raises(RigError, match="CONFIG_UNMET=y"):
        STOCK.build()
    assert not (STOCK.build_dir / ".config").exists()


@pytest.mark.parametrize(
    "line", ["main.c:1:1: warning: unused", "main.o: warning: objtool: f", "WARNING: modpost: x"]
)
def test_warning_fails_every_time(world, line):
    world.release(f"{line}\n")
    for _ in range(2):
        with pytest.raises(RigError, match=line):
            STOCK.build()
    STOCK.build({"MINE": "y"})


def test_outer_make_does_not_leak(world, monkeypatch):
    monkeypatch.setenv("MAKEFLAGS", "-- LEAKED=1")
    monkeypatch.setenv("KCFLAGS", "LEAKED")
    STOCK.build()
    assert "LEAKED" not in (STOCK.build_dir / "flags").read_text()


def test_users_tree_is_copied_and_followed(world, monkeypatch):
    monkeypatch.setenv("KISOLATE_TREE", f"~/{world.tree.name}")
    monkeypatch.setenv("HOME", str(world.tree.parent))
    (world.tree / "vmlinux").touch()
    STOCK.build()
    assert (world.tree / "vmlinux").exists() and not (STOCK.source / "vmlinux").exists()
    world.release("edited\n")
    STOCK.build()
    assert (STOCK.build_dir / "main.o").read_text() == "edited\n"


def test_tree_that_is_no_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("KISOLATE_TREE", str(tmp_path))
    with pytest.raises(RigError, match="not a Linux source tree"):
        STOCK.build()


def test_choices_reach_only_the_builds_that_ask(world):
    interactive.edit_choices(STOCK, "menuconfig")
    assert interactive.choices_file().read_text() == "CONFIG_MINE=y\n"
    interactive.edit_choices(STOCK, "olddefconfig")
    assert interactive.choices_file().read_text() == "CONFIG_MINE=y\n"
    STOCK.build({"MINE": "y"})
    assert "MINE" in STOCK.settings()
    STOCK.build()
    assert "MINE" not in STOCK.settings()


def test_build_keeps_other_runs_out(world, cache):
    STOCK.build()
    with (cache / "kernels.lock").open() as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_no_build_builds_nothing(world, monkeypatch):
    monkeypatch.setenv("KISOLATE_NO_BUILD", "1")
    with pytest.raises(RigError, match="bzImage does not exist"):
        STOCK.build()
    assert not STOCK.source.exists()


def test_cache_path_that_kbuild_cannot_use(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/my cache")
    with pytest.raises(RigError, match="XDG_CACHE_HOME"):
        STOCK.build()


def test_names(monkeypatch):
    assert Kernel.parse("hardened-full-clang+debug").name == "hardened-full-clang+debug"
    monkeypatch.setenv("KISOLATE_LLVM", "1")
    assert "LLVM=-19" in Kernel.parse("stock-full").make_arguments()
    monkeypatch.setenv("KISOLATE_LLVM", "-14")
    with pytest.raises(RigError, match="use LLVM=1"):
        Kernel.parse("stock-full")
    with pytest.raises(RigError, match="names no kernel"):
        Kernel.parse("full")
