import numpy as np
import pytest
import soundfile

from tests.conftest import sampled
from tools import talk_off
from voxlatch.audio import prompts
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.tones.dtmf import Receiver

from .sounds import (
    HZ,
    KEYS,
    blocks,
    from_mu_law,
    multimon_keys,
    pcm,
    presses,
    screams,
    silence,
    sine,
    sirens,
)

# The recordings that come closest to being keys.
NEAR_MISSES = (
    "arabic/open-enter-forward/a27",
    "calls/operator-wildfire-voyager/c014",
    "calls/operator-wildfire-voyager/c045",
    *(f"mandarin/zhongguo-beijing-shanghai/m{number:02}" for number in (0, 4, 7, 13, 30)),
)


def keys_in(sound):
    receiver = Receiver()
    return "".join(receiver.hear(block) for block in blocks(sound))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_shortest_tone_and_gap_at_every_alignment(random):
    sound = presses("11#", random)
    assert {keys_in(np.pad(sound, (delay, 0))) for delay in range(BLOCK)} == {"11#"}


@pytest.mark.parametrize(
    "line",
    [
        {"detune": (1.5, 1.5)},
        {"detune": (1.5, -1.5)},
        {"detune": (-1.5, 1.5)},
        {"detune": (-1.5, -1.5)},
        {"twist": 8},
        {"twist": -4},
        {"snr": 15},
        {"snr": 15, "twist": 8},
        {"snr": 15, "twist": -4},
        {"snr": 15, "detune": (1.5, -1.5)},
        {"dbfs": -6.1},
        {"dbfs": -6.1 - 26},
        {"dbfs": -44},
        {"ms": 300},
    ],
    ids=str,
)
def test_every_key_is_heard_once(line, random):
    assert {keys_in(presses(KEYS, random, **line)) for _ in range(4)} == {KEYS}


@pytest.mark.parametrize(
    "line",
    [
        *({"detune": off} for off in [(3.5, 0), (-3.5, 0), (0, 3.5), (0, -3.5), (3.5, 3.5)]),
        {"twist": 12},
        {"twist": -8},
        {"ms": 15},
        {"dbfs": -52},
    ],
    ids=str,
)
def test_what_is_out_of_tolerance_is_no_key(line, random):
    assert {keys_in(presses(KEYS, random, **line)) for _ in range(4)} == {""}


@pytest.mark.parametrize("line", sampled([{"snr": 15}, {}, {"twist": 8, "dbfs": -35}], 3), ids=str)
@pytest.mark.parametrize(("gap", "heard"), [(10, 1), (20, 1), (30, 1), (40, 2), (50, 2)])
def test_a_dropout_is_one_press_and_a_gap_makes_two(gap, heard, line, random):
    for key in KEYS * 2:
        assert keys_in(presses(key * 2, random, ms=60, gap=gap, **line)) == key * heard


@pytest.mark.parametrize(("low", "high"), [(1, 2), (2, 3), (3, 5)])
def test_two_harmonics_of_a_steady_note_are_no_key(low, high, random):
    near_rows = [hz * (1 + off / 1000) for hz in (697, 770, 852, 941) for off in range(-26, 27, 2)]
    notes = [
        sine(hz, 100, -15) + sine(hz * high / low, 100, -15 - softer, random.uniform(0, 6))
        for hz in (754, *near_rows)
        for softer in (0, 6)
    ]
    assert keys_in(np.concatenate(notes)) == ""


@pytest.mark.parametrize("offset", [-32000, 32000])
def test_a_faint_key_on_a_large_offset(offset, random):
    assert keys_in(presses(KEYS, random, dbfs=-40) + offset) == KEYS


def test_keys_that_clip_the_adc(random):
    assert keys_in(presses(KEYS, random, dbfs=-3)) == KEYS


def test_one_tone_or_two_keys_at_once_are_no_key():
    singles = [sine(hz, 60, -10) for pair in HZ.values() for hz in pair]
    chord = sum(sine(hz, 100, -15) for hz in (697, 1209, 1336))
    assert keys_in(np.concatenate([*singles, silence(50), chord])) == ""


def test_reset_forgets_a_held_key(random):
    receiver, held = Receiver(), list(blocks(presses("7", random, ms=200, gap=0)))
    assert "".join(map(receiver.hear, held[:5])) == "7"
    receiver.reset()
    assert "".join(map(receiver.hear, held[5:])) == "7"


def test_the_units_own_prompts_are_no_key():
    assert keys_in(from_mu_law(b"".join(map(prompts.shipped, prompts.NAMES)))) == ""


def test_multimon_ng_hears_the_same_keys(program, random):
    keyed = "".join(random.choice(list(KEYS), 100))
    sound = presses(keyed, random, ms=70, gap=70, snr=25)
    assert multimon_keys(program("multimon-ng"), sound) == keys_in(sound) == keyed


def test_micropython_hears_what_cpython_does_at_the_margins(program, random):
    program("micropython")
    margins = [{"snr": 8}, {"detune": (2.14, 0)}, {"twist": 10}, {"ms": 23}, {"dbfs": 3}]
    sound = np.concatenate([presses(KEYS * 2, random, **line) - 9000 for line in margins])
    assert 16 < len(keys_in(sound)) < 144
    assert talk_off.heard(pcm(sound)) == keys_in(sound)


def test_sirens_and_screams_are_neither_keys_nor_a_hang_up(program, random):
    program("micropython")
    assert talk_off.heard(pcm(np.concatenate([sirens(), screams(random, 200)]))) == ""


def test_real_speech_and_noise_are_neither_keys_nor_a_hang_up(program, speech):
    program("micropython")
    folders = [speech / "noise", *(speech / "phrases" / name for name in NEAR_MISSES)]
    paths = [path for folder in folders for path in sorted(folder.glob("*.flac"))]
    sound = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])
    assert len(sound) > 5 * 60 * RATE
    assert talk_off.heard(pcm(np.concatenate([sound, talk_off.by_telephone(sound)]))) == ""
