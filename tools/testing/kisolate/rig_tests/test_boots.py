# SPDX-License-Identifier: GPL-2.0
import subprocess
from itertools import pairwise

import pytest
from rig import matrix
from rig.boots import boots_for, load_boots
from rig.errors import RigError
from rig.kernel import Kernel
from rig.paths import CONFIGS
from rig.qemu import command_line
from rig.suite import Tally

HEAD = '[[boot]]\nname = "a"\nkernels = ["hardened-full"]\n'


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "boots.toml").write_text(text)
        return load_boots((tmp_path / "boots.toml",))

    return from_text


def test_every_tested_kernel_has_boots():
    for name in ("hardened-full", "hardened-minimal", "stock-full"):
        assert boots_for(Kernel.parse(name), load_boots(), slow=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEAD + "test = 1", "unknown key 'test'"),
        (HEAD + 'tests = "1"', "tests must be of type int"),
        (HEAD + "tests = 1\nrun = [1]", "list of strings"),
        (HEAD + 'run = ["true"]', "checks nothing"),
        (HEAD + 'panic = "("', "boot a: missing"),
        (HEAD + 'tests = 1\nfirmware = "bios"', "firmware"),
        (HEAD + 'tests = 1\ncards = ["ne2k"]', "unknown card 'ne2k'"),
        (HEAD + 'tests = 1\niommu = "intel"', "iommu must be of type bool"),
        (HEAD.replace("full", "ful") + "tests = 1", "unknown kernel 'hardened-ful'"),
        ((HEAD + "tests = 1\n") * 2, "has this name"),
        ("[[boot]]\ntests = 1", "name is missing"),
        ("[[boots]]", "expected"),
        ("[[boot", "cannot read"),
    ],
)
def test_mistake_is_named(load, text, expected):
    with pytest.raises(RigError, match=expected):
        load(text)


def test_script_runs_all_commands_and_keeps_a_failure(load, tmp_path):
    (boot,) = load(HEAD + """tests = 1\nrun = ["exit 3", "echo 'a  $b'"]""")
    script = boot.script().replace("/kselftest", ".")
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "# failed: exit 3\na  $b\n")


@pytest.mark.parametrize(
    ("keys", "kernel", "slow", "applies"),
    [
        ("", "hardened-minimal", True, False),
        ("slow = true", "hardened-full", False, False),
        ("slow = true", "hardened-full", True, True),
        ('needs = ["OFF"]', "hardened-full", False, True),
        ('needs = ["OFF"]', "hardened-full+x", False, False),
        ('needs = ["ON", "!OFF"]', "hardened-full+x", False, True),
        ('needs = ["!ON"]', "hardened-full+x", False, False),
        ('needs = ["FAILSLAB"]', "hardened-full", True, False),
    ],
)
def test_which_boots_apply(load, keys, kernel, slow, applies):
    kernel = Kernel.parse(kernel)
    kernel.build_dir.mkdir(parents=True)
    (kernel.build_dir / ".config").write_text("CONFIG_ON=y\n")
    assert bool(boots_for(kernel, load(f"{HEAD}tests = 1\n{keys}"), slow)) == applies


@pytest.mark.parametrize(
    ("keys", "q35", "models"),
    [
        ("", False, []),
        ("edu = true", False, ["edu"]),
        ("iommu = true", True, ["intel-iommu"]),
        (
            "devices = true\ndisks = 0\nedu = true\niommu = true",
            True,
            ["intel-iommu", "edu", "e1000", "e1000"],
        ),
    ],
)
def test_the_iommu_comes_before_its_devices(load, tmp_path, keys, q35, models):
    (boot,) = load(f"{HEAD}tests = 1\n{keys}")
    words = command_line(boot.machine, False, tmp_path / "image", tmp_path / "initrd")
    assert ("q35" in words) == q35
    assert [b.split(",")[0] for a, b in pairwise(words) if a == "-device"] == models


def test_debug_shards_make_allocations_fail_with_both_compilers():
    boots = load_boots()
    failing = {boot.name for boot in boots if "FAILSLAB" in boot.needs}
    assert "together-failing" in failing
    compilers = set()
    for name in ("debug", "kasan"):
        shard = matrix.shards()[name]
        (kernel,) = shard.args
        compilers.add(kernel.toolchain.name)
        kernel.build_dir.mkdir(parents=True)
        fragment = (CONFIGS / f"{name}.config").read_text()
        (kernel.build_dir / ".config").write_text(f"CONFIG_KISOLATE_CAPS=y\n{fragment}")
        assert failing <= {boot.name for boot in boots_for(kernel, boots, **shard.keywords)}
    assert compilers == {"gcc", "clang"}


def fail():
    raise RigError("broken")


def test_closing_line_and_status(capsys):
    tally = Tally()
    assert tally.finish() == 1
    tally.step("good", lambda: None)
    assert tally.finish() == 0
    tally.step("bad", fail)
    assert tally.finish() == 1
    assert capsys.readouterr().out.endswith("failed: bad\n1 passed, 1 failed\n")


def test_shards_resume():
    ran = []
    shards = {
        "good": lambda tally: tally.step("good", lambda: ran.append("good")),
        "bad": lambda tally: (tally.step("a", lambda: ran.append("bad")), tally.step("b", fail)),
    }
    for identity in ("one", "one", "two"):
        matrix.run_shards(Tally(), shards, identity)
    assert ran == ["good", "bad", "bad", "good", "bad"]
