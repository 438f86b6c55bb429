# SPDX-License-Identifier: GPL-2.0
"""Prototypes from C and from BTF. Clang says what their tags are."""

import gzip
import struct

import pytest
from contract_tools.btf import kernel_btf
from contract_tools.declarations import Declarations
from contract_tools.module import Module
from contract_tools.parser import read_declaration
from contract_tools.prototypes import spell
from contract_tools.tags import tag_of
from contract_tools.text import statements
from plugins.commands import run
from plugins.compilers import CLANG

from .world import RELEASE, write

TYPES = """
typedef unsigned long long u64;
typedef _Bool bool;
typedef struct { union { void *kernel; long user; }; bool flag : 1; } pointer_t;
typedef enum { YES, NO = (1 << 2) } answer_t;
typedef int handler_t(int, void *);
typedef char address_t[6];
struct a_structure_with_a_rather_long_name { int (*table[2])(void); } __attribute__((packed));
union either;
enum state { ON };
"""
PARAMETERS = (
    "void",
    "char a, signed char b, unsigned char c, short int d",
    "long unsigned int a, u64 b, bool c, unsigned d",
    "const char *a, const char *const *b, char *const c, volatile const void *d",
    "pointer_t a, pointer_t *b, answer_t c, enum state d",
    "handler_t a, handler_t *b, int (*c)(int, void *), void (*d)(void (*)(long))",
    "address_t a, const address_t b, address_t *c, int d[][3]",
    "struct a_structure_with_a_rather_long_name *a, union either *b, union either **c",
    "u64 (size), void *(bucket), int (u64)",
    "void (*log)(const char *format, ...)",
)
CODE = TYPES + "".join(
    f"const char *f{number}({parameters}) {{ return 0; }}\n"
    for number, parameters in enumerate(PARAMETERS)
)


def test_tags_agree_with_clang(world):
    names = [f"f{number}" for number in range(len(PARAMETERS))]
    due = {
        routine.name: routine.tag for routine in Module(world.module(CODE, exports=names)).exports
    }
    assert len(set(due.values())) == len(names)

    from_text, from_btf, again = Declarations(), Declarations(), Declarations()
    for statement in statements(CODE):
        read_declaration(statement.text, from_text)
    bpf = world.home / "bpf.o"
    run([CLANG.command, "--target=bpf", "-O1", "-g", "-c", "-o", bpf, world.home / "drv.c"])
    run(["objcopy", "-Ielf64-little", f"--dump-section=.BTF={bpf}.btf", bpf])
    kernel_btf(bpf.with_suffix(".o.btf")).add_to(from_btf)
    again.typedefs = from_text.typedefs
    for name in names:
        read_declaration(spell(from_text.function(name), name), again)

    for known in (from_text, from_btf, again):
        assert {name: tag_of(known.function(name), known.typedefs) for name in names} == due


class Writer:
    """BTF, which goes on from that of @base."""

    def __init__(self, base=None):
        self.types, self.strings = b"", b"" if base else b"\0"
        self.count, self.offset = (base.count, len(base.strings)) if base else (0, 0)

    def name(self, text):
        self.strings += text.encode() + b"\0"
        return self.offset + len(self.strings) - len(text) - 1

    def add(self, kind, name, target, *items):
        words = [word for item in items for word in item]
        head = (self.name(name), kind << 24 | len(items), target)
        self.types += struct.pack(f"<{3 + len(words)}I", *head, *words)
        self.count += 1
        return self.count

    def function(self, name, pointer):
        prototype = self.add(13, "", 0, (self.name("toy"), pointer))
        self.add(12, name, prototype)
        return prototype

    def __bytes__(self):
        sizes = (24, 0, len(self.types), len(self.types), len(self.strings))
        return b"\x9f\xeb\1\0" + struct.pack("<5I", *sizes) + self.types + self.strings


def with_btf(module, writer):
    module.with_suffix(".btf").write_bytes(bytes(writer))
    run(["objcopy", f"--add-section=.BTF={module.with_suffix('.btf')}", module])
    return module


@pytest.fixture
def base():
    writer = Writer()
    writer.toy = writer.add(2, "", writer.add(7, "toy", 0))
    stop = writer.add(2, "", writer.function("toy_stop", writer.toy))
    writer.add(4, "toy_hooks", 8, (writer.name("close"), stop, 0))
    return writer


@pytest.fixture
def module(world, base):
    """It is installed as a distribution does it, and imports from the kernel and from a module."""
    world.home = world.home / "lib/modules" / RELEASE / "kernel"
    code = """
        struct toy; void toy_stop(struct toy *), lib_help(struct toy *);
        static void drv_close(struct toy *toy) { toy_stop(toy); lib_help(toy); }
        void (*hook)(struct toy *) = drv_close;
    """
    own, library = Writer(base), Writer(base)
    own.function("drv_close", base.toy)
    library.function("lib_help", base.toy)
    options = {"tags": False, "records": False}
    with_btf(world.module("void lib_help(void *toy) {}", "my_lib", **options), library)
    return with_btf(world.module(code, depends="my-lib", **options), own)


def assert_drafted(text):
    assert "IMPORT(toy_stop, (struct toy *, toy), DRAFT(toy_stop));" in text
    assert "IMPORT(lib_help, (struct toy *, toy), DRAFT(lib_help));" in text
    assert "CALLBACK(toy_hooks, close, (struct toy *, toy), DRAFT(toy_hooks_close));" in text


def test_split_btf(world, base, module):
    assert "needs its kernel's: give --btf" in world.run("draft", module, kernel=False).text
    raw = world.home / "raw"
    raw.write_bytes(bytes(base))
    assert_drafted(world.run("draft", module, "--btf", raw, kernel=False).text)

    (world.home / "my_lib.ko").unlink()
    text = world.run("draft", module, "--btf", raw, kernel=False).text
    assert "no BTF was found for my_lib" in text
    assert "lib_help: no prototype was found" in text


def test_the_installed_kernel_image_is_found(world, base, module):
    vmlinux = with_btf(world.module("", "vmlinux"), base).read_bytes()
    setup = bytearray(1024)
    setup[0x1F1], setup[0x202:0x206], setup[0x248] = 1, b"HdrS", 4
    image = write(world.home.parents[3] / f"boot/vmlinuz-{RELEASE}", "")
    image.write_bytes(setup + bytes(4) + gzip.compress(vmlinux) + b"more")
    assert_drafted(world.run("draft", module, kernel=False).text)


def test_btf_of_another_kernel_is_refused(world, base, module):
    raw = world.home / "raw"
    raw.write_bytes(bytes(base)[:-3])
    assert "its BTF is damaged" in world.run("draft", module, "--btf", raw).errors
    base.function("newer", base.toy)
    raw.write_bytes(bytes(base))
    assert "is for another kernel" in world.run("draft", module, "--btf", raw).errors
