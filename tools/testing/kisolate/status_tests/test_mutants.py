# SPDX-License-Identifier: GPL-2.0
"""Whatever the files hold, the result is a verdict, and printable."""

import json
import re

from fuzz_tests.campaign import Campaign
from fuzz_tests.damage import damage_text
from fuzz_tests.programs import Program

from .system import VERDICTS, System


def test_mutants(system: System, tmp_path_factory):
    system.write("proc/cmdline", 'quiet kisolate.log="e1000,dm-zero.ko" kisolate.violation=oops\n')
    system.log("policy is now oops", "e1000: caps is not in force: it has no contracts")
    system.set("domains/e1000/rerand", "pinned yes\n")
    system.set("domains/e1000/dma", "confined\n")
    files = {path: path.read_bytes() for path in sorted(system.root.rglob("*")) if path.is_file()}
    samples = files | {system.path("sites"): b"2 write in f+0x1\n[e1000]\n1 call in g\n"}
    program, scratch = Program(system.program, True), tmp_path_factory.mktemp("output")

    campaign, verdicts = Campaign("status", 80, []), set()
    for dice in campaign:
        victims = dice.sample(list(files), 2)
        for path in victims:
            path.write_bytes(damage_text(dice, samples[path]))
        options = dice.choice([[], ["--json"]])
        outcome = program(f"--root={system.root}", *options, cwd=scratch)
        assert outcome.status in range(len(VERDICTS)) and not outcome.errors, campaign.mutant
        assert re.fullmatch(rb"[ -~\n]+", outcome.output), campaign.mutant
        if options:
            assert json.loads(outcome.output)["verdict"] == VERDICTS[outcome.status]
        verdicts.add(VERDICTS[outcome.status])
        for path in victims:
            path.write_bytes(files[path])
    assert verdicts >= {"clean", "violation", "unknown"}


def test_many_lines_take_little_memory(system: System):
    system.write("proc/cmdline", "quiet\n" * 50_000 + "kisolate.log=e1000")
    system.set("sites", "1 site\n" + "more\n" * 50_000)
    outcome = Program(system.program, True)("--root=.", "--json", cwd=system.root)
    assert VERDICTS[outcome.status] == "violation"
    assert json.loads(outcome.output)["modules"]["e1000"]["policy"] == "log"
    assert outcome.output.count(b"more") == 50_000
