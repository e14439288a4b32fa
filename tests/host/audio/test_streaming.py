import numpy as np
import pytest

from voxlatch import audio
from voxlatch.audio import bands, diagnosis
from voxlatch.audio.streaming import Resampler
from voxlatch.errors import VoxlatchError


def tone(hertz, rate, seconds=1):
    return 20000 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)


@pytest.mark.parametrize("rate", [16000, 44100, 48000, 96000])
@pytest.mark.parametrize(("hertz", "gain"), [(100, 1), (3900, 1), (7500, 1), (8400, 0), (20000, 0)])
def test_tones_in_the_band_keep_their_level_and_time_and_others_go(rate, hertz, gain):
    if 2 * hertz < rate:
        result = Resampler(rate, 16000).push(np.rint(tone(hertz, rate)).astype(np.int16))
        assert len(result) > 16000 - 70
        assert np.abs(result - gain * tone(hertz, 16000)[: len(result)])[100:].max() < 5


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_how_the_sound_is_cut_changes_nothing(rate):
    random = np.random.default_rng(rate)
    sound, resampler = random.integers(-32768, 32768, rate, np.int16), Resampler(rate, 16000)
    pieces = np.split(sound, np.sort([0, 1, 1, *random.integers(0, rate, 200)]))
    whole = Resampler(rate, 16000).push(sound)
    assert np.array_equal(np.concatenate([resampler.push(piece) for piece in pieces]), whole)


@pytest.mark.parametrize("rate", [0, 44101, 10**9])
def test_a_rate_that_no_sound_card_has_is_refused(rate):
    with pytest.raises(VoxlatchError, match="cannot be used"):
        Resampler(rate, 16000)


def test_a_microphones_troubles_are_told_from_real_speech(speech):
    for path in sorted(speech.glob("phrases/studio/*/*/*"))[::7]:
        sound = bands.to_pcm(audio.read(path, wideband=True))[0]
        sound = (sound * (8000 / np.abs(sound).max())).astype(np.int16)
        headset = Resampler(8000, 16000).push(Resampler(16000, 8000).push(sound))
        heard = sound, (sound * 12.0).clip(-32768, 32767), headset, 0 * sound, sound[:8000]
        assert [diagnosis.microphone_trouble(each) for each in heard] == [
            *("", diagnosis.CLIPPING, diagnosis.NARROW, diagnosis.SILENT, None)
        ], path
