# SPDX-License-Identifier: GPL-2.0
"""What the draft command finds lacking, and from which prototypes it drafts."""

import re

import pytest

from .world import DRIVER, write

IMPORTS = (
    "IMPORT(toy_register, (struct toy *, toy, const struct toy_ops *, ops), DRAFT(toy_register));",
    "IMPORT(toy_defer, (typeof(void (*)(void *)), arg1, void *, ret2), DRAFT(toy_defer));",
    "VARIADIC_IMPORT(toy_log, (struct toy *, toy, const char *, format), (int)0, DRAFT(toy_log));",
    "/* Or HARMLESS(toy_crc);",
    "IMPORT(toy_crc, (const char *, bytes), DRAFT(toy_crc));",
    "/* DATA(toy_ticks); for reading long toy_ticks */",
    "/* mystery: no prototype was found */",
)
SEND = "CALLBACK(toy_ops, send, (struct toy *, toy, const void *, data), DRAFT(toy_ops_send));"
WAKE = "CALL_OUT(toy, wake, (struct toy *, toy, u32, reason), DRAFT(toy_wake));"


def test_from_the_sources(world):
    text = world.run("draft", world.module(exports=["drv_attach"])).text
    assert "imports: 6, callbacks: 3, exports: 1, kinds of indirect call: 1." in text
    for draft in (*IMPORTS[:-1], SEND, WAKE):
        assert draft in text
    assert "#include <linux/toy.h>" in text
    assert "IMPORT(mystery, (void), DRAFT(mystery));" in text
    assert "ENTRY(drv_later, void, (void *, data), DRAFT(drv_later));" in text
    assert "ENTRY(drv_attach, int, (struct toy *, toy), DRAFT(drv_attach));" in text
    assert "/* PRIVATE(first);" in text
    for covered in ("toy_start", "pause", "drv_open", "init_module", "linux/types.h"):
        assert covered not in text


def test_from_the_headers_and_the_tags(world):
    text = world.run("draft", world.module(records=False)).text
    for draft in (*IMPORTS, SEND, WAKE):
        assert draft in text
    assert "ENTRY(drv_later, void, (void *, arg1), DRAFT(drv_later));" in text
    assert "drv_open" not in text


def test_without_tags(world):
    text = world.run("draft", world.module(tags=False)).text
    assert SEND in text
    assert "/* PRIVATE(first);" in text
    assert "In drv_open, drv_send: no prototype was found" in text


def test_without_any_prototype_every_name_is_listed(world):
    module = world.module(records=False, tags=False, exports=["drv_attach"])
    text = world.run("draft", module, kernel=False).text
    assert "No prototypes were found: give --kernel or --btf." in text
    for name in ("toy_register", "mystery", "drv_send", "drv_attach"):
        assert f"/* {name}: no prototype was found" in text
    assert "DATA(toy_ticks)" in text


@pytest.mark.parametrize("records", [True, False])
def test_a_draft_grants_nothing(world, records):
    output = world.run("draft", world.module(records=records, exports=["drv_attach"])).output
    code = re.sub(r"/\*.*?\*/|#include.*?\n", "", output, flags=re.S)
    for statement in code.split(";")[:-1]:
        assert re.search(r",\s+DRAFT\(\w+\)\)$|^\s*struct \w+$", statement)
    assert max(len(line.expandtabs()) for line in output.splitlines() if "/tmp" not in line) <= 100


def test_the_side_file_counts_and_its_drafts_are_named(world):
    module = world.module(exports=["drv_attach"])
    side = write(world.home / "drv.contracts.h", world.run("draft", module).output)
    text = world.run("draft", module).text
    assert "imports: 1, callbacks: 1." in text
    assert re.search(
        r"Still drafts: mystery \(drv.contracts.h:\d+\),.* toy_ops_send .* toy_wake", text
    )

    edited = re.sub(r"DRAFT\(\w+\)", "before()", side.read_text())
    write(side, f"{edited}DATA(toy_ticks);\nPRIVATE(first);\n")
    assert "Without a contract in drv: nothing." in world.run("draft", module).text
    assert "drafts" not in world.run("draft", module).text


def test_contracts_that_macros_make_and_other_modules_side_files(world):
    write(world.contracts / "modules/other.h", "HARMLESS(toy_crc);")
    write(
        world.contracts / "modules/drv.h",
        """
        #define TOY(name, ...) IMPORT(toy_##name, (__VA_ARGS__), before(a(); b(")")))
        TOY(register, struct toy *, toy, const struct toy_ops *, ops);
        /* HARMLESS(toy_log); */
        typedef int (*sender)(struct toy *, const void *);
        CALLBACK_TYPE(send, sender, (struct toy *, toy, const void *, data));
        UNEXPORT(drv_attach);
        """,
    )
    text = world.run("draft", world.module(exports=["drv_attach"])).text
    assert not re.search("toy_register|For drv_send|drv_attach", text)
    assert "DRAFT(toy_crc)" in text
    assert "DRAFT(toy_log)" in text


def test_a_confined_module_lacks_only_what_has_been_lost(world):
    module = world.module(uses=["Itoy_start", "Hpause", "Ctoy_ops_open"])
    assert "Without a contract in drv: nothing." in world.run("draft", module).text
    module = world.module(uses=["Itoy_register", "Ctoy_ops_send", "Ocall_toy_wake", "Pfirst"])
    text = world.run("draft", module).text
    for draft in (IMPORTS[0], SEND, WAKE, "PRIVATE(first)"):
        assert draft in text


def test_a_source_that_no_longer_compiles_is_mentioned(world):
    module = world.module()
    write(world.home / "drv.c", f"{DRIVER}\n#include <linux/gone.h>\n")
    assert re.search(r"Some may be missing: .*linux/gone.h", world.run("draft", module).text)


def test_the_kernel_is_found_above_the_module(world):
    world.home = world.kernel / "drivers"
    assert SEND in world.run("draft", world.module(), kernel=False).text
