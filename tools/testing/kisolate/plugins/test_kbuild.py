# SPDX-License-Identifier: GPL-2.0
"""Which objects Kbuild gives to the plugin, and what it does when the plugin cannot work."""

from contextlib import contextmanager

import pytest

from .commands import failed, succeeded
from .compilers import CFI, CLANG, COMPILERS, GCC, RET2USR, ask_kbuild
from .trees import EVERYTHING, VARIABLES

MOVES = "RERAND RERAND_STACK RERAND_RETADDR"
GUARD_RET = "-DKISOLATE_GUARD_RET"

KBUILD = """
obj-y += plain.o spared.o chosen.o assembly.o spared_assembly.o
obj-m += module.o no_guards.o no_slab.o e1000.o near.o far_assembly.o
KISOLATE_PIC_near.o := n
KISOLATE_RET2USR_spared.o := n
KISOLATE_RET2USR_spared_assembly.o := n
KISOLATE_RET2USR_chosen.o := y
KISOLATE_RET2USR_no_guards.o := n
KISOLATE_SLAB_no_slab.o := n
KISOLATE_CFI_no_guards.o := n
KISOLATE_CFI_RETURNS_spared.o := n
KISOLATE_CFI_RETURNS_spared_assembly.o := y
"""
SOURCES = (
    "plain.c spared.c chosen.c assembly.S spared_assembly.S module.c no_guards.c no_slab.c e1000.c"
    " near.c far_assembly.S"
)


@pytest.fixture(scope="module")
def probes(tree):
    """Two directories in the tree, the second of which opts out as a whole."""
    opt_out = "".join(f"KISOLATE_{name} := n\n" for name in ("RET2USR", *CFI, "SLAB", "PIC"))
    for name, kbuild in (("probe", KBUILD), ("spared_probe", KBUILD + opt_out)):
        directory = tree.source / name
        directory.mkdir()
        (directory / "Kbuild").write_text(kbuild)
        for source in SOURCES.split():
            (directory / source).touch()


@pytest.fixture(scope="module", params=COMPILERS, ids=lambda compiler: compiler.name)
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def flags_of(configured, probes, compiler):
    tree, environment = configured(compiler)
    return lambda directory, name: tree.compile_command(environment, directory, name)


def test_fragment_turns_everything_on(configured, compiler):
    tree, _ = configured(compiler)
    assert tree.enabled() >= EVERYTHING


@contextmanager
def changed(source):
    original = source.rename(source.with_name("original"))
    try:
        source.write_text(original.read_text() + "\n")
        yield
    finally:
        original.replace(source)


def plugin_in(flags):
    plugins = [flag for flag in flags if "plugin=" in flag and "/kisolate_" in flag]
    return plugins[0].partition("=")[2] if plugins else None


def emitted(flags):
    """What the plugin is asked for."""
    return "".join(flag.partition("-emit=")[2] for flag in flags)


def is_guarded(flags):
    return "ret2usr" in emitted(flags) or GUARD_RET in flags


@pytest.mark.parametrize(
    ("directory", "name", "guarded"),
    [
        ("probe", "plain.o", True),
        ("probe", "assembly.o", True),
        ("probe", "module.o", True),
        ("probe", "no_slab.o", True),
        ("probe", "spared.o", False),
        ("probe", "spared_assembly.o", False),
        ("probe", "no_guards.o", False),
        ("spared_probe", "plain.o", False),
        ("spared_probe", "assembly.o", False),
        ("spared_probe", "chosen.o", True),
    ],
)
def test_opt_outs(flags_of, directory, name, guarded):
    assert is_guarded(flags_of(directory, name)) == guarded


@pytest.mark.parametrize(
    ("directory", "name", "features"),
    [
        ("probe", "module.o", f"RET2USR TAGS CFI CFI_RETURNS {MOVES} SLAB PIC"),
        ("probe", "no_guards.o", f"TAGS CFI_RETURNS {MOVES} SLAB PIC"),
        ("probe", "no_slab.o", f"RET2USR TAGS CFI CFI_RETURNS {MOVES} PIC"),
        ("probe", "near.o", "RET2USR TAGS CFI CFI_RETURNS SLAB"),
        ("spared_probe", "module.o", "TAGS"),
    ],
)
def test_a_modules_note_claims_only_what_it_got(flags_of, directory, name, features):
    mask = "+KISOLATE_NOTE_".join(["0", *features.split()])
    assert f"-DKISOLATE_BUILT_WITH={mask}" in flags_of(directory, name)


@pytest.mark.parametrize(
    ("directory", "name", "parts"),
    [
        ("probe", "plain.o", "ret2usr+tags+marks+calls+returns+origins"),
        ("probe", "spared.o", "tags+marks+calls+origins"),
        ("probe", "no_guards.o", "tags+marks+far+returns+origins+arguments+encrypt"),
        ("probe", "near.o", "ret2usr+tags+marks+calls+returns+origins"),
        ("spared_probe", "plain.o", "tags+marks+origins"),
        ("arch/x86/entry/vdso", "vclock_gettime.o", ""),
        ("drivers/firmware/efi/libstub", "mem.o", ""),
    ],
)
def test_cfi_opt_outs_keep_the_tags(flags_of, directory, name, parts):
    assert emitted(flags_of(directory, name)) == parts


