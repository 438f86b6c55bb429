# SPDX-License-Identifier: GPL-2.0
"""What the plugins emit for the files in cases/, however those are compiled."""

import functools
import re

import pytest
from rig.toolchain import LLVM_VERSION

from .commands import failed, run, succeeded
from .compilers import BUILDS, CASES, COMPILERS, RET2USR, Build
from .listing import disassemble, filecheck, guard_table

# Each case, with its options for FileCheck.
FILES = {
    "returns.c": [],
    "branches.c": [],
    "loads.c": ["--implicit-check-not=ud1 {{.*}},%esi"],
}
RETURN = re.compile(r"ret|(cs )?jmp __x86_return_thunk")
INDIRECT = re.compile(r"(?:cs |notrack )?(call|j\w+) (?:\*%?|__x86_indirect_thunk_)(.*)")
KCFI_CHECK_LENGTH = 4

every_file = pytest.mark.parametrize("name", FILES)
every_build = pytest.mark.parametrize("build", BUILDS, ids=str)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    @functools.cache
    def compile_once(name, build, features=RET2USR):
        obj = build.compile(CASES / name, tmp_path_factory.mktemp("case") / "case.o", features)
        return obj, disassemble(obj)

    return compile_once


def is_guarded_return(before, after):
    return [insn.text for insn in before[-2:]] == [
        "cmpq $0x0,(%rsp)",
        f"jo {after[0].address:x}",
    ] and after[0].text == "ud1 %eax,%ecx"


def is_guarded_branch(before, kind, register):
    if before and before[-1].text == "ud2":
        before = before[:-KCFI_CHECK_LENGTH]
    low_half = register + "d" if register[1].isdigit() else "e" + register[1:]
    return len(before) >= 3 and [insn.text for insn in before[-3:]] == [
        f"test %{register},%{register}",
        f"jno {before[-1].end:x}",
        f"ud1 %{low_half},{'%edx' if kind == 'call' else '%ebx'}",
    ]


def unguarded_branches(functions):
    for name, body in functions.items():
        for at, insn in enumerate(body):
            if RETURN.fullmatch(insn.text):
                after = [later for later in body[at + 1 :] if later.text != "int3"]
                if not after or not is_guarded_return(body[:at], after):
                    yield f"{name}: {insn.text}"
            indirect = INDIRECT.fullmatch(insn.text)
            if indirect and not is_guarded_branch(body[:at], *indirect.groups()):
                yield f"{name}: {insn.text}"


@every_file
@every_build
def test_sequences(compiled, name, build):
    _, functions = compiled(name, build)
    succeeded(filecheck(CASES / name, functions, build.prefixes(), *FILES[name]))


@every_file
@every_build
def test_no_branch_is_left_unguarded(compiled, name, build):
    _, functions = compiled(name, build)
    assert list(unguarded_branches(functions)) == []


@every_file
@every_build
def test_each_guard_has_one_table_entry(compiled, name, build):
    obj, functions = compiled(name, build)
    code = [insn for body in functions.values() for insn in body]
    # The runtime arms the two-byte forms of jo and jno, and no others.
    branches = [(insn.section, insn.address) for insn in code if insn.code[0] in (0x70, 0x71)]
    traps = [insn for insn in code if insn.text.startswith("ud1")]
    assert sorted(guard_table(obj)) == sorted(branches)
    assert len(branches) == len(traps) > 0


@every_file
@pytest.mark.parametrize("build", [Build(compiler) for compiler in COMPILERS], ids=str)
def test_the_checks_fail_without_the_plugin(compiled, name, build):
    obj, functions = compiled(name, build, features=())
    assert "not found" in failed(filecheck(CASES / name, functions, build.prefixes()))
    assert list(unguarded_branches(functions))
    assert guard_table(obj) == []


@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)
def test_sls_barrier_stays_next_to_its_branch(compiler, tmp_path):
    obj = Build(compiler).compile(
        CASES / "branches.c", tmp_path / "case.o", RET2USR, "-mharden-sls=all"
    )
    code = [insn.text for insn in disassemble(obj)["conditional_tail_call"]]
    followers = [code[at + 1] for at, text in enumerate(code) if re.match(r"ret|jmp \*", text)]
    assert followers == ["int3", "int3"]


@pytest.mark.parametrize("build", [build for build in BUILDS if build.debug], ids=str)
def test_a_guarded_call_keeps_its_inlined_frame(compiled, build):
    obj, functions = compiled("inlined.c", build)
    (call,) = [insn for insn in functions["outer"] if INDIRECT.fullmatch(insn.text)]
    frames = run([f"llvm-symbolizer-{LLVM_VERSION}", "--obj", obj, hex(call.address)])
    assert frames.splitlines()[0:4:2] == ["inner", "outer"]
