"""The band split: the unit's stream, the host's whole recordings, and what each band holds."""

from array import array

import numpy as np
import pytest

from tests.voices import demo, extremes, pcm
from voxlatch.audio import bands
from voxlatch_unit import BLOCK, WIDE_RATE
from voxlatch_unit.speech.bands import DELAY, Splitter


def streamed(sound):
    splitter, lower, blocks = Splitter(), array("h", bytes(2 * BLOCK)), []
    for fresh in sound[: len(sound) // (2 * BLOCK) * 2 * BLOCK].reshape(-1, 2 * BLOCK):
        splitter.fresh[:] = array("h", fresh.tobytes())
        splitter.split(lower)
        blocks.append(bands.paired(np.array(lower), np.array(splitter.upper)))
    return np.concatenate(blocks)


def test_the_unit_splits_as_the_host_does_even_at_full_scale():
    sound = pcm(demo("customer-1")[:8000], extremes())
    theirs = streamed(sound)[DELAY:]
    assert theirs[2 * DELAY :].tolist() == bands.split(sound)[2 * DELAY : len(theirs)].tolist()
    assert np.abs(theirs["upper"]).max() == np.max(theirs["lower"]) == 32767


def test_what_the_site_stores_splits_into_the_same_bands():
    sound = pcm(np.random.default_rng(0).normal(900, 4000, 5000))
    take = bands.split(sound)
    stored, rate = bands.to_pcm(take)
    assert rate == WIDE_RATE and np.abs(stored - sound).max() <= 1
    assert bands.from_pcm(stored.tobytes(), rate).tolist() == take.tolist()


def test_narrowband_sound_comes_through_a_door_unchanged():
    take = bands.split(bands.join(demo("customer-1")))
    assert np.array_equal(take["lower"], demo("customer-1")) and not take["upper"].any()


@pytest.mark.parametrize("hertz", [200, 1000, 3000, 3400, 4600, 5000, 6000, 7500])
def test_a_tone_lands_in_its_own_band_at_its_own_level(hertz):
    take = bands.split(pcm(10000 * np.sin(2 * np.pi * hertz * np.arange(16000) / WIDE_RATE)))
    own, other = (take[name][100:-100] for name in ("lower", "upper")[:: 1 if hertz < 4000 else -1])
    assert 20 * np.log10(own.std() / 7071) == pytest.approx(0, abs=0.5)
    assert 20 * np.log10(other.std() / 7071 + 1e-9) < -28
    assert np.abs(np.fft.rfft(own, 8000)).argmax() == hertz % 4000
