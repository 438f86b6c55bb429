# SPDX-License-Identifier: GPL-2.0
"""Inputs so large that a search for each row would take many times the limit of CPU time."""

import functools

import pytest
from plugins.compilers import host_tool

from .programs import Program
from .samples import INDEX, assemble, link_gates

MANY = 100_000


@pytest.fixture
def far_text(tmp_path):
    """Without sanitizers, whose string functions are themselves slow on long texts."""
    return functools.partial(Program(host_tool("far-text", "pic")), cwd=tmp_path)


def many(text, count=MANY):
    return "".join(text.replace("#", str(number)) for number in range(count))


def test_callbacks_imports_and_contracts(tmp_path):
    gates, count = Program(host_tool("gates", "caps")), MANY // 2
    function = ".byte 0xb8; .long 0x11; .fill 11, 1, 0x90; .type f#, @function\n"
    code = many(f"{function}f#: call i#; movl $f#, %eax\n", count)
    traps = many(".long f# - .\n", count)
    assemble(f'{code}.section .kcfi_traps, "a"\n{traps}', tmp_path / "module.o")
    assemble(INDEX + many('.asciz "Ii#"\n', count), tmp_path / "index.o")
    link_gates(gates, tmp_path)
    before = (tmp_path / "gated.o").read_bytes()
    gates("bind", "module.o", "index.o", "gated.o", cwd=tmp_path).accepted()
    assert (tmp_path / "gated.o").read_bytes() != before


def test_labels_in_one_function(far_text, tmp_path):
    pointers = f".data; .rept {MANY}; .quad l{MANY - 1}; .endr"
    assemble(f"function f, 1\n{many('l#: nop;')}\nend f\n{pointers}", tmp_path / "module.o")
    far_text("check", "module.o").accepted()


def test_faults(far_text, tmp_path):
    assemble(many(".text; incl v#(%rip); .data; v#: .long 0\n", MANY // 10), tmp_path / "module.o")
    lines = far_text("check", "module.o").refused().splitlines()
    assert "refers to v999 by its distance" in lines[999]
    assert lines[1000:] == ["kisolate: module.o: it has more than these 1000 faults"]


@pytest.mark.parametrize(
    ("start", "piece", "rewritten"),
    [
        ("", "1: leaq 1b(%rip), %rax; incl x(%rip)\n", "1: leaq 1b(%rip), %rax; incl x\n"),
        ("", "#: leaq #f(%rip), %rax; #:\n", None),
        ("many", " x(%rip)", " x"),
        ("movl $", "1+" * 10, None),
        ("", "a:" * 20, None),
        ("", "/**/ lock '", None),
    ],
    ids=["one-number", "many-numbers", "arguments", "sum", "labels", "comments"],
)
def test_assembly(start, piece, rewritten, far_text, tmp_path):
    (tmp_path / "in.s").write_text(start + many(piece))
    expected = start + many(rewritten or piece)
    assert far_text("rewrite-moving", "in.s").accepted().startswith(expected.encode())
