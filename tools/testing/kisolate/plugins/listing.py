# SPDX-License-Identifier: GPL-2.0
"""Disassembles an object, so that one check serves both compilers and sees the real bytes."""

import re
from dataclasses import dataclass

from rig.toolchain import LLVM_VERSION

from .commands import attempt, run

_SECTION = re.compile(r"Disassembly of section (\S+):")
_FUNCTION = re.compile(r"[0-9a-f]+ <(\w+(?:\.confined)?)(?:\.cold)?>:")
_INSTRUCTION = re.compile(r" *([0-9a-f]+):\t([0-9a-f ]+)\t([^\t]+)(?:\t.*?R_X86_64_\w+\t(\S+).*)?")
_DESTINATION = re.compile(r"([0-9a-f]+) <.*>$")


@dataclass(frozen=True)
class Instruction:
    section: str
    address: int
    code: bytes
    text: str

    @property
    def end(self):
        return self.address + len(self.code)


def _text(assembly, symbol):
    """Names a relocated branch's real destination, and drops what only objdump adds."""
    assembly = " ".join(assembly.partition("#")[0].split())
    return _DESTINATION.sub(symbol.removesuffix("-0x4") if symbol else r"\1", assembly)


def disassemble(obj):
    """Maps each function's name to its instructions, those of its cold part included."""
    functions = {}
    for line in run(["objdump", "--disassemble", "--reloc", "--wide", obj]).splitlines():
        if match := _SECTION.fullmatch(line):
            section = match[1]
        elif match := _FUNCTION.fullmatch(line):
            body = functions.setdefault(match[1], [])
        elif match := _INSTRUCTION.fullmatch(line):
            code = bytes.fromhex(match[2])
            body.append(Instruction(section, int(match[1], 16), code, _text(match[3], match[4])))
    return {name: body for name, body in functions.items() if not name.startswith("__cfi_")}


def guard_table(obj):
    """The section and address that each entry of the guard table points to."""
    records = attempt(["objdump", "--reloc", "--section=.kisolate_guards", obj]).stdout
    entries = re.findall(r"R_X86_64_PC32 +([\w.]+)(?:\+0x([0-9a-f]+))?", records)
    return [(section, int(offset or "0", 16)) for section, offset in entries]


def filecheck(source, functions, prefixes, *options):
    """Matches the CHECK lines of @source against @functions, put in the source's order."""
    text = source.read_text()
    listing = ""
    for name in sorted(functions, key=lambda name: re.search(rf"\b{name}\(", text).start()):
        listing += f"<{name}>\n" + "".join(f"\t{insn.text}\n" for insn in functions[name])
    command = [f"FileCheck-{LLVM_VERSION}", source, "--check-prefixes=" + ",".join(prefixes)]
    return attempt([*command, "--allow-unused-prefixes", *options], input=listing)
