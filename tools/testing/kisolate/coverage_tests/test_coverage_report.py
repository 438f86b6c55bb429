# SPDX-License-Identifier: GPL-2.0
"""The coverage tool, on small assembled kernels and modules."""

import json
import subprocess

import pytest
from coverage_report.__main__ import main

ENTRY = '.pushsection .kisolate_guards,"a"; .long 8b - .; .popsection'
RETURN = f"cmpq $0,(%rsp); 8: jo 9f; {ENTRY}; jmp __x86_return_thunk; 9: ud1 %eax,%ecx"
CHECK = f"test %r11,%r11; 8: jno 9f; {ENTRY}; ud1 %r11d,%edx; 9:"
CALL = f"{CHECK} call *%r11"
JUMP = f"test %rax,%rax; 8: jno 9f; {ENTRY}; ud1 %eax,%ebx; 9: jmp __x86_indirect_thunk_rax"
LOAD = f"cmpq $-24,%rdi; 8: jno 9f; {ENTRY}; ud1 24(%rdi),%esi; 9: mov 24(%rdi),%rax"
KCFI = "mov $0x1234,%r10d; add -15(%r11),%r10d; je 7f; ud2; 7:"
SHARED_CALL = f"test %r11,%r11; 8: jo . + 14; {ENTRY}; {KCFI} call *%r11"
SHARED_RETURN = (
    f"mov (%rsp),%r11; 8: bt $63,%r11; {ENTRY}; add -4(%r11),%r11d; sub $0x1234,%r11d;"
    " jne victim; ret"
)
FAR_RETURN = SHARED_RETURN.replace("sub $0x1234,", "lea victim(%rip),%r10; sub %r10d,")
THUNKS = """
    .globl __x86_return_thunk, __x86_indirect_thunk_rax, __x86_indirect_thunk_r11
    __x86_return_thunk: int3
    __x86_indirect_thunk_rax: int3
    __x86_indirect_thunk_r11: int3
"""


def function(body, name="victim"):
    return f".text; .type {name},@function; {name}: {body}\n.size {name}, . - {name}\n"


def origin_counts(counts):
    return f".pushsection .discard.kisolate_origins; .long {counts}; .popsection"


def alternative(original, replacement, flags):
    return f"""1: {original}; 2:
        .pushsection .altinstr_replacement,"ax"; 3: {replacement}; 4: .popsection
        .pushsection .altinstructions,"a"
        .long 1b - ., 3b - .; .word 0, {flags}; .byte 2b - 1b, 4b - 3b; .popsection"""


class Build:
    """A directory with what Kbuild would leave in it."""

    def __init__(self, root, linked_as, capsys):
        self.root = root
        self.linked_as = linked_as
        self.capsys = capsys
        self.objects = []
        (root / "scripts/kisolate").mkdir(parents=True)
        (root / "scripts/kisolate/Makefile.exempt").write_text(
            "# not-this.o\nkisolate-exempt := first.o \\\n\tentry%\n"
        )

    def run(self, *command, text=None):
        subprocess.run(command, cwd=self.root, input=text, text=True, check=True)

    def add(self, source, code):
        name = source[:-1] + "o"
        self.run("as", "-o", name, text=code + "\n")
        (self.root / f".{name}.cmd").write_text(f"source_{name} := {source}\n")
        self.objects.append(name)

    def link(self):
        if self.linked_as == "vmlinux":
            self.add("thunks.S", THUNKS)
            self.run("ld", "-r", "-o", "vmlinux.o", *self.objects)
            self.run("ar", "cDPrST", "vmlinux.a", *self.objects)
            self.run("ld", "-e", "0", "-o", "vmlinux", *self.objects)
            (self.root / ".config").touch()
        else:
            self.run("ld", "-r", "-o", "driver.o", *self.objects)
            self.run("objcopy", "--remove-section=.discard.*", "driver.o", "driver.ko")
            (self.root / "driver.mod").write_text("\n".join(self.objects))
            (self.root / "modules.order").write_text("driver.o\n")

    def report(self, body=None, source="code.c"):
        if body is not None:
            self.add(source, function(body))
        self.link()
        status = main([str(self.root), "--json"])
        report = json.loads(self.capsys.readouterr().out)
        assert status == (1 if report["unexplained"] else 0)
        return report


@pytest.fixture(params=["vmlinux", "module"])
def build(request, tmp_path, capsys):
    return Build(tmp_path / "a $build's `dir`", request.param, capsys)


def flaws(report):
    return [finding["flaw"] for finding in report["unexplained"]]


