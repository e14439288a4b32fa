"""Scenes of running speech. Nobody says anything twice, so any like sound is a frame's partner."""

import numpy as np
from numpy.typing import NDArray

from voxlatch.audio import Samples

from .acoustics import Random
from .scenes import WIDE_BLOCK, Scene, Take, examine, nearest_in_pitch, perform
from .voices import Voices

_PAIRS = 12
_BLOCKS = 160
_MARGINS = 6, 18  # blocks of quiet, which leave room to slow a take down


class Stage:
    def __init__(self, voices: Voices) -> None:
        self._voices, self._said, self._periods = voices, {}, []
        for who, sentences in voices.sentences.items():
            sounds, spoken, periods = zip(*map(_without_pauses, sentences), strict=True)
            self._said[who] = sounds, spoken
            self._periods.append(float(np.median(np.concatenate(periods))))

    def scene(self, random: Random) -> Scene:
        chosen = nearest_in_pitch(self._periods, random.choice(self._periods), random)[:_PAIRS]
        pairs = [self._pair(number, random) for number in chosen]
        return perform(self._voices, pairs, [0] * len(pairs), random)

    def _pair(self, number: int, random: Random) -> list[Take]:
        """A stretch from each half of somebody's sentences."""
        who = list(self._said)[number]
        order, takes = random.permutation(len(self._said[who][0])), []
        for half in order[::2], order[1::2]:
            sound, spoken = (np.concatenate([each[n] for n in half]) for each in self._said[who])
            kept = (np.arange(_BLOCKS - sum(_MARGINS)) + random.integers(len(sound))) % len(sound)
            padded = np.pad(sound[kept], (_MARGINS, (0, 0))).ravel(), np.pad(spoken[kept], _MARGINS)
            takes.append(Take(who, *padded, self._periods[number]))
        return takes


def _without_pauses(sentence: Samples) -> tuple[NDArray, NDArray, NDArray]:
    """Its blocks, which of those are spoken, and the periods of the voiced ones."""
    sound = (sentence - sentence.mean())[: len(sentence) // WIDE_BLOCK * WIDE_BLOCK]
    sound *= 3000 / np.abs(sound).max()
    decibels, _, periods, voicing = examine(sound)
    decibels -= decibels.max()
    spoken = decibels > np.clip(np.percentile(decibels, 5) + 8, -32, -18)
    kept = np.convolve(spoken, np.ones(5), "same") > 0
    blocks = sound.astype(np.float32).reshape(-1, WIDE_BLOCK)
    return blocks[kept], spoken[kept], periods[spoken & (voicing > 0.7)]
