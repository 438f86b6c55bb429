# SPDX-License-Identifier: GPL-2.0
"""The exit status: after a violation, and when the program cannot tell."""

import random
import shutil

import pytest

from .system import System, states

REPORT = "write violation in f+0x1/0x9 [e1000]"
FILES = ("features", "policy", "violations", "recent", "sites", "domains/e1000/violations")


def test_a_violation(system: System) -> None:
    system.set("violations", "ret2usr 0\nwrite 3\nnew 2\n")
    system.set("recent", f"{REPORT}\n")
    system.set("sites", f"3 {REPORT}: a rule\n2 at further sites\n")
    system.set("domains/e1000/violations", "3\n")
    report = system.json("violation")
    assert (report["violations"], report["kinds"]) == (5, {"ret2usr": 0, "write": 3, "new": 2})
    assert report["sites"][0] == {"count": 3, "text": f"{REPORT}: a rule"}
    assert (report["recent"], report["modules"]["e1000"]["violations"]) == ([REPORT], 3)
    assert f"oldest first:\n  {REPORT}\n" in system.text("violation")


def test_counts_do_not_wrap_to_zero(system: System) -> None:
    system.set("violations", f"ret2usr {2**63}\nwrite {2**63}\n")
    assert system.json("violation")["violations"] == 2**64 - 1


@pytest.mark.parametrize("name", ["recent", "sites", "domains/e1000/violations"])
def test_a_violation_outweighs_a_problem(system: System, name: str) -> None:
    system.path("violations").unlink()
    system.set(name, "1 report\n" if name == "sites" else "1\n")
    report = system.json("violation")
    assert report["problems"] and report["violations"] is None


def test_not_root(system: System) -> None:
    system.drop_root()
    system.json("clean")
    for name in FILES:
        system.path(name).chmod(0)
    report = system.json("unknown")
    assert [problem.endswith("run as root") for problem in report["problems"]] == [True]
    assert (report["features"], report["violations"]) == ({}, None)


@pytest.mark.parametrize(
    ("name", "content", "verdict"),
    [
        ("proc/mounts", "sysfs /sys sysfs rw 0 0\n", "unknown"),
        ("proc/mounts", "none /sys/kernel/security securityfs rw 0 0\n", "absent"),
        (
            "proc/mounts",
            "none /sys/kernel/security securityfs rw 0 0\nnone /sys/kernel/security tmpfs ro 0 0\n",
            "unknown",
        ),
        ("sys/kernel/security/lsm", "capability", "absent"),
        ("proc/filesystems", "nodev\tsysfs\n", "absent"),
    ],
)
def test_no_directory(system: System, name: str, content: str, verdict: str) -> None:
    keys = system.json().keys()
    shutil.rmtree(system.path(""))
    (system.root / "sys/kernel/security/lsm").unlink()
    system.write(name, content)
    assert system.json(verdict).keys() == keys
    expected = "has no kisolate" if verdict == "absent" else "mount -t securityfs"
    assert expected in system.text(verdict)


@pytest.mark.parametrize("name", FILES)
def test_an_unreadable_file(system: System, name: str) -> None:
    system.path(name).unlink()
    system.path(name).mkdir()
    assert f"kisolate/{name}: Is a directory" in system.text("unknown")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("violations", text) for text in ("", "write", "write -1", "write 0x", f"a {2**64}")),
        *(("features", text) for text in ("", "cfi", "cfi only", "cfi on (partly)", "cfi off (")),
        *(("policy", text) for text in ("", "strict", "oops\nlog")),
        ("domains/e1000/violations", ""),
    ],
)
def test_a_file_that_makes_no_sense(system: System, name: str, content: str) -> None:
    system.set(name, content)
    report = system.json("unknown")
    assert report["problems"] == [f"cannot understand ./sys/kernel/security/kisolate/{name}"]
    if name in ("features", "policy"):
        assert states(report).get("cfi") != "enforced"


def test_any_byte_in_a_report(system: System) -> None:
    line = bytes(byte for byte in range(256) if byte != ord("\n")) + b"%s%n"
    spelled = "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in line)
    system.set("recent", line * 100)
    system.set("sites", b"1 " + line + b"\nmore\n")
    report = system.json("violation")
    assert report["recent"] == [spelled * 100]
    assert report["sites"] == [{"count": 1, "text": spelled + "\\x0amore"}]
    assert spelled * 100 in system.text("violation")


@pytest.mark.parametrize("seed", range(20))
def test_noise_in_any_file(system: System, seed: int) -> None:
    chance = random.Random(seed)
    system.load('odd\x1b[2J"\\name')
    system.set("domains/e1000/pks", "on\n")
    system.write("proc/cmdline", 'kisolate.log="a e1000" "kisolate.exempt=b"\n')
    system.log("e1000: slab is not in force: why", "policy is now oops")
    for path in sorted(path for path in system.root.rglob("*") if path.is_file()):
        content = bytearray(path.read_bytes())
        for _ in range(chance.randrange(4)):
            noise = chance.choice([chance.randbytes(3), *(bytes([c]) for c in b'\0\n\x1b "=,;')])
            place = chance.randint(0, len(content))
            content[place : place + chance.randrange(3)] = noise
        path.write_bytes(content)
    system.set("recent", b"\x1b" + chance.randbytes(500))
    assert system.json("violation")["recent"]
    assert system.text("violation").startswith("VIOLATION")


def test_lost_output_is_no_clean_verdict(system: System) -> None:
    with open("/dev/full", "w") as full:
        status, _, errors = system.run(stdout=full)
    assert status == 2 and "cannot write" in errors


def test_arguments(system: System) -> None:
    status, output, errors = system.run("--jsn\x1b")
    assert (status, output) == (2, "") and "unknown argument: --jsn\\x1b" in errors
    status, output, _ = system.run("--help")
    assert status == 0 and output.startswith("Usage:")
