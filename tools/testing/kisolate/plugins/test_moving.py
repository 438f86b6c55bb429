# SPDX-License-Identifier: GPL-2.0
"""What the build adds to a moving module: its private variables, and the rows for the gate."""

import struct

import pytest
from coverage_report.elf import Elf

from .commands import attempt, failed, run
from .compilers import CLANG, COMPILERS, GCC, Build, ask_kbuild, far_text, main_plugin

every_compiler = pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler.name)

VARIABLES = """
static int zeroed, preset = 7, indexed[2], passed, pointed_at;
static char flag;
static long *pointer = (long *)&pointed_at;
static struct { long a, b; } large;
static int elsewhere __attribute__((section(".data..read_mostly")));
int global;
void use(void *);

long touch(int n)
{
	zeroed += n, preset += n, indexed[n]++, flag ^= n, large.a += n, large.b -= n;
	elsewhere += n, global += n, pointed_at += n, pointer += n;
	use(&passed);
	return zeroed + preset + indexed[0] + flag + large.a + large.b + elsewhere + *pointer;
}
"""

FUNCTIONS = """
struct large { long words[3]; };
long none(long a, long b, long c, long d, long e, long f) { return a + f; }
long two(long a, long b, long c, long d, long e, long f, long g, int h) { return g + h; }
long copied(struct large large) { return large.words[2]; }
long variadic(int count, ...) { return count; }
static __attribute__((noinline)) long direct(long a) { asm volatile(""); return a; }
static long taken(long a) { return direct(a) + 1; }
void *pointer = taken;
"""


def rewritten(compiler, tmp_path, source, command, *flags):
    assembly = tmp_path / "in.s"
    run([*Build(compiler).command(()), *flags, "-S", "-x", "c", "-o", assembly, "-"], input=source)
    assemble = [compiler.command, "-c", "-x", "assembler", "-o", tmp_path / "out.o", "-"]
    run(assemble, input=run([far_text(), command, assembly]))
    return Elf(tmp_path / "out.o")


def symbols_in(elf, section):
    names = [section.name for section in elf.sections]
    index = names.index(section) if section in names else None
    return {symbol.name for symbol in elf.symbols if symbol.section == index and symbol.name}


def flags_for(compiler, names, *features, more=()):
    objtree = main_plugin(compiler).parents[2]
    variables = ["part-of-module=y", "__modname=probe", f"KISOLATE_RERAND_NAMES={names}", *more]
    features = ("PIC", "RERAND", *features)
    flags = ask_kbuild(compiler, features, objtree, "$(_c_flags)", variables=variables)
    return [flag for flag in flags if flag != "-include" and not flag.endswith("note.h")]


@every_compiler
@pytest.mark.parametrize("debug", ["-g0", "-g"])
def test_only_scalars_that_are_loaded_and_stored_are_private(compiler, debug, tmp_path):
    elf = rewritten(compiler, tmp_path, VARIABLES, "rewrite-moving", debug)
    private = symbols_in(elf, ".data..private")
    # Clang splits a structure that it knows all uses of.
    assert {name for name in private if not name.startswith("large.")} == {
        *("zeroed", "preset", "flag", "pointer")
    }


@every_compiler
@pytest.mark.parametrize("command", ["rewrite", "rewrite-moving-code"])
def test_otherwise_none_is(compiler, command, tmp_path):
    assert not symbols_in(rewritten(compiler, tmp_path, VARIABLES, command), ".data..private")


@pytest.mark.parametrize(
    ("operand", "is_marked"), [("1f(%rip)", True), (".Lhere(%rip)", True), ("0(%rip)", False)]
)
def test_loading_a_label_is_marked(operand, is_marked, tmp_path):
    (tmp_path / "in.s").write_text(f"leaq {operand}, %rax\n1:\n.Lhere: nop\n")
    output = run([far_text(), "rewrite-moving", tmp_path / "in.s"])
    assert (".init_kisolate_labels" in output) == is_marked


