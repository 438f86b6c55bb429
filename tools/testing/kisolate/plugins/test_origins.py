# SPDX-License-Identifier: GPL-2.0
"""The origin guard on the load of a code pointer, and the count of the calls that have none."""

import re

import pytest
from coverage_report.tracing import counts_for
from rig.paths import REPO

from .commands import run
from .compilers import CAPS, CASES, COMPILERS, RET2USR, RUNNABLE_BUILDS, Build

SHADOWED = """\
field ops+8:direct = 12
chain ops+16:other = 22
cast ops+56:other = 22
variable_index ops+48:other = 22
global_index ops+40:direct = 12
loop ops+24:direct ops+32:other = 31
negative_offset ops+8:direct = 12
huge_offset ops+16:other = 22
fixed_global = 23
argument = 11
optional ops+8:direct = 12
with_default ops+8:direct = 12
tested_late ops+8:direct = 12
tested_late ops+8:unknown = 0
optional = 0
"""
SILENT = re.sub(r" .*=", " =", SHADOWED)

every_compiler = pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    obj = tmp_path_factory.mktemp("origins") / "recorder.o"
    # Aligned, since a case masks the low bits of a function's address.
    flags = ["-Wall", "-Werror", "-falign-functions=16", "-O1", "-I", REPO / "include"]
    run(["gcc", *flags, "-c", CASES / "origins_recorder.c", "-o", obj])
    return obj


def linked(build, features, recorder, tmp_path):
    objects = [
        build.compile(CASES / f"{name}.c", tmp_path / f"{name}.o", features)
        for name in ("loads", "optional")
    ]
    run(["gcc", "-no-pie", recorder, *objects, "-o", tmp_path / "loads"])
    return tmp_path / "loads"


@pytest.mark.parametrize(
    ("build", "features"),
    [(build, CAPS + RET2USR if build.debug else CAPS) for build in RUNNABLE_BUILDS],
    ids=lambda value: "+".join(value) if isinstance(value, tuple) else str(value),
)
def test_only_a_page_with_a_shadow_is_checked(build, features, recorder, tmp_path):
    program = linked(build, features, recorder, tmp_path)
    assert run([program, "shadowed"]) == SHADOWED
    assert run([program]) == SILENT


@every_compiler
def test_nothing_is_emitted_without_the_option(compiler, recorder, tmp_path):
    program = linked(Build(compiler), RET2USR, recorder, tmp_path)
    assert run([program, "shadowed"]) == SILENT
    assert list(counts_for(program)) == []


@every_compiler
@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ("return direct(1);", []),
        ("return ops->open(1) + global_handler(2);", [(2, 0)]),
        ("return (ops->open ?: direct)(1);", [(1, 0)]),
        ("return ops->open(1) + given(2) + given(3);", [(3, 2)]),
        ("return (ops->open ?: given)(1);", [(1, 1)]),
        ("handler_t find(void); return find()(1);", [(1, 1)]),
        ("struct ops copy; escape(&copy); return copy.open(1);", [(1, 1)]),
    ],
    ids=["direct", "loaded", "or-constant", "argument", "or-argument", "result", "local"],
)
def test_counts(compiler, tmp_path, body, counts):
    source = tmp_path / "case.c"
    source.write_text(f'#include "cases.h"\nint f(struct ops *ops, handler_t given) {{ {body} }}\n')
    obj = Build(compiler).compile(source, tmp_path / "case.o", CAPS, "-I", CASES)
    assert list(counts_for(obj)) == counts
