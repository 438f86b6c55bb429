# SPDX-License-Identifier: GPL-2.0
"""The plugin of confined modules: what its checks ask for at run time, and what it refuses."""

import functools
import json
import re

import pytest
from rig.paths import REPO

from .commands import attempt, failed, run, succeeded
from .compilers import CASES, CLANG, COMPILERS, GCC, RUNNABLE_BUILDS, Build, stores_flags

# A case of stores.c, its number, and its checks as OFFSET:SIZE in struct arena.
CHECKS = [
    ("byte", 0, "0:1"),
    ("half", 0, "2:2"),
    ("word", 0, "4:4"),
    ("quad", 0, "8:8"),
    ("neighbours", 1, "8:8 0:1"),
    ("neighbours_around_call", 1, "8:8 0:1"),
    ("global", 0, "8:8"),
    ("element", 3, "88:8"),
    ("element", -1, "56:8"),
    ("global_element", 9, "136:8"),
    ("unaligned", 13, "141:8"),
    ("conditional", 1, "4:4"),
    ("conditional", 0, ""),
    ("loop", 3, "64:8 80:8 96:8"),
    # GCC checks the bytes that hold the field, and Clang the unit that it rewrites.
    ("bit_field", 255, {GCC: "57:2", CLANG: "56:4"}),
    ("struct_copy", 0, "32:24"),
    ("struct_result", 0, "call 32:24"),
    ("scalar_result", 0, "call 8:8"),
    ("constant_memcpy", 0, "131:41"),
    ("constant_memset", 0, "131:100"),
    ("variable_memcpy", 21, "memcpy=131:21"),
    ("variable_memmove", 21, "memmove=131:21"),
    ("variable_memset", 21, "memset=131:21"),
    ("bounded_memset", 21, "memset=131:5"),
    ("asm_output", 0, "4:4"),
    ("asm_update", 0, "8:8"),
    ("asm_no_suffix", 0, "2:2"),
    ("asm_wider_than_operand", 0, "0:8"),
    ("asm_writes_input", 0, "4:4"),
    ("asm_reads_input", 0, ""),
    ("asm_register_output", 0, "8:8"),
    ("asm_narrow_output", 0, "0:1"),
    ("asm_multiplies", 0, ""),
    ("bts_quad", 63, "96:8"),
    ("bts_quad", 64, "104:8"),
    ("bts_quad", -1, "88:8"),
    ("bts_quad", -64, "88:8"),
    ("bts_quad", -65, "80:8"),
    ("bts_word", 33, "100:4"),
    ("bts_word", -33, "88:4"),
    ("bts_constant", 0, "112:8"),
    ("bts_local", 130, "local+16:8"),
    ("xchg", 0, "8:8"),
    ("xchg_reversed", 0, "8:8"),
    ("cmpxchg", 0, "4:4"),
    ("cmpxchg16b", 0, "16:16"),
    ("local_element", 5, "local+20:4"),
    ("local_in_bounds", 0, "call"),
    ("per_cpu", 0, "percpu=4:4"),
    ("per_cpu_asm", 0, "percpu=8:8"),
    ("port_out", 0xCF8, "port=0xcf8:2"),
    ("port_in", 0, "port=0x80:1"),
    ("indirect_call", 7, "routed(7) 8:8"),
    ("indirect_tail_call", 7, "routed(7)"),
    ("direct_call", 0, "call"),
]

