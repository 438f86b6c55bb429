# SPDX-License-Identifier: GPL-2.0
"""What is left open of devices, keys and labelled objects."""

import pytest

from .system import FEATURES, System

UNCONFINED = tuple(name for name in FEATURES if name != "caps")
SECRET = "object 00000000b0a2c1f4 8 secret e1000 12 u64\n"
HIGH = "object 00000000b0a2c1f8 8 high e1000 12 a secret\ncache kmalloc-64@e1000 3 64\n"


def gaps(system: System, module: str = "e1000") -> list[str]:
    found = [f"{gap['in']}: {gap['text']}" for gap in system.module(module)["gaps"]]
    lines = system.text().splitlines()
    assert found == [line.removeprefix("    gap in ") for line in lines if "gap in " in line]
    return found


@pytest.mark.parametrize(
    ("state", "gap"),
    [
        ("unconfined (no IOMMU)", "reaches all memory (no IOMMU)"),
        ("pages (no bounce buffers)", "reaches the rest of each mapped page (no bounce buffers)"),
        ("confined by half", "confined by half"),
    ],
)
def test_each_device_that_is_not_confined(system: System, state: str, gap: str) -> None:
    system.set("domains/e1000/dma", f"0000:00:03.0 confined\n0000:00:04.0 {state}\n")
    assert gaps(system) == [f"dma: 0000:00:04.0 {gap}"]


def test_a_pci_driver_that_is_not_confined(system: System) -> None:
    for name in ("e1000e", "usb_storage"):
        system.load(name, UNCONFINED)
    for driver in ("e1000/drivers/pci:a", "e1000e/drivers/pci:b", "usb_storage/drivers/usb:c"):
        system.write(f"sys/module/{driver}", "")
    assert gaps(system, "e1000e") == ["dma: it can map any memory for its devices (it lacks caps)"]


@pytest.mark.parametrize(
    ("key", "lent", "expected"),
    [
        ("3", 0, []),
        ("none (all are taken)", 0, ["pks: its own pages have no key (all are taken)"]),
        ("3", 2, ["pks: 2 lent page(s) lost their key"]),
    ],
)
def test_pages_without_a_key(system: System, key: str, lent: int, expected: list[str]) -> None:
    system.set("domains/e1000/pks", f"key {key}\nsecret_key none\nlent_pages {lent}\n")
    assert gaps(system) == expected


def test_a_secret_needs_keys(system: System) -> None:
    system.set("domains/e1000/objects", HIGH)
    assert gaps(system) == []
    system.set("domains/e1000/objects", HIGH + SECRET)
    assert gaps(system) == ["labels: any module can read its secrets (pks is off)"]
    system.replace("features", "pks off (not built)", "pks on")
    assert gaps(system) == []


@pytest.mark.parametrize(("file", "line"), [("objects", HIGH), ("entries", "service open *\n")])
def test_labels_bind_only_a_confined_module(system: System, file: str, line: str) -> None:
    system.load("spool", UNCONFINED)
    system.set("domains/spool/objects", "cache kmalloc-64@spool 3 64\n")
    assert gaps(system, "spool") == []
    system.set(f"domains/spool/{file}", line)
    assert gaps(system, "spool") == ["labels: it can write any domain's objects (it lacks caps)"]
