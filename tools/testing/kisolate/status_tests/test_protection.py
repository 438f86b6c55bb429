# SPDX-License-Identifier: GPL-2.0
"""What is protected, what is not, and why."""

import pytest

from .system import CHECKS, FEATURES, LAYOUTS, System, states

LOG_MODE = dict.fromkeys(CHECKS, "log-only") | dict.fromkeys(LAYOUTS, "enforced")


def reasons(system: System, module: str) -> dict[str, str | None]:
    features = system.module(module)["features"]
    return {name: about["reason"] for name, about in features.items() if about["state"] == "off"}


def test_a_healthy_system(system: System) -> None:
    report = system.json()
    assert (report["policy"], report["violations"], report["problems"]) == ("oops", 0, [])
    assert report["features"]["pks"] == {"state": "off", "reason": "not built"}
    assert states(report["modules"]["e1000"]) == dict.fromkeys(FEATURES, "enforced")


def test_log_mode_enforces_no_check(system: System) -> None:
    system.set("policy", "log\n")
    assert states(system.json()) == LOG_MODE | {"pks": "off"}
    assert states(system.module()) == LOG_MODE
    assert "NOT stopped" in system.text()


@pytest.mark.parametrize(
    ("cmdline", "policy"),
    [
        ("kisolate.log=dm_crypt", "log"),
        ("kisolate.log=a,,dm-crypt.ko,b", "log"),
        ('kisolate.log="a dm-crypt" quiet', "log"),
        ('"kisolate.log=a dm-crypt"', "log"),
        ('kisolate.log="a\ndm-crypt', "log"),
        ("kisolate.log=dm_crypt\tkisolate.log=b", "log"),
        ("kisolate.violation=log kisolate.violation=oops kisolate.log=dm_crypt", "log"),
        ("kisolate.violation=logs kisolate.log=dm_crypt", "log"),
        ("kisolate.violation=log kisolate.log=dm_crypt", "oops"),
        ("kisolate.log=dm,dm_crypt2", "oops"),
        ("kisolate.log=a dm_crypt", "oops"),
        ("-- kisolate.log=dm_crypt", "oops"),
        ('other="a kisolate.log=dm_crypt b"', "oops"),
        ('kisolate.log kisolate.log= "" kisolate.log="', "oops"),
    ],
)
def test_log_mode_for_one_module(system: System, cmdline: str, policy: str) -> None:
    system.load("dm_crypt")
    system.write("proc/cmdline", cmdline + "\n")
    modules = system.json()["modules"]
    assert (modules["dm_crypt"]["policy"], modules["e1000"]["policy"]) == (policy, "oops")
    assert (states(modules["dm_crypt"]) == LOG_MODE) == (policy == "log")


@pytest.mark.parametrize(
    ("messages", "first", "priority", "state"),
    [
        (["policy is now oops"], 0, 5, "enforced"),
        (["policy is now oops"], 900, 5, "enforced"),
        (["policy is now log"], 0, 5, "log-only"),
        (["policy is now oops"], 0, 12, "log-only"),
        ([], 900, 5, "unknown"),
    ],
)
def test_only_the_kernels_word_ends_a_modules_log_mode(
    system: System, messages: list[str], first: int, priority: int, state: str
) -> None:
    system.write("proc/cmdline", "kisolate.log=e1000\n")
    system.log(*messages, first=first, priority=priority)
    assert states(system.module())["caps"] == state


def test_without_the_parameters_no_modules_check_is_called_enforced(system: System) -> None:
    (system.root / "proc/cmdline").unlink()
    module = system.module(verdict="unknown")
    assert {states(module)[name] for name in CHECKS} == {"unknown"}


def test_a_pause_stops_all_that_moves(system: System) -> None:
    for name in ("rerand", "rerand-stack", "rerand-retaddr"):
        system.replace("features", f"{name} on", f"{name} off (paused)")
        system.replace("domains/e1000/features", f"{name}\n", "")
    features = system.json()["features"]
    assert features["rerand"] == features["rerand-stack"] == {"state": "off", "reason": "paused"}
    assert not any(name.startswith("rerand") for name in states(system.module()))


def test_reasons_from_the_log(system: System) -> None:
    system.load("kvm", ("ret2usr", "cfi", "cfi-returns", "pic"))
    system.log(
        "kvm: rerand is not in force: an earlier load's reason",
        "kvm: rerand is not in force: it has a pointer to a label",
        "kvm_amd: slab is not in force: another module's reason",
    )
    assert reasons(system, "kvm") == {
        "caps": "not built as a confined module",
        "slab": None,
        "rerand": "it has a pointer to a label",
        "rerand-stack": "it lacks rerand",
        "rerand-retaddr": "it lacks rerand",
    }
    assert "off: slab (the kernel does not say why)" in system.text()


@pytest.mark.parametrize(("taint", "reason"), [("OK", "it is a livepatch"), ("O", None)])
def test_a_livepatch_needs_no_log(system: System, taint: str, reason: str | None) -> None:
    system.load("fix", (*CHECKS, "slab", "pic"))
    system.write("sys/module/fix/taint", f"{taint}\n")
    assert reasons(system, "fix")["rerand"] == reason


def test_exemption_explains_only_per_module_features(system: System) -> None:
    system.load("blob", ("cfi", "cfi-returns"))
    system.write("proc/cmdline", "kisolate.exempt=blob.ko\n")
    (system.root / "dev/kmsg").unlink()
    exempt = dict.fromkeys(("caps", *LAYOUTS), "kisolate.exempt")
    assert reasons(system, "blob") == exempt | {"ret2usr": None}


@pytest.mark.parametrize(("policy", "state"), [("panic", "enforced"), ("log", "log-only")])
def test_features_and_files_of_a_newer_kernel(system: System, policy: str, state: str) -> None:
    system.set("policy", policy)
    system.replace("features", "pks off (not built)", "pks on\nnew on\nnext off (a (b) c)")
    system.load("nvme", (*FEATURES, "pks", "new"))
    for name in ("pks", "dma", "objects", "entries", "parent", "more/file"):
        system.set(f"domains/nvme/{name}", f"about {name}\n")
    system.set("domains/nvme/dma", "one card\nanother\n")
    report = system.json()
    nvme = report["modules"]["nvme"]
    assert (states(nvme)["pks"], states(nvme)["new"]) == (state, state)
    assert nvme["notes"] == {"pks": "about pks", "dma": "one card, another"}
    assert states(report["modules"]["e1000"])["new"] == "off"
    assert report["features"]["next"]["reason"] == "a (b) c"
    assert "    pks: about pks\n    dma: one card, another\n" in system.text()


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_pinned_mapping_is_noted(system: System, answer: str) -> None:
    system.set("domains/e1000/rerand", f"moves 3\npinned {answer}\n")
    assert ("pinned" in system.module()["notes"]) == (answer == "yes")


def test_text_groups_modules_that_are_alike(system: System) -> None:
    plain = [f"module_{number:03}" for number in range(100)]
    for name in plain:
        system.load(name, tuple(feature for feature in FEATURES if feature != "caps"))
    text = system.text()
    assert "  cfi             enforced in built-in code and 101 of 101 modules\n" in text
    assert "  caps            enforced in 1 of 101 modules\n" in text
    assert text.count("off: caps") == 1
    assert [word for word in text.split() if word.startswith("module_")] == plain
    assert max(map(len, text.splitlines())) <= 100
