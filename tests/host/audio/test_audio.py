from functools import cache

import numpy as np
import pytest
import soundfile
from scipy import signal

from tests import voices
from tools import bad_recordings
from voxlatch import audio
from voxlatch.errors import VoxlatchError
from voxlatch.speech import enrol, verify


@pytest.mark.parametrize("form", bad_recordings.FORMS)
def test_recordings_as_people_have_them_leave_clear_decisions_alone(speech, form):
    """Any change can tip a trial that is on the threshold: the tool counts those over a set."""
    reference, cases = clear_cases(speech)
    for samples, accepted in cases:
        spoilt = bad_recordings.spoil(form, samples)
        assert verify("default", reference, spoilt).accepted == accepted


@cache
def clear_cases(speech):
    """Two takes that pass even the strict threshold, and two that fail even the relaxed one."""
    said = voices.takes(speech, "arabic", 0)
    others = [voices.takes(speech, "arabic", speaker)[0] for speaker in range(1, 5)]
    reference = enrol("default", said[:5], {}).reference
    own = [take for take in said[5:] if verify("default", reference, take, "strict").accepted]
    theirs = [take for take in others if not verify("default", reference, take, "relaxed").accepted]
    return reference, [(own[0], True), (own[1], True), (theirs[0], False), (theirs[1], False)]


@pytest.mark.parametrize("form", ["48 kHz, float", "piped WAV", "one-sided stereo"])
def test_another_rate_gives_back_the_same_samples(form):
    clean = voices.demo("customer-1") // 2
    error = bad_recordings.spoil(form, clean)[: len(clean)] - clean
    assert np.std(error) < np.std(clean) / 100


@pytest.mark.parametrize("form", ["M4A", "piped WebM", "piped MP3"])
def test_a_take_that_ends_just_past_a_codecs_frame_can_be_saved(form):
    assert len(bad_recordings.spoil(form, voices.pcm(voices.hiss(2.69, 1000)))) >= 21520


def test_floats_past_full_scale_are_not_clipped(tmp_path):
    soundfile.write(tmp_path / "loud.wav", [0.0, 2, -4, 1], 8000, "FLOAT")
    assert audio.read(tmp_path / "loud.wav").tolist() == [0, 16384, -32768, 8192]


BAD_FILES = {
    "No such file": lambda path: None,
    "Cannot read": lambda path: path.mkdir(),
    "not a recording": lambda path: path.write_text("a shopping list"),
    "empty": lambda path: soundfile.write(path, np.zeros(0), 8000),
    "damaged": lambda path: soundfile.write(path, [0, np.nan], 8000, "FLOAT"),
    "sampled at 100 Hz": lambda path: soundfile.write(path, np.zeros(99), 100),
    "over 60 seconds": lambda path: soundfile.write(
        path, np.zeros(3600 * 8000, np.int16), 8000, format="FLAC"
    ),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(tmp_path, cause):
    BAD_FILES[cause](tmp_path / "take.wav")
    with pytest.raises(VoxlatchError, match=cause) as caught:
        audio.read(tmp_path / "take.wav")
    assert "take.wav" in str(caught.value)


@pytest.mark.parametrize(("given", "wanted"), [(100, 50), (101, 50), (50, 101), (51, 100), (8, 8)])
def test_stretching_agrees_with_scipy(given, wanted):
    sound = np.random.default_rng(0).normal(size=given)
    assert audio.stretch(sound, wanted) == pytest.approx(signal.resample(sound, wanted))
