# SPDX-License-Identifier: GPL-2.0
"""The scripts that read lists: of modules, and of a module's objects."""

import re

import pytest
from plugins.compilers import SCRIPTS
from rig.toolchain import LLVM_VERSION

from .campaign import Campaign
from .damage import damage_object, damage_text
from .programs import Program
from .samples import assemble

SYMBOL = "CONFIG_KISOLATE_RERAND_MODULES"
BUILT = {b"e1000", b"dm_zero", b"can"}
DATA = '.section .rodata, "a"; data: .quad data'


@pytest.fixture
def module_list(tmp_path):
    (tmp_path / "modules.order").write_text("net/e1000.o\nmd/dm-zero.o\ncan.o\n\nodd/a+b.o\n")
    (tmp_path / "modules.builtin").write_text("kernel/fs/ext4/ext4.ko\n")

    def call(command, value=None):
        if value is not None:
            (tmp_path / "auto.conf").write_bytes(f"{SYMBOL}=".encode() + value + b"\n")
        script = Program(SCRIPTS / "module-list.sh")
        return script("RERAND", command, "auto.conf", "modules.order", cwd=tmp_path)

    return call


def test_mutants_of_a_module_list(module_list):
    causes = ["this configuration builds no such module", "it is built in, .+"]
    campaign = Campaign("list", 50, [f'kisolate: {SYMBOL} names "[!-~]+", but {c}' for c in causes])
    for dice in campaign:
        value = damage_text(dice, dice.choice([b"e1000, dm-zero.ko\tcan *", b"can , ext4"]))
        words = re.findall(rb"[^, \t\r]+", value.partition(b"\n")[0])
        names = [word.removesuffix(b".ko").replace(b"-", b"_") for word in words]
        assert campaign.judge(module_list("check", value)) == (set(names) <= BUILT | {b"*"}), value

        # Make takes this as its own text.
        expected = {name.replace(b"*", b"%") for name in names if re.fullmatch(rb"\w+|\*", name)}
        assert set(module_list("names").accepted().split()) == expected, value
    campaign.require(causes=2)


def test_every_module_of_a_distribution(module_list, tmp_path):
    names = [f"m{number}".encode() for number in range(10_000)]
    (tmp_path / "modules.order").write_bytes(b"".join(b"a/%s.o\n" % name for name in names))
    assert module_list("names", b",".join(names)).accepted().split() == names
    module_list("check").accepted()


@pytest.mark.parametrize("command", ["names", "check"])
def test_a_list_that_make_could_not_export(module_list, command):
    module_list(command, b"can " * 16384).accepted()
    assert "is longer than 65536 bytes" in module_list(command, b"can " * 16384 + b" ").refused()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("e1000\N{NO-BREAK SPACE}".encode(), '"e1000??", but this configuration builds no such'),
        (b"e10\x0000", '"e10?00", but this configuration builds no such'),
        (b"a+b", '"a+b", but a list can hold only names of letters'),
    ],
)
def test_a_name_that_make_would_never_get(module_list, value, cause):
    assert module_list("names", value).accepted() == b""
    assert cause in module_list("check").refused()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("auto.conf", f"{SYMBOL} from auto.conf"), ("modules.order", "modules modules.order")],
)
def test_a_missing_file_is_no_empty_list(module_list, name, cause, tmp_path):
    module_list("check", b"can").accepted()
    (tmp_path / name).unlink()
    assert re.fullmatch(f"kisolate: cannot read .*{cause}\n", module_list("check").refused())


@pytest.fixture(params=["readelf", f"llvm-readelf-{LLVM_VERSION}"])
def prebuilt(request, tmp_path):
    def call(*names):
        if names:
            (tmp_path / "my.mod").write_text("\n".join(names))
        outcome = Program(SCRIPTS / "prebuilt.sh")("my.mod", request.param, cwd=tmp_path)
        return outcome.output.decode().splitlines()

    return call


@pytest.mark.parametrize("name", ["a.o", "it's.o", "a\\b.o", "a b.o", "-v"])
def test_prebuilt_code_is_found_under_any_name(prebuilt, name, tmp_path):
    assemble('nop; .section .note.kisolate, "a"', tmp_path / "noted.o")
    assemble(DATA, tmp_path / name)
    assert prebuilt("noted.o", "", name) == []
    assemble("nop", tmp_path / name)
    assert prebuilt("noted.o", "", name) == [name]


def test_what_cannot_be_read_counts_as_prebuilt_code(prebuilt, tmp_path):
    assert prebuilt() == ["my.mod"]
    assert prebuilt("") == []
    (tmp_path / "directory").mkdir()
    (tmp_path / "cut.o").write_bytes(assemble("nop", tmp_path / "cut.o")[:-8])
    assemble('.section .odd, "ax", @note; nop', tmp_path / "odd.o")
    names = ["absent.o", "directory", "cut.o", "odd.o"]
    assert prebuilt(*names) == names


def test_no_mutant_with_code_passes_for_data(prebuilt, gates, tmp_path):
    """The gate tool is the judge of what has code."""
    sound, with_code = assemble(f"nop; {DATA}", tmp_path / "sound.o"), set()
    mutants = list(Campaign("prebuilt", 30, []))
    for number, dice in enumerate(mutants):
        (tmp_path / f"{number}.o").write_bytes(damage_object(dice, sound))
        if "nothing checks the stores" in gates("inputs", f"{number}.o").errors:
            with_code.add(f"{number}.o")
    assert 0 < len(with_code) < len(mutants)
    assert with_code <= set(prebuilt(*(f"{number}.o" for number in range(len(mutants)))))
