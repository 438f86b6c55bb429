# SPDX-License-Identifier: GPL-2.0
"""What Kbuild and the gate tool make of a confined module, and which modules they refuse.

The makefiles, the plugins and the notation are the real ones. To need no built kernel,
the gates are compiled against cases/frame.h, and objtool and modpost do not run.
"""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from coverage_report.elf import Elf
from rig.paths import REPO

from .commands import attempt, failed, run, succeeded
from .compilers import CASES, COMPILERS, far_text, host_tool, main_plugin, stores_plugin
from .listing import disassemble

CONTRACTS = """
#include "api.h"
#include "notation.h"
#include "compiler.h"
CALLBACK(module, init, (void));
"""

HOST = """
#include <kisolate/caps.h>
#include <linux/export.h>
struct host_ops { long (*run)(long); };
void host_fill(char *to, int size);
void host_peek(const void *from);
"""
SIDE_FILE = """
#include "host.h"
IMPORT(host_fill, (char *, to, int, size));
HARMLESS(host_peek);
CALLBACK(host_ops, run, (long, number));
"""
DRIVER = """
static noinline long callback(long number) { host_peek(&number); return number; }
long global_callback(long number);
noinline long global_callback(long number) { return callback(number) + 1; }

const struct host_ops ops __section(".ops") = { callback };
const struct host_ops global_ops __section(".global_ops") = { global_callback };
void (*const fill)(char *, int) __section(".fill") = host_fill;

static int start(void)
{
    char buffer[8];

    host_fill(buffer, sizeof(buffer));
    host_peek(callback);
    return global_callback(1);
}
/* As module_init() has it. */
int init_module(void) __attribute__((alias("start")));
"""
UNKNOWN_IMPORT = "void unknown(void); void f(void); void f(void) { unknown(); }"
DATA = '.section .rodata, "a"\n.long 1\n'
CODE = ".text\nmovl $1, (%rdi)\n"
UNCHECKED = "nothing checks the stores in .text: a confined module cannot have assembly files or"


@dataclass(frozen=True)
class Module:
    """The directory of an external module named my-probe."""

    path: Path
    objtree: Path
    environment: dict
    command: list

    def write(self, name, text):
        (self.path / name).write_text(text)

    def build(self, code=None, *variables, side="", parts="", asks="caps"):
        """With @parts, which are further objects, it is a module of several."""
        if code is not None:
            self.write("host.h", HOST)
            self.write("main.c" if parts else "my-probe.c", f'#include "host.h"\n{code}\n')
            self.write("my-probe.contracts.h", f"{SIDE_FILE}{side}\n")
            members = f"my-probe-y := main.o {parts}\n" if parts else ""
            self.write("Kbuild", f"KISOLATE := {asks}\nobj-m := my-probe.o\n{members}")
        place = [f"KBUILD_EXTMOD={self.path}", f"obj={self.path}", "VPATH="]
        command = [*self.command, *place, *variables, self.object]
        return attempt(command, env=self.environment, cwd=self.objtree)

    @property
    def object(self):
        return self.path / "my-probe.o"

    def symbols(self):
        return {symbol.name: symbol for symbol in Elf(self.object).symbols}

    def references(self, name):
        """What a function calls or takes the address of, or a section points to."""
        elf = Elf(self.object)
        functions = {(s.section, s.value): s.name for s in elf.symbols if s.is_function and s.size}
        if name.startswith("."):
            index = [section.name for section in elf.sections].index(name)
            span = range(elf.sections[index].size)
        else:
            symbol = self.symbols()[name]
            index, span = symbol.section, range(symbol.value, symbol.value + symbol.size)

        # A call within a section may have no relocation.
        code = disassemble(self.object).get(name, [])
        calls = [re.fullmatch(r"call ([0-9a-f]+)", insn.text) for insn in code]
        names = {functions[index, int(call[1], 16)] for call in calls if call}
        for offset, kind, number, addend in elf.relocations(index):
            target = elf.symbols[number]
            is_relative = kind in (2, 4)  # R_X86_64_PC32 and PLT32
            place = (target.section, target.value + addend + 4 * is_relative)
            if offset in span:
                names.add(functions.get(place, target.name))
        return {re.sub(r"^(kisolate_gate_.*)_\d+$", r"\1", name) for name in names}


