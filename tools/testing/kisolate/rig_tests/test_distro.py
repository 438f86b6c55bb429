# SPDX-License-Identifier: GPL-2.0
"""What the distro shards accept of a configuration, and of a guest's records."""

import pytest
from rig import debian_archive, distro
from rig.errors import RigError

FEATURES = "ret2usr cfi cfi-returns slab pic"
CLEAN = "".join(
    f"# record: {line}\n"
    for line in (
        *(
            f"{kind} m{number} {value}"
            for number in range(distro.LEAST_WORKING)
            for kind, value in (
                ("load", "ok"),
                ("text", "0xffffd12345678000"),
                ("features", FEATURES),
                ("unload", "ok"),
            )
        ),
        "load absent No such device",
        "selftest m0/cipher passed",
        *("tables before 3", "tables loaded 900", "tables after 3"),
    )
)


def problems(output):
    stock, hardened = distro.read_records(CLEAN), distro.read_records(output)
    return [
        *distro.work_problems(hardened, ["m0"]),
        *distro.placement_problems(hardened),
        *distro.differences(stock, hardened),
    ]


def test_clean_records_pass():
    assert problems(CLEAN) == []


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("load m7 ok", "load m7 bad", "299 modules loaded and unloaded"),
        ("unload m7 ok", "unload m7 stays", "299 modules loaded and unloaded"),
        ("unload m7 ok", "unload m7 stays", "unload m7: ok on stock, but stays here"),
        ("No such device", "bad", "load absent: No such device on stock, but bad here"),
        ("cipher passed", "cipher unknown", "the self-test of m0/cipher: unknown"),
        ("m0/cipher", "m1/cipher", "m0 has no algorithm that was tested"),
        ("m0/cipher", "m0/other", "selftest m0/cipher: passed on stock, but nothing here"),
        (f"m7 {FEATURES}", "m7 ret2usr cfi cfi-returns slab", "m7 lacks pic"),
        ("m7 0xffffd12345678000", "m7 0xffffffffc0123000", "the text of m7 is not far"),
        ("m7 0xffffd12345678000", "m7 0x0000000000000000", "the text of m7 is not far"),
        ("after 3", "after 4", "from 3 to 900, and back to 4"),
        ("loaded 900", "loaded 3", "from 3 to 3"),
    ],
)
def test_each_departure_is_named(old, new, problem):
    assert any(problem in line for line in problems(CLEAN.replace(old, new, 1)))


def test_modules_must_be_debians_and_enough():
    ours, enough = {"A": "m", "B": "y"}, distro.LEAST_BUILT
    assert not list(distro.choice_problems(ours, {"A": "m"}, enough))
    for debian in ({"A": "y"}, {}):
        (problem,) = distro.choice_problems(ours, debian, enough)
        assert "CONFIG_A is a module here" in problem
    (problem,) = distro.choice_problems(ours, {"A": "m"}, enough - 1)
    assert "309 modules were built" in problem


def test_missing_configuration_names_its_package(tmp_path, monkeypatch):
    monkeypatch.setattr(debian_archive, "DEBIAN_CONFIG", tmp_path / "absent")
    with pytest.raises(RigError, match="install linux-config"):
        debian_archive.debian_settings()


@pytest.mark.parametrize(("after", "count"), [(6, 0), (7, 0), (8, 1), (2, 1)])
def test_a_module_that_stays_keeps_only_its_own_page_tables(after, count):
    output = CLEAN.replace("after 3", f"after {after}") + "# record: unload held stays\n"
    assert len(list(distro.placement_problems(distro.read_records(output)))) == count


@pytest.mark.parametrize(("result", "count"), [("passed", 0), ("unknown", 2)])
def test_an_instance_of_a_template_may_be_missing_but_must_pass(result, count):
    assert len(problems(f"{CLEAN}# record: selftest m1/cryptd(cipher) {result}\n")) == count