@pytest.mark.parametrize(
    ("directory", "name", "parts"),
    [
        ("probe", "e1000.o", "ret2usr+tags+marks+far+calls+returns+arguments+encrypt"),
        ("spared_probe", "e1000.o", "tags+marks+calls+returns"),
        ("probe", "module.o", "ret2usr+tags+marks+far+calls+returns+origins+arguments+encrypt"),
    ],
)
def test_a_confined_module_checks_stores_and_keeps_cfi(flags_of, directory, name, parts):
    flags = flags_of(directory, name)
    assert emitted(flags) == parts
    assert any("/stores_" in flag for flag in flags) == (name == "e1000.o")


@pytest.mark.parametrize(
    ("directory", "name", "stop"),
    [
        ("probe", "module.o", "-S"),
        ("probe", "far_assembly.o", "-E"),
        ("probe", "near.o", "-c"),
        ("probe", "plain.o", "-c"),
        ("probe", "assembly.o", "-c"),
        ("spared_probe", "module.o", "-c"),
        ("spared_probe", "far_assembly.o", "-c"),
    ],
)
def test_only_modules_go_through_the_filter(flags_of, directory, name, stop):
    flags = flags_of(directory, name)
    assert flags[-4] == stop
    assert ("-DKISOLATE_FAR" in flags) == (stop == "-E")


@pytest.mark.parametrize(
    "name",
    [
        "scripts/kisolate/pic/rewrite.c",
        "scripts/kisolate/elf/object.h",
        "security/kisolate/pic/sections.h",
    ],
)
def test_a_change_to_far_text_changes_the_command_lines(tree, name):
    def commands():
        steps = ("$(call kisolate-assemble,case.o)", "$(kisolate-check-far)")
        module = "$(eval part-of-module := y)"
        return [ask_kbuild(GCC, ("PIC",), ".", module + step, tree.source) for step in steps]

    before = commands()
    with changed(tree.source / name):
        assert all(old != new for old, new in zip(before, commands(), strict=True))
    assert commands() == before


@pytest.mark.parametrize(
    ("directory", "name", "checked"),
    [
        ("probe", "assembly.o", False),
        ("probe", "spared_assembly.o", True),
        ("arch/x86/lib", "memcpy_64.o", True),
        ("arch/x86/lib", "getuser.o", True),
        ("arch/x86/lib", "cmpxchg16b_emu.o", False),
    ],
)
def test_assembly_checks_its_callers_on_request(flags_of, directory, name, checked):
    assert ("-DKISOLATE_RET_CALLER" in flags_of(directory, name)) == checked


@pytest.mark.parametrize(
    ("directory", "name", "guarded"),
    [
        ("arch/x86/entry/vdso", "vclock_gettime.o", False),
        ("arch/x86/entry/vdso", "vdso32/system_call.o", False),
        ("arch/x86/entry/vdso", "vma.o", True),
        ("arch/x86/purgatory", "purgatory.o", False),
        ("arch/x86/purgatory", "entry64.o", False),
        ("drivers/firmware/efi/libstub", "mem.o", False),
        ("arch/x86/boot/compressed", "string.o", False),
        ("arch/x86/boot/compressed", "head_64.o", False),
        ("arch/x86/boot", "main.o", False),
        ("arch/x86/realmode/rm", "video-mode.o", False),
        ("arch/x86/realmode/rm", "trampoline_64.o", False),
        ("arch/x86/realmode", "init.o", True),
        ("arch/x86/lib", "retpoline.o", False),
        ("arch/x86/lib", "memcpy_64.o", True),
    ],
)
def test_only_code_at_kernel_addresses_is_guarded(flags_of, directory, name, guarded):
    assert is_guarded(flags_of(directory, name)) == guarded


@pytest.mark.parametrize(
    "name",
    [
        "scripts/kisolate/{}/loads.cpp",
        "scripts/kisolate/{}/plugin.h",
        "scripts/kisolate/sequences.h",
        "include/kisolate/guards.h",
    ],
)
def test_a_plugin_change_changes_the_command_line(tree, compiler, flags_of, name):
    def plugin_now():
        return plugin_in(ask_kbuild(compiler, RET2USR, ".", "$(_c_flags)", tree.source))

    assert plugin_now() == plugin_in(flags_of("probe", "plain.o"))
    with changed(tree.source / name.format(compiler.plugin_sources)):
        other = plugin_now()
    assert other not in (None, plugin_now())


def test_an_external_module_needs_the_kernels_compiler(configured, compiler, tmp_path):
    tree, _ = configured(compiler)
    (tmp_path / "Kbuild").touch()
    right = [*VARIABLES[compiler], f"M={tmp_path}", "./"]
    wrong = CLANG if compiler == GCC else GCC

    output = failed(tree.make(*right, f"CC={wrong.command}"))
    assert "kisolate: modules for this kernel must be built with" in output
    assert f"CC={wrong.command}" in output
    succeeded(tree.make(*right))
