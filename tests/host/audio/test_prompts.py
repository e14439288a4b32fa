import io

import numpy as np
import pytest
import soundfile

from voxlatch.audio import prompts
from voxlatch.errors import VoxlatchError
from voxlatch_unit import RATE


def decode(mu_law):
    return soundfile.read(
        io.BytesIO(mu_law), format="RAW", subtype="ULAW", samplerate=RATE, channels=1
    )[0]


def level_db(sound):
    return 20 * np.log10(sound.std())


def test_all_the_prompts_fit_a_unit():
    assert sum(len(prompts.shipped(name)) for name in prompts.NAMES) <= 100_000


@pytest.mark.parametrize("name", prompts.NAMES + prompts.FOR_DIGITS)
def test_a_prompt_is_short_level_and_trimmed(name):
    sound = decode(prompts.shipped(name))
    assert len(sound) < 2.5 * RATE
    assert -23 < level_db(sound) < -17
    assert min(level_db(sound[:400]), level_db(sound[-400:])) > -60


@pytest.mark.parametrize(("amplitude", "offset"), [(300, 0), (300, 5000), (32767, 0)])
def test_a_recording_is_trimmed_and_levelled(amplitude, offset):
    tone = amplitude * np.sin(0.5 * np.arange(RATE))
    sound = decode(prompts.encode((np.pad(tone, (RATE, RATE + 7)) + offset).astype(np.int16)))
    assert len(sound) == RATE
    assert level_db(sound) == pytest.approx(-18, abs=0.2)


@pytest.mark.parametrize("length", [0, 1, RATE])
def test_a_silent_recording_is_refused(length):
    with pytest.raises(VoxlatchError, match="silent"):
        prompts.encode(np.full(length, 200, np.int16))
