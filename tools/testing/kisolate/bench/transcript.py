# SPDX-License-Identifier: GPL-2.0
"""The script that a guest runs, and the reading and verifying of what it prints."""

import shlex
import statistics
from collections.abc import Sequence

from rig.errors import RigError

from .tables import CONFINED_MODULES, Column, Row

_SECURITYFS = "/sys/kernel/security/kisolate"
_PREFIX = "kbench: "
# The allocations whose owner the kbench module checks.
_ALLOCATION_KINDS = 3
_COUNTER_TOLERANCE = 0.001
_IDLE_TOLERANCE = 0.05
_NO_KEYS = ("pks", "off (the CPU has no supervisor protection keys)")

_PROLOGUE = """set -e
cd /bench
show() { if [ -e "$2" ]; then sed "s/^/kbench: $1 /" "$2"; fi; }
"""
# Before hundreds of modules are loaded, whose moves are work.
_CALIBRATION = ("./kbench counter", "./kbench idle")
_EPILOGUE = f"""
./kbench labelled
show feature {_SECURITYFS}/features
show violations {_SECURITYFS}/violations
for file in /sys/devices/system/cpu/vulnerabilities/*; do
    show "mitigation ${{file##*/}}" "$file"
done
"""


def _modules(rows: Sequence[Row]) -> list[str]:
    return sorted({"kbench", *(module for row in rows for module in row.modules)})


def script(rows: Sequence[Row], calibrate: bool = True, timed: bool = False) -> str:
    # With a confined module loaded, every free looks at the shadow.
    commands = ["insmod kbench.ko", "insmod kbench_confined.ko"]
    commands += _CALIBRATION if calibrate and not timed else ()
    for row in rows:
        commands += [row.setup, f"./kbench {'--time ' * timed}{shlex.quote(row.name)}"]
    commands += [f"show 'domain {m}' {_SECURITYFS}/domains/{m}/features" for m in _modules(rows)]
    return _PROLOGUE + "\n".join(filter(None, commands)) + (_EPILOGUE if calibrate else "\n")


class Transcript:
    """The lines `kbench: TOPIC KEY VALUE` of one boot."""

    def __init__(self, output: str, timed: bool = False) -> None:
        self._timed = timed
        self._lines = [
            line.removeprefix(_PREFIX).split(maxsplit=2)
            for line in output.splitlines()
            if line.startswith(_PREFIX)
        ]

    def _topic(self, topic: str) -> list[tuple[str, str]]:
        return [(line[1], line[2]) for line in self._lines if len(line) == 3 and line[0] == topic]

    def samples(self, name: str) -> list[float]:
        text = dict(self._topic("samples")).get(name)
        if not text:
            raise RigError(f"the guest printed no samples for {name}")
        return [float(word) for word in text.split()]

    def system_time(self, name: str) -> float:
        return float(dict(self._topic("system"))[name])

    def operations(self) -> int:
        return int(dict(self._topic("operations"))["all"])

    def symbols(self) -> list[str]:
        return [" ".join(symbol) for symbol in self._topic("symbol")]

    def aliases(self) -> list[list[int]]:
        return [[int(start), *map(int, rest.split())] for start, rest in self._topic("alias")]

    def confined(self) -> set[str]:
        return {module for module, feature in self._topic("domain") if feature == "caps"}

    def mitigations(self) -> dict[str, str]:
        return {key: state for key, state in self._topic("mitigation") if state != "Not affected"}

    def verify(self, column: Column, rows: Sequence[Row]) -> None:
        """Refuse figures that are not instructions, or not of the kernel that the column names."""
        problems = [] if self._timed else self._clock_problems()
        if problems := problems + self._feature_problems(column, rows):
            raise RigError("\n  ".join([f"column {column.name} cannot be trusted:", *problems]))

    def _clock_problems(self) -> list[str]:
        problems = []
        rate = statistics.median(self.samples("counter"))
        if abs(rate - 1) > _COUNTER_TOLERANCE:
            problems.append(f"the counter advances by {rate:.4f} for each instruction")
        share = statistics.median(self.samples("idle"))
        if not 0 < share < _IDLE_TOLERANCE:
            problems.append(f"{share:.1%} of a sleep is counted as work")
        return problems

    def _feature_problems(self, column: Column, rows: Sequence[Row]) -> list[str]:
        problems = []
        features = self._topic("feature")
        if bool(features) == (column.flavour == "stock"):
            problems.append(f"the kernel has {'' if features else 'no '}kisolate in it")

        in_force = {"the kernel": {name for name, state in features if state == "on"}}
        for module in _modules(rows):
            in_force[module] = {name for owner, name in self._topic("domain") if owner == module}
        wanted = column.features
        if _NO_KEYS in features and not column.cpu:
            wanted -= {"pks"}
        for owner, found in in_force.items():
            unconfined = owner not in {"the kernel", *CONFINED_MODULES}
            due = wanted - {"caps", "pks"} if unconfined else wanted
            if found != due:
                problems.append(f"{owner} has {sorted(found)} on, not {sorted(due)}")

        [labelled] = self.samples("labelled")
        if labelled != (_ALLOCATION_KINDS if "slab" in column.features else 0):
            problems.append(f"{labelled:.0f} of {_ALLOCATION_KINDS} allocations were labelled")
        problems += [
            f"{count} {kind} violations"
            for kind, count in self._topic("violations")
            if count != "0"
        ]
        return problems
