import numpy as np
import pytest

from voxlatch.audio import prompts
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.tones.busy import BusyTone

from .sounds import blocks, from_mu_law, silence, sine


def cadence(frequencies, on, off, dbfs=-24):
    burst = sum(sine(hz, on, dbfs) for hz in frequencies)
    return np.resize(np.concatenate([burst, silence(off)]), 8 * RATE)


def seconds_to_notice(sound):
    detector = BusyTone()
    for number, block in enumerate(blocks(sound), 1):
        if detector.hear(block):
            return number * BLOCK / RATE
    return np.inf


@pytest.mark.parametrize(
    ("frequencies", "on", "off", "within"),
    [
        ((350, 440), 8000, 0, 1.3),
        ((350, 450), 8000, 0, 1.3),
        ((425,), 8000, 0, 1.3),
        ((480, 620), 500, 500, 2.5),
        ((480, 620), 250, 250, 3),
        ((400,), 375, 375, 2.7),
        ((413,), 500, 500, 2.5),
        ((425,), 480, 480, 2.5),
        ((425,), 200, 200, 3.2),
        ((437,), 750, 750, 2.2),
        ((450,), 350, 350, 2.7),
        ((460,), 360, 360, 2.7),
        ((425,), 165, 165, 3.2),
        ((425,), 250, 750, 5.3),
        ((413, 438), 8000, 0, 2.2),
    ],
)
@pytest.mark.parametrize("dbfs", [-8, -38])
def test_a_hang_up_is_noticed_in_noise(frequencies, on, off, within, dbfs):
    random = np.random.default_rng(0)
    for delay in range(0, 2 * BLOCK, 67):
        sound = np.pad(cadence(frequencies, on, off, dbfs), (delay, 0))
        sound += random.normal(400, 23170 * 10 ** ((dbfs - 15) / 20), len(sound))
        assert 1 < seconds_to_notice(sound) <= within


@pytest.mark.parametrize(
    ("frequencies", "on", "off"),
    [
        pytest.param((440,), 300, 1000, id="call waiting"),
        pytest.param((425,), 1000, 4000, id="European ringing tone"),
        pytest.param((440, 480), 2000, 4000, id="North American ringing tone"),
        pytest.param((425,), 40, 160, id="pips"),
        pytest.param((310,), 500, 500, id="too low"),
        pytest.param((530,), 500, 500, id="too high"),
        pytest.param((50, 150, 250), 8000, 0, id="hum"),
        pytest.param((1000,), 8000, 0, id="test tone"),
        pytest.param((210, 420, 630), 8000, 0, id="a held note"),
        pytest.param((697, 1209), 8000, 0, id="a held key"),
        pytest.param((350,), 8000, 0, id="half of a dial tone"),
        pytest.param((620,), 8000, 0, id="half of a busy tone"),
    ],
)
def test_other_tones_are_no_hang_up(frequencies, on, off):
    assert seconds_to_notice(cadence(frequencies, on, off)) == np.inf


@pytest.mark.parametrize(("on", "off"), [(100, 200), (180, 120), (100, 600), (660, 440)])
def test_the_corners_of_e180_are_noticed_at_every_pitch(on, off):
    random = np.random.default_rng(0)
    for hz in range(340, 501, 5):
        sound = np.pad(cadence([hz], on, off), (random.integers(2 * BLOCK), 0))
        sound += random.normal(0, 23170 * 10 ** (-39 / 20), len(sound))
        assert seconds_to_notice(sound) <= 3.8, hz


def test_the_units_own_prompts_are_no_hang_up():
    assert seconds_to_notice(from_mu_law(b"".join(map(prompts.shipped, prompts.NAMES)))) == np.inf


def test_a_hang_up_stands_until_reset():
    detector, quiet = BusyTone(), next(blocks(silence(20)))
    for block in blocks(np.concatenate([sine(425, 1500, -20), silence(3000)])):
        detector.hear(block)
    assert detector.hear(quiet)
    detector.reset()
    assert not detector.hear(quiet)