def classes(report):
    return {name: len(c["sites"]) for name, c in report["classes"].items() if c["sites"]}


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (RETURN, "return"),
        (RETURN.replace("jmp __x86_return_thunk", "ret; int3"), "return"),
        (CALL, "call"),
        (f"{CHECK} .byte 0x2e; call __x86_indirect_thunk_r11", "call"),
        (f"{CHECK} {KCFI} call *%r11", "call"),
        (f"{CHECK} nopl 0x6966636e(%rax); call *%r11", "call"),
        (SHARED_CALL, "call"),
        (SHARED_RETURN, "return"),
        (FAR_RETURN, "return"),
        (JUMP, "jump"),
        (f".byte 0xf2, 0x0f, 0x00, 0xf7; {CALL}", "call"),  # after lkgs
        (f"jmp 5f; nop; 5: {CALL}", "call"),
    ],
)
def test_sound_guard(build, body, kind):
    report = build.report(body)
    assert report["branches"][kind] == {"found": 1, "guarded": 1}
    assert (flaws(report), classes(report)) == ([], {})


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("ret", "return"),
        ("ret $8", "return"),
        ("repz ret", "return"),
        ("jmp __x86_return_thunk", "return"),
        ("jne __x86_return_thunk", "return"),
        ("call *%rax", "call"),
        ("call *8(%rax)", "call"),
        ("call __x86_indirect_thunk_rax", "call"),
        ("notrack jmp *%rax", "jump"),
        ("jmp *(,%rax,8)", "jump"),
        ("jne __x86_indirect_thunk_r11", "jump"),
        (alternative("nop; nop", "call *%rax", 0), "call"),
        (alternative("call *%rax", "nop; nop", 0), "call"),
    ],
)
def test_removed_guard_in_c_is_unexplained(build, body, kind):
    report = build.report(body)
    assert report["branches"][kind] == {"found": 1, "guarded": 0}
    [finding] = report["unexplained"]
    assert finding["place"].startswith("victim+0x0")
    assert (finding["object"], finding["flaw"]) == ("code.o", "no guard")


@pytest.mark.parametrize(
    ("body", "flaw"),
    [
        (CALL.replace("*%r11", "*%rax"), "another register"),
        (CALL.replace("test %r11,%r11", "test %r11d,%r11d"), "another register"),
        (JUMP.replace("thunk_rax", "thunk_r11"), "another register"),
        (LOAD.replace("$-24,%rdi", "$-24,%rsi"), "another register"),
        (LOAD.replace("$-24", "$-16"), "another register"),
        (RETURN.replace(ENTRY, ""), "not in the guard table"),
        (CALL.replace(ENTRY, ""), "not in the guard table"),
        (LOAD.replace(ENTRY, ""), "not in the guard table"),
        (RETURN.replace("(%rsp)", "8(%rsp)"), "no guard"),
        (RETURN.replace("jmp", "pop %rbx; jmp"), "no guard"),
        (f"{CHECK} mov %rax,%r11; call *%r11", "no guard"),
        (f"{CHECK} {KCFI.replace('r10d', 'r11d')} call *%r11", "no guard"),
        (LOAD.replace("cmpq $-24,%rdi", "nop"), "no guard"),
        (RETURN.replace("ud1 %eax,%ecx", "nop"), "right trap"),
        (CALL.replace("%edx", "%ebx"), "right trap"),
        (CALL.replace("jno 9f", "jno 6f") + "; 6: nop", "right trap"),
        (LOAD.replace("jno 9f", "jno 6f") + "; 6: nop", "right trap"),
        (SHARED_CALL.replace("+ 14", "+ 16"), "right trap"),
        (SHARED_CALL.replace("%r11,%r11", "%rax,%rax"), "another register"),
        (SHARED_CALL.replace(ENTRY, ""), "not in the guard table"),
        (SHARED_RETURN.replace("$63", "$62"), "another register"),
        (SHARED_RETURN.replace(ENTRY, ""), "not in the guard table"),
        (FAR_RETURN.replace(ENTRY, ""), "not in the guard table"),
        (f"je 9f; {CALL}", "past the guard"),
        (f'{CALL}; .section .text.unlikely,"ax"; jmp 9b; .text', "past the guard"),
        (CALL.replace("9:", "9: side_door:"), "past the guard"),
        (f'{CALL}; .section __ex_table,"a"; .long 0, 9b - ., 0; .text', "past the guard"),
        (f'{CALL}; .section __jump_table,"a"; .long 0, 9b - ., 0, 0; .text', "past the guard"),
        (f"8: nop; {ENTRY}", "in the table, but no guard"),
        (".byte 0x06", "cannot be decoded"),
    ],
)
def test_broken_guard(build, body, flaw):
    report = build.report(body)
    assert flaw in flaws(report)[0]
    assert not any(counts["guarded"] for counts in report["branches"].values())
    assert report["load_guards"] == 0


def test_load_guards_are_counted(build):
    report = build.report(f"{LOAD}; {LOAD.replace('24', '0')}")
    assert (report["load_guards"], flaws(report)) == (2, [])


def test_untraced_origins_are_summed(build, capsys):
    build.add("other.c", origin_counts("70000, 1, 2, 0"))
    report = build.report(origin_counts("3, 2") + "; nop")
    assert report["origins"] == {"call_sites": 70005, "untraced": 3}
    assert main([str(build.root)]) == 0
    line = "call sites whose pointer's origin cannot be traced: 3 of 70005"
    assert line in capsys.readouterr().out.splitlines()


