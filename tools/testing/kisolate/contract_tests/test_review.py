# SPDX-License-Identifier: GPL-2.0
"""The review and count commands, on the real actions.h."""

import re

import pytest
from contract_tools import effects
from contract_tools.catalog import Catalog, Kind
from rig.paths import REPO

from .world import CONTRACTS, tool, write

REAL = REPO / "security/kisolate/caps/contracts"
HELPERS = """
#define STATS KISOLATE_FIELD(struct toy, mtu), KISOLATE_FIELD(struct toy, stats)
#define GIVE(object, member) give_field((object)->member)
static __always_inline void for_fields(struct toy *it, bool (*action)(const void *, size_t))
{
    action(FIELD(it->mtu));
}
static void give_own(struct toy *toy)
{
    struct kisolate_principal *heir = __heir();

    kisolate_give_write(heir, FIELD(toy->mtu), 0);
    give_ref(toy, toy);
}
#define TOY_FIELD(member) KISOLATE_FIELD(struct toy, member)
static const struct kisolate_field numbers[] __maybe_unused = { TOY_FIELD(mtu), };
static const struct kisolate_field parts[] = { TOY_FIELD(mtu), TOY_FIELD(stats) };
static void give_table(void *object, const struct kisolate_field *fields)
{
    give_write(object + fields[i].offset, fields[i].size);
}
static void give_sent(struct toy_stats *stats) { give_field(stats->sent); }
static void give_again(struct toy *toy) { if (toy) give_again(toy); give_sent(&toy->stats); }
"""


@pytest.fixture
def review(world):
    for name in ("actions.h", "notation.h"):
        write(world.contracts / name, (REAL / name).read_text())
    write(world.contracts / "all.h", f'#include "actions.h"\n{CONTRACTS}')

    def of(clauses, **options):
        contract = f"ENTRY(drv_send, int, (struct toy *, toy, u32 *, data), {clauses});"
        write(world.home / "drv.contracts.h", HELPERS + contract)
        text = world.run("review", world.module(uses=["Eentry_drv_send"]), **options).text
        return text.split("Wide grants =========== ")

    return of


@pytest.mark.parametrize(
    ("clauses", "effect"),
    [
        ("", "runs as the shared principal"),
        ("principal(toy, toy)", "runs as the holder of REF(toy, toy)"),
        ("before(give_field(toy->mtu))", "may write toy->mtu"),
        ("before(give_field(toy->users))", "may write toy->users"),
        ("before(GIVE(toy, mtu))", "may write toy->mtu [GIVE]"),
        ("before(for_fields(toy, give_write))", "may write toy->mtu [for_fields]"),
        ("before(for_fields(toy, kisolate_revoke_write))", "loses toy->mtu [for_fields]"),
        ("after(if (ret) give_again(toy))", "may write toy->stats.sent [give_again > give_sent]"),
        ("before(give_own(data))", "may write data->mtu [give_own] gets REF(toy, data) [give_own]"),
        ("before(answer(kisolate_send(toy)))", "goes to kisolate_send()"),
        ("before(give_table(toy, numbers))", "may write toy->mtu [give_table > TOY_FIELD]"),
        ("before(lend_field(toy_of(data)->mtu))", "is lent toy_of(data)->mtu"),
        ("before(lend_while(toy, toy, data, 0))", "is lent REF(toy, toy)"),
        ("before(revoke_field(toy->stats))", "loses toy->stats"),
        ("before(kisolate_give_write(other, FIELD(toy->mtu), 0))", "toy->mtu, for other"),
        ("before(const int *count = peek(toy); lend_object(count))", "is lent *count"),
        ("before(lend_object(data))", "is lent *data"),
        ("before(if (!give_ref(toy, toy)) answer(1))", "gets REF(toy, toy)"),
        ('before(require(toy, toy, "give_call(it)"))', 'needs "give_call(it)"'),
        ("before(kisolate_give_new(toy))", "gets what kisolate_give_new(toy) grants"),
    ],
)
def test_narrow_grants(review, clauses, effect):
    body, wide = review(clauses)
    assert effect in body
    assert wide == "None"


@pytest.mark.parametrize(
    ("clause", "warning"),
    [
        ("lend_object(toy)", "is lent a whole struct toy: *toy"),
        ("give_write(toy, sizeof(struct toy))", "may write all of toy"),
        ("give_write(toy, toy->mtu)", "may write a struct toy from its start"),
        ("give_field(toy->stats)", "may write a whole struct toy_stats: toy->stats"),
        ("give_fields(toy, STATS)", "may write a whole struct toy_stats: toy->stats"),
        ("give_table(toy, parts)", "may write a whole struct toy_stats: toy->stats"),
        ("lend_field(toy_of(data)->stats)", "is lent a whole struct toy_stats"),
        ("give_field(toy->counts)", "may write a whole struct atomic_t: toy->counts"),
        ("lend(&toy->mtu, sizeof(*toy) - offsetof(struct toy, mtu))", "from mtu to its end"),
        ("reach_all_instances()", "reaches what any instance holds"),
        ("reach_group()", "reaches what the instances of its group hold"),
        ("share_allocations()", "its allocations go to the shared principal"),
        ("as_shared(give_again(toy))", "every instance may write toy->stats.sent"),
        ("kisolate_give_write(kisolate_gates.shared, data, 4, 0)", "every instance may write data"),
        ("give_call(toy->wake)", "CALL, with any arguments, for toy->wake"),
        ("give_ref(call, data)", "CALL, with any arguments, for data"),
    ],
)
def test_wide_grants(review, clause, warning):
    body, wide = review(f"before({clause})")
    assert " WIDE " in body
    assert re.match(f"drv_send: .*{re.escape(warning)}", wide)


