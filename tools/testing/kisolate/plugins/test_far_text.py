# SPDX-License-Identifier: GPL-2.0
"""The tool far-text: what its filter rewrites and keeps, and what its check refuses."""

import re

import pytest
from coverage_report.elf import Elf

from .commands import attempt, failed, run, succeeded
from .compilers import CASES, COMPILERS, Build, far_text

R_X86_64_32S = 11
FUNCTION = ".type f, @function; f: nop; inner: nop; .size f, . - f\n"
ALTERNATIVE = ".macro ALTERNATIVE old, new; \\old; \\new; .endm\n"

# A "!" stands for a (%rip) that has to go.
REWRITTEN = {
    "import": "movq jiffies!, %rax",
    "second-operand": "movq %rax, jiffies+8!",
    "immediate": "cmpl $1, jiffies!",
    "per-cpu": "incl %gs:(pcpu_hot + 8)!",
    "index-before": "movq 8(%rax, %rcx, 8), %rax; addq %rax, jiffies!",
    "indirect-call": "call *hook!",
    "prefix": "lock incl counter!",
    "label-before": "again: 1: lock; decl counter!",
    "function": f"{FUNCTION} leaq f!, %rax",
    "function-typed-later": "g: leaq g!, %rax; .type g STT_FUNC",
    "pv_ops-as-data": "movq pv_ops+8!, %rax",
    "data": "leaq .Ltable!, %rax; .section .rodata; .Ltable: .long 0",
    "quoted-section": '.section ".rodata.x", "a"; t: .long 0; .text; leaq t!, %rax',
    "numeric-data": '.pushsection .rodata, "a"; 1: .long 0; .popsection; leaq 1b!, %rax; 1: nop',
    "numeric-data-ahead": "1: leaq 1f!, %rax; .data; 1: .long 0",
    "previous": ".data; .text; .previous; t: .long 0; .previous; leaq t!, %rax",
    "nested": ".data; .pushsection .text.a; .pushsection .text.b; .popsection; .popsection;"
    " t: .long 0; .text; leaq t!, %rax",
    "constant-offset": "STEP = 8; movq jiffies+STEP!, %rax",
    "alias": ".set other, jiffies; movq other!, %rax",
    "quoted-argument": f'{ALTERNATIVE} ALTERNATIVE "nop", "verw selector!"',
    "argument": ".macro load from; movq \\from, %rax; .endm; load jiffies!",
    "parameter": ".macro load from; movq \\from!, %rax; .endm; load jiffies",
    "default": ".macro load from=jiffies!; movq \\from, %rax; .endm; load",
    "irp": ".irp from, jiffies!; movq \\from, %rax; .endr",
    "after-a-comment": "/* it's a ; comment */ incl counter! # so is this",
    "after-a-string": '.ascii "#;\\""; incl counter!',
    "after-a-character": "cmpb $'#', %al; .byte 'a';incl counter!",
    "crlf": "nop\r\nincl counter!\r\n",
}
KEPT = {
    "this-ip": "leaq 0(%rip), %rax",
    "no-displacement": "leaq (%rip), %rax",
    "number": "leaq 0x1f-2(%rip), %rax",
    "dot": "leaq .+8(%rip), %rax",
    "constant": "STEP = 8; .set TWICE, 2 * STEP; leaq TWICE(%rip), %rax",
    "label": f"{FUNCTION} leaq inner(%rip), %rax",
    "label-ahead": "leaq .Ltable+4(%rip), %rax; .Ltable: .long 0",
    "numeric-label": "1: leaq 1b(%rip), %rax; .data; 1: .long 0",
    "numeric-label-ahead": ".data; 1: .long 0; .text; leaq 1f(%rip), %rax; 1: nop",
    "flags": '.section .noinstr.text, "ax"; .data; .section .noinstr.text; t: leaq t(%rip), %rax',
    "named-text": ".section .text.unlikely; t: leaq t(%rip), %rax",
    "popped": '.pushsection .rodata, "a"; .popsection; t: leaq t(%rip), %rax',
    "previous": ".section .rodata; .previous; t: leaq t(%rip), %rax",
    "subsection": ".data; .text; .subsection 1; .previous; t: leaq t(%rip), %rax",
    "unused-macro": ".macro to_data; .data; .endm; t: leaq t(%rip), %rax",
    "label-in-macro": ".data; .macro m; .L\\@: leaq .L\\@(%rip), %rax; .endm; .text; m",
    "paravirt": "call *pv_ops+8(%rip); cs callq *pv_ops(%rip)",
    "quoted-paravirt": f'{ALTERNATIVE} ALTERNATIVE "call *pv_ops+8(%rip)", "nop"',
    "got": "movq jiffies@GOTPCREL(%rip), %rax",
    "string": '.ascii "incl counter(%rip)", "\\"; incl counter(%rip)"',
    "comments": "nop # incl counter(%rip)\n/* incl counter(%rip)\n*/ // incl counter(%rip)",
}

