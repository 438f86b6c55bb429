# SPDX-License-Identifier: GPL-2.0
"""The runner, with a shell script in QEMU's place."""

import os

import pytest
from rig import guest, initramfs
from rig.errors import RigError
from rig.kernel import Kernel
from rig.qemu import Machine

from .conftest import new_run

FIND_LOGS = """
for word; do
    case $word in
    file,id=log0,*) console=${word#*path=} ;;
    file,id=log1,*) output=${word#*path=} ;;
    esac
done
echo "$*" >>"$0.calls"
"""
PASS = """
echo 'reboot: Restarting system' >>$console
printf 'hello\\r\\nkisolate-guest: finished, status 0\\r\\n' >$output
"""


@pytest.fixture
def root(monkeypatch):
    monkeypatch.setattr(initramfs, "BUSYBOX", initramfs.GUEST / "init")
    monkeypatch.setenv("KISOLATE_ACCEL", "tcg")
    return initramfs.Initramfs(Kernel("stock", "minimal"))


@pytest.fixture
def qemu(program):
    return lambda script: program("qemu-system-x86_64", FIND_LOGS + script).with_suffix(".calls")


def test_pass_returns_the_output(root, qemu):
    calls = qemu(PASS)
    assert guest.run_guest(root, "true").check().output == "hello\n"
    assert "-nic none" in calls.read_text()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("", "did not finish"),
        (PASS + "echo no such CPU >&2; exit 1", "no such CPU"),
        (PASS + "printf 'WARNING: late\\n f+0x1\\n' >>$console", r"\| +f\+0x1"),
    ],
)
def test_failure_shows_the_cause(root, qemu, script, expected):
    qemu(script)
    with pytest.raises(RigError, match=expected):
        guest.run_guest(root, "true").check()


def test_hang_fails_after_the_last_result(root, qemu):
    qemu(PASS + "exec sleep 1000")
    with pytest.raises(RigError, match="hung"):
        guest.run_guest(root, "true", Machine(timeout=1)).check()


def test_earlier_logs_cannot_pass_a_boot(root, qemu):
    qemu(PASS)
    guest.run_guest(root, "true").check()
    qemu("")
    assert guest.run_guest(root, "true").problems


def test_a_machine_that_hibernates_starts_again_with_its_logs(root, qemu):
    first_start = 'if [ ! -s $console ]; then echo "WARNING: early" >>$console; exit; fi'
    calls = qemu(first_start + PASS)
    (problem,) = guest.run_guest(root, "true", Machine(hibernates=True)).problems
    assert "WARNING: early" in problem.summary
    assert [line.count("append=on") for line in calls.read_text().splitlines()] == [2, 2]


def test_icount_has_one_cpu_and_no_kvm(root, qemu, monkeypatch):
    monkeypatch.setenv("KISOLATE_ACCEL", "kvm")
    calls = qemu(PASS)
    guest.run_guest(root, "true", Machine(icount=True)).check()
    assert all(part in calls.read_text() for part in ("-accel tcg", "-smp 1,", "-icount shift=0"))


@pytest.mark.parametrize(("kvm_script", "works", "boots"), [(":", True, 1), ("exit", False, 2)])
def test_kvm_is_probed_once(root, qemu, monkeypatch, kvm_script, works, boots):
    monkeypatch.delenv("KISOLATE_ACCEL")
    monkeypatch.setattr(os, "access", lambda *_: True)
    calls = qemu(f'case "$*" in *"-accel kvm"*) {kvm_script} ;; esac' + PASS)
    for _ in range(2):
        assert guest.kvm_works(root.kernel) == works
        new_run()
    assert len(calls.read_text().splitlines()) == boots
