"""The spectrum and the comparison, in each of their forms."""

from array import array
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from tests import voices
from tests.device.speech.test_machine_code import check, checked
from tools.armv6m import Core
from tools.replays import Scenes, mistaken, share_a_recording
from voxlatch import audio
from voxlatch.evaluation.channels import to_samples
from voxlatch.speech import replay
from voxlatch.speech.replay.kernels import BINS, levels
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.replay import loops, peaks
from voxlatch_unit.storage.fingerprints import SIZE, TAKE

SOUND = voices.pcm(voices.demo("customer-1")[4000:5600], voices.extremes())


@pytest.fixture
def core():
    core = Core(aligned=["similarity"])
    core.load(Path(peaks.__file__).with_name("loops_thumb.py"))
    return core


def copied(stored, played):
    heard = replay.peaks_of(to_samples(played))
    heard.index()
    return heard.copy_of(replay.fingerprint(stored))


def test_levels_are_those_of_a_float_transform():
    samples = voices.demo("customer-1")
    at = 40 * BLOCK
    window = np.diff(samples[at - 513 : at].astype(float)) * np.hanning(513)[:512]
    power = np.abs(np.fft.rfft(window, 1024)[1::2][BINS]) ** 2
    expected = 8 * np.log2(power / 1024) - 16
    strong = expected > expected.max() - 60
    assert strong.sum() > 20 and np.abs(levels(samples)[39] - expected)[strong].max() < 3


def test_the_host_makes_the_units_fingerprint_to_the_bit():
    unit, host = replay.new_peaks(), replay.new_peaks()
    for block, _ in audio.blocks(voices.demo("impostor-1")):  # of which nothing may stay
        unit.hear(block)
    unit.index()
    unit.begin()
    for block, row in zip(SOUND.reshape(-1, BLOCK), levels(SOUND), strict=True):
        unit.hear(array("h", block.tobytes()))
        host.levels[2::3] = row.tobytes()
        host.advance()
    assert unit.fingerprint(TAKE) == host.fingerprint(TAKE) != replay.new_peaks().fingerprint(TAKE)


def test_the_chips_spectrum_of_speech_and_extremes(core):
    unit = replay.new_peaks()
    loudest = voices.pcm(1e9 * voices.tone(0.08, 3000), np.tile([32767, -32768], 320))
    with checked(core, peaks, "fold", "transform", "measure"):
        for block in voices.pcm(SOUND[:480], loudest).reshape(-1, BLOCK):
            unit.hear(array("h", block.tobytes()))
    assert sum(core.cycles.values()) / core.calls["fold"] < 85_000  # 3.4% of the core


def test_the_chips_peaks_as_the_ring_wraps(core):
    heard = replay.peaks_of(voices.pcm(voices.hiss(0.7), voices.demo("customer-1")))
    with checked(core, peaks, "pick", "index", "take_strongest"):
        for frame, row in zip(range(250, 262), levels(SOUND), strict=False):
            heard.levels[2::3], heard._frame = row.tobytes(), frame if frame < 260 else frame - 256
            heard.advance()
        heard.index()
        assert all(heard.fingerprint(TAKE)[3::2])


def test_the_chips_comparison_of_copies_strangers_and_rubbish(core):
    take = voices.demo("customer-1")
    heard = replay.peaks_of(take)
    heard.index()
    copies = [take, *(to_samples(resample_poly(take / 2, 100, speed)) for speed in (96, 104))]
    stored = [replay.fingerprint(each) for each in (*copies, voices.demo("impostor-1"))]
    stored += [np.random.default_rng(0).bytes(SIZE), b"\xff" * SIZE, bytes(SIZE)]
    stored.append(stored[0][2:4] * (SIZE // 2))  # one peak, whose votes must still fit a byte
    buffers = heard._links, heard._history, heard._votes
    alike = [check(core, loops.similarity, fingerprint, *buffers) for fingerprint in stored]
    assert alike[0] > 220 and min(alike[1:3]) > 120 and alike[3:7] == [0, 0, 0, 63]


def test_silence_is_a_copy_of_nothing():
    silence = np.zeros(RATE, np.int16)
    assert not copied(silence, silence.astype(float))


def test_a_copy_of_a_short_word_is_known():
    word = np.pad(voices.demo("customer-1")[4000:5400], RATE // 2)
    assert 30 < np.count_nonzero(list(replay.fingerprint(word)[3::2])) < 45
    assert copied(word, word.astype(float))


def test_a_loud_noise_beforehand_hides_no_copy():
    take = voices.demo("customer-1") // 8
    assert copied(take, np.concatenate([voices.hiss(2, 8000), take, voices.hiss(0.1, 8000)]))


@pytest.mark.parametrize("scene", ["re-encoded", "by phone, trimmed", "by phone, fast or slow"])
def test_copies_of_real_speech_are_known(speech, scene):
    _, play = Scenes(speech).replays()[scene]
    takes = [voices.takes(speech, "english", speaker)[0] for speaker in range(6)]
    assert sum(copied(take, play(take.astype(float))) for take in takes) >= 5


@pytest.mark.parametrize("scene", ["in quiet", "beside a whine"])
def test_fresh_takes_of_real_speech_are_not(speech, scene):
    speakers = [voices.takes(speech, "english", speaker) for speaker in range(2)]
    assert not list(mistaken(speakers, Scenes(speech).fresh()[scene]))


def test_a_steady_speakers_take_is_fresh_unless_a_word_of_it_was_used_before(speech):
    def takes(speaker, *numbers):
        return [audio.read(speech / f"phrases/{speaker}/{n:02}.flac") for n in numbers]

    steady = takes("english/7-0-2-9-1/e01", 23, 24)
    assert not list(mistaken([steady], np.asarray)) and not share_a_recording(*steady)
    reused = takes("arabic/record-options-rotate/a06", 1, 3)
    assert list(mistaken([reused], np.asarray)) and share_a_recording(*reused)