@pytest.fixture(scope="module")
def overrides(tmp_path_factory):
    """Make variables for the tools, and for contracts that need few headers."""
    caps = tmp_path_factory.mktemp("gates") / "caps"
    shutil.copytree(REPO / "security/kisolate/caps", caps)
    shutil.copy(CASES / "frame.h", caps)
    real = (caps / "contracts/kernel.h").read_text()
    switch = re.search(r"\w*IMPORT\(kisolate_principal_switch, \(.*?\)", real)[0]
    (caps / "contracts/all.h").write_text(f"{CONTRACTS}{switch});\n")
    tools = [f"kisolate-gate-tool={host_tool('gates', 'caps')}", f"kisolate-far-tool={far_text()}"]
    return [*tools, f"kisolate-caps={caps}", "objtool=true"]


@pytest.fixture(scope="module", params=COMPILERS, ids=lambda compiler: compiler.name)
def module_in(request, configured, overrides):
    tree, environment = configured(request.param)
    plugins = tree.output / "scripts/kisolate"
    plugins.mkdir(exist_ok=True)
    for plugin in (main_plugin(request.param), stores_plugin(request.param)):
        shutil.copy(plugin, plugins)

    makefile = tree.source / "scripts/Makefile.build"
    command = ["make", "-srR", "-f", makefile, "need-modorder=1", *overrides]
    return lambda path: Module(path, tree.output, environment, command)


@pytest.fixture
def module(module_in, tmp_path):
    return module_in(tmp_path)


@pytest.mark.parametrize("parts", ["", "data.o"], ids=["one-object", "several"])
def test_gates_are_in_the_way(module, parts):
    module.write("data.S", DATA)
    assert succeeded(module.build(DRIVER, parts=parts)) == ""

    assert module.references(".ops") == {"kisolate_gate_callback"}
    assert module.references(".global_ops") == {"kisolate_gate_global_callback"}
    assert module.references(".fill") == {"host_fill"}

    start = module.references("start")
    assert start >= {"kisolate_import_host_fill", "host_peek", "kisolate_gate_callback"}
    assert "host_fill" not in start
    assert "host_fill" in module.references("kisolate_import_host_fill")

    # The module's own calls pass by the gates.
    assert "global_callback" in start
    assert "kisolate_gate_global_callback" not in start

    symbols = module.symbols()
    for body in ("callback", "global_callback"):
        (gate,) = [name for name in symbols if name.startswith(f"kisolate_gate_{body}_")]
        assert body in module.references(gate)
    (gate,) = [name for name in symbols if name.startswith("kisolate_gate_start_")]
    assert symbols["init_module"].value == symbols[gate].value != symbols["start"].value
    assert not [name for name in symbols if name.startswith("__kisolate_body_")]


def test_only_who_is_named_is_confined(module):
    code = "void f(int *to); void f(int *to) { *to = 1; }"
    marks = {"kisolate_gates", "__kisolate_check_store"}
    succeeded(module.build(code, "KISOLATE_CAPS_NAMES=probe my", asks=""))
    assert not marks & set(module.symbols())
    succeeded(module.build(None, "KISOLATE_CAPS_NAMES=e1000 my_probe"))
    assert marks <= set(module.symbols())


def test_a_changed_side_file_rebuilds(module):
    side = "void unknown(void);\n"
    succeeded(module.build(UNKNOWN_IMPORT, side=side + "HARMLESS(unknown);", parts=" "))
    assert "unknown" in module.references("f")
    built = module.object.stat().st_mtime_ns
    succeeded(module.build())
    assert module.object.stat().st_mtime_ns == built

    module.write("my-probe.contracts.h", side + "IMPORT(unknown, (void));\n")
    succeeded(module.build())
    assert "kisolate_import_unknown" in module.references("f")


