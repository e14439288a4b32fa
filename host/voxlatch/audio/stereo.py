"""Tells one voice on several channels from a call with a party on each."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voxlatch_unit import RATE

_WINDOW, _HOP = 1024, 256  # 128 ms holds a room's early echoes, and any delay between microphones
_BAND = slice(200 * _WINDOW // RATE, 3400 * _WINDOW // RATE)
_LEAST_FRAMES = 10  # a click is shorter
_SILENT_DB, _FAINTEST_DB = 0, 15  # over an RMS of one count
_OVER_FLOOR_DB = 8  # steady noise or hum varies less
_UNDER_LOUDEST_DB = 45  # anything fainter is a codec's leak
_LEAST_COHERENCE = 0.4
_ALONE_DB = 12


class _Channel:
    def __init__(self, samples: NDArray[np.int16]) -> None:
        sound = np.pad(samples - samples.mean(), (0, _WINDOW))
        window = np.hanning(_WINDOW)
        frames = sliding_window_view(sound, _WINDOW)[::_HOP] * window
        self.spectra = np.fft.rfft(frames)[:, _BAND].astype(np.complex64)
        power = 2 * np.sum(np.abs(self.spectra) ** 2, axis=1) / (_WINDOW * np.sum(window**2))
        self.levels = 10 * np.log10(power + 1e-3)
        whole = self.levels[: -_WINDOW // _HOP]  # the last frames are part padding
        sounding = whole[whole > _SILENT_DB]
        floor = np.percentile(sounding, 10) if len(sounding) else 0
        self.speech = self.levels > max(floor + _OVER_FLOOR_DB, _FAINTEST_DB)


def voices(channels: list[NDArray[np.int16]]) -> list[int]:
    """The index of the loudest channel with speech, then of each that has other speech.

    If none has any, that of the loudest.
    """
    loudest_first = sorted(range(len(channels)), key=lambda n: -channels[n].var())
    heard = {n: _Channel(channels[n]) for n in loudest_first}
    speaking = [n for n in loudest_first if heard[n].speech.sum() >= _LEAST_FRAMES]
    if not speaking:
        return loudest_first[:1]
    first = heard[speaking[0]]
    faint = first.levels.max() - _UNDER_LOUDEST_DB
    return speaking[:1] + [
        n for n in speaking[1:] if heard[n].levels.max() > faint and not _same(first, heard[n])
    ]


def _same(first: _Channel, second: _Channel) -> bool:
    """Whether one sound reached both: a filter turns one into the other, and neither is alone."""
    both = first.speech & second.speech
    if both.sum() < _LEAST_FRAMES:
        return False
    a, b = first.spectra[second.speech], second.spectra[second.speech]
    explained = np.abs(np.sum(a * b.conj(), axis=0)) ** 2 / (np.sum(np.abs(a) ** 2, axis=0) + 1)
    if explained.sum() < _LEAST_COHERENCE * np.sum(np.abs(b) ** 2):
        return False
    # A line's echo of a long speech can outweigh a short reply, so look for the reply too.
    gain = np.median((second.levels - first.levels)[both])
    return not (_is_alone(second, first, gain) or _is_alone(first, second, -gain))


def _is_alone(channel: _Channel, other: _Channel, gain: float) -> bool:
    """Whether it has strong speech at times when the other has far less than usual."""
    nearby = sliding_window_view(np.pad(other.levels, 3, "edge"), 7).max(axis=1)
    strong = channel.speech & (channel.levels > channel.levels.max() - 25)
    return np.sum(strong & (channel.levels > nearby + gain + _ALONE_DB)) >= _LEAST_FRAMES
