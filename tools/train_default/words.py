"""Single words for the network to learn from: many people, each saying a word twice."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.distance import cdist

from voxlatch.audio import Samples
from voxlatch.speech import paper
from voxlatch.speech.default import float_features
from voxlatch.speech.models import load, pack_model
from voxlatch.speech.phrase import Floats
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech.inputs import REACH

from .acoustics import DESK, DOOR, Random, heard, whisper
from .design import design
from .voices import Cast, Voices

PAIRS = 20  # of takes, in a scene
BLOCKS = 48  # of each take

_SIZE = BLOCKS * BLOCK
_LEAD = 3 * BLOCK
_PITCH_JITTER = 0.04  # from take to take: a voice changes more between days than in the sets
_HIGH_VOICE = 10.9  # a period: 184 Hz
_MODEL = load(pack_model(design()))


class Scene(NamedTuple):
    """The first three are by side (desk, then door), pair and block; the others by pair."""

    inputs: NDArray[np.float16]
    spoken: NDArray[np.bool_]
    partners: NDArray[np.float16]  # the block of the other side that holds the same sound
    words: NDArray[np.int64]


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
        chosen, cast = (
            self._choose(random),
            Cast(self._voices, random, random.choice([0.15, 0.5, 1])),
        )
        spectra = np.zeros((2, PAIRS, _SIZE // 2 + 1), np.complex64)
        spoken, partners = np.zeros((2, 2, PAIRS, BLOCKS))
        periods, blocks = np.zeros(PAIRS), np.arange(BLOCKS)
        for pair, said in enumerate(chosen):
            takes = random.permutation(len(said.takes))[:2].tolist()
            for side, (take, other) in enumerate((takes, takes[::-1])):
                spectra[side, pair], speed = cast.say(said.who, said.takes[take], _SIZE)
                spoken[side, pair] = np.interp(blocks * speed, blocks, said.spoken[take], right=0)
                partners[side, pair] = np.interp(
                    blocks * speed, blocks, _line_up(said, take, other)
                )
                partners[side, pair] /= speed
                periods[pair] = said.period / speed
        if random.random() < 0.03:
            spectra = fft.rfft(whisper(random, fft.irfft(spectra)))
        sides = zip(spectra, (DESK, DOOR), strict=True)
        sounds = np.array([heard(random, *side, self._voices.talk) for side in sides])
        inputs = _inputs(sounds, spoken > 0.5, _pitch_shifts(periods, random), random)
        words = np.array([said.word for said in chosen])
        return Scene(inputs.astype(np.float16), spoken > 0.5, partners.astype(np.float16), words)

    def _choose(self, random: Random) -> list[_Said]:
        """People of like pitch who say one word, and some of them saying others."""
        first = self._all[random.integers(len(self._all))]
        rivals = self._by_word[first.word]
        unlike = np.abs(np.log([said.period / first.period for said in rivals]))
        nearest = np.argsort(unlike + random.normal(0, 0.12, len(rivals)))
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
    decibels, cepstra = _analyse(takes.ravel())
    levels = decibels.reshape(-1, BLOCKS)
    levels -= levels.max(axis=1, keepdims=True)
    ends = [min(max(len(take) // BLOCK + 2, 6), BLOCKS - 2) for take in recordings]
    noise = [np.percentile(own[4:end], 5) for own, end in zip(levels, ends, strict=True)]
    spoken = levels > np.clip(np.add(noise, 5), -30, -18)[:, None]
    shapes = (cepstra[:, :14] * np.arange(3, 17) / 6).reshape(len(takes), BLOCKS, -1)
    shapes = np.dstack([shapes * spoken[..., None], np.maximum(levels, -30) / 12])
    periods, voicing = (x[spoken.ravel()] for x in float_features.pitch(_MODEL, takes.ravel()))
    period = max(np.median(periods[voicing >= np.percentile(voicing, 60)]), 4)
    return _Said(who, word, takes.astype(np.int16), spoken, shapes, period)


def _placed(take: Samples) -> Floats:
    """Near the start of _SIZE samples, less its quieter end if it is too long."""
    sound, room = take - take.mean(), _SIZE - _LEAD - BLOCK
    if len(sound) > room:
        energy = np.cumsum(sound**2)
        sound = sound[np.argmax(energy[room:] - energy[:-room]) :][:room]
    fade = np.minimum(np.arange(len(sound)) / 40, 1)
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


def _pitch_shifts(periods: Floats, random: Random) -> Floats:
    """At times all low voices get one pitch and all high another, as the worst impostors have."""
    shifts = np.ones(PAIRS)
    if random.random() < 0.3:
        for group in (periods > _HIGH_VOICE, periods <= _HIGH_VOICE):
            shifts[group] = periods[group].sum() / max(group.sum(), 1) / periods[group]
    return shifts * random.lognormal(0, _PITCH_JITTER, (2, PAIRS))


def _inputs(sounds: NDArray, spoken: NDArray, shifts: Floats, random: Random) -> Floats:
    """The takes are analysed end to end, as if they were the words of one long phrase."""
    whole = sounds.ravel().astype(np.float64) * 12000 / np.abs(sounds).max()
    decibels, cepstra = _analyse(whole)
    levels = decibels.reshape(-1, BLOCKS)
    floors = levels[:, 2:].min(axis=1, keepdims=True) + random.exponential(1, (len(levels), 1))
    floors = floors.repeat(BLOCKS, axis=1)
    for take in np.flatnonzero(random.random(len(levels)) < 0.12):  # no quiet was heard before it
        onset = spoken.reshape(-1, BLOCKS)[take].argmax()
        floors[take, onset:] = np.minimum.accumulate(levels[take, onset:])
    periods, voicing = float_features.pitch(_MODEL, whole)
    pitch = float_features.code_pitch(_MODEL, periods * shifts.repeat(BLOCKS), voicing)
    spectrum = float_features.code_spectrum(decibels, cepstra, np.roll(floors.ravel(), REACH))
    inputs = np.hstack([pitch, np.pad(spectrum, ((REACH, REACH), (0, 0)), mode="edge")])
    return inputs.reshape(2, PAIRS, BLOCKS, -1)


def _analyse(sound: Floats) -> tuple[Floats, Floats]:
    ends = np.arange(BLOCK, len(sound) + 1, BLOCK) / RATE
    signal = paper.emphasise(sound, _MODEL.emphasis / 64)
    lags = paper.autocorrelate(signal, RATE, ends, _MODEL.order)
    predictor = paper.predict(lags, 2.0**-_MODEL.white_bits)
    return paper.decibels(_MODEL, lags), paper.cepstrum(predictor, _MODEL.cepstra)
