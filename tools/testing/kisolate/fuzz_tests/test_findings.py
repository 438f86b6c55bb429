# SPDX-License-Identifier: GPL-2.0
"""One case for each kind of input that would crash a tool, hang it, or get past it unchecked."""

import os
import re

import pytest
from coverage_report.elf import Elf
from plugins.commands import attempt, failed, run

from .damage import SHN_ABS, SHN_XINDEX, SHT_NOBITS, SHT_REL, SHT_SYMTAB, Image
from .programs import MIB
from .samples import INDEX, MODULE, assemble, link_gates

FAR = 0x7FFFFFF0
PLAN = ("plan", "module.o", "index.o")
BIND = ("bind", "module.o", "index.o", "gated.o")


def row_of(image, path):
    """For "header", "section NAME", "symbol NAME", "symbols NUMBER" or "rela SECTION"."""
    table, _, key = path.partition(" ")
    if table == "header":
        return image.header
    if table == "rela":
        return image.relas[f".rela{key}"][0]
    return getattr(image, table)[int(key) if key.isdigit() else key]


def change(path, row, field, value):
    image = Image(path.read_bytes())
    row = row_of(image, row)
    row[field] = value(row[field]) if callable(value) else value
    path.write_bytes(image.data)


@pytest.mark.parametrize(
    ("row", "field", "value", "cause"),
    [
        ("header", "class", 1, "it is for another machine"),
        ("header", "type", 3, "it is another type of ELF file"),
        ("header", "shnum", 0, "it has no sections, or more than 65279"),
        ("header", "shnum", 1000, "the file ends before the section headers do"),
        ("header", "shoff", lambda old: old - 1, "headers have the wrong size or alignment"),
        ("header", "shstrndx", 0, "the names of its sections are in no string table"),
        ("sections 0", "name", FAR, "section 0 is not empty"),
        ("section .text", "name", FAR, "the name of section 1 is outside its table"),
        ("section .text", "size", -1, "the file ends before section 1 does"),
        ("section .text", "type", SHT_NOBITS, ".rela.text is for a place outside its section"),
        ("section .rela.text", "size", lambda old: old + 24, "two sections or headers overlap"),
        ("section .rela.text", "size", 25, "the rows of .rela.text have the wrong size"),
        ("section .rela.text", "info", FAR, ".rela.text is for a section that does not exist"),
        ("section .rela.text", "link", 1, ".rela.text has no symbol table"),
        ("section .rela.text", "type", SHT_REL, ".rela.text has relocations without addends"),
        ("section .strtab", "size", lambda old: old - 1, "the names of its symbols have no end"),
        ("section .strtab", "type", SHT_SYMTAB, "the names of its symbols are in no string table"),
        ("section .symtab", "link", FAR, "the names of its symbols are in no string table"),
        ("section .symtab", "size", 0, "its symbols do not begin with an empty one"),
        ("symbols 1", "shndx", SHN_ABS, "symbol 1 is in a section that does not exist"),
        ("symbol callback", "name", FAR, "is outside its table"),
        ("symbol callback", "shndx", 1000, "is in a section that does not exist"),
        ("symbol callback", "shndx", SHN_XINDEX, "is in a section that does not exist"),
        ("rela .text", "symbol", FAR, "row 0 of .rela.text has a symbol that does not exist"),
        ("rela .text", "offset", FAR, "row 0 of .rela.text is for a place outside its section"),
        ("rela .data", "offset", 17, "row 0 of .rela.data is for a place outside its section"),
    ],
)
def test_a_damaged_table(row, field, value, cause, gates, far_text, objects, tmp_path):
    change(tmp_path / "module.o", row, field, value)
    refusal = gates(*PLAN).refused()
    assert re.fullmatch(f"kisolate: module.o: .*{re.escape(cause)}.*\n", refusal)
    assert far_text("check", "module.o").refused() == refusal


@pytest.mark.parametrize(
    ("victim", "row", "field", "value", "cause"),
    [
        ("module.o", "rela .kcfi_traps", "addend", FAR, "a place that has no check of a call"),
        ("module.o", "rela .kcfi_traps", "addend", 9, "a place that has no check of a call"),
        ("module.o", "symbol offered", "value", FAR, "stands for no callback"),
        ("index.o", "section .kisolate_index", "name", 0, "this is no index of contracts"),
        ("index.o", "section .kisolate_index", "type", SHT_NOBITS, "this is no index of contracts"),
        ("index.o", "section .kisolate_index", "size", 5, "its last contract has no end"),
        ("index.o", "symbol kisolate_prototype_ops_run", "value", FAR, "ops_run has no CFI tag"),
        ("index.o", "symbol kisolate_prototype_ops_run", "shndx", SHN_ABS, "has no CFI tag"),
        ("gated.o", "symbol kisolate_refined_host_fill", "shndx", SHN_ABS, "host_fill is missing"),
        ("gated.o", "symbol offered", "shndx", 0, "offered is missing"),
        ("gated.o", "section .init.text", "name", 0, "the section .init.text is missing"),
        ("gated.o", "section .rela.export_symbol", "type", SHT_NOBITS, "holds no relocations"),
        ("gated.o", "rela .export_symbol", "type", 0, "export of offered.confined is no 64-bit"),
    ],
)
def test_a_value_that_leads_nowhere(victim, row, field, value, cause, gates, objects, tmp_path):
    change(tmp_path / victim, row, field, value)
    assert cause in gates(*BIND).refused()