# A template, what the message quotes of it, and a twin that is accepted.
TEMPLATES = [
    ("rep stosb", "rep stosb", "rep nop"),
    ("rep; stosq", "stosq", "rep; bsfq %1, %1"),
    ("rep; movsb", "movsb", "movsbl %b1, %k1"),
    ("movl $1, (%1)", "movl $1, (%1)", "movl (%1), %k1"),
    ("movl $1, 8(%%rdi)", "movl $1, 8(%%rdi)", "movl $1, %%edi"),
    ("movl $1, %a1", "movl $1, %a1", "movl $1, %k1"),
    ("movl $1, 4+%0", "movl $1, 4+%0", "movl $1, %0"),
    ("movl $1, variable", "movl $1, variable", "movl variable, %k1"),
    ("xchgq (%1), %1", "xchgq (%1), %1", "xchgq %0, %1"),
    ("btsq %%rax, %0", "btsq %%rax, %0", "btsq %2, %0"),
    ("nop # why\n1: wrmsr", "1: wrmsr", "nop # wrmsr\n1: rdtsc"),
    ("movq %1, %%cr3", "movq %1, %%cr3", "movq %1, %%rax"),
    ("movq %1, %%rsp", "movq %1, %%rsp", "movq %%rsp, %1"),
    ("leaq 8(%1), %%rsp", "leaq 8(%1), %%rsp", "leaq 8(%%rsp), %1"),
    ("outb %%al, $0x80", "outb %%al, $0x80", "outb %%al, %w2"),
    (".byte 0x0f, 0x30", ".byte 0x0f, 0x30", ".byte 0x0f, 0x0b"),
    (
        '.pushsection .fixup, "ax"; .long 0x300f; .popsection',
        ".long 0x300f",
        '.pushsection .table, "a"; .long 0x300f; .popsection',
    ),
    ("ret", "ret", "ud2"),
    ("call *%1", "call *%1", "call function"),
    ("call %1", "call %1", "call %c3"),
    ("call __x86_indirect_thunk_r11", "call __x86_indirect_thunk_r11", "call %P3"),
    ("call __x86_indirect_thunk_%V1", "call __x86_indirect_thunk_%V1", "call __get_user_%c2"),
    ("jmp *%1", "jmp *%1", "jmp 1f; 1:"),
    ("jmp function", "jmp function", "jz 1f; 1:"),
]
REFUSAL = "kisolate: a confined module cannot have "

