# SPDX-License-Identifier: GPL-2.0
"""The CFI report, on a small kernel with one module whose text is far away.

The linker stands in for the loader: it resolves the module's text, with the stubs behind it.
"""

import json
import subprocess

import pytest
from coverage_report.__main__ import main
from coverage_report.elf import Elf

KERNEL_MAP = 0xFFFF_FFFF_8000_0000
TEXT, NEAR = KERNEL_MAP + 0x20_0000, 0xFFFF_FFFF_C000_0000
FAR = {4: 0xFFFF_D123_4567_8000, 5: 0xFFB1_2345_6789_A000}
PAGE, TOP_TABLE, FIVE_LEVELS = 0x1000, 0x1000, 0x100

# The kernel calls the module's function through its entry.
KERNEL = f"""
    .globl imported, trampoline, __kisolate_return, __kisolate_far_return
    .type imported,@function; imported:
        mov (%rsp),%r11; add -4(%r11),%r11d
        .byte 0x41, 0x81, 0xeb; .long {TEXT % 2**32}
        jne __kisolate_return; ret
    __kisolate_return: int3
    __kisolate_far_return: int3
    static_calls: .rept CALLS; call entry; .endr
    .section .rodata; trampoline: .byte 0xe9; .long imported - . - 4; ud1 %esp,%ecx
"""
FAR_CHECK = """mov (%rsp),%r11; add -4(%r11),%r11d; lea f(%rip),%r10; sub %r10d,%r11d
    jne to_far_return"""
TAG_CHECK = "mov $-7,%r10d; add -15(%r11),%r10d; je 7f; ud2; 7:"
OVER_INT3 = "call 1f; int3; 1:"
PUSHED = f"pushed: {OVER_INT3} lea 8(%rsp),%rsp; ret"

# The forms of a stub that leads to TO.
STUBS = {
    "plain": "jmp *2f(%rip); .pushsection .slots; 2: .quad TO; .popsection",
    "pushed": "push 2f(%rip); {disp32} jmp pushed; .pushsection .slots; 2: .quad TO; .popsection",
    "constant": "call 1f; int3; int3; 1: movq $TO,(%rsp); ret",
}
RETPOLINES = {
    "in-place": f"{OVER_INT3} mov %REG,(%rsp); ret",
    "pushed": "rex push %REG; {disp32} jmp pushed",
}


class Memory:
    def __init__(self, levels):
        self.levels = levels
        self.data = bytearray(2 * PAGE)
        self.data[FIVE_LEVELS] = levels == 5

    def map(self, address, content, writable=False):
        table = TOP_TABLE
        for level in reversed(range(self.levels)):
            slot = table + 8 * (address >> 12 + 9 * level & 511)
            if not self.data[slot]:
                entry = len(self.data) | 1 | 2 * (writable or level > 0)
                self.data[slot : slot + 8] = entry.to_bytes(8, "little")
                self.data += bytes(PAGE)
            table = int.from_bytes(self.data[slot : slot + 8], "little") & -PAGE
        self.data[table : table + len(content)] = content