@pytest.mark.parametrize("parts", ["", " "], ids=["one-object", "several"])
def test_a_change_that_only_the_gates_see_rebuilds(module, parts):
    module.write("extra.h", "HARMLESS(unknown);\n")
    side = 'void unknown(void);\n#include "extra.h"'
    succeeded(module.build(UNKNOWN_IMPORT, side=side, parts=parts))
    assert "unknown" in module.references("f")

    module.write("extra.h", "IMPORT(unknown, (void));\n")
    succeeded(module.build())
    assert "kisolate_import_unknown" in module.references("f")


def test_a_confined_module_is_not_profiled(module):
    def is_profiled(asks):
        gcov = ("CONFIG_GCOV_KERNEL=y", "CONFIG_GCOV_PROFILE_ALL=y")
        flags = "CFLAGS_GCOV=-fprofile-arcs -ftest-coverage"
        succeeded(module.build(DRIVER, *gcov, flags, asks=asks))
        return any("gcov" in name for name in module.symbols())

    assert is_profiled(asks="")
    assert not is_profiled(asks="caps")


def test_a_module_cannot_leave_its_code_to_the_linker(module):
    output = failed(module.build(DRIVER, "ccflags-y=-flto", "KISOLATE_PIC=n", asks=""))
    assert "my-probe.o cannot be built with -flto" in output


def test_a_refused_module_stays_refused(module):
    for code in (UNKNOWN_IMPORT, None):
        assert "my-probe.o: the import unknown has no contract" in failed(module.build(code))
        assert not module.object.exists()


def test_each_fault_is_named(module):
    """One module has them all, and its twin none: the tool goes on after a complaint."""
    common = """
        static int odd(int *a, int *b) { return *a + *b; }
        int (*private_hook)(int *, int *) = odd;
        extern int unknown_data;
        int shared_data;
        void f(void);
        void f(void) { kisolate_principal_switch(&unknown_data); }
    """
    faults = "EXPORT_SYMBOL(f); void (*escape)(const void *) = kisolate_principal_switch;"
    complaints = re.findall(r"kisolate: \S+: (.*)", failed(module.build(common + faults)))
    assert sorted(complaint.partition(";")[0] for complaint in complaints) == [
        "it takes the address of kisolate_principal_switch, which may only be called directly",
        "the callback odd has no contract for its prototype",
        "the export f has no contract",
        "the import unknown_data has no contract",
    ]

    side = "PRIVATE(odd); DATA(unknown_data);"
    succeeded(module.build(common + "EXPORT_SYMBOL(shared_data);", side=side))
    assert "kisolate_import_kisolate_principal_switch" in module.references("f")
    assert not [name for name in module.symbols() if name.startswith("kisolate_gate_")]


EXPORTS = """
int offered(int *to);
int withdrawn(int *to);
noinline int offered(int *to) { return *to = 1; }
int withdrawn(int *to) { return offered(to) + 1; }
EXPORT_SYMBOL(offered);
EXPORT_SYMBOL(withdrawn);
"""


def test_an_export_is_its_gate_or_is_withdrawn(module):
    side = "ENTRY(offered, int, (int *, to)); UNEXPORT(withdrawn);"
    assert succeeded(module.build(EXPORTS, side=side)) == ""

    assert module.references(".export_symbol") == {"offered"}
    assert "offered.confined" in module.references("offered")
    assert "__kisolate_check_store" in module.references("offered.confined")
    assert "offered" not in module.references("withdrawn")
    globals_ = run(["nm", "--extern-only", "--defined-only", module.object]).split()
    assert "offered" in globals_
    assert "offered.confined" not in globals_


def test_an_entry_must_match_its_function(module):
    side = "ENTRY(offered, int, (long *, to)); UNEXPORT(withdrawn);"
    output = failed(module.build(EXPORTS, side=side))
    assert "the ENTRY() of offered does not match its prototype" in output


