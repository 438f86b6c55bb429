# SPDX-License-Identifier: GPL-2.0
"""The forms that a module comes in, and the files that are none."""

import gzip
import lzma
import random
import shutil
import tarfile

import pytest
from overlay.dist import dist
from plugins.commands import attempt, failed, run
from rig.paths import REPO

from .world import TOOL, tool, write

SIGNATURE = bytes(600) + b"~Module signature appended~\n"


def zstd(data):
    """A frame of one block that is stored as it is."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little")
    return header + (len(data) << 3 | 1).to_bytes(3, "little") + data


PACKERS = {".ko": bytes, ".ko.xz": lzma.compress, ".ko.gz": gzip.compress, ".ko.zst": zstd}


def refusal(outcome):
    assert (outcome.status, outcome.output) == (1, "")
    return outcome.errors


@pytest.mark.parametrize("suffix", PACKERS)
def test_signed_and_compressed(world, suffix):
    module = world.module()
    plain = world.run("draft", module).text
    packed = module.with_suffix(suffix)
    packed.write_bytes(PACKERS[suffix](module.read_bytes() + SIGNATURE))
    assert world.run("draft", packed).text == plain


@pytest.mark.parametrize("suffix", PACKERS)
def test_truncated(world, suffix):
    module = world.module()
    data, packed = PACKERS[suffix](module.read_bytes()), module.with_suffix(suffix)
    for size in (20, len(data) // 2, len(data) - 10):
        packed.write_bytes(data[:size])
        assert refusal(tool("draft", packed)) == f"kisolate: {packed} is truncated or damaged\n"


def test_damage_never_ends_in_a_traceback(world):
    module = world.module()
    data, dice = module.read_bytes(), random.Random(1)
    for _ in range(150):
        damaged = bytearray(data)
        for _ in range(12):
            damaged[dice.randrange(len(data))] = dice.randrange(256)
        module.write_bytes(damaged)
        assert world.run("draft", module, kernel=False).status in (0, 1)


@pytest.mark.parametrize("command", ["draft", "review", "count"])
def test_what_is_no_module(world, command):
    module = world.module()
    absent = world.home / "absent.ko"
    assert refusal(tool(command, absent)) == f"kisolate: {absent}: No such file or directory\n"
    assert "Is a directory" in refusal(tool(command, world.home))
    for path in (module.with_suffix(".c"), module.with_suffix(".o"), write(absent, "")):
        assert refusal(tool(command, path)) == f"kisolate: {path} is not a kernel module\n"


def test_stripped(world):
    module = world.module()
    run(["strip", "--strip-all", module])
    assert "has been stripped of its symbols" in refusal(tool("draft", module))


@pytest.mark.parametrize("command", ["review", "count"])
def test_only_a_confined_module_has_contracts(world, command):
    assert "drv.ko is not confined" in refusal(tool(command, world.module()))
    module = world.module(uses=["Zfuture"])
    assert "another version of kisolate" in refusal(tool(command, module))
    run(["objcopy", "--remove-section=.comment.kisolate_contracts", module])
    assert "has no section .comment.kisolate_contracts" in refusal(tool(command, module))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--kernel", "is not the build directory of a configured kernel"),
        ("--btf", "has no BTF"),
        ("--side-file", "No such file"),
        ("--contracts", "Not a directory"),
    ],
)
def test_bad_options(world, option, message):
    module = world.module()
    value = world.home / "absent.h" if option == "--side-file" else module
    assert message in refusal(world.run("draft", module, option, value))


@pytest.mark.parametrize("compiler", ["absent-cc -m64", '"'])
def test_bad_compiler(world, monkeypatch, compiler):
    module = world.module()
    monkeypatch.setenv("CC", compiler)
    assert f"{compiler!r} is no C compiler" in refusal(world.run("draft", module))


def test_a_side_file_from_windows(world):
    module = world.module(uses=["Htoy_crc", "Vtoy_ticks"])
    text = "HARMLESS(toy_crc);\r\n#define SEE(v) \\\r\n DATA(v)\r\nSEE(toy_ticks);\r\n"
    (world.home / "drv.contracts.h").write_bytes(text.encode("utf-8-sig"))
    assert "toy_crc" in world.run("review", module).text


def test_it_runs_from_the_tarball(tmp_path):
    dist(REPO, tmp_path)
    with tarfile.open(next(tmp_path.glob("*.tar.xz"))) as tarball:
        tarball.extractall(tmp_path / "unpacked")
    [tool] = tmp_path.glob(f"unpacked/*/{TOOL}")
    assert failed(attempt([tool, "draft", tool])) == f"kisolate: {tool} is not a kernel module\n"


def test_a_package_of_headers_is_not_enough(tmp_path):
    copy = shutil.copy(REPO / TOOL, write(tmp_path / TOOL, "").parent)
    assert "runs from a full source tree" in failed(attempt([copy, "count", copy]))
