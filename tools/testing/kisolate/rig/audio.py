# SPDX-License-Identifier: GPL-2.0
"""The guest's sound cards, and the check that they played what the guest says."""

import re
import struct
from pathlib import Path

from .verdict import Problem

# By PCI slot. guest/sound.sh knows them too. A wav file gives no input, so the cards
# that capture are others, and they get silence.
RECORDED_CARDS = {0x10: "AC97", 0x11: "AC97", 0x12: "ES1370", 0x13: "ES1370"}
CAPTURING_CARDS = {0x14: "AC97", 0x15: "ES1370"}

_CLIP_SAMPLES = 16384
_PLAYED = re.compile(r"played clip (\d+) on 0000:00:([0-9a-f]{2})\.0$", re.MULTILINE)


def recording(directory: Path, slot: int) -> Path:
    return directory / f"card-{slot:02x}.wav"


def clip(number: int) -> bytes:
    """What guest/alsa.c plays: 16-bit stereo noise, which no other clip contains."""
    state, samples = number, []
    for _ in range(_CLIP_SAMPLES):
        state = (state * 1664525 + 1013904223) % 2**32
        samples.append(state >> 16)
    return struct.pack(f"<{len(samples)}H", *samples)


def judge_recordings(directory: Path, output: str) -> list[Problem]:
    """Each recorded card must play, and each clip that @output names must be there exactly."""
    played = [(int(slot, 16), int(number)) for number, slot in _PLAYED.findall(output)]
    problems = [
        Problem(f"clip {number} went to slot {slot:#x}, which nothing records")
        for slot, number in played
        if slot not in RECORDED_CARDS
    ]
    for slot, model in RECORDED_CARDS.items():
        card = f"the {model} in slot {slot:#x}"
        path = recording(directory, slot)
        # The header is not read: its lengths are 0 unless QEMU has ended in order.
        sound = path.read_bytes() if path.exists() else b""
        numbers = [number for where, number in played if where == slot]
        if not numbers:
            problems.append(Problem(f"the guest played nothing on {card}"))
        problems += [
            Problem(f"the {len(sound)} bytes recorded from {card} do not hold clip {number}")
            for number in numbers
            if clip(number) not in sound
        ]
    return problems