def test_the_most_special_contract_applies(module):
    side = """
        ENTRY(callback, long, (long, number), before(host_peek(0)));
        REFINE(host_fill, (char *, to, int, size));
    """
    succeeded(module.build(DRIVER, side=side))
    gates = {name.rpartition("_")[0]: name for name in module.symbols() if name[-1:].isdigit()}
    assert "host_peek" in module.references(gates["kisolate_gate_callback"])
    assert "host_peek" not in module.references(gates["kisolate_gate_global_callback"])
    assert "kisolate_refined_host_fill" in module.references("start")


def test_a_call_out_has_a_gate_only_if_the_module_makes_one(module):
    side = "CALL_OUT(host_ops, run, (long, number));"
    gate = "kisolate_call_host_ops_run"
    succeeded(module.build(DRIVER, side=side))
    assert gate not in module.symbols()
    code = "long f(struct host_ops *ops); long f(struct host_ops *ops) { return ops->run(1); }"
    succeeded(module.build(code, side=side))
    assert gate in module.references(".rodata")


def test_a_draft_refuses_the_module_that_needs_it(module):
    side = "void unknown(void); IMPORT(unknown, (void), DRAFT(unknown));"
    succeeded(module.build(DRIVER, side=side))
    output = failed(module.build(UNKNOWN_IMPORT, side=side))
    assert "the contract of unknown is still a draft" in output


def test_a_contract_must_match_its_prototype(module):
    """SIDE_FILE has the twins."""
    side = """
        void host_clear(char *to, int size);
        IMPORT(host_clear, (char *, to, long, size));
        struct host_hook { void (*run)(const int *); };
        CALLBACK(host_hook, run, (int *, value));
    """
    output = failed(module.build("", side=side))
    assert "the contract of host_clear does not match its prototype" in output
    assert "the contract host_hook_run does not match its prototype" in output


def test_one_prototype_has_one_contract(module):
    side = "struct twin { long (*go)(long); }; CALLBACK(twin, go, (long, number));"
    output = failed(module.build("", side=side))
    assert re.search(r"contracts (twin_go|host_ops_run) and \w+ are for the same prototype", output)


def test_an_assembly_file_with_code_is_refused(module):
    """test_gates_are_in_the_way has one with data."""
    module.write("part.S", CODE)
    assert f"part.o: {UNCHECKED}" in failed(module.build("", parts="part.o"))


def test_a_module_that_is_one_assembly_file_is_refused(module):
    module.write("my-probe.S", CODE)
    module.write("Kbuild", "KISOLATE := caps\nobj-m := my-probe.o\n")
    assert f"my-probe.o: {UNCHECKED}" in failed(module.build())


def test_a_prebuilt_object_may_hold_only_data(module):
    run(["as", "-o", module.path / "blob.o_shipped"], input=CODE)
    assert f"blob.o: {UNCHECKED} prebuilt code" in failed(module.build("", parts="blob.o"))
    run(["as", "-o", module.path / "blob.o_shipped"], input=DATA)
    succeeded(module.build())


@pytest.mark.parametrize(
    ("asks", "variables", "message"),
    [
        ("cap", [], "asks for cap, but this kernel offers caps"),
        ("caps,slab", [], "asks for slab, but this kernel offers caps"),
        ("caps", ["CONFIG_KISOLATE_CAPS="], "asks for caps, but this kernel offers rerand"),
        ("rerand", ["CONFIG_KISOLATE_RERAND="], "asks for rerand, but this kernel offers caps"),
        (
            "caps",
            ["CONFIG_KISOLATE_CAPS=", "CONFIG_KISOLATE_RERAND="],
            "asks for caps, but this kernel offers nothing",
        ),
    ],
    ids=["mistyped", "one-of-two", "no-caps", "no-rerand", "neither"],
)
def test_asking_for_what_the_kernel_lacks(module, asks, variables, message):
    assert f"kisolate: KISOLATE= {message}" in failed(module.build("", *variables, asks=asks))