def test_it_says_what_it_cannot_see_without_types(review):
    body, wide = review("before(lend_object(toy))", kernel=False)
    assert "a field that is a structure goes unflagged" in body
    assert "a whole struct toy" in wide


def test_only_the_contracts_in_use_are_shown(world):
    side = """
        IMPORT(toy_register, (struct toy *, toy, const struct toy_ops *, ops));
        IMPORT(toy_defer, (void *, data), before(reach_all_instances()));
        CALL_OUT(toy, wake, (struct toy *, toy), before(check_callee(callee == toy->wake)));
    """
    path = write(world.home / "elsewhere.h", side)
    module = world.module(uses=["Itoy_start", "Itoy_register", "Hpause", "Ocall_toy_wake"])
    assert "were not found: toy_register, toy_wake." in world.run("review", module).errors

    text = world.run("review", module, "--side-file", path).text
    assert "IMPORT toy_start (all.h:6) needs REF(toy, toy)" in text
    assert "IMPORT toy_register (elsewhere.h:2) unchecked struct toy *toy It calls" in text
    assert "may call the pointer, if callee == toy->wake" in text
    assert re.search(r"It calls with any arguments =+ pause", text)
    assert "toy_defer" not in text


@pytest.mark.parametrize(
    ("macro", "clauses", "is_flagged"),
    [
        ("IMPORT", "before()", True),
        ("IMPORT", "before(check_ref(toy, toy))", False),
        ("IMPORT", "before(pause(1); answer(0))", False),
        ("IMPORT", "before(if (*format) answer(0))", True),
        ("IMPORT", "before(if (*format) { pause(1); answer(0); })", True),
        ("VARIADIC_IMPORT", "toy_vlog(toy, format, arguments), before()", True),
        ("VARIADIC_IMPORT", "toy_vlog(toy, format, arguments), before(check_object(toy))", False),
    ],
)
def test_unchecked_pointers(world, macro, clauses, is_flagged):
    contract = f"{macro}(toy_log, (struct toy *, toy, const char *, format), {clauses});"
    write(world.home / "drv.contracts.h", contract)
    text = world.run("review", world.module(uses=["Itoy_log"])).text
    assert re.findall(r" unchecked (.*?) Wide", text) == ["struct toy *toy"] * is_flagged


def test_the_kinds_are_those_of_the_gate_tool():
    header = (REPO / "scripts/kisolate/caps/gates.h").read_text()
    assert set(re.findall(r"CONTRACT_\w+\s*= '(.)'", header)) == {kind.value for kind in Kind}


def test_every_real_contract_is_read_and_can_be_reviewed():
    for side_file in sorted(REAL.glob("modules/*.h")):
        catalog = Catalog(REAL, [side_file])
        own = [contract for contract in catalog.contracts if contract.file == side_file]
        assert own, side_file
        for contract in own:
            effects.effects_of(contract, catalog, catalog.declarations)

    catalog = Catalog(REAL, [])
    found = {
        contract.name: effects.effects_of(contract, catalog, catalog.declarations)
        for contract in catalog.contracts
    }
    for file in {contract.file for contract in catalog.contracts}:
        assert set(re.findall(r"^IMPORT\((\w+),", file.read_text(), re.M)) <= found.keys()
    assert effects.Effect(effects.WRITES, "ret->mtu") in found["alloc_etherdev_mqs"]
    assert effects.WIDE in [effect.verb for effect in found["ethtool_ops_get_drvinfo"]]


def test_count(world):
    common = ["Ikfree", "Hpause", "Vjiffies", "S__fentry__", "Cmodule_init", "Eentry_show"]
    own = ["Iown", "Rown", "Eentry_serve", "Pinside", "Ocall_toy_wake"]
    server = world.module("void serve(void) {}", "server", exports=["serve"], uses=common + own)
    client = world.module("", "client", uses=[*common, "Iserve"])
    assert tool("count", server, client).output == (
        "====== ========= ====== ================= ======\n"
        "Module Functions Unique Function pointers Unique\n"
        "====== ========= ====== ================= ======\n"
        "server         4      1                 3      2\n"
        "client         3      0                 2      1\n"
        "Total          4                        4\n"
        "====== ========= ====== ================= ======\n"
    )
    assert "the module client is given twice" in tool("count", client, client).errors
