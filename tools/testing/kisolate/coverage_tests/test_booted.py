# SPDX-License-Identifier: GPL-2.0
"""The CFI report, on a small kernel whose memory differs from its file as after a boot."""

import json
import subprocess

import pytest
from coverage_report.__main__ import main
from coverage_report.elf import Elf

KERNEL_MAP = 0xFFFF_FFFF_8000_0000
TEXT, TABLES = 0x20_0000, 0x1000
LAYOUT = f"""
    init_top_pgt = {KERNEL_MAP + TABLES:#x};
    SECTIONS {{
        .text {KERNEL_MAP + TEXT:#x} : {{ *(.text) }}
        __init_begin = .; .exit.text : {{ *(.exit.text) }} __init_end = .;
    }}
"""


def checked_return(name):
    return f"""mov (%rsp),%r11; add -4(%r11),%r11d
        .byte 0x41, 0x81, 0xeb; .reloc ., R_X86_64_32, {name} + 0x100000000; .long 0
        jne __kisolate_return; ret"""


def checked_call(tag):
    return f"mov $-{tag},%r10d; add -15(%r11),%r10d; je 7f; ud2; 7: call *%r11"


def function(name, tag, body=""):
    return f""".balign 16; __cfi_{name}: mov ${tag},%eax; .skip 11, 0x90
        .type {name},@function; {name}: {body}; {checked_return(name)}
        .size {name}, . - {name}
    """


CODE = "".join(
    [
        function("first", 0x1111),
        function("second", 0x1111),
        function("third", 0x1111),
        function("lonely", 0x2222),
        function("caller", 0, f"call first; call first; {checked_call(0x1111)}"),
        "__kisolate_return: int3\n",
        '.section .exit.text,"ax"; gone: ret; .text\n',
    ]
)


@pytest.fixture
def report(tmp_path, capsys):
    def run(code=CODE, patches=(), source="code.c", options=()):
        """Each patch is a symbol, an offset and the bytes that boot wrote there."""
        (tmp_path / "layout").write_text(LAYOUT)
        (tmp_path / ".code.o.cmd").write_text(f"source_code.o := {source}\n")
        (tmp_path / ".config").touch()
        (tmp_path / "sections").touch()
        for command in (
            "as -o code.o",
            "ar cDPrST vmlinux.a code.o",
            "ld -T layout -o vmlinux code.o",
        ):
            subprocess.run(command.split(), cwd=tmp_path, input=code + "\n", text=True, check=True)

        elf = Elf(tmp_path / "vmlinux")
        (text,) = [section for section in elf.sections if section.name == ".text"]
        symbols = {symbol.name: symbol.value - KERNEL_MAP for symbol in elf.symbols}
        writes = [
            (TABLES + 511 * 8, (2 * TABLES | 0x1).to_bytes(8, "little")),
            (2 * TABLES + 510 * 8, (3 * TABLES | 0x1).to_bytes(8, "little")),
            (3 * TABLES + 8, (TEXT | 0x81).to_bytes(8, "little")),
            (TEXT, elf.content(text)),
            *((symbols[name] + offset, data) for name, offset, data in patches),
        ]
        with (tmp_path / "memory").open("wb") as memory:
            for address, data in writes:
                memory.seek(address)
                memory.write(data)

        status = main([str(tmp_path), "--booted", str(tmp_path), "--json", *options])
        return json.loads(capsys.readouterr().out) | {"status": status}

    return run


def test_shares_and_targets(report):
    result = report(options=["--check"])
    assert result["branches"] == {
        "return": {"found": 5, "guarded": 5},
        "call": {"found": 1, "guarded": 1},
    }
    assert result["targets"] == {
        "prototype": {"sets": 2, "mean": 2, "largest": 3},
        "call site": {"sets": 1, "mean": 3, "largest": 3},
        "function": {"sets": 5, "mean": 1, "largest": 3},
    }
    assert result["status"] == 0