every_compiler = pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Runs a case, and returns what the recorder saw."""
    directory = tmp_path_factory.mktemp("stores")
    recorder = directory / "recorder.o"
    flags = ["-Wall", "-Werror", "-I", REPO / "include"]
    run(["gcc", *flags, "-c", CASES / "stores_recorder.c", "-o", recorder])

    @functools.cache
    def program(build, checked):
        path = directory / f"{build}-{checked}"
        flags = stores_flags(build.compiler) if checked else []
        obj = build.compile(CASES / "stores.c", path.with_suffix(".o"), (), *flags)
        wraps = [f"-Wl,--wrap={name}" for name in ("memcpy", "memmove", "memset")]
        run(["gcc", "-no-pie", "-rdynamic", *wraps, recorder, obj, "-o", path])
        return path

    return lambda build, *case, checked=True: run([program(build, checked), *case]).strip()


def test_every_case_is_run():
    cases = re.findall(r"^CASE\((\w+)\)", (CASES / "stores.c").read_text(), re.M)
    assert set(cases) == {name for name, _, _ in CHECKS}


@pytest.mark.parametrize("build", RUNNABLE_BUILDS, ids=str)
def test_addresses_and_sizes(recorded, build):
    expected = {
        (name, number): checks[build.compiler] if isinstance(checks, dict) else checks
        for name, number, checks in CHECKS
    }
    assert {case: recorded(build, *case) for case in expected} == expected


@every_compiler
def test_the_recorder_notices_without_the_plugin(recorded, compiler):
    for name in ("byte", "bit_field", "struct_copy", "asm_writes_input", "bts_quad", "per_cpu"):
        assert recorded(Build(compiler), name, 1, checked=False) == "unchecked"
    assert recorded(Build(compiler), "indirect_tail_call", 7, checked=False) == "hook(7)"


@every_compiler
@pytest.mark.parametrize(
    ("name", "number", "entries", "seen"),
    [
        # The recorder does not see a check that passes in line.
        ("byte", 0, "1ffff", "unchecked"),
        ("quad", 0, "1ffff", "unchecked"),
        ("quad", 0, "2ffff", "8:8"),
        ("quad", 0, "2001ffff", "8:8"),
        ("cmpxchg16b", 0, "2ffff 1ffff", "unchecked"),
        ("cmpxchg16b", 0, "1ffff 2ffff", "16:16"),
        # It begins in the writer's granule, and ends in the next.
        ("unaligned", 9 - 128, "1ffff 2ffff", "9:8"),
        ("asm_wider_than_operand", 0, "2ffff", "0:8"),
        ("per_cpu", 0, "1ffff", "percpu=4:4"),
        # Just the store's bytes, and all but one of them.
        ("byte", 0, "10001", "unchecked"),
        ("byte", 0, "1fffe", "0:1"),
        ("half", 0, "1000c", "unchecked"),
        ("half", 0, "1fff7", "2:2"),
        ("word", 0, "100f0", "unchecked"),
        ("word", 0, "1ff7f", "4:4"),
        ("quad", 0, "1ff00", "unchecked"),
        ("quad", 0, "17fff", "8:8"),
        ("quad", 0, "1feff", "8:8"),
        ("cmpxchg16b", 0, "0 17fff", "16:16"),
        # With an allocation's REF; and a lone REF, whose type looks like bytes.
        ("quad", 0, "4001ffff", "unchecked"),
        ("word", 0, "c00120f0", "4:4"),
        # Stores that share a check.
        ("neighbours", 1, "1ff01", "unchecked"),
        ("neighbours", 1, "1ff00", "0:1"),
        ("neighbours", 1, "10001", "8:8"),
        ("struct_copy", 0, "0 0 1ffff 1ffff", "unchecked"),
        ("struct_copy", 0, "0 0 1ffff 1007f", "32:24"),
        ("struct_copy", 0, "0 0 2ffff 1ffff", "32:24"),
    ],
)
def test_only_the_writers_bytes_pass_in_line(recorded, compiler, name, number, entries, seen):
    found = recorded(Build(compiler), name, number, *entries.split()).split()
    assert ([word for word in found if word != "unchecked"] or found) == [seen]


@every_compiler
def test_every_granule_of_a_copy_counts(recorded, compiler):
    def run_without(granule):
        entries = ["2ffff" if number == granule else "1ffff" for number in range(16)]
        return recorded(Build(compiler), "constant_memset", 0, *entries)

    assert [run_without(granule) for granule in range(7, 16)] == [
        *("unchecked", *["131:100"] * 7, "unchecked")
    ]


def compile_text(compiler, text, tmp_path):
    command = [*Build(compiler).command(()), *stores_flags(compiler)]
    command += ["-ferror-limit=0"] if compiler == CLANG else []
    return attempt([*command, "-c", "-xc", "-", "-o", tmp_path / "case.o"], input=text)


def in_functions(templates):
    """One file for all, since a compiler takes longer to start than to compile."""
    operands = '"+m"(*to), "+r"(to) : "Nd"(1), "i"(function) : "rax", "rdi"'
    return "void function(void);\n" + "".join(
        f"void case{number}(long *to) {{ asm volatile({json.dumps(text)} : {operands}); }}\n"
        for number, text in enumerate(templates)
    )


@every_compiler
def test_assembly_that_nothing_checks_is_refused(compiler, tmp_path):
    output = failed(compile_text(compiler, in_functions(row[0] for row in TEMPLATES), tmp_path))
    found = re.findall(REFUSAL + r'assembly that nothing checks: "(.*)", in .case(\d+)', output)
    assert {int(number): quoted for quoted, number in found} == {
        number: row[1] for number, row in enumerate(TEMPLATES)
    }


@every_compiler
def test_the_twins_are_accepted(compiler, tmp_path):
    succeeded(compile_text(compiler, in_functions(row[2] for row in TEMPLATES), tmp_path))


@every_compiler
@pytest.mark.parametrize(
    ("text", "refused", "accepted", "message"),
    [
        ('asm("%s");', "movl $1, (%rdi)", "movl $1, %edi", "nothing checks: .movl \\$1, \\("),
        ('asm(".pushsection %s; .byte 0xc3; .popsection");', ".text", ".rodata", "0xc3"),
        ('void f(void) { asm("%s"); }', "movq %rax, %cr0", "movq %rax, %rax", "cr0"),
        (
            "int f(int n) { static void *to[] = { &&a, &&b, &&c }; %s;"
            " a: return 1; b: return n; c: return !to[n]; }",
            "goto *to[n]",
            "if (n) goto c",
            "a computed goto, in .f.",
        ),
        (
            "void f(char *to) { __builtin_memset(to, 0, %s); }",
            "1 << 29",
            "(1 << 29) - 1",
            "a store of such a size",
        ),
        (
            'void f(long *to, long n) { asm("btsq %%1, %%0" : "+m"(*to) %s); }',
            ', "+r"(n)',
            ': "r"(n)',
            "bit or port number is an output",
        ),
        (
            'void f(short n) { asm volatile("outb %%%%al, %%0" : %s); }',
            '"+d"(n)',
            ': "d"(n)',
            "bit or port number is an output",
        ),
    ],
    ids=["top-level-store", "top-level-bytes", "basic-asm", "goto", "huge", "bit", "port"],
)
def test_refusal(compiler, tmp_path, text, refused, accepted, message):
    output = failed(compile_text(compiler, text % refused, tmp_path))
    assert re.search(f"{REFUSAL}.*{message}", output), output
    succeeded(compile_text(compiler, text % accepted, tmp_path))
