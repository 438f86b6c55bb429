# SPDX-License-Identifier: GPL-2.0
"""Where the kernel spends the instructions of one row, by kind of guard and by function."""

import bisect
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rig.errors import RigError
from rig.guest import run_guest
from rig.initramfs import Initramfs
from rig.process import run
from rig.qemu import Machine, escaped

from .tables import Row
from .transcript import Transcript, script

_PLUGIN = Path(__file__).resolve().parent / "qemu/counter.c"
_TOP_FUNCTIONS = 40
_HOLD_STILL = "for f in /sys/kernel/security/*/period_ms; do [ ! -e $f ] || echo 0 >$f; done\n"
_LISTINGS = r"""
grep '\[' /proc/kallsyms | sed 's/^/kbench: symbol /'
sed 's/^/kbench: alias /' /sys/kernel/debug/kbench_aliases
"""

# "shrl $17", which only the shadow's lookup has behind its "imull $32".
_BUCKET_SHIFT = re.compile(r"(41)?c1e[89a-f]11")
_BUCKET_MULTIPLY = re.compile(r"(4.)?6b..20")
# The test of a mask, behind its "andl $15".
_MASK_TEST = re.compile(r"(4.)?85[0-3][4c][89ab][5d].{8}")
_MASK_INDEX = re.compile(r"(41)?83e[0-7]0f")
_STORE_CHECK, _ORIGIN_GUARD = "store check, in line", "origin guard, in line"
# A check that several stores share takes a few more, which stay with their function.
_INLINE_LENGTHS = {_STORE_CHECK: 11, _ORIGIN_GUARD: 5}
_MASK_LENGTH = 4

# Each kind's functions, and those of them whose entry counts as one guard.
_KINDS = {
    "gate into the module": (r"kisolate_gate_(?!call$).*", r".*"),
    "gate out of the module": (r"kisolate_(import|refined|call)_.*", r".*"),
    "gate of a moving module": (r"kisolate_(wide_)?gate(_call)?", r"kisolate_(wide_)?gate"),
    "return check, out of line": (
        r"__kisolate_(far_|keeping_)?return|kisolate_return_rules|any_rule_holds",
        r"__.*",
    ),
    "route of an indirect call": (r"__kisolate_route|route_slowly", r"__.*"),
    "store check, out of line": (r"_*kisolate_check_store|check_store_slowly", r"__.*"),
    "origin check, out of line": (
        r"_*kisolate_(check_origin|find_writer|writer_of|may_call)",
        r"__.*",
    ),
    "capability action, out of line": (
        r"kisolate_(give|has|take|drop|revoke|ref|add|in|is|check_none|size)_.*|kisolate_(may_write|owns)"
        r"|(give_object|has_write|owns|may_write)_slowly|has_bytes|is_lent|merge",
        r"kisolate_(?!add).*",
    ),
    "revocation of a range": (r"kisolate_forget|forget_slowly|strip_spills", r"kisolate_.*"),
}


@dataclass
class Profile:
    """Each figure is for one operation of the row."""

    guards: Counter[str] = field(default_factory=Counter)
    guard_instructions: Counter[str] = field(default_factory=Counter)
    functions: Counter[str] = field(default_factory=Counter)
    operations: int = 1

    def add_function(self, name: str, count: int, is_entry: bool) -> bool:
        """Return whether the function is one of the guards' own."""
        self.functions[name] += count
        for kind, (members, entries) in _KINDS.items():
            if re.fullmatch(members, bare := name.split(".")[0]):
                self.guard_instructions[kind] += count
                self.guards[kind] += count * bool(is_entry and re.fullmatch(entries, bare))
                return True
        return False

    def add_inline(self, kind: str, count: int) -> None:
        self.guards[kind] += count
        self.guard_instructions[kind] += count * _INLINE_LENGTHS[kind]

    def lines(self) -> Iterator[str]:
        yield f"  {'':32}{'count':>8}{'each':>8}{'instructions':>14}"
        for kind, instructions in self.guard_instructions.most_common():
            count = self.guards[kind]
            each = f"{instructions / count:.0f}" if count else "-"
            figures = f"{count / self.operations:8.1f}{each:>8}"
            yield f"  {kind:32}{figures}{instructions / self.operations:14,.0f}"
        yield ""
        for name, instructions in self.functions.most_common(_TOP_FUNCTIONS):
            yield f"  {name:48}{instructions / self.operations:14,.0f}"


def at_home(counts: Iterable[str], aliases: Sequence[Sequence[int]]) -> Iterator[str]:
    """Symbols know only a module's home. Each alias is a start, an end and the way there."""
    for line in counts:
        hexadecimal, rest = line.split(maxsplit=1)
        address = int(hexadecimal, 16)
        address += sum(shift for start, end, shift in aliases if start <= address < end)
        yield f"{address:x} {rest}"


def attribute(counts: Iterable[str], symbols: Iterable[str], confined: set[str]) -> Profile:
    """@counts are the plugin's lines, and @symbols are lines as in /proc/kallsyms."""
    table = sorted(
        (int(words[0], 16), words[2], words[3].strip("[]") if len(words) > 3 else "")
        for words in map(str.split, symbols)
        if words[1] in "tTW" and not words[2].startswith(("__cfi_", "__pfx_"))
    )
    starts = [start for start, _, _ in table]
    totals: Counter[tuple[int, str]] = Counter()
    for hexadecimal, number, code in map(str.split, counts):
        totals[int(hexadecimal, 16), code] += int(number)

    profile, before = Profile(), ""
    for (address, code), count in sorted(totals.items()):
        start, name, module = table[bisect.bisect(starts, address) - 1]
        is_guard = profile.add_function(name, count, address == start)
        if not is_guard and _BUCKET_SHIFT.fullmatch(code) and _BUCKET_MULTIPLY.fullmatch(before):
            profile.add_inline(_STORE_CHECK if module in confined else _ORIGIN_GUARD, count)
        if not is_guard and _MASK_TEST.fullmatch(code) and _MASK_INDEX.fullmatch(before):
            profile.guard_instructions[_STORE_CHECK] += count * _MASK_LENGTH
        before = code
    return profile


def profile_row(root: Initramfs, machine: Machine, row: Row) -> Profile:
    with tempfile.TemporaryDirectory() as scratch:
        plugin, counts = Path(scratch, "counter.so"), Path(scratch, "counts")
        run("build the profiler", ["gcc", "-O2", "-shared", "-fPIC", "-o", plugin, _PLUGIN])
        arguments = ("-plugin", f"{escaped(plugin)},out={escaped(counts)}")
        machine = replace(machine, qemu_arguments=arguments)
        text = _HOLD_STILL + script([row], calibrate=False) + _LISTINGS
        transcript = Transcript(run_guest(root, text, machine, name="profile").check().output)
        if not counts.exists():
            raise RigError(f"the row {row.name} cannot be profiled")
        symbols = (root.kernel.build_dir / "System.map").read_text().splitlines()
        lines = at_home(counts.read_text().splitlines(), transcript.aliases())
        profile = attribute(lines, symbols + transcript.symbols(), transcript.confined())
    profile.operations = transcript.operations()
    return profile