def test_a_tag_that_boot_sealed_is_no_target(report):
    result = report(patches=[("__cfi_third", 1, bytes(4))])
    assert result["targets"]["call site"]["largest"] == 2


@pytest.mark.parametrize(
    ("patch", "kind"),
    [(("caller", 10, b"\xeb\x0c\x90\x90\x90\x90"), "call"), (("second", 0, b"\x90" * 4), "return")],
)
def test_a_check_that_boot_took_away_is_unexplained(report, patch, kind):
    result = report(patches=[patch])
    assert [finding["kind"] for finding in result["unexplained"]] == [kind]
    assert result["status"] == 1


@pytest.mark.parametrize(
    "body",
    [checked_return("first + 1"), checked_return("first").replace("__kisolate_return", "first")],
)
def test_a_faulty_return_check_does_not_count(report, body):
    assert len(report(f"{CODE} faulty: {body}")["unexplained"]) == 1


def test_the_check_of_an_assembly_helper_counts(report):
    helper = """push %r11; mov 8(%rsp),%r11; add -4(%r11),%r11d
        .byte 0x41, 0x81, 0xeb; .reloc ., R_X86_64_32, helper - 16 + 0x100000000; .long 0
        cmp $16,%r11d; pop %r11; ja 1f; ret; 1: nop"""
    assert report(CODE + function("helper", 0, helper))["branches"]["return"]["guarded"] == 7
    assert report(CODE + function("helper", 0, helper.replace("$16", "$99")))["unexplained"]


def test_a_helpers_return_to_a_direct_call_counts(report):
    helper = """push %r11; mov 8(%rsp),%r11; bts $63,%r11; add -4(%r11),%r11d
        .byte 0x41, 0x81, 0xeb; .reloc ., R_X86_64_32, helper + 0x100000000; .long 0
        pop %r11; jne 1f; ret; 1: nop"""
    assert report(CODE + function("helper", 0, helper))["branches"]["return"]["guarded"] == 7
    assert report(CODE + function("helper", 0, helper.replace("jne", "je")))["unexplained"]


def test_a_helpers_return_to_far_text_counts(report):
    helper = """push %rax; push %rcx; mov 16(%rsp),%rax; cmp $-0x80000000,%rax; jge 1f
        movslq -4(%rax),%rcx
        .byte 0x81, 0x7c, 0x08, 11; .reloc ., R_X86_64_32, helper + 0x100000000; .long 0
        jne 1f; pop %rcx; pop %rax; cmpq $0,(%rsp); jl 1f; ret; 1: nop"""
    assert report(CODE + function("helper", 0, helper))["branches"]["return"]["guarded"] == 7
    assert report(CODE + function("helper", 0, helper.replace("jne 1f", "nop")))["unexplained"]


def test_a_marked_call_is_a_return_site_of_every_target(report):
    result = report(CODE + function("firmware", 0, "nopl 0x6966636e(%rax); call *%r11"))
    assert len(result["classes"]["nocfi"]["sites"]) == 1
    assert result["targets"]["function"]["largest"] == 4
    assert result["status"] == 0


def test_assembly_is_explained_but_counts_against_the_share(report):
    code = CODE + "bare: ret"
    assert len(report(code, source="code.S")["classes"]["assembly"]["sites"]) == 1
    assert report(code, source="code.S")["status"] == 0
    assert report(code, source="code.S", options=["--check"])["status"] == 1


def test_a_wrong_snapshot_is_refused(report, tmp_path, capsys):
    report()
    (tmp_path / "memory").write_bytes(b"")
    assert main([str(tmp_path), "--booted", str(tmp_path)]) == 2
    assert "is the snapshot of this kernel" in capsys.readouterr().err
    assert main([str(tmp_path), "--booted", str(tmp_path / "absent")]) == 2
    assert "is no snapshot" in capsys.readouterr().err