every_compiler = pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)


@pytest.fixture
def rewrite(tmp_path):
    def rewrite(text):
        (tmp_path / "in.s").write_bytes(text.encode())
        succeeded(attempt(["sh", "-c", '"$0" rewrite in.s >out.s', far_text()], cwd=tmp_path))
        return (tmp_path / "out.s").read_bytes().decode()

    return rewrite


def assemble(compiler, text, obj):
    run([compiler.command, "-c", "-x", "assembler", "-o", obj, "-"], input=f"{text}\n")
    return obj


@pytest.mark.parametrize("name", REWRITTEN)
def test_rewritten(rewrite, name, tmp_path):
    result = rewrite(REWRITTEN[name].replace("!", "(%rip)"))
    assert result == REWRITTEN[name].replace("!", "")
    for compiler in COMPILERS:
        # Clang's assembler wants each directive of a block on a line of its own.
        lines = re.sub(r"; (?!comment)", "\n", result)
        elf = Elf(assemble(compiler, lines, tmp_path / "out.o"))
        text = [section.name for section in elf.sections].index(".text")
        assert [reloc.kind for reloc in elf.relocations(text)] == [R_X86_64_32S]


@pytest.mark.parametrize("name", KEPT)
def test_kept(rewrite, name):
    """The twin at the end shows that the filter has not lost its way."""
    assert rewrite(f"{KEPT[name]}\nincl twin(%rip)") == f"{KEPT[name]}\nincl twin"


def test_a_label_is_loaded_as_it_is(rewrite):
    assert rewrite(".L1: movq $.L1, %r8") == ".L1: leaq .L1(%rip), %r8"
    for kept in (".L1: movq $.L1, 8(%rsp)", "movq $.LC0, %rdi; .data; .LC0: .byte 0"):
        assert rewrite(kept) == kept


@every_compiler
@pytest.mark.parametrize("sum_", ["addq $.L1, %rax", "leaq .L1(%rax), %rax"])
def test_an_offset_from_an_entry_is_refused(rewrite, compiler, sum_, tmp_path):
    command = [compiler.command, "-c", "-x", "assembler", "-o", tmp_path / "out.o", "-"]
    assert "address of the label .L1" in failed(attempt(command, input=rewrite(f".L1: {sum_}\n")))
    run(command, input=rewrite(f"{sum_}; .data; .L1: .byte 0\n"))


@pytest.mark.parametrize("rip", ["(% rip)", "( %rip )", "(%RIP)"])
def test_other_spellings(rewrite, rip):
    """_ASM_RIP() has the first."""
    assert rewrite(f"cmpb $0, kvm_rebooting {rip}\n") == "cmpb $0, kvm_rebooting \n"


@pytest.mark.parametrize("text", ["", "/* open", '.ascii "open\\', "movb $'", "x(%", ".popsection"])
def test_an_odd_end_is_left_to_the_assembler(rewrite, text):
    assert rewrite(text) == text


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ("rewrite absent", b"", "absent: No such file"),
        ("rewrite file", b"nop\0nop", "file: this is no assembly file"),
        ("rewrite file", b".pushsection a\n" * 64, "nested more than 63 deep"),
        ("check file", b"nop", "file: this is no relocatable x86-64 object"),
        ("rewrite", b"", "usage: far-text"),
    ],
    ids=["absent", "binary", "nesting", "no-object", "usage"],
)
def test_bad_input(arguments, content, message, tmp_path):
    (tmp_path / "file").write_bytes(content)
    assert message in failed(attempt([far_text(), *arguments.split()], cwd=tmp_path))