@pytest.fixture
def report(tmp_path, capsys):
    def tool(command, text=None):
        subprocess.run(command.split(), cwd=tmp_path, input=text, text=True, check=True)

    def link_kernel(entry_calls):
        tool(f"as --defsym CALLS={entry_calls} -o kernel.o", KERNEL)
        places = {"init_top_pgt": TOP_TABLE, "__pgtable_l5_enabled": FIVE_LEVELS}
        symbols = {name: KERNEL_MAP + offset for name, offset in places.items()}
        symbols |= {"__init_begin": 0, "__init_end": 0, "entry": NEAR}
        options = " ".join(f"--defsym {name}={value:#x}" for name, value in symbols.items())
        tool(f"ld -e 0 -Ttext {TEXT:#x} {options} -o vmlinux kernel.o")

    def link_module(text, stubs, far):
        tool("as -o driver.ko", f".globl f; .type f,@function; f: {text}\n.size f, . - f\n")
        made = "".join(f".globl {name}; {name}: {code}\n" for name, code in stubs.items())
        entry = "endbr64; jmp *2f(%rip); .balign 8; 2: .quad f"
        tool("as -o made.o", f'.section .slots,"a"; .section .near,"ax"; {entry}; .text; {made}')
        starts = {".text": far, ".slots": far + PAGE, ".near": NEAR}
        options = " ".join(f"--section-start={name}={at:#x}" for name, at in starts.items())
        tool(f"ld -e 0 {options} -R vmlinux -o loaded driver.ko made.o")

    def run(body="", *, end="ret", check=FAR_CHECK, levels=4, entry_calls=0, **options):
        """The options are a form of stub, whether the slots are writable, and further stubs."""
        form, writable = STUBS[options.pop("form", "plain")], options.pop("writable", False)
        targets = ("imported", "trampoline", "__kisolate_return", "__kisolate_far_return")
        stubs = {f"to_{to.removeprefix('__kisolate_')}": form.replace("TO", to) for to in targets}
        stubs |= {"return_thunk": f"ret; {PUSHED}"} | options
        link_kernel(entry_calls)
        link_module(f"{body}; {check}; {end}", stubs, FAR[levels])

        memory = Memory(levels)
        for elf in (Elf(tmp_path / "vmlinux"), Elf(tmp_path / "loaded")):
            for section in (s for s in elf.sections if s.is_loaded and s.has_content):
                memory.map(section.address, elf.content(section), writable)
        (tmp_path / "memory").write_bytes(memory.data)
        (tmp_path / "sections").write_text(f"driver .text {FAR[levels]:#x}\n")
        (tmp_path / "modules.order").write_text("driver.o\n")
        (tmp_path / ".config").touch()

        status = main([str(tmp_path), "--booted", str(tmp_path), "--json"])
        output = capsys.readouterr()
        return json.loads(output.out or "{}") | {"status": status, "error": output.err}

    return run


@pytest.mark.parametrize("levels", FAR)
@pytest.mark.parametrize("form", STUBS)
def test_calls_are_counted_through_stubs(report, form, levels):
    result = report("call to_imported; " * 3, form=form, levels=levels)
    assert result["files"] == ["vmlinux", "driver.ko"]
    assert result["branches"] == {"return": {"found": 2, "guarded": 2}}
    assert result["targets"]["function"] == {"sets": 2, "mean": 1.5, "largest": 3}
    assert result["status"] == 0


def test_calls_are_counted_through_trampolines_and_entries(report):
    result = report("call to_trampoline; call to_imported", entry_calls=5)
    assert result["targets"]["function"] == {"sets": 2, "mean": 3.5, "largest": 5}


@pytest.mark.parametrize("end", ["ret", "jmp return_thunk"])
@pytest.mark.parametrize(
    "fault",
    [
        (FAR_CHECK, "nop"),
        ("f(%rip)", "f+1(%rip)"),
        ("sub %r10d", "sub %eax"),
        ("to_far_return", "to_return"),
    ],
    ids=["none", "no-function", "register", "slow-path"],
)
def test_a_return_needs_the_whole_check(report, end, fault):
    assert report(end=end)["branches"]["return"] == {"found": 2, "guarded": 2}
    result = report(end=end, check=FAR_CHECK.replace(*fault))
    assert [finding["kind"] for finding in result["unexplained"]] == ["return"]


def test_the_check_of_a_far_assembly_helper_counts(report):
    check = """push %r11; push %r10; mov 16(%rsp),%r11; add -4(%r11),%r11d; lea f(%rip),%r10
        sub %r10d,%r11d; add $16,%r11d; pop %r10; cmp $16,%r11d; pop %r11; ja f
        cmpq $0,(%rsp); jl f"""
    assert report(check=check)["status"] == 0
    assert report(check=check.replace("cmp $16", "cmp $99"))["status"] == 1


@pytest.mark.parametrize("form", RETPOLINES)
@pytest.mark.parametrize(
    ("check", "register", "checked"), [(TAG_CHECK, "r11", 1), ("", "r11", 0), (TAG_CHECK, "rbx", 0)]
)
def test_a_call_of_the_loaders_retpoline_is_indirect(report, form, check, register, checked):
    result = report(f"{check} cs call thunk", thunk=RETPOLINES[form].replace("REG", register))
    assert result["branches"]["call"] == {"found": 1, "guarded": checked}
    assert len(result["unexplained"]) == 1 - checked


@pytest.mark.parametrize("code", ["jmp *%rax", "rex push %rax; {disp32} jmp return_thunk"])
def test_code_that_is_no_stub_is_refused(report, code):
    result = report("call odd", odd=code)
    assert "which is no stub" in result["error"]
    assert result["status"] == 2


def test_a_writable_table_of_targets_is_refused(report):
    result = report(writable=True)
    assert "which is not read-only" in result["error"]
    assert result["status"] == 2
