"""Which takes are paired, and which channels and order each listener gets."""

import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np

from ... import audio
from ...errors import VoxlatchError
from .. import pitch
from ..corpus import Corpus, Take

CHANNELS = ("clear", "adpcm", "lpc")
CONDITIONS = tuple(product(CHANNELS, repeat=2))  # of the reference, and of the test
ROUND = 2 * len(CONDITIONS)  # trials: each condition, with the same speaker and with another
MOST_TRIALS = 20 * ROUND
REFERENCE_TAKES = 2  # the fewest that the verifiers enrol from
_NEIGHBOURS = 3


@dataclass(frozen=True)
class Pair:
    reference: tuple[str, ...]  # paths within the folder
    test: str
    same: bool


@dataclass(frozen=True)
class Trial:
    pair: int
    reference_channel: str
    test_channel: str

    @property
    def matched(self) -> bool:
        return self.reference_channel == self.test_channel


def make_pairs(folder: Path, corpus: Corpus, trials: int, seed: int) -> list[Pair]:
    """Speakers take turns. Each turn gives a pair with their own voice, then one with another's."""
    if trials % ROUND or not 0 < trials <= MOST_TRIALS:
        raise VoxlatchError(
            f"A balanced test cannot have {trials} trials: give a multiple of {ROUND}, "
            f"up to {MOST_TRIALS}."
        )
    chance = random.Random(seed)
    takes = {
        (phrase, speaker): deque(chance.sample(own, len(own)))
        for phrase, speakers in corpus.phrases.items()
        for speaker, own in speakers.items()
    }
    able = [
        (phrase, speaker)
        for (phrase, speaker), own in takes.items()
        if len(own) > REFERENCE_TAKES and len(corpus.phrases[phrase]) > 1
    ]
    if not able:
        raise VoxlatchError(
            f"The test needs two speakers of one phrase, one of them with {REFERENCE_TAKES + 1} "
            f"takes: add recordings to {folder}."
        )
    chance.shuffle(able)
    pitches = {voice: _log_period(own[0]) for voice, own in takes.items()}

    def draw(voice: tuple[str, str]) -> str:
        """In rotation, so that no take comes again before it must."""
        takes[voice].rotate()
        return takes[voice][0].path.relative_to(folder).as_posix()

    def pairs_of(voice: tuple[str, str]) -> Iterator[Pair]:
        # An impostor of like pitch: a man against a woman would test nothing.
        others = [other for other in takes if other[0] == voice[0] and other != voice]
        others.sort(key=lambda other: abs(pitches[other] - pitches[voice]))
        for speaker in voice, chance.choice(others[:_NEIGHBOURS]):
            reference = tuple(draw(voice) for _ in range(REFERENCE_TAKES))
            yield Pair(reference, draw(speaker), speaker == voice)

    return [pair for voice in islice(cycle(able), trials // 2) for pair in pairs_of(voice)]


def _log_period(take: Take) -> float:
    periods = pitch.periods(audio.read(take.path).astype(float))
    return float(np.log(np.median(periods[periods > 0]))) if periods.any() else 0.0


def trials_for(listener: int, pairs: int, seed: int) -> list[Trial]:
    """Each pair once. Over any nine successive listeners, it meets each condition once."""
    trials = [
        Trial(pair, *CONDITIONS[(pair // 2 + listener) % len(CONDITIONS)]) for pair in range(pairs)
    ]
    random.Random(f"{seed} {listener}").shuffle(trials)
    return trials
