# SPDX-License-Identifier: GPL-2.0
"""CONFIG_KISOLATE_CAPS_MODULES and CONFIG_KISOLATE_RERAND_MODULES, as people type them."""

import pytest

from .commands import attempt, failed, succeeded
from .compilers import SCRIPTS

PREFIX = "kisolate: CONFIG_KISOLATE_CAPS_MODULES names "
ABSENT = "this configuration builds no such module"
TESTED = {
    *("e1000", "8139too", "pcnet32", "nvme", "dm_crypt", "dm_snapshot", "dm_zero"),
    *("can", "can_bcm", "rds", "snd_intel8x0", "snd_ens1370"),
}


@pytest.fixture
def module_list(tmp_path):
    """Runs the script in a build directory that has two modules, and ext4 built in."""
    (tmp_path / "modules.order").write_text("drivers/net/e1000/e1000.o\ndrivers/md/dm-zero.o\n")
    (tmp_path / "modules.builtin").write_text("kernel/fs/ext4/ext4.ko\n")

    def call(command, value, setting="CONFIG_SMP=y", of="CAPS"):
        text = f"CONFIG_KISOLATE_{of}=y\nCONFIG_KISOLATE_{of}_MODULES={value}\n{setting}\n"
        (tmp_path / "auto.conf").write_text(text)
        script = SCRIPTS / "module-list.sh"
        return attempt([script, of, command, "auto.conf", "modules.order"], cwd=tmp_path)

    return call


@pytest.mark.parametrize(
    "value",
    [
        "e1000 dm_zero",
        "e1000,dm_zero",
        "  e1000 ,\tdm_zero, ",
        "e1000 dm-zero",
        "e1000.ko, dm-zero.ko",
        "e1000 dm-zero.ko\r",
    ],
)
@pytest.mark.parametrize("of", ["CAPS", "RERAND"])
def test_spellings(module_list, value, of):
    assert set(succeeded(module_list("names", value, of=of)).split()) == {"e1000", "dm_zero"}
    assert succeeded(module_list("check", value, of=of)) == ""


@pytest.mark.parametrize("value", ["*", "*\r", " *, e1000"])
def test_a_star_moves_all(module_list, value):
    assert succeeded(module_list("names", value, of="RERAND")).startswith("%\n")
    assert succeeded(module_list("check", value, of="RERAND")) == ""


@pytest.mark.parametrize(
    ("word", "cause"),
    [("e1*", ABSENT), ("%", ABSENT), ("tested", ABSENT), ("ext4", "only modules can move")],
)
def test_what_cannot_move_is_named(module_list, word, cause):
    assert "%" not in succeeded(module_list("names", word, of="RERAND"))
    output = failed(module_list("check", word, of="RERAND"))
    assert f'CONFIG_KISOLATE_RERAND_MODULES names "{word}"' in output
    assert cause in output


@pytest.mark.parametrize("value", ["tested", "tested\r", "e1000,tested"])
def test_tested_stands_for_a_list(module_list, value):
    assert set(succeeded(module_list("names", value)).split()) == TESTED
    assert succeeded(module_list("check", value)) == ""


@pytest.mark.parametrize(
    ("setting", "left_out"),
    [
        ("CONFIG_RDS=m", set()),
        ("CONFIG_RDS_DEBUG=y", set()),
        ("CONFIG_RDS_TCP=m", {"rds"}),
        ("CONFIG_RDS_RDMA=m", {"rds"}),
    ],
)
def test_tested_leaves_out_what_the_configuration_would_break(module_list, setting, left_out):
    assert set(succeeded(module_list("names", "tested", setting)).split()) == TESTED - left_out


def test_a_module_that_is_left_out_can_still_be_named(module_list):
    assert "rds" in succeeded(module_list("names", "tested rds", "CONFIG_RDS_TCP=m")).split()


@pytest.mark.parametrize("value", ["", " , ", "\r"])
def test_an_empty_list(module_list, value):
    assert succeeded(module_list("names", value)) == ""
    assert succeeded(module_list("check", value)) == ""


def test_tested_modules_need_not_be_built(module_list, tmp_path):
    (tmp_path / "modules.order").write_text("")
    succeeded(module_list("check", "tested"))
    assert ABSENT in failed(module_list("check", "e1000"))


@pytest.mark.parametrize("word", ["e100", "e10000", "E1000", "zero", "dm.zero", "md/dm-zero", "-n"])
def test_a_mistyped_name_is_named(module_list, word):
    assert failed(module_list("check", f"e1000 {word}")) == f'{PREFIX}"{word}", but {ABSENT}\n'


def test_each_bad_name_gets_its_cause(module_list):
    assert failed(module_list("check", "ext4.ko e1000 ext5")).splitlines() == [
        f'{PREFIX}"ext4.ko", but it is built in, and only modules can be confined',
        f'{PREFIX}"ext5", but {ABSENT}',
    ]


@pytest.mark.parametrize(
    "word",
    [
        "$(>ran)",
        "`>ran`",
        "a;>ran",
        "$(error)",
        "${HOME}",
        "*",
        "e100?",
        "%",
        "%s\\n",
        "a#b",
        "'",
        '"',
    ],
)
def test_metacharacters_stay_text(module_list, tmp_path, word):
    # Make gets the output of "names", where % would match every module.
    assert succeeded(module_list("names", f"{word} e1000")) == "e1000\n"
    assert failed(module_list("check", f"{word} e1000")) == f'{PREFIX}"{word}", but {ABSENT}\n'
    assert not (tmp_path / "ran").exists()
