"""Scenes of single words: many people, each saying a word twice."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from voxlatch.audio import Samples
from voxlatch.speech.phrase import Floats

from .acoustics import Random
from .scenes import WIDE_BLOCK, Scene, Take, examine, nearest_in_pitch, perform
from .voices import Voices

PAIRS = 20  # of takes, in a scene
BLOCKS = 48  # of each take

_SIZE = BLOCKS * WIDE_BLOCK
_LEAD = 3 * WIDE_BLOCK


@dataclass(frozen=True, eq=False)
class _Said:
    """A speaker's takes of one word, before anything is done to them."""

    who: str
    word: int
    takes: NDArray[np.int16]
    spoken: NDArray[np.bool_]
    shapes: Floats  # of each block's spectrum, for lining takes up
    period: float


class Stage:
    """Makes scenes from one set's words."""

    def __init__(self, voices: Voices) -> None:
        self._voices = voices
        self._all = [
            _examine(who, word, takes)
            for word, said in enumerate(voices.words.values())
            for who, takes in said.items()
            if len(takes) > 1
        ]
        self._by_word, self._by_speaker = defaultdict(list), defaultdict(list)
        for said in self._all:
            self._by_word[said.word].append(said)
            self._by_speaker[said.who].append(said)

    def scene(self, random: Random) -> Scene:
        chosen, pairs = self._choose(random), []
        for said in chosen:
            takes = random.permutation(len(said.takes))[:2].tolist()
            pairs.append(
                [
                    Take(
                        said.who,
                        said.takes[n],
                        said.spoken[n],
                        said.period,
                        _line_up(said, n, other),
                    )
                    for n, other in (takes, takes[::-1])
                ]
            )
        return perform(self._voices, pairs, [said.word for said in chosen], random)

    def _choose(self, random: Random) -> list[_Said]:
        """People of like pitch who say one word, and some of them saying others."""
        first = self._all[random.integers(len(self._all))]
        rivals = self._by_word[first.word]
        nearest = nearest_in_pitch([said.period for said in rivals], first.period, random)
        chosen = [rivals[n] for n in nearest[: PAIRS - 3]]
        for word in random.permutation(list(self._by_word)):
            own = [
                said for one in chosen for said in self._by_speaker[one.who] if said.word == word
            ]
            chosen += [said for said in dict.fromkeys(own) if word != first.word]
            if len(chosen) >= PAIRS:
                break
        spare = [said for said in self._all[: 2 * PAIRS] if said not in chosen]
        return (chosen + spare)[:PAIRS]


def _examine(who: str, word: int, recordings: list[Samples]) -> _Said:
    takes = np.array([_placed(take) for take in recordings])
    decibels, cepstra, *pitch = examine(takes.ravel())
    levels = decibels.reshape(-1, BLOCKS)
    levels -= levels.max(axis=1, keepdims=True)
    ends = [min(max(len(take) // WIDE_BLOCK + 2, 6), BLOCKS - 2) for take in recordings]
    noise = [np.percentile(own[4:end], 5) for own, end in zip(levels, ends, strict=True)]
    spoken = levels > np.clip(np.add(noise, 5), -30, -18)[:, None]
    shapes = (cepstra[:, :14] * np.arange(3, 17) / 6).reshape(len(takes), BLOCKS, -1)
    shapes = np.dstack([shapes * spoken[..., None], np.maximum(levels, -30) / 12])
    periods, voicing = (x[spoken.ravel()] for x in pitch)
    period = max(np.median(periods[voicing >= np.percentile(voicing, 60)]), 4)
    return _Said(who, word, takes.astype(np.int16), spoken, shapes, period)


def _placed(take: Samples) -> Floats:
    """Near the start of _SIZE samples, less its quieter end if it is too long."""
    sound, room = take - take.mean(), _SIZE - _LEAD - WIDE_BLOCK
    if len(sound) > room:
        energy = np.cumsum(sound**2)
        sound = sound[np.argmax(energy[room:] - energy[:-room]) :][:room]
    fade = np.minimum(np.arange(len(sound)) / 80, 1)
    sound = sound * fade * fade[::-1] * 3000 / np.abs(sound).max()
    return np.pad(sound, (_LEAD, _SIZE - _LEAD - len(sound)))


@cache
def _line_up(said: _Said, take: int, other: int) -> Floats:
    """For each block of a take, the middle of those that the best warp gives it in the other."""
    costs = cdist(said.shapes[take], said.shapes[other]) + 0.05
    onward, backward = _least_sums(costs), _least_sums(costs[::-1, ::-1])[::-1, ::-1]
    on_path = onward + backward - costs < onward[-1, -1] + 1e-6
    return on_path @ np.arange(BLOCKS) / on_path.sum(axis=1)


def _least_sums(costs: Floats, bend: float = 0.3) -> Floats:
    """Moves along a row need no loop: less the row's running total, they are a running minimum."""
    sums = np.full((BLOCKS + 1, BLOCKS + 1), np.inf)
    sums[0, 0] = 0
    for cost, above, row in zip(costs, sums, sums[1:], strict=False):
        total = np.cumsum(cost + bend)
        row[1:] = np.minimum.accumulate(np.minimum(above[:-1], above[1:] + bend) + cost - total)
        row[1:] += total
    return sums[1:, 1:]
