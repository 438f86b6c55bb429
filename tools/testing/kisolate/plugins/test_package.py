# SPDX-License-Identifier: GPL-2.0
"""What package.sh adds to a headers package. The shard "debian" uses the real packages."""

import os
import re
import shutil

import pytest
from rig.paths import REPO
from rig.toolchain import LLVM_VERSION

from .commands import attempt, succeeded

CLANG = f"clang-{LLVM_VERSION}"
TOOLS = {
    "gcc": {"CC": "ccache gcc", "LD": "ld", "OBJCOPY": "objcopy"},
    CLANG: {
        "CC": f"ccache {CLANG}",
        "LD": f"ld.lld-{LLVM_VERSION}",
        "OBJCOPY": f"llvm-objcopy-{LLVM_VERSION}",
        "LLVM": f"-{LLVM_VERSION}",
    },
}
# Chooses and hands on the tools in the same way as the kernel's.
MAKEFILE = """\
CC = $(if $(LLVM),clang$(filter -%,$(LLVM)),gcc)
LD = ld
export CC LD
all: ; @$(MAKE) -s -f inner.mk
"""


@pytest.fixture
def package(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(REPO / "security", source / "security")
    (source / "Makefile").write_text(MAKEFILE)
    (tmp_path / "include/config").mkdir(parents=True)
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/inner.mk").write_text("all: ; @echo '$(CC)|$(LD)'\n")

    def call(compiler, *arguments, options=("PLUGIN",), **overrides):
        version = succeeded(attempt([compiler, "--version"])).splitlines()[0]
        lines = [f"CC_VERSION_TEXT={version}", *(f"KISOLATE_{name}=y" for name in options)]
        lines += ["CC_IS_CLANG=y"] if compiler == CLANG else []
        (tmp_path / "include/config/auto.conf").write_text("".join(f"CONFIG_{x}\n" for x in lines))
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "srctree": str(source)}
        environment |= TOOLS[compiler] | overrides
        command = [REPO / "scripts/kisolate/package.sh", *arguments]
        return succeeded(attempt(command, env=environment, cwd=tmp_path))

    return call


def tools_chosen(tmp_path, *asked):
    command = ["make", "-s", "-C", tmp_path / "headers", *asked]
    return succeeded(attempt(command, env={"PATH": os.environ["PATH"]})).strip().split("|")


@pytest.mark.parametrize("asked", [(), ("CC=gcc",), ("CC=clang", "LD=ld.lld"), ("LLVM=1",)])
def test_a_compiler_without_a_version_means_the_kernels(package, tmp_path, asked):
    package(CLANG, "headers", "headers")
    compiler, linker = tools_chosen(tmp_path, *asked)
    assert f"clang version {LLVM_VERSION}." in succeeded(attempt([compiler, "--version"]))
    assert linker == TOOLS[CLANG]["LD"]


def test_the_right_compiler_and_an_exact_name_stay(package, tmp_path):
    package("gcc", "headers", "headers")
    assert tools_chosen(tmp_path) == ["gcc", "ld"]
    assert tools_chosen(tmp_path, "CC=gcc-11", "LD=ld.gold") == ["gcc-11", "ld.gold"]
    assert tools_chosen(tmp_path, "CC=ccache gcc") == ["ccache gcc", "ld"]
    assert "gcc" in tools_chosen(tmp_path, "CC=clang")[0]


def test_without_a_plugin_any_compiler_will_do(package, tmp_path):
    contracts = tmp_path / "headers/security/kisolate/caps/contracts/all.h"
    package("gcc", "headers", "headers", options=())
    assert contracts.exists() and not (tmp_path / "headers/Makefile").exists()
    assert package("gcc", "deb-depends", options=()) == "kisolate:Depends=libelf1, make\n"
    assert package("gcc", "rpm-requires", options=()) == ""


@pytest.mark.parametrize(
    ("compiler", "wanted"),
    [
        ("gcc", r"gcc-\d+ \(= \S+\), binutils\S*"),
        (CLANG, rf"{CLANG} \(= \S+\), lld-{LLVM_VERSION}, llvm-{LLVM_VERSION}"),
    ],
)
def test_a_deb_depends_on_the_exact_compiler(package, compiler, wanted):
    assert re.fullmatch(
        f"kisolate:Depends=libelf1, make, {wanted}\n", package(compiler, "deb-depends")
    )


def test_an_rpm_requires_the_compilers_package_or_its_file(package, tmp_path):
    rpm = tmp_path / "bin/rpm"
    rpm.parent.mkdir()
    path = f"{rpm.parent}:{os.environ['PATH']}"
    for script, wanted in (("printf 'gcc = 14.2.1-3'", "gcc = 14.2.1-3"), ("echo no; exit 1", "/")):
        rpm.write_text(f"#!/bin/sh\n{script}\n")
        rpm.chmod(0o755)
        said = package("gcc", "rpm-requires", PATH=path)
        assert said.startswith(f"%define kisolate_requires {wanted}")