@every_compiler
@pytest.mark.parametrize("level", ["O0", "O2"])
def test_a_compiled_file_passes_the_check_and_runs_the_same(compiler, level, rewrite, tmp_path):
    source, command = CASES / "far.c", Build(compiler, level, debug=True).command(())
    assembly = run([*command, "-fno-jump-tables", "-S", "-o", "-", source])
    near = assemble(compiler, assembly, tmp_path / "near.o")
    far = assemble(compiler, rewrite(assembly), tmp_path / "far.o")
    assert "by its distance" in failed(attempt([far_text(), "check", near]))
    assert run([far_text(), "check", far]) == ""

    for obj in (near, far):
        run([compiler.command, "-no-pie", "-o", tmp_path / "program", obj])
        assert attempt([tmp_path / "program"]).returncode == 42


# The code after FUNCTION, with a fault and without, and the complaint.
FAULTS = {
    "import": ("g: incl jiffies(%rip)", "g: incl jiffies", "g refers to jiffies by its distance"),
    "variable": (
        "g: incl count(%rip); .data; .long 0; count: .long 0",
        "g: incl count; .data; count: .long 0",
        "g refers to count by its distance",
    ),
    "call-through": (
        "g: call *hook(%rip)",
        "g: call *pv_ops+8(%rip); call hook; jne hook; jmp hook",
        "g refers to hook by its distance",
    ),
    "wide-distance": (
        "g: .byte 0xe8; .quad jiffies - .",
        "g: .quad jiffies",
        "g refers to jiffies by its distance",
    ),
    "got": (
        "g: movq jiffies@GOTPCREL(%rip), %rax",
        "g: movq $jiffies, %rax",
        "g refers to jiffies by a relocation that the loader does not know",
    ),
    "data-in-text": (
        "g: movl table, %eax; table: .long 1",
        "g: movl table(%rip), %eax; table: .long 1",
        "g refers to table by its address, but that is text and in no function",
    ),
    "pointer-to-data-in-text": (
        "table: .long 1; .data; .quad table",
        ".data; .quad f, inner",
        ".data refers to table by its address, but that is text",
    ),
    "short-pointer": (
        ".data; .long inner - .",
        '.data; .long f - .; .section __bug_table, "a"; .long inner - .',
        ".data refers to (f|inner) by a 32-bit pointer into the function",
    ),
    "far-table": (
        '.section __ex_table, "a"; .long jiffies - .',
        '.section __jump_table, "a"; .long inner - .; .quad jiffies - .',
        "__ex_table refers to jiffies by a 32-bit distance, from a table that goes with the code",
    ),
    "pointer-to-far-table": (
        '.section __ex_table, "a"; row: .long 0; .data; .quad row',
        '.section __bug_table, "a"; row: .long 0; .data; .quad row',
        ".data refers to row by its address, but that is in a table that goes with the code",
    ),
    "near-text": (
        '.section .other.text, "ax"; g: incl jiffies(%rip)',
        '.section .static_call.text, "ax"; g: incl jiffies(%rip); jmp f',
        "g refers to jiffies by its distance",
    ),
    "discarded": (
        '.section .notes, "a"; .long inner - .',
        '.section .discard.notes, "a"; .long inner - .; .section .debug_x; .long inner',
        ".notes refers to (f|inner) by a 32-bit pointer",
    ),
}


@every_compiler
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_and_its_twin_passes(compiler, name, tmp_path):
    def check(code):
        assemble(compiler, FUNCTION + code, tmp_path / "my.o")
        return attempt([far_text(), "check", "my.o"], cwd=tmp_path)

    fault, twin, complaint = FAULTS[name]
    pattern = f"kisolate: my.o: cannot be position-independent: {complaint}.*\n"
    assert re.fullmatch(pattern, failed(check(fault)))
    assert succeeded(check(twin)) == ""
