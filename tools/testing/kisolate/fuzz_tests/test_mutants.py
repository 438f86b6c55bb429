# SPDX-License-Identifier: GPL-2.0
"""Each command of the post-link step, on mutants: it passes, or names a cause that is known."""

import re

import pytest

from .campaign import Campaign
from .damage import damage_object, damage_text
from .samples import ASSEMBLY

DAMAGE = (
    "the section headers have the wrong size or alignment",
    "the file ends before the section headers do",
    r"the file ends before section \d+ does",
    r"two sections or headers overlap at byte \d+",
    "the names of its (sections|symbols) are in no string table",
    "the names of its (sections|symbols) have no end",
    "section 0 is not empty",
    r"the name of section \d+ is outside its table",
    r"the name of symbol \d+ is outside its table",
    "the rows of .* have the wrong size or alignment",
    "it has two symbol tables",
    "its symbols do not begin with an empty one",
    r"symbol \d+ is in a section that does not exist",
    ".* is for a section that does not exist",
    ".* has no symbol table",
    r"row \d+ of .* has a symbol that does not exist",
    r"row \d+ of .* is for a place outside its section",
)
ANY_OBJECT = (
    *(f"it is damaged: {cause}" for cause in DAMAGE),
    "this is no relocatable x86-64 object: .+",
    r"it has no sections, or more than \d+",
    ".* has relocations without addends, .+",
)
INDEX = (
    "this is no index of contracts: .+",
    "its last contract has no end",
    "a contract is for .*, which is no name",
    "the contract .* is of no known kind",
    "the contract .* has no signature",
    "the contract .* has no CFI tag",
    "the contracts .* are for the same prototype",
)
SURVEY = (
    "the import .* has no contract",
    "the callback .* has no contract for its prototype; .+",
    "the export .* has no contract; .+",
    "the export of .* does not name it .+",
    r"the ENTRY\(\) of .* does not match its prototype",
    "it calls .*, whose contract is for data",
    "it takes the address of .*, which may only be called directly",
    ".* calls a fixed address, .+",
    r"\.kcfi_traps lists a place that has no check .+",
)
BIND = (
    ".* is missing",
    ".* has no symbol",
    ".* stands for no callback of module.o",
    "it calls .*, which is no import of module.o",
    "the export of .* is no 64-bit address",
    ".* holds no relocations",
    r"define \w+ with module_init.+",
)
FAR = tuple(
    f"cannot be position-independent: .* refers to .* by {problem}.*"
    for problem in (
        *("its distance", "a relocation", "a 32-bit distance", "a 32-bit pointer"),
        *(f"its address, but that is {where}" for where in ("text", "in a table", "in private")),
    )
)
UNCHECKED = ("nothing checks the stores in .+",)

# The command, the file to damage, how many mutants, what else it may say, and how many causes.
CAMPAIGNS = {
    "inputs": ("inputs module.o", "module.o", 40, UNCHECKED, 4),
    "plan": ("plan module.o index.o", "module.o", 200, SURVEY, 14),
    "names": ("names module.o index.o", "module.o", 40, SURVEY, 4),
    "index": ("plan module.o index.o", "index.o", 150, INDEX + SURVEY, 14),
    "bind": ("bind module.o index.o gated.o", "gated.o", 150, BIND, 12),
    "stale": ("bind module.o index.o gated.o", "module.o", 50, SURVEY + BIND, 5),
    "check": ("check module.o", "module.o", 150, FAR, 12),
}


def about_an_object(causes):
    return [rf"kisolate: (module|index|gated)\.o: {cause}" for cause in (*ANY_OBJECT, *causes)]


@pytest.mark.parametrize("name", CAMPAIGNS)
def test_objects(name, gates, far_text, objects, tmp_path):
    command, victim, count, causes, required = CAMPAIGNS[name]
    program = far_text if name == "check" else gates
    program(*command.split()).accepted()

    campaign = Campaign(name, count, about_an_object(causes))
    for dice in campaign:
        (tmp_path / "gated.o").write_bytes(objects["gated.o"])
        (tmp_path / victim).write_bytes(damage_object(dice, objects[victim]))
        outcome = program(*command.split())
        if not campaign.judge(outcome):
            assert not outcome.output, campaign.mutant
        elif name == "bind" and dice.random() < 0.3:
            # What was sound enough to be changed is no less so afterwards.
            assert "damaged" not in gates("inputs", "gated.o").errors, campaign.mutant
    campaign.require(causes=required)


def without_what_may_change(text):
    text = re.sub(rb'\.error "kisolate: cannot be [^"]*"; ', b"", text)
    return re.sub(rb"(?i)\([ \t]*%[ \t]*rip[ \t]*\)|(movq|leaq)[^\w.]*", b"", text)


@pytest.mark.parametrize(
    ("command", "count"), [("rewrite", 80), ("rewrite-moving-code", 20), ("rewrite-moving", 120)]
)
def test_assembly(command, count, far_text, tmp_path):
    causes = ["this is no assembly file: it has a NUL byte", "sections are nested more than .+"]
    campaign = Campaign(command, count, [f"far-text: in.s: {cause}" for cause in causes])
    changed = 0
    for dice in campaign:
        text = damage_text(dice, ASSEMBLY.encode())
        (tmp_path / "in.s").write_bytes(text)
        outcome = far_text(command, "in.s")
        if not campaign.judge(outcome):
            continue
        changed += outcome.output != text
        # The assembler judges the syntax, so it must get to see all of it.
        if command == "rewrite":
            kept = without_what_may_change(outcome.output)
            assert kept == without_what_may_change(text), campaign.mutant
    campaign.require(causes=0)
    assert changed > campaign.count // 2
