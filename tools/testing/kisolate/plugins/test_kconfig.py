# SPDX-License-Identifier: GPL-2.0
"""`make kisolate.config` gives every mechanism, or says what is in the way."""

import re
import shutil

import pytest
from rig.toolchain import LLVM_VERSION

from .commands import failed, succeeded
from .compilers import CLANG, COMPILERS, GCC
from .trees import BASE_CONFIG, EVERYTHING, VARIABLES, Tree

HARDENING = {"SLAB_BUCKETS", "RANDOM_KMALLOC_CACHES", "HARDENED_USERCOPY", "X86_KERNEL_IBT"}
IN_THE_MENU = {"CONFIG_KISOLATE_SLAB": "pks needs", "CONFIG_KISOLATE_CAPS": "pks needs"}
HEADER_PACKAGES = {GCC: "gcc-12-plugin-dev", CLANG: f"llvm-{LLVM_VERSION}-dev"}


@pytest.fixture
def headerless(compiler, tmp_path):
    """Make variables for a compiler whose plugin headers are not installed."""
    wrapper = tmp_path / "cc"
    wrapper.write_text(
        "#!/bin/sh\n"
        'case "$*" in\n'
        "*-print-file-name=plugin*) echo plugin ;;\n"
        "*-print-resource-dir*) echo /nonexistent/lib/clang/0 ;;\n"
        f'*) exec {compiler.command} "$@" ;;\n'
        "esac\n"
    )
    wrapper.chmod(0o755)
    return [*VARIABLES[compiler], f"CC={wrapper}"]


def visible_comments(tree):
    menu = (tree.output / ".config").read_text().partition("# Kernel isolation\n")[2]
    lines = menu.partition("# end of Kernel isolation")[0].splitlines()
    return "\n".join(line for line in lines if "CONFIG_" not in line)


def test_fragment_without_an_output_directory(tree):
    in_place = Tree(tree.source, tree.source)
    in_place.seed(*BASE_CONFIG)
    try:
        succeeded(in_place.make("kisolate.config"))
        assert in_place.enabled() >= EVERYTHING
    finally:
        # O= refuses a configured source tree.
        (tree.source / ".config").unlink()
        for directory in ("include/config", "include/generated"):
            shutil.rmtree(tree.source / directory, ignore_errors=True)


@pytest.mark.parametrize(
    "order", ["kisolate.config hardening.config", "hardening.config kisolate.config"]
)
def test_fragment_merges_with_hardening(tree, order):
    tree.seed(*BASE_CONFIG)
    succeeded(tree.make(*order.split()))
    assert tree.enabled() >= EVERYTHING | HARDENING


@pytest.mark.parametrize(
    ("compiler", "lines", "symbols", "cause"),
    [
        (GCC, ["CONFIG_MODULES=n"], "SLAB CAPS PIC RERAND", "CONFIG_MODULES"),
        (GCC, ["CONFIG_EXPERT=y", "CONFIG_SLUB_TINY=y"], "SLAB", "CONFIG_SLUB_TINY"),
        (
            GCC,
            ["CONFIG_FUNCTION_TRACER=y", "CONFIG_FTRACE=y", "CONFIG_DYNAMIC_FTRACE=n"],
            "CFI_RETURNS CAPS RERAND",
            "DYNAMIC_FTRACE",
        ),
        (GCC, ["CONFIG_SMP=n"], "CAPS RERAND", "CONFIG_SMP"),
        (GCC, ["CONFIG_UNWINDER_FRAME_POINTER=y"], "CAPS RERAND", "CONFIG_UNWINDER_ORC"),
        (GCC, ["CONFIG_VMAP_STACK=n"], "RERAND_STACK", "CONFIG_VMAP_STACK"),
        (GCC, ["CONFIG_EXPERT=y", "CONFIG_SLUB_TINY=y"], "PKS", "CONFIG_KISOLATE_SLAB"),
        (GCC, ["CONFIG_SMP=n"], "PKS", "CONFIG_KISOLATE_CAPS"),
        (GCC, ["CONFIG_EXPERT=y", "CONFIG_PREEMPT_RT=y"], "CAPS", "CONFIG_PREEMPT_RT"),
        (GCC, ["CONFIG_64BIT=n"], "", "x86-64"),
        (CLANG, ["CONFIG_LTO_CLANG_THIN=y"], "RET2USR CAPS PIC RERAND", "LTO"),
    ],
    ids=[
        *("no-modules", "slub-tiny", "static-ftrace", "no-smp", "frame-pointers"),
        *("unmapped-stacks", "pks-without-slab", "pks-without-caps", "realtime", "32-bit", "lto"),
    ],
)
def test_fragment_names_what_is_in_the_way(tree, compiler, lines, symbols, cause):
    tree.seed(*BASE_CONFIG, *lines)
    output = failed(tree.make(*VARIABLES[compiler], "kisolate.config"))
    complaints = dict(re.findall(r"CONFIG_(\w+) is not on: (.*)", output))
    for symbol in [f"KISOLATE_{name}" for name in symbols.split()] or ["KISOLATE"]:
        assert cause in complaints[symbol]
    if symbols:
        assert IN_THE_MENU.get(cause, cause.removeprefix("CONFIG_")) in visible_comments(tree)


def test_pic_alone_needs_no_plugin(tree):
    others = EVERYTHING - {"KISOLATE", "KISOLATE_PIC"}
    lines = ("CONFIG_KISOLATE=y", "CONFIG_KISOLATE_PIC=y", *(f"CONFIG_{s}=n" for s in others))
    tree.seed(*BASE_CONFIG, *lines)
    succeeded(tree.make("olddefconfig"))
    assert tree.enabled() & {*EVERYTHING, "KISOLATE_PLUGIN"} == {"KISOLATE", "KISOLATE_PIC"}


@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)
def test_missing_headers_are_named_and_lose_no_option(tree, compiler, headerless):
    tree.seed(*BASE_CONFIG)
    # This runs olddefconfig before it complains.
    assert HEADER_PACKAGES[compiler] in failed(tree.make(*headerless, "kisolate.config"))
    assert tree.enabled() >= EVERYTHING
    assert "need the plugin headers" in visible_comments(tree)
    assert HEADER_PACKAGES[compiler] in failed(tree.make(*headerless, "scripts"))
