# SPDX-License-Identifier: GPL-2.0
"""The tags, the call checks and the return checks that the plugins emit."""

import re

import pytest
from coverage_report.elf import Elf

from .commands import attempt, failed, run, succeeded
from .compilers import (
    CASES,
    CFI,
    CFI_BUILDS,
    CLANG,
    COMPILERS,
    RET2USR,
    Build,
    ask_kbuild,
    main_plugin,
)
from .listing import disassemble, filecheck, guard_table

SOURCE = CASES / "cfi.c"
R_X86_64_32 = 10

every_build = pytest.mark.parametrize("build", CFI_BUILDS, ids=str)
every_compiler = pytest.mark.parametrize(
    "build", [build for build in CFI_BUILDS if build.level == "O2" and not build.debug], ids=str
)


def tag_of(obj, name):
    elf = Elf(obj)
    (entry,) = [symbol for symbol in elf.symbols if symbol.name == name]
    preamble = elf.content(elf.sections[entry.section])[entry.value - 16 : entry.value]
    assert entry.value % 16 == 0
    assert (preamble[0], preamble[5:]) == (0xB8, b"\x90" * 11)
    return int.from_bytes(preamble[1:5], "little")


def expected_tags(body):
    immediates = (re.fullmatch(r"mov \$(0x\w+),%r10d", insn.text) for insn in body)
    return {-int(match[1], 16) % 2**32 for match in immediates if match}


@every_build
@pytest.mark.parametrize("features", [CFI, RET2USR + CFI], ids="+".join)
def test_sequences(build, features, tmp_path):
    obj = build.compile(SOURCE, tmp_path / "cfi.o", features)
    prefixes = ["CHECK", *(["RANGE"] if "RET2USR" in features else [])]
    succeeded(filecheck(SOURCE, disassemble(obj), prefixes))
    assert bool(guard_table(obj)) == ("RET2USR" in features)


@every_compiler
def test_the_checks_fail_without_the_plugin(build, tmp_path):
    obj = build.compile(SOURCE, tmp_path / "cfi.o", ())
    assert "not found" in failed(filecheck(SOURCE, disassemble(obj), ["CHECK"]))


@every_build
def test_a_call_expects_the_tag_of_its_prototype(build, tmp_path):
    obj = build.compile(SOURCE, tmp_path / "cfi.o", CFI)
    functions = disassemble(obj)
    assert expected_tags(functions["checked"]) == {tag_of(obj, "leaf")}
    assert tag_of(obj, "leaf") == tag_of(obj, "cold_function") != tag_of(obj, "checked")
    assert len(expected_tags(functions["two_prototypes"])) == 2


@every_build
def test_each_return_names_its_own_entry(build, tmp_path):
    elf = Elf(build.compile(SOURCE, tmp_path / "cfi.o", CFI))
    functions = [symbol for symbol in elf.symbols if symbol.is_function]
    entries = {(symbol.section, symbol.value): symbol.name for symbol in functions}
    named = set()
    for index in (i for i, section in enumerate(elf.sections) if section.is_code):
        for reloc in (r for r in elf.relocations(index) if r.kind == R_X86_64_32):
            base = elf.symbols[reloc.symbol]
            (holder,) = [
                f.name
                for f in functions
                if f.section == index and 0 <= reloc.offset - f.value < f.size
            ]
            # Not by the function's symbol, which a weak function may lose to another.
            assert not base.is_function
            entry = entries[base.section, base.value + reloc.addend - 2**32]
            assert entry == holder.removesuffix(".cold")
            named.add(entry)
    assert named == set(disassemble(elf.path))


@every_compiler
def test_a_function_that_must_keep_r10_has_its_own_slow_path(build, tmp_path):
    attribute = "preserve_most" if build.compiler == CLANG else "no_caller_saved_registers"
    source, obj = tmp_path / "f.c", tmp_path / "f.o"
    source.write_text(f"__attribute__(({attribute})) void keeps(void) {{}} void plain(void) {{}}")
    succeeded(attempt([*build.command(CFI), "-mgeneral-regs-only", "-c", source, "-o", obj]))
    code = {name: [insn.text for insn in body] for name, body in disassemble(obj).items()}
    assert "jne __kisolate_keeping_return" in code["keeps"]
    assert "jne __kisolate_return" in code["plain"]


@every_compiler
def test_an_object_that_opts_out_keeps_its_tags(build, tmp_path):
    command = [word.replace("+calls+returns", "") for word in build.command(CFI)]
    obj = tmp_path / "cfi.o"
    succeeded(attempt([*command, "-c", SOURCE, "-o", obj]))
    code = [insn.text for insn in disassemble(obj)["checked"]]
    assert tag_of(obj, "leaf")
    assert "nopl 0x6966636e(%rax)" in code
    assert not {"ud2", "jne __kisolate_return"} & set(code)


@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)
@pytest.mark.parametrize("wrong", ["ret2user", "calls", "ret2usr+"])
def test_a_wrong_option_is_an_error(compiler, wrong, tmp_path):
    command = [re.sub("emit=.*", f"emit={wrong}", w) for w in Build(compiler).command(RET2USR)]
    output = failed(attempt([*command, "-c", SOURCE, "-o", tmp_path / "cfi.o"]))
    assert "kisolate: expected" in output


@pytest.mark.parametrize("gcov", ["", "y"], ids=["plain", "gcov"])
def test_clang_inlines_into_noinstr_unless_that_would_profile_it(gcov):
    source = """
    extern int counter;
    static inline void helper(void) { counter++; }
    __attribute__((no_profile_instrument_function)) void entry(void) { helper(); }
    """
    objtree = main_plugin(CLANG).parents[2]
    variables = [f"CONFIG_GCOV_KERNEL={gcov}"]
    flags = ask_kbuild(CLANG, CFI, objtree, "$(_c_flags)", variables=variables)
    command = Build(CLANG, thunks=True, kcfi=True).command(())
    assembly = run([*command, *flags, "-S", "-xc", "-", "-o-"], input=source)
    assert ("helper" in assembly) == bool(gcov)
