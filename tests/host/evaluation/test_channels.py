from ctypes.util import find_library

import numpy as np
import pytest
import soundfile
from scipy import signal

from tests.conftest import missing
from voxlatch import audio
from voxlatch.errors import VoxlatchError
from voxlatch.evaluation import Condition, networks, pitch
from voxlatch.evaluation.channels import CHANNELS, to_samples
from voxlatch.evaluation.corpus import Take


@pytest.fixture
def take(speech):
    return Take("", "e00", speech / "phrases/english/7-0-2-9-1/e00/01.flac")


def through(channel):
    if channel == "amr" and not find_library("opencore-amrnb"):
        missing("the opencore-amr library is not installed")
    return CHANNELS[channel]


def band_power(sound, low, high):
    frequencies, density = signal.periodogram(sound, 8000)
    return density[(low <= frequencies) & (frequencies <= high)].sum()


def ratio_db(sound, other, low, high):
    return 10 * np.log10(band_power(sound, low, high) / band_power(other, low, high))


@pytest.mark.parametrize(
    ("channel", "least", "most"),
    [("adpcm", 17, 30), ("g711", 33, 41), ("gsm", 8, 20), ("amr", 2, 20), ("opus", 2, 20)],
)
def test_waveform_coders_add_the_noise_that_their_bits_allow(take, channel, least, most):
    sound = audio.read(take.path).astype(float)
    assert least < ratio_db(sound, through(channel)(sound) - sound, 300, 2000) < most


def test_a_twentieth_of_the_packets_is_lost_in_bursts_and_a_steady_tone_is_carried_over():
    noise = np.random.default_rng(0).integers(-9000, 9000, 1_600_000, np.int16)
    lost = (networks.lose_packets(noise) != noise).reshape(-1, networks.PACKET).any(axis=1)
    assert lost.mean() == pytest.approx(0.05, abs=0.01)
    assert lost.sum() / (np.diff(lost * 1) > 0).sum() == pytest.approx(2, abs=0.3)
    tone = np.rint(9000 * np.sin(np.arange(80_000) * 2 * np.pi / 70)).astype(np.int16)
    heard = networks.lose_packets(tone)
    assert (heard != tone).any() and (heard * 1.0 * tone >= 0).all()


def test_adpcm_ends_at_2600_hz():
    noise = np.random.default_rng(0).normal(0, 1000, 8000)
    assert ratio_db(noise, CHANNELS["adpcm"](noise), 3000, 4000) > 30


def test_the_vocoder_keeps_pitch_gain_and_spectrum_but_not_the_waveform(speech):
    voices = sorted(speech.glob("phrases/english/*/*/01.flac"))
    sound = np.concatenate([audio.read(path) for path in voices]).astype(float)
    coded = CHANNELS["lpc"](sound)
    before, after = pitch.periods(sound), pitch.periods(coded)
    voiced = before > 0
    assert np.mean(np.abs(after[voiced] / before[voiced] - 1) < 0.05) > 0.85
    assert np.median(np.abs(pitch.gain_db(coded) - pitch.gain_db(sound))) < 1
    for low in (200, 1000, 2000):
        assert abs(ratio_db(sound, coded, low, low + 800)) < 3
    assert abs(np.corrcoef(sound, coded)[0, 1]) < 0.3


@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.parametrize("sound", [np.zeros(500), np.ones(1), np.resize([32767.0, -32768], 999)])
def test_odd_sounds_pass_every_channel(channel, sound):
    assert len(to_samples(through(channel)(sound))) == len(sound)


def test_noise_is_set_in_the_telephone_band_over_the_speech(tmp_path):
    time = np.arange(24000) / 8000
    speaking = (time >= 1) & (time < 2)
    soundfile.write(tmp_path / "take.wav", 0.1 * np.sin(6000 * time) * speaking, 8000)
    rumble = 0.3 * np.sin(200 * time) + np.random.default_rng(0).normal(0, 0.1, len(time))
    soundfile.write(tmp_path / "noise.wav", rumble[:12000], 8000)
    take = Take("", "a", tmp_path / "take.wav")
    condition = Condition(noises=(tmp_path / "noise.wav",), snr_db=15)
    clean, noisy = audio.read(take.path), condition.hear(take)
    measured = ratio_db(clean[speaking], (noisy - clean)[speaking], 300, 3200)
    assert measured == pytest.approx(15, abs=0.5)
    assert np.array_equal(noisy, condition.hear(take))


def test_a_room_adds_its_echo_and_no_energy(tmp_path):
    soundfile.write(tmp_path / "click.wav", [0.5, 0], 8000)
    soundfile.write(tmp_path / "room.wav", [0.4, 0, 0.3], 8000)
    heard = Condition(rooms=(tmp_path / "room.wav",)).hear(Take("", "a", tmp_path / "click.wav"))
    assert heard == pytest.approx(16384 * np.array([0.8, 0, 0.6, 0]), abs=1)


def test_a_silent_noise_file_is_refused(take, tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.zeros(8000), 8000)
    with pytest.raises(VoxlatchError, match="silent"):
        Condition(noises=(tmp_path / "noise.wav",)).hear(take)
