# SPDX-License-Identifier: GPL-2.0
"""The Makefile and the package script, with stand-ins for Python and apt."""

import subprocess

import pytest
from rig.paths import REPO


@pytest.fixture
def make(program):
    program("python3", 'printf "%s\\n" "$KISOLATE_TREE" "$@"')
    program("dpkg-query", "echo installed")
    program("apt-get", 'echo "apt-get $*"')
    program("id", "echo 0")

    def call(*arguments):
        command = ["make", "-s", "-C", REPO, *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    return call


@pytest.mark.parametrize(
    "text", ["a b", 'it\'s "x"', "$HOME $(error x)", "`false`", "~/k", "-x#y", "a;b\\"]
)
def test_user_text_stays_text(make, text):
    lines = make("install", f"KERNEL={text}").stdout.splitlines()
    assert lines == [text, "-m", "overlay", "install", "--", text]
    assert make("run", f"KERNEL={text}").stdout.splitlines() == [text, "-m", "rig", "run"]


@pytest.mark.parametrize("text", ["a b", 'it\'s "x" $HOME $(error x) `false`', "-x#y;"])
def test_exports_take_text_as_text(make, text):
    def arguments(target, *more):
        return make(target, f"KERNEL={text}", f"OUT={text}", *more).stdout.splitlines()[4:]

    assert arguments("deb") == ["--", text]
    assert arguments("flat-patch") == ["--", text, text]
    assert arguments("patches") == ["--assisted-by=", "--", text, text]
    signed = arguments("patches", "SIGNOFF=1", f"ASSISTED_BY={text}")
    assert signed == ["--signoff", f"--assisted-by={text}", "--", text, text]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("flat-patch", "needs KERNEL=dir"),
        ("patches OUT=o", "needs KERNEL=dir"),
        ("patches KERNEL=k", "needs OUT=dir"),
        ("patches KERNEL=k OUT=o SIGNOFF=no", "give SIGNOFF=1"),
    ],
)
def test_exports_name_what_is_wrong(make, arguments, cause):
    done = make(*arguments.split())
    assert done.returncode and cause in done.stdout and "overlay" not in done.stdout


def test_install_needs_a_tree(make):
    done = make("install")
    assert done.returncode and "needs KERNEL=dir" in done.stdout


def test_missing_packages_are_named_then_installed(make, program):
    program("dpkg-query", 'case $* in *" flex") ;; *) echo installed ;; esac')
    program("id", "echo 1000")
    program("sudo", 'printf "sudo "; "$@"')
    named, update, install, *_ = make("run").stdout.splitlines()
    assert named.endswith("packages: flex")
    assert update == "sudo apt-get -q update"
    assert install.startswith("sudo apt-get") and install.endswith(" flex")


def test_failed_install_stops_the_run(make, program):
    program("dpkg-query", "false")
    program("apt-get", "false")
    done = make("run")
    assert done.returncode and "could not install" in done.stdout and "rig" not in done.stdout


def test_only_the_chosen_compiler_is_installed(make, program):
    program("dpkg-query", "false")
    assert "clang" not in make("run").stdout
    assert "clang-19" in make("run", "LLVM=1").stdout
    assert "linux-source" not in make("run", "KERNEL=k").stdout
    refused = make("run", "LLVM=-14")
    assert refused.returncode and "use LLVM=1" in refused.stdout and "apt" not in refused.stdout
