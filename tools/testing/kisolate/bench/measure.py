# SPDX-License-Identifier: GPL-2.0
"""Builds the kernels of the chosen columns and runs the chosen rows on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rig.errors import RigError
from rig.guest import kvm_works, run_guest
from rig.initramfs import Initramfs
from rig.kernel import Kernel
from rig.process import say
from rig.qemu import Machine
from rig.toolchain import Toolchain, selected_toolchain

from .builds import build_seconds, build_side_by_side
from .guest import measuring_guest, with_compiler
from .native import host_cpu, time_guards
from .profile import profile_row
from .results import Figure, Results
from .tables import PROFILES, Column, Row
from .transcript import Transcript, script

_TIMEOUT = 3600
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


def _build(columns: Sequence[Column], rows: Sequence[Row]) -> dict[Column, Kernel]:
    kernels = {
        c: Kernel(c.flavour, "full", c.toolchain or selected_toolchain(), c.fragments)
        for c in columns
    }
    # The timed builds come first, so that their kernels are not built twice.
    timed: dict[Toolchain, list[Kernel]] = {}
    for column, kernel in kernels.items():
        if any(row.from_build is build_seconds and row.applies_to(column) for row in rows):
            timed.setdefault(kernel.toolchain, []).append(kernel)
    for group in timed.values():
        build_side_by_side(list(dict.fromkeys(group)))

    firsts: dict[Toolchain, Kernel] = {}
    peers = {kernel for column, kernel in kernels.items() if column.peer}
    for kernel in dict.fromkeys(kernels.values()):
        kernel.build()
        if kernel in peers:
            continue
        first = firsts.setdefault(kernel.toolchain, kernel)
        if symbols := config_differences(first.settings(), kernel.settings()):
            raise RigError(f"{first.name} and {kernel.name} differ in {', '.join(symbols)}")
    return kernels


@dataclass(frozen=True)
class Options:
    """@timed asks for wall and system time as well; None means if KVM works."""

    boots: int = 2
    cpu: str = "qemu64"
    cmdline: str = ""
    profile_all: bool = False
    timed: bool | None = None


@dataclass(frozen=True)
class _Run:
    """One column's guests."""

    column: Column
    root: Initramfs
    machine: Machine

    def root_for(self, rows: Sequence[Row]) -> Initramfs:
        return with_compiler(self.root) if any(r.name == "compile" for r in rows) else self.root

    def _boot(self, rows: Sequence[Row]) -> Transcript:
        timed = not self.machine.icount
        name = f"bench {self.column.name}"
        outcome = run_guest(self.root_for(rows), script(rows, timed=timed), self.machine, name=name)
        transcript = Transcript(outcome.check().output, timed)
        transcript.verify(self.column, rows)
        return transcript

    def transcripts(self, rows: Sequence[Row], boots: int) -> dict[Row, list[Transcript]]:
        together = [row for row in rows if not row.alone]
        found: dict[Row, list[Transcript]] = {row: [] for row in rows}
        for boot in range(boots):
            say(f"column {self.column.name}: boot {boot + 1} of {boots}")
            for group in filter(None, (together, *([row] for row in rows if row.alone))):
                transcript = self._boot(group)
                for row in group:
                    found[row].append(transcript)
        return found


def _figures(transcripts: Mapping[Row, Sequence[Transcript]]) -> dict[str, Figure]:
    return {
        row.name: Figure.of([transcript.samples(row.name) for transcript in boots])
        for row, boots in transcripts.items()
    }


def _take_times(run: _Run, rows: Sequence[Row], boots: int, results: Results) -> None:
    run = replace(run, machine=replace(run.machine, icount=False, cpus=1))
    transcripts = run.transcripts([row for row in rows if row.timed], boots)
    results.wall.add(run.column.name, _figures(transcripts))
    results.system.add(
        run.column.name,
        {
            row.name: Figure.of([[transcript.system_time(row.name)] for transcript in by_boot])
            for row, by_boot in transcripts.items()
        },
    )


def measure(columns: Sequence[Column], rows: Sequence[Row], options: Options) -> Results:
    kernels = _build(columns, rows)
    roots = {kernel: measuring_guest(kernel) for kernel in dict.fromkeys(kernels.values())}
    cmdline = f"{_STEADY_CMDLINE} {options.cmdline}".strip()
    compilers = dict.fromkeys(k.settings()["CC_VERSION_TEXT"].strip('"') for k in roots)
    first = next(iter(roots))
    results = Results(guards=time_guards())
    results.setting = {
        "kernel": first.release,
        "compiler": "; ".join(compilers),
        "machine": f"QEMU -cpu {options.cpu} -smp 1 -icount shift=0,sleep=off",
        "command line": cmdline,
        "boots": str(options.boots),
        "host": host_cpu(),
    }
    if timed := kvm_works(first) if options.timed is None else options.timed:
        results.setting["times"] = "under KVM" if kvm_works(first) else "EMULATED, of no real CPU"
    mitigations: dict[str, dict[str, str]] = {}

    for column, kernel in kernels.items():
        machine = Machine(
            cpu=column.cpu or options.cpu,
            cmdline=f"{cmdline} {column.cmdline}",
            devices=True,
            icount=True,
            timeout=_TIMEOUT,
        )
        run = _Run(column, roots[kernel], machine)
        its_rows = [row for row in rows if row.applies_to(column)]
        guest_rows = [row for row in its_rows if not row.from_build]
        transcripts = run.transcripts(guest_rows, options.boots)
        built = {r.name: Figure.of([[r.from_build(kernel)]]) for r in its_rows if r.from_build}
        results.add(column.name, built | _figures(transcripts))
        # KVM cannot give a guest the keys that these columns are for.
        if timed and not column.cpu:
            _take_times(run, guest_rows, options.boots, results)
        for row in guest_rows:
            if options.profile_all or (column.name, row.name) in PROFILES:
                say(f"column {column.name}: profile of {row.name}")
                results.profiles[column.name, row.name] = profile_row(
                    run.root_for([row]), machine, row
                )
            found = transcripts[row][0].mitigations()
            if not column.peer and (usual := mitigations.setdefault(machine.cpu, found)) != found:
                raise RigError(f"column {column.name} ran with {found}, not {usual}")

    in_force = mitigations.get(options.cpu, {})
    results.setting["mitigations"] = "; ".join(f"{k}: {v}" for k, v in in_force.items()) or "none"
    return results
