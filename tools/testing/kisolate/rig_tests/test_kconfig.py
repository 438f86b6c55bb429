# SPDX-License-Identifier: GPL-2.0
import pytest
from rig import kconfig
from rig.errors import RigError

TEXT = '# Ä note\nCONFIG_A=y\n# CONFIG_B is not set\nCONFIG_C="x # \\"y\\""\nCONFIG_D=0x10\n'
SETTINGS = {"A": "y", "B": "n", "C": '"x # \\"y\\""', "D": "0x10"}


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("latin-1"),
        TEXT.rstrip().encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", " \t\n\n  ").encode(),
        TEXT.replace("A=y", "A = Y  # why").encode(),
        TEXT.replace("# CONFIG_B is not set", "CONFIG_B=n").encode(),
    ],
)
def test_reads_fragments_as_saved(tmp_path, saved):
    (tmp_path / "f").write_bytes(saved)
    assert kconfig.read_settings(tmp_path / "f") == SETTINGS


@pytest.mark.parametrize("line", ["A=y", "CONFIG_A", "CONFIG_A=yes", 'CONFIG_A="open'])
def test_bad_line_is_named(tmp_path, line):
    (tmp_path / "f").write_text(f"CONFIG_OK=y\n{line}\n")
    with pytest.raises(RigError, match=f"f:2: .*{line}"):
        kconfig.read_settings(tmp_path / "f")


def test_wanted_settings_come_last():
    merged = kconfig.merge({"A": "n", "B": "y"}, {"A": "y"})
    assert kconfig.render(merged) == b"CONFIG_B=y\nCONFIG_A=y\n"


def test_dropped():
    wanted = {"KEPT": "y", "ABSENT": "n", "LOST": "y", "RAISED": "m", "SELECTED": "n"}
    lost = kconfig.dropped(wanted, {"KEPT": "y", "RAISED": "y", "SELECTED": "y"})
    assert [line.split("=")[0] for line in lost] == [
        "CONFIG_LOST",
        "CONFIG_RAISED",
        "CONFIG_SELECTED",
    ]
