# SPDX-License-Identifier: GPL-2.0
"""Builds the kernels of the chosen columns and runs the chosen rows on them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rig.errors import RigError
from rig.guest import run_guest
from rig.initramfs import Initramfs, build_external_modules
from rig.kernel import Kernel
from rig.process import say
from rig.qemu import Machine
from rig.toolchain import Toolchain, selected_toolchain

from .profile import profile_row
from .results import Figure, Results
from .tables import PROFILES, Column, Row
from .transcript import Transcript, script

_HERE = Path(__file__).resolve().parent
# Addresses decide hash buckets and the depth of page tables, so keep them still.
_STEADY_CMDLINE = "nokaslr norandmaps"
# What a kernel may have that its stock twin has not: kisolate, kCFI, and the room for its tags.
_OWN_SYMBOLS = (
    *("KISOLATE", "GCC_PLUGIN", "CFI_", "ARCH_USES_CFI_TRAPS", "FINEIBT"),
    *("HAVE_CFI_ICALL", "FUNCTION_PADDING_BYTES", "PREFIX_SYMBOLS"),
)


def config_differences(stock: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    return sorted(
        symbol
        for symbol in stock.keys() | other.keys()
        if stock.get(symbol, "n") != other.get(symbol, "n") and not symbol.startswith(_OWN_SYMBOLS)
    )


def _build(columns: Sequence[Column]) -> dict[Column, Kernel]:
    kernels = {
        c: Kernel(c.flavour, "full", c.toolchain or selected_toolchain(), c.fragments)
        for c in columns
    }
    firsts: dict[Toolchain, Kernel] = {}
    for kernel in dict.fromkeys(kernels.values()):
        kernel.build()
        first = firsts.setdefault(kernel.toolchain, kernel)
        if symbols := config_differences(first.settings(), kernel.settings()):
            raise RigError(f"{first.name} and {kernel.name} differ in {', '.join(symbols)}")
    return kernels


def _root(kernel: Kernel) -> Initramfs:
    root = Initramfs(kernel)
    root.add_program("/bench/kbench", *sorted((_HERE / "driver").glob("*.c")))
    root.add_file("/bench/network.sh", _HERE / "driver/network.sh")
    for name, module in build_external_modules(kernel, _HERE / "modules").items():
        root.add_bytes(f"/bench/{name}", module)
    return root


def _boot(root: Initramfs, machine: Machine, column: Column, rows: Sequence[Row]) -> Transcript:
    outcome = run_guest(root, script(rows), machine, name=f"bench {column.name}").check()
    transcript = Transcript(outcome.output)
    transcript.verify(column, rows)
    return transcript


def measure(
    columns: Sequence[Column],
    rows: Sequence[Row],
    boots: int,
    cpu: str,
    cmdline: str,
    profile_all: bool = False,
) -> Results:
    kernels = _build(columns)
    roots = {kernel: _root(kernel) for kernel in dict.fromkeys(kernels.values())}
    guest_rows = [row for row in rows if not row.from_build]
    cmdline = f"{_STEADY_CMDLINE} {cmdline}".strip()
    compilers = dict.fromkeys(k.settings()["CC_VERSION_TEXT"].strip('"') for k in roots)
    results = Results()
    settings: dict[str, dict[str, str]] = {}

    for column, kernel in kernels.items():
        machine = Machine(
            cpu=column.cpu or cpu, cmdline=f"{cmdline} {column.cmdline}", devices=True, icount=True
        )
        transcripts = []
        for boot in range(boots):
            say(f"column {column.name}: boot {boot + 1} of {boots}")
            transcripts.append(_boot(roots[kernel], machine, column, guest_rows))
        figures = {
            row.name: Figure.of(
                [[row.from_build(kernel.build_dir)]]
                if row.from_build
                else [transcript.samples(row.name) for transcript in transcripts]
            )
            for row in rows
        }
        results.add(column.name, figures)
        for row in guest_rows:
            if profile_all or (column.name, row.name) in PROFILES:
                say(f"column {column.name}: profile of {row.name}")
                results.profiles[column.name, row.name] = profile_row(roots[kernel], machine, row)

        mitigations = transcripts[0].mitigations()
        setting = {
            "kernel": kernel.release,
            "compiler": "; ".join(compilers),
            "machine": f"QEMU -cpu {machine.cpu} -smp 1 -icount shift=0,sleep=off",
            "command line": cmdline,
            "mitigations": "; ".join(f"{k}: {v}" for k, v in mitigations.items()) or "none",
            "boots": str(boots),
        }
        if (first := settings.setdefault(machine.cpu, setting)) != setting:
            raise RigError(f"column {column.name} ran with {setting}, not {first}")
        results.setting = settings.get(cpu, setting)
    return results
