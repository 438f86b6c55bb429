# SPDX-License-Identifier: GPL-2.0
import wave

import pytest
from rig.audio import RECORDED_CARDS, clip, judge_recordings, recording

SILENCE = bytes(4096)
OUTPUT = "".join(f"# played clip {slot} on 0000:00:{slot:02x}.0\n" for slot in RECORDED_CARDS)
SLOT, OTHER_SLOT, *_ = RECORDED_CARDS
CLIP = clip(SLOT)


def record(directory, slot, samples):
    with wave.open(str(recording(directory, slot)), "wb") as file:
        file.setparams((2, 2, 44100, 0, "NONE", ""))
        file.writeframes(SILENCE + samples + SILENCE)


def summaries(directory, output=OUTPUT):
    return [problem.summary for problem in judge_recordings(directory, output)]


@pytest.fixture
def recordings(tmp_path):
    for slot in RECORDED_CARDS:
        record(tmp_path, slot, clip(slot))
    return tmp_path


def test_right_samples_pass(recordings):
    assert summaries(recordings) == []


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(bytes(len(CLIP)), id="silent"),
        pytest.param(clip(OTHER_SLOT), id="another card's"),
        pytest.param(CLIP[:-4], id="cut short"),
        pytest.param(CLIP[:800] + bytes(4) + CLIP[800:], id="with a gap"),
        pytest.param(CLIP[:800] + bytes([CLIP[800] ^ 1]) + CLIP[801:], id="one bit off"),
    ],
)
def test_wrong_samples_fail(recordings, samples):
    record(recordings, SLOT, samples)
    (summary,) = summaries(recordings)
    assert summary.endswith(f"slot {SLOT:#x} do not hold clip {SLOT}")


def test_missing_recording_fails(recordings):
    recording(recordings, SLOT).unlink()
    (summary,) = summaries(recordings)
    assert summary.startswith("the 0 bytes")


def test_every_named_clip_counts(recordings):
    (summary,) = summaries(recordings, f"{OUTPUT}# played clip 7 on 0000:00:{SLOT:02x}.0\n")
    assert summary.endswith("do not hold clip 7")


def test_guest_that_plays_nothing_fails(recordings):
    assert len(summaries(recordings, "")) == len(RECORDED_CARDS)


def test_clip_for_an_unrecorded_card_fails(recordings):
    (summary,) = summaries(recordings, f"{OUTPUT}# played clip 7 on 0000:00:03.0\n")
    assert "nothing records" in summary
