# SPDX-License-Identifier: GPL-2.0
"""Runs guarded code: the guards see the right addresses, and change no result."""

import re

import pytest
from rig.paths import REPO

from .commands import run
from .compilers import BUILDS, CASES, RET2USR

ARMED = """\
field load:ops+8 call:direct return = 12
chain load:ops+16 call:other return = 22
cast load:ops+56 call:other return = 22
variable_index load:ops+48 call:other return = 22
global_index load:ops+40 call:direct return = 12
loop load:ops+24 call:direct load:ops+32 call:other return = 31
negative_offset load:ops+8 call:direct return = 12
huge_offset load:ops+16 call:other return = 22
lowest_offset load:ops+16 call:other return = 22
null_ops load:0x8 = fault
error_pointer_ops load:0x6 = fault
kernel_ops = fault
kernel_target = fault
"""
INERT = re.sub(r" .*=", " =", ARMED)

LINKER_SCRIPT = """
SECTIONS {
	.kisolate_guards : ALIGN(4) { guards_start = .; *(.kisolate_guards) guards_end = .; }
} INSERT AFTER .rodata;
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    directory = tmp_path_factory.mktemp("driver")
    script, obj = directory / "guards.lds", directory / "armed.o"
    script.write_text(LINKER_SCRIPT)
    # Aligned, since a case masks the low bits of a function's address.
    flags = ["-Wall", "-Werror", "-falign-functions=16", "-O1", "-I", REPO / "include"]
    run(["gcc", *flags, "-c", CASES / "armed.c", "-o", obj])
    return ["-T", script, obj]


@pytest.mark.parametrize(
    "build",
    [build for build in BUILDS if not (build.thunks or build.kcfi or build.debug)],
    ids=str,
)
def test_guards_at_run_time(build, driver, tmp_path):
    obj = build.compile(CASES / "loads.c", tmp_path / "loads.o", RET2USR)
    run(["gcc", "-no-pie", *driver, obj, "-o", tmp_path / "armed"])

    assert run([tmp_path / "armed", "inert"]) == INERT
    assert run([tmp_path / "armed", "armed"]) == ARMED