@every_compiler
def test_rows_say_what_is_on_the_stack(compiler, tmp_path):
    elf = rewritten(compiler, tmp_path, FUNCTIONS, "rewrite-moving", *flags_for(compiler, "%"))
    index = [section.name for section in elf.sections].index(".init_kisolate_arguments")
    table = elf.sections[index]
    data = elf.path.read_bytes()[table.offset : table.offset + table.size]
    # Clang's plugin allows for padding in front of the structure.
    copied = 4 if compiler == CLANG else 3
    assert sorted(words for _, words in struct.iter_unpack("<qq", data)) == [-1, 0, 0, 2, copied]


@every_compiler
@pytest.mark.parametrize(
    ("names", "features", "keys"),
    [("%", ["RERAND_RETADDR"], 1), ("probe", ["RERAND_RETADDR"], 1), ("%", [], 0)],
)
def test_a_module_that_encrypts_has_a_key(compiler, names, features, keys, tmp_path):
    flags = flags_for(compiler, names, *features)
    elf = rewritten(compiler, tmp_path, FUNCTIONS, "rewrite-moving", *flags)
    assert len(symbols_in(elf, ".kisolate_key")) == keys
    assert ("MUST_MOVE" in " ".join(flags)) == (names == "probe")


@pytest.mark.parametrize(
    ("variables", "has_nop"),
    [
        (["KBUILD_CFLAGS=-pg"], False),
        ([], True),
        (["KBUILD_CFLAGS=-pg", "ccflags-remove-y=-pg"], True),
        (["KBUILD_CFLAGS=-pg", "target-stem=case", "CFLAGS_REMOVE_case.o=-pg"], True),
    ],
)
def test_a_function_without_an_ftrace_site_can_take_a_kprobe(variables, has_nop):
    more = ["CONFIG_KPROBES=y", "CONFIG_FUNCTION_TRACER=y", *variables]
    flags = flags_for(GCC, "%", "RERAND_RETADDR", more=more)
    assert any("+nop" in flag for flag in flags) == has_nop


@every_compiler
@pytest.mark.parametrize("debug", [False, True], ids=["plain", "debug"])
@pytest.mark.parametrize("padding", ["0", "11,11", "16,16"])
def test_the_ftrace_site_comes_before_the_encryption(compiler, padding, debug):
    command = Build(compiler, thunks=True, debug=debug).command(())
    command += [*flags_for(compiler, "%", "RERAND_RETADDR"), "-S", "-xc", "-", "-o-"]
    source = "int next(int value) { return value + 1; }"
    assembly = run([*command, f"-fpatchable-function-entry={padding}"], input=source)
    assert assembly.index("__fentry__") < assembly.index("__kisolate_key(")


@every_compiler
def test_a_tail_call_is_refused_if_it_would_stay_encrypted(compiler):
    source = "void other(void); void jumps(void) { other(); }"
    command = [*Build(compiler).command(()), *flags_for(compiler, "%", "RERAND_RETADDR")]
    command += ["-S", "-x", "c", "-o", "/dev/null", "-"]
    run(command, input=source)
    output = failed(attempt([*command, "-foptimize-sibling-calls"], input=source))
    assert "return address encrypted" in output


@every_compiler
def test_functions_that_are_alike_each_decrypt(compiler):
    body = "(long n) { for (int i = 0; i < n; i++) use(i), use(n), use(i * n), use(i + n); }"
    source = f"void use(long); void first{body} void second{body}"
    command = [*Build(compiler).command(()), *flags_for(compiler, "%", "RERAND_RETADDR")]
    assembly = run([*command, "-Os", "-S", "-x", "c", "-o", "-", "-"], input=source)
    assert assembly.count("__kisolate_key") >= 4


@every_compiler
def test_a_module_that_is_not_named_is_built_as_before(compiler):
    assert "RERAND" not in " ".join(flags_for(compiler, "other probe2", "RERAND_RETADDR"))
