# SPDX-License-Identifier: GPL-2.0
"""The manual says, for each contract file, what a compromised driver can still do."""

import re

from rig.paths import REPO

CONTRACTS = REPO / "security/kisolate/caps/contracts"
PAGES = REPO / "Documentation/kisolate/contracts"
HEADING = "A compromised driver can still"


def contract_files(directory):
    """Any macro at the start of a line counts, so a new sort of declaration does too."""
    return {
        str(path.relative_to(directory))
        for path in directory.rglob("*.h")
        if re.search(r"^[A-Z][A-Z_]*\(", path.read_text(), re.MULTILINE)
    }


def described_files(directory):
    """Those that head an entry in that section of a page."""
    names = set()
    for page in directory.glob("*.rst"):
        section = page.read_text().partition(f"\n{HEADING}\n{'=' * len(HEADING)}\n")[2]
        section = section.partition("\n===")[0]
        for term in re.findall(r"^(``.*)\n  \S", section, re.MULTILINE):
            names.update(re.findall(r"``(\S+\.h)``", term))
    return names


def test_each_contract_file_is_described():
    files = contract_files(CONTRACTS)
    assert {"memory.h", "modules/e1000.h"} <= files
    missing = sorted(files - described_files(PAGES))
    assert not missing, f'no page in {PAGES} has these under "{HEADING}"'


def test_each_described_file_exists():
    assert described_files(PAGES) - contract_files(CONTRACTS) == set()


def test_only_a_declaration_makes_a_contract_file(tmp_path):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/widget.h").write_text("/* Its own. */\nPRIVATE(widget_step);\n")
    (tmp_path / "notation.h").write_text("#define PRIVATE(...)\n")
    assert contract_files(tmp_path) == {"modules/widget.h"}


def test_a_mention_elsewhere_describes_nothing(tmp_path):
    (tmp_path / "page.rst").write_text(
        "``before.h``\n  Text.\n\n"
        f"{HEADING}\n{'=' * len(HEADING)}\n\n"
        "``one.h``, ``modules/two.h``\n  Do as in ``inside.h``.\n\n"
        "``empty.h``\n\n"
        "Refused\n=======\n\n``after.h``\n  Text.\n"
    )
    assert described_files(tmp_path) == {"one.h", "modules/two.h"}