def test_origins_of_all_images_are_summed(tmp_path, capsys):
    for linked_as, counts in (("vmlinux", "5, 1"), ("module", "4, 2")):
        Build(tmp_path / linked_as, linked_as, capsys).report(origin_counts(counts) + "; nop")
    assert main([str(tmp_path / "vmlinux"), str(tmp_path / "module/driver.ko")]) == 0
    assert "cannot be traced: 3 of 9\n" in capsys.readouterr().out


def test_no_origins_without_their_section_or_object(build, capsys):
    report = build.report("nop")
    assert "origins" not in report
    (build.root / report["files"][0]).with_suffix(".o").unlink()
    assert main([str(build.root)]) == 0
    assert "traced" not in capsys.readouterr().out


def test_half_a_pair_of_origin_counts_is_bad_input(build, capsys):
    build.add("code.c", function(origin_counts("3") + "; nop"))
    build.link()
    assert main([str(build.root)]) == 2
    assert ".discard.kisolate_origins is truncated" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "body", "name"),
    [
        ("code.c", "iretq", "far"),
        ("code.S", "lretq", "far"),
        ("code.S", "sysretq", "far"),
        ("code.S", "ljmp *(%rax)", "far"),
        ("code.c", alternative("call *0(%rip)", "call victim", 2), "paravirt"),
        ("code.c", "__SCT__f: ret; int3; nop; nop; nop; ud1 %esp,%ecx", None),
        ("first.c", "ret", "exempt"),
        ("entry_64.S", "ret", "exempt"),
        ("not-this.c", "ret", None),
        ("first.c", CALL.replace(ENTRY, ""), None),
        ("code.S", "call *%rax", "assembly"),
        ("code.S", alternative("nop; nop", "jmp *%rax", 0), "assembly"),
        ("code.S", "ret", None),
    ],
)
def test_class(build, source, body, name):
    report = build.report(body, source)
    assert classes(report) == ({name: 1} if name else {})
    assert len(flaws(report)) == (0 if name else 1)


@pytest.mark.parametrize(
    ("symbol", "body", "name"),
    [
        ("__SCT__f", "ret; int3; nop; nop; nop; ud1 %esp,%ecx", "static-call"),
        ("__SCT__f", "ret", None),
        ("plain", "ret; int3; nop; nop; nop; ud1 %esp,%ecx", None),
        ("paravirt_ret0", "ret", "inline-assembly"),
        ("paravirt_ret0", "call *%rax", None),
    ],
)
def test_class_by_symbol(build, symbol, body, name):
    build.add("code.c", function(body, symbol))
    assert classes(build.report()) == ({name: 1} if name else {})


@pytest.mark.parametrize(
    ("kbuild", "excused"),
    [
        ("KISOLATE_RET2USR_code.o := n", True),
        ("KISOLATE_RET2USR := n", True),
        ("KISOLATE_RET2USR := n\nKISOLATE_RET2USR_code.o := y", False),
        ("KISOLATE_RET2USR_other.o := n", False),
        ("# KISOLATE_RET2USR := n", False),
    ],
)
def test_opt_out(build, kbuild, excused):
    (build.root / "Kbuild").write_text(kbuild)
    assert classes(build.report("ret")) == ({"opted-out": 1} if excused else {})


def test_assembly_does_not_excuse_its_neighbours(build):
    build.add("before.c", function("call *%rax", "before"))
    build.add("middle.S", function("call *%rax", "middle"))
    build.add("prebuilt.S", function("call *%rax", "after"))
    (build.root / ".prebuilt.o.cmd").unlink()
    report = build.report()
    assert classes(report) == {"assembly": 1}
    assert [finding["object"] for finding in report["unexplained"]] == ["before.o", None]


def test_ambiguous_origin_excuses_nothing(build):
    build.add("one.c", function("call *%rax"))
    build.add("two.S", function("call *%rax"))
    assert len(flaws(build.report())) == 2


def test_text_gives_reasons_and_lists_on_request(build, capsys):
    build.report("call *%rax", "code.S")
    image = str(build.root / ("vmlinux" if build.linked_as == "vmlinux" else "driver.ko"))
    assert main([image]) == 0
    summary = capsys.readouterr().out
    assert "assembly: 1\n  Indirect calls" in summary
    assert "victim" not in summary
    assert main([image, "--list"]) == 0
    assert "victim+0x0: call *%rax [code.o]" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("text"), "not a 64-bit ELF file"),
        (lambda path: path.write_bytes(path.read_bytes()[:100]), "truncated"),
        (lambda path: subprocess.run(["strip", path], check=True), "no symbols"),
    ],
)
def test_bad_image(build, capsys, damage, message):
    [name] = build.report("nop")["files"]
    damage(build.root / name)
    assert main([str(build.root)]) == 2
    assert message in capsys.readouterr().err


def test_unbuilt_directory(build, capsys):
    assert main([str(build.root)]) == 2
    assert "no built kernel" in capsys.readouterr().err
    (build.root / ".config").write_text("CONFIG_MODULES=y\n")
    assert main([str(build.root)]) == 2
    assert "build the modules first" in capsys.readouterr().err
