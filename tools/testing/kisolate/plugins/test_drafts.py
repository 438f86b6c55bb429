# SPDX-License-Identifier: GPL-2.0
"""From a draft to a review, with the real Kbuild rules, gate tool and notation.

The tool is the one that the overlay has installed. Only modpost's part is made up.
"""

import re

from contract_tests.world import TOOL, finish

from .commands import failed, run, succeeded
from .test_confine import module_in, overrides

__all__ = ["module_in", "overrides"]

BUS = """
#pragma once
#include <linux/types.h>
struct port { void (*wake)(struct port *port, u32 reason); };
struct port_ops { int (*receive)(struct port *port, const u8 *data); };
int bus_attach(struct port *port, const struct port_ops *ops, void (*done)(void *));
int bus_log(struct port *port, const char *format, ...);
"""
DRIVER = """
#include "../bus.h"
static void finished(void *data) {}
static int receive(struct port *port, const u8 *data)
{
    port->wake(port, *data);
    return bus_log(port, "%d", *data);
}
static const struct port_ops ops = { .receive = receive };
int probe_attach(struct port *port);
int probe_attach(struct port *port) { return bus_attach(port, &ops, finished); }
EXPORT_SYMBOL(probe_attach);
"""
DRAFTS = {"bus_attach", "bus_log", "finished", "port_ops_receive", "probe_attach", "port_wake"}


def test_from_draft_to_review(module_in, tree, overrides, tmp_path):
    (tmp_path / "driver").mkdir()
    (tmp_path / "bus.h").write_text(BUS)
    module = module_in(tmp_path / "driver")
    caps = next(word for word in overrides if word.startswith("kisolate-caps=")).partition("=")[2]
    places = ["--kernel", module.objtree, "--contracts", f"{caps}/contracts"]
    side_file = module.path / "my-probe.contracts.h"

    def tool(command, *options):
        finished = finish(module.object, "my_probe", exports=["probe_attach"])
        return run([tree.source / TOOL, command, finished, *options], cwd="/")

    succeeded(module.build(DRIVER, module.path / "my-probe.mod", asks=""))
    side_file.unlink()
    drafts = tool("draft", *places)
    assert set(re.findall(r"DRAFT\((\w+)\)", drafts)) == DRAFTS

    side_file.write_text(drafts)
    refusal = failed(module.build(None, "KISOLATE=caps"))
    assert set(re.findall(r"the contract of (\w+) is still a draft", refusal)) == DRAFTS
    assert not module.object.exists()

    side_file.write_text(re.sub(r"DRAFT\(\w+\)", "before()", drafts))
    succeeded(module.build(None, "KISOLATE=caps"))
    assert "Without a contract in my_probe: nothing." in tool("draft", *places)
    headings = re.findall(r"^([A-Z_]+ \w+) \(my-probe.contracts.h:", tool("review", *places), re.M)
    assert headings == [
        *("ENTRY finished", "CALLBACK port_ops_receive", "ENTRY probe_attach"),
        *("IMPORT bus_attach", "IMPORT bus_log", "CALL_OUT port_wake"),
    ]
    assert re.search(r"^my-probe +3 +3 +3 +3$", tool("count"), re.M)
    assert not list((tree.source / "scripts/kisolate").rglob("__pycache__"))