def test_extreme_addends_wrap_around(gates, far_text, objects, tmp_path):
    change(tmp_path / "module.o", "rela .text", "addend", 2**63 - 1)
    assert b"IMPORT_GATE(kisolate_refined_host_fill)" in gates(*PLAN).accepted()
    far_text("check", "module.o").accepted()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"__kisolate_body_0", b"__kisolate_body_9", "__kisolate_body_9 stands for no callback"),
        (b"__kisolate_body_0", b"__kisolate_body_x", "__kisolate_body_x stands for no callback"),
        (b"\0host_peek", b"\0host\n\033eek", "it calls host??eek, which is no import of module.o"),
    ],
)
def test_gates_of_another_module(old, new, cause, gates, objects, tmp_path):
    (tmp_path / "gated.o").write_bytes(objects["gated.o"].replace(old, new))
    assert cause in gates(*BIND).refused()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("C", 'a contract is for "", which is no name'),
        ("Cops_run", "the contract ops_run has no signature"),
        ("Hhost_peek()", 'a contract is for "host_peek()", which is no name'),
        ("Zfuture", 'the contract "Zfuture" is of no known kind'),
    ],
)
def test_a_bad_entry_in_the_index(entry, cause, gates, objects, tmp_path):
    assemble(f'{INDEX}.asciz "{entry}"', tmp_path / "index.o")
    assert cause in gates(*PLAN).refused()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (".text; call 0x1000", ".text calls a fixed address"),
        (".text; .globl fixed; call fixed; fixed = 0x1000", ".text calls a fixed address"),
        ('.section .export_symbol, "a"; .quad helper', "the export of helper does not name it"),
        (f"{'n' * 4097}: nop", "one of its symbols has a name of more than 4096 bytes"),
    ],
    ids=["address", "absolute-symbol", "static-export", "long-name"],
)
def test_what_can_have_no_gate(code, cause, gates, objects, tmp_path):
    assemble(MODULE + code, tmp_path / "module.o")
    assert cause in gates(*PLAN).refused()


def calls_in(path, function):
    elf = Elf(path)
    (caller,) = (symbol for symbol in elf.symbols if symbol.name == function)
    names = {(symbol.section, symbol.value): symbol.name for symbol in elf.symbols}
    return [
        names[target.section, target.value + addend + 4] if target.section else target.name
        for offset, _, number, addend in elf.relocations(caller.section)
        if 0 <= offset - caller.value < caller.size
        for target in [elf.symbols[number]]
    ]


@pytest.mark.parametrize("name", ["twin", "n" * 400], ids=["short", "long"])
def test_an_import_has_its_gate_beside_a_static_namesake(name, sanitized, gates, tmp_path):
    assemble(f"function caller, 1; call {name}; end caller", tmp_path / "a.o")
    assemble(f"function {name}, 1; end {name}", tmp_path / "b.o")
    run(["ld", "-r", "-o", "module.o", "a.o", "b.o"], cwd=tmp_path)
    assemble(f'{INDEX}.asciz "I{name}"', tmp_path / "index.o")
    link_gates(sanitized["gates"], tmp_path)
    gates(*BIND).accepted()
    assert calls_in(tmp_path / "gated.o", "caller") == [f"kisolate_import_{name}"]


def sparse(size):
    def make(path):
        path.touch()
        os.truncate(path, size)

    return make


@pytest.mark.parametrize("command", ["inputs x", "inputs module.o x", "check x", "rewrite x"])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkdir, "x: this is no regular file"),
        (os.mkfifo, "x: this is no regular file"),
        (sparse(4096 * MIB + 1), "x: it is larger than"),
    ],
    ids=["directory", "fifo", "huge"],
)
def test_what_is_no_file_of_a_build(command, make, cause, gates, far_text, tmp_path):
    make(tmp_path / "x")
    program = gates if command.startswith("inputs") else far_text
    assert cause in program(*command.split()).refused()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "list: it lists no objects"),
        ("module.o\0index.o\n", "list: this is no list of objects: it has a NUL byte"),
        ("module.o\r\n\nindex.o", "index.o: nothing checks the stores in .text"),
        ("x" * 5000, "File name too long"),
    ],
    ids=["empty", "nul", "blank-line", "long"],
)
def test_a_bad_list_of_inputs(text, cause, gates, objects, tmp_path):
    (tmp_path / "list").write_text(text)
    assert cause in gates("inputs", "module.o", "list").refused()


def test_a_plan_that_cannot_be_written(sanitized, objects, tmp_path):
    script = 'ASAN_OPTIONS=detect_leaks=0 "$0" "$@" >/dev/full'
    process = attempt(["sh", "-c", script, sanitized["gates"].path, *PLAN], cwd=tmp_path)
    assert "cannot write the result: No space left on device" in failed(process)


@pytest.mark.parametrize(
    "again", ['x: .ascii ""', "x: .long 2", "x:", ".local x; .comm x, 4", "y: x: .zero 3"]
)
def test_a_variable_that_is_defined_twice_stays(again, far_text, tmp_path):
    once = ".data; .size x, 4; x: .long 1\n"
    for text, moves in ((once, True), (once + again, False)):
        (tmp_path / "in.s").write_text(text)
        assert (far_text("rewrite-moving", "in.s").accepted() != text.encode()) == moves


def test_each_argument_of_a_macro_is_judged_alone(far_text, tmp_path):
    (tmp_path / "in.s").write_text("1: both jiffies(%rip) 0(%rip); both 1b(%rip) jiffies(%rip)")
    expected = b"1: both jiffies 0(%rip); both 1b(%rip) jiffies"
    assert far_text("rewrite", "in.s").accepted() == expected
