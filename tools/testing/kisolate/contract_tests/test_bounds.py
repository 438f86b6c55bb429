# SPDX-License-Identifier: GPL-2.0
"""Small files that would unfold without end, and mutants of BTF."""

import os
from pathlib import Path

import pytest
from contract_tools import compression
from contract_tools.btf import Btf
from coverage_report import InputError
from fuzz_tests.campaign import Campaign

from .test_inputs import PACKERS, refusal
from .test_prototypes import Writer
from .world import tool

MIB = 1 << 20
PTR, STRUCT, PROTO = 2, 4, 13


@pytest.mark.parametrize("suffix", [".ko.xz", ".ko.gz", ".ko.zst"])
def test_unpacking_stops_at_its_limit(suffix, monkeypatch, tmp_path):
    def pack(size):
        if suffix != ".ko.zst":
            return PACKERS[suffix](bytes(size))
        # Blocks of one repeated byte, and an empty last one.
        return b"\x28\xb5\x2f\xfd\0\x58" + b"\2\0\x08\0" * (size >> 16) + b"\1\0\0"

    monkeypatch.setattr(compression, "_MAX_UNPACKED_MIB", 2)
    path = tmp_path / f"big{suffix}"
    assert compression.unpack(path, pack(2 * MIB)) == bytes(2 * MIB)
    path.write_bytes(pack(3 * MIB))
    assert refusal(tool("count", path)) == f"kisolate: {path} unpacks to more than 2 MiB\n"


def test_what_is_too_much_to_read(tmp_path):
    assert "/dev/null is a device" in refusal(tool("count", os.devnull))
    (tmp_path / "huge.ko").touch()
    os.truncate(tmp_path / "huge.ko", 4096 * MIB + 1)
    assert "is larger than 4096 MiB" in refusal(tool("count", tmp_path / "huge.ko"))


def read_all(data):
    btf = Btf(Path("raw"), data)
    return [dict(table) for table in (btf.symbols, btf.typedefs, btf.structures)]


def pointer_to_itself(writer):
    writer.function("f", writer.add(PTR, "", writer.count + 1))


def member_of_itself(writer):
    writer.add(STRUCT, "s", 8, (0, writer.count + 1, 0))


def doubling(writer):
    type_ = 0
    for _ in range(25):
        type_ = writer.add(PTR, "", writer.add(PROTO, "", type_, (0, type_)))
    writer.function("f", type_)


@pytest.mark.parametrize("add", [pointer_to_itself, member_of_itself, doubling])
def test_a_type_without_end(add):
    writer = Writer()
    add(writer)
    with pytest.raises(InputError, match="its BTF is damaged"):
        read_all(bytes(writer))


def test_mutants_of_btf():
    writer = Writer()
    hook = writer.add(PTR, "", writer.function("f", writer.add(PTR, "", writer.add(7, "toy", 0))))
    inner = writer.add(STRUCT, "", 8, (writer.name("hook"), hook, 0))
    writer.add(STRUCT, "outer", 8, (0, inner, 0))
    writer.add(8, "hook_t", writer.add(10, "", hook))
    campaign = Campaign("btf", 1000, [])
    for dice in campaign:
        data = bytearray(bytes(writer))
        for _ in range(dice.choice([1, 2, 4])):
            # The lowest byte of a word is a type's number or a count, and the highest a kind.
            data[dice.randrange(len(data) // 4) * 4 + dice.choice([0, 3])] = dice.randrange(20)
        try:
            read_all(bytes(data))
        except InputError:
            campaign.refusals["damaged"] += 1
        else:
            campaign.accepted += 1
    campaign.require(causes=1)
