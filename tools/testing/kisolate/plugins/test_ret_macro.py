# SPDX-License-Identifier: GPL-2.0
"""RET in an assembly file must be the guard that the plugins emit."""

import pytest
from rig.paths import REPO

from .commands import run
from .compilers import CFI, CFI_BUILDS, COMPILERS, GCC, RET2USR, Build
from .listing import disassemble, guard_table

# Each of the kernel's definitions of RET, with the flags that make a compiler emit the same.
RETURNS = {
    "ret": [],
    "ret; int3": ["-mharden-sls=all"],
    "jmp __x86_return_thunk": ["-mfunction-return=thunk-extern"],
}


def assemble(compiler, ret, directory, *flags):
    source = directory / "macro.S"
    source.write_text(f"#define RET {ret}\n#include <kisolate/linkage.h>\n7700: empty: RET\n")
    obj = directory / "macro.o"
    options = ["-D__ASSEMBLY__", "-I", REPO / "include", *flags]
    run([compiler.command, *options, "-c", source, "-o", obj])
    return obj


def machine_code(obj):
    return b"".join(insn.code for insn in disassemble(obj)["empty"])


@pytest.mark.parametrize("ret", RETURNS)
@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)
def test_macro_equals_the_plugins_guard(compiler, ret, tmp_path):
    source = tmp_path / "empty.c"
    source.write_text("void empty(void) {}\n")
    compiled = Build(compiler).compile(source, tmp_path / "empty.o", RET2USR, *RETURNS[ret])
    assembled = assemble(compiler, ret, tmp_path, "-DKISOLATE_GUARD_RET")

    assert machine_code(assembled) == machine_code(compiled)
    assert guard_table(assembled) == guard_table(compiled) == [(".text", 5)]


@pytest.mark.parametrize("features", [CFI, RET2USR + CFI], ids="+".join)
@pytest.mark.parametrize("build", [b for b in CFI_BUILDS if b.level == "Os"], ids=str)
def test_macro_equals_the_plugins_return_check(build, features, tmp_path):
    source = tmp_path / "empty.c"
    source.write_text("void empty(void) {}\n")
    compiled = build.compile(source, tmp_path / "empty.o", features)
    flags = ["-DKISOLATE_RET_CALLER", *(["-DKISOLATE_GUARD_RET"] if "RET2USR" in features else [])]
    assembled = assemble(build.compiler, "jmp __x86_return_thunk", tmp_path, *flags)

    # Less the jump to the thunk, to which Clang adds a prefix.
    assert machine_code(assembled)[:-5] in machine_code(compiled)
    assert len(guard_table(assembled)) == len(guard_table(compiled))


def test_ret_is_left_alone_unless_kbuild_asks(tmp_path):
    obj = assemble(GCC, "ret", tmp_path)
    assert machine_code(obj) == b"\xc3"
    assert guard_table(obj) == []
