import io

import numpy as np
import pytest
from scipy.signal import fftconvolve

from tests import voices
from tools.bad_recordings import encode
from voxlatch import audio
from voxlatch.audio import stereo
from voxlatch.errors import VoxlatchError

OWN, OTHER = (np.resize(voices.demo(name), 20000) / 2 for name in ("customer-1", "impostor-1"))
REPLY, SPEECH = np.pad(OWN, (80000, 0)), np.pad(np.tile(OTHER, 4), (0, 20000))


def reverberated(sound, seed):
    """With as much echo as direct sound."""
    echo = voices.hiss(0.5, seed=seed) * np.logspace(0, -3, 4000)
    return sound + fftconvolve(sound, echo / np.linalg.norm(echo))[: len(sound)]


def found(*channels):
    noisy = [sound + voices.hiss(len(sound) / 8000, seed=n) for n, sound in enumerate(channels)]
    return stereo.voices([voices.pcm(sound) for sound in noisy])


ONE_VOICE = {
    "a copy": OWN * 0.9,
    "inverted and late": -np.roll(OWN, 160) / 3,
    "a leak": OWN / 100,
    "a far microphone": reverberated(OWN, 1) / 3,
    "nothing": OWN * 0,
    "louder hiss": voices.hiss(2.5, 2 * OWN.std(), seed=9),
    "louder hum": voices.tone(2.5, 300, 3 * OWN.std()),
}
TWO_VOICES = {
    "at once": (OWN, OTHER),
    "one far fainter": (OWN / 30, OTHER),
    "one in noise": (OWN + voices.hiss(2.5, OWN.std() / 2, seed=9), OTHER),
    "with crosstalk": (OWN + OTHER / 10, OTHER + OWN / 10),
    "in turn": (REPLY, SPEECH),
    "with the line's echo": (REPLY / 2 + SPEECH / 3, SPEECH + REPLY / 10),
    "one and the mix": (REPLY, REPLY + SPEECH),
}


@pytest.mark.parametrize("case", ONE_VOICE)
def test_the_speaker_is_found_beside_what_is_no_other_voice(case):
    assert found(ONE_VOICE[case], OWN) == [1]


@pytest.mark.parametrize("case", TWO_VOICES)
def test_two_voices_are_both_found(case):
    assert sorted(found(*TWO_VOICES[case])) == [0, 1]


@pytest.mark.parametrize(
    ("kind", "codec"), [("mp3", "libmp3lame"), ("webm", "libopus"), ("ipod", "aac")]
)
def test_a_codec_neither_hides_a_second_voice_nor_makes_one(kind, codec):
    def file(right):
        return io.BytesIO(encode(np.column_stack([OWN, right]) / 32768, kind, codec))

    assert np.array_equal(audio.read(file(OWN * 0)), audio.read(file(OWN * 0), channel=1))
    with pytest.raises(VoxlatchError, match="different speech on channels 1 and 2"):
        audio.read(file(OTHER))
