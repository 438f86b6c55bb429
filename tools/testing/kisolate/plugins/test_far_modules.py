# SPDX-License-Identifier: GPL-2.0
"""What Kbuild and the plugins make of a position-independent module, and what they refuse."""

import pytest
from coverage_report.elf import Elf

from .commands import attempt, failed, run, succeeded
from .compilers import CASES, CFI, CFI_BUILDS, CLANG, RET2USR
from .listing import disassemble
from .test_confine import module, module_in, overrides

__all__ = ["module", "module_in", "overrides"]

R_X86_64_PC32, R_X86_64_32S = 2, 11
READER = "extern int jiffies; int f(void); int f(void) { return jiffies; }"
ASSEMBLY = '#include <asm/asm.h>\n.include "macros.inc"\ng: load _ASM_RIP(jiffies_64)\n'
MACROS = ".macro load from:vararg\nmovl \\from, %eax\n.endm\n"
OPTIMIZED = [build for build in CFI_BUILDS if build.level == "O2" and not build.debug]


def relocations(obj):
    """Those of the code, each with its section's index and its symbol."""
    elf = Elf(obj)
    for index in (i for i, section in enumerate(elf.sections) if section.is_code):
        yield from ((index, r, elf.symbols[r.symbol]) for r in elf.relocations(index))


def kinds(obj, name):
    return {reloc.kind for _, reloc, symbol in relocations(obj) if symbol.name == name}


def far_command(build):
    return [word.replace("+marks", "+marks+far") for word in build.command(RET2USR + CFI)]


def build_with(module, lines):
    module.write("main.c", f"{READER}\n")
    module.write("Kbuild", f"obj-m := my-probe.o\nmy-probe-y := main.o\n{lines}\n")
    return module.build()


def test_c_and_assembly_are_filtered(module):
    (module.path / "inc").mkdir()
    module.write("inc/macros.inc", MACROS)
    module.write("part.S", ASSEMBLY)
    flags = "ccflags-y := -g -I $(src)/inc\nasflags-y := -g -I $(src)/inc"
    assert succeeded(build_with(module, f"my-probe-y += part.o\n{flags}")) == ""
    assert kinds(module.object, "jiffies") == kinds(module.object, "jiffies_64") == {R_X86_64_32S}
    assert not list(module.path.glob("*.s"))

    lines = run(["readelf", "--debug-dump=decodedline", module.object])
    assert "main.c" in lines
    assert "part.S" in lines


def test_split_debug_information_is_where_the_object_says(module):
    succeeded(build_with(module, "ccflags-y := -g -gsplit-dwarf"))
    assert b"main.dwo\0" in module.object.read_bytes()
    assert (module.path / "main.dwo").exists()


def test_a_module_that_opts_out_is_neither_filtered_nor_checked(module):
    succeeded(build_with(module, "KISOLATE_PIC := n"))
    assert kinds(module.object, "jiffies") == {R_X86_64_PC32}
    assert kinds(module.object, "__kisolate_return")


def test_a_prebuilt_object_is_checked(module):
    blob = ["as", "-o", module.path / "blob.o_shipped"]
    run(blob, input="blob: incl jiffies(%rip)\n")
    for _ in range(2):
        output = failed(build_with(module, "my-probe-y += blob.o"))
        assert "my-probe.o: cannot be position-independent: blob refers to jiffies" in output
        assert not module.object.exists()
    run(blob, input="blob: incl jiffies\n")
    succeeded(module.build())


def test_a_module_of_one_file_is_checked(module):
    code = 'extern int table; asm(".pushsection {}; table: .long 1; .popsection");\n'
    code += "int *pointer = &table;"
    assert "refers to table by its address" in failed(module.build(code.format(".text"), asks=""))
    succeeded(module.build(code.format(".rodata"), asks=""))


def test_an_error_of_the_assembler_stops_the_build(module):
    module.write("part.S", "no_such_instruction\n")
    assert "no_such_instruction" in failed(build_with(module, "my-probe-y += part.o"))
    assert not (module.path / "part.o").exists()


@pytest.mark.parametrize("build", CFI_BUILDS, ids=str)
def test_a_far_return_names_its_own_entry_by_distance(build, tmp_path):
    obj = tmp_path / "cfi.o"
    run([*far_command(build), "-c", CASES / "cfi.c", "-o", obj])
    functions = [symbol for symbol in Elf(obj).symbols if symbol.is_function]
    entries = {(symbol.section, symbol.value): symbol.name for symbol in functions}
    named = set()
    for index, reloc, base in relocations(obj):
        if reloc.addend < 2**31:
            continue
        (holder,) = [
            f.name for f in functions if f.section == index and 0 <= reloc.offset - f.value < f.size
        ]
        assert reloc.kind == R_X86_64_PC32
        assert entries[base.section, base.value + reloc.addend + 4 - 2**32] == holder.split(".")[0]
        named.add(holder.split(".")[0])

    code = disassemble(obj)
    assert named == set(code)
    texts = [insn.text for insn in code["leaf"]]
    assert texts[texts.index("sub %r10d,%r11d") + 1] == "jne __kisolate_far_return"
    assert not kinds(obj, "__kisolate_return")


@pytest.fixture(scope="module")
def objtool(tree, tmp_path_factory):
    output = tmp_path_factory.mktemp("objtool")
    run(["make", "-sj2", "-C", tree.source / "tools/objtool", f"O={output}", "HOSTCFLAGS=-O0"])
    return output / "objtool"


@pytest.mark.parametrize("build", OPTIMIZED, ids=str)
@pytest.mark.parametrize("is_taken", [False, True])
def test_the_far_check_does_not_take_the_functions_address(build, is_taken, objtool, tmp_path):
    obj = tmp_path / "f.o"
    code = "void f(void) {}" + (" void *g(void) { return f; }" if is_taken else " void g(void) {}")
    run([*far_command(build), "-c", "-xc", "-", "-o", obj], input=code)
    run([objtool, "--ibt", "--link", obj])
    (seals,) = [section for section in Elf(obj).sections if section.name == ".ibt_endbr_seal"]
    assert seals.size // 4 == (1 if is_taken else 2)


def test_preserve_most_is_refused(tmp_path):
    (build,) = [build for build in OPTIMIZED if build.compiler == CLANG]
    rest = ["-c", "-xc", "-", "-o", tmp_path / "f.o"]
    code = "__attribute__((preserve_most)) void f(void) {}"
    assert "__preserve_most forbids" in failed(attempt([*far_command(build), *rest], input=code))
    run([*build.command(RET2USR + CFI), *rest], input=code)
