"""Finds the word in a recording, and joins words into a phrase."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

Sound = NDArray[np.float64]

_HEADERLESS = {".ulaw": {"format": "RAW", "subtype": "ULAW", "samplerate": 8000, "channels": 1}}
_LONGEST_PAUSE, _SHORTEST_WORD, _LONGEST_WORD, _MARGIN = 20, 12, 140, 3  # in frames of 10 ms
_FADE, _ROOM_TONE = 0.003, 0.4  # seconds
_DIGITAL_SILENCE = 2e-5


def read(path: Path, rate: int) -> Sound:
    """The first channel."""
    channels, own_rate = soundfile.read(path, always_2d=True, **_HEADERLESS.get(path.suffix, {}))
    return resample_poly(channels[:, 0], rate, own_rate)


def write(path: Path, sound: Sound, rate: int) -> None:
    """Turns down what would clip."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound / max(1, 1.001 * np.abs(sound).max()), rate, "PCM_16")


def with_peak(sound: Sound, peak: float) -> Sound:
    return sound / np.abs(sound).max() * peak


def word_in(recording: Sound, rate: int) -> Sound | None:
    """The strongest stretch of sound, if it stands clear of the noise and is as long as a word."""
    if len(recording) < rate // 8:
        return None
    frame = rate // 100
    decibels = 10 * np.log10(_blocks(recording, frame).var(axis=1) + 1e-10)
    noise, peak = np.percentile(decibels, [10, 100])
    if peak - noise < 15:
        return None
    loud = np.flatnonzero(decibels > max(peak - 32, noise + 6))
    stretches = np.split(loud, 1 + np.flatnonzero(np.diff(loud) > _LONGEST_PAUSE))
    amplitudes = 10 ** (decibels / 20)
    first, last = max(stretches, key=lambda frames: amplitudes[frames].sum())[[0, -1]]
    if not _SHORTEST_WORD <= last - first <= _LONGEST_WORD:
        return None
    return recording[max(first - _MARGIN, 0) * frame : (last + 1 + _MARGIN) * frame]


def phrase(words: Sequence[Sound | None], recordings: Sequence[Sound], rate: int) -> Sound | None:
    """The words in a row, if none is missing, amid room tone like that of their recordings."""
    faded = [_faded(word, rate) for word in words if word is not None]
    if len(faded) < len(words):
        return None
    random = np.random.default_rng(sum(len(word) for word in faded))
    before, after = (_room_tone(recordings, rate, random) for _ in range(2))
    return np.concatenate([before, *faded, after])


def _faded(word: Sound, rate: int) -> Sound:
    rise = np.minimum(np.arange(len(word)) / (_FADE * rate), 1)
    return (word - word.mean()) * np.minimum(rise, rise[::-1])


def _room_tone(recordings: Sequence[Sound], rate: int, random: np.random.Generator) -> Sound:
    """Noise that sounds like their quietest 64 ms, and is far below their peak."""
    blocks = np.vstack([_blocks(recording, rate * 64 // 1000) for recording in recordings])
    levels = blocks.std(axis=1)
    quietest = blocks[np.where(levels > _DIGITAL_SILENCE, levels, np.inf).argmin()]
    windowed = (quietest - quietest.mean()) * np.hanning(len(quietest))
    magnitudes = np.abs(np.fft.rfft(windowed, round(_ROOM_TONE * rate)))
    noise = np.fft.irfft(magnitudes * np.exp(2j * np.pi * random.random(len(magnitudes))))
    peak = np.abs(np.concatenate(recordings)).max()
    return noise / noise.std() * min(quietest.std(), peak / 150)


def _blocks(sound: Sound, size: int) -> Sound:
    return sound[: len(sound) - len(sound) % size].reshape(-1, size)
