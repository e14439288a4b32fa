"""Measures the replay guard on real speech: python -m tools.replays SPEECH

SPEECH holds phrases/SET/PHRASE/SPEAKER/TAKE, digits/english/DIGIT/SPEAKER/TAKE, noise/ and rooms/.
Fingerprints and their comparison are the unit's own arithmetic.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxlatch import audio, replay, speech
from voxlatch.audio import Samples
from voxlatch.errors import BadTakesError
from voxlatch.evaluation import Condition, Pipeline, replays
from voxlatch.evaluation.conditions import add_noise
from voxlatch.evaluation.replays import Change, caught, through
from voxlatch.room import MOST_FINGERPRINTS
from voxlatch.speech.phrase import Floats
from voxlatch_unit import RATE

SETS = ("arabic", "mandarin", "english", "calls")
REPLAYED = 150  # takes of each set, at most


class Scenes(replays.Scenes):
    """With the folder's rooms and noises, and with what may happen to a fresh take."""

    def __init__(self, folder: Path, seed: int = 0) -> None:
        rooms, noises = (tuple(sorted((folder / name).iterdir())) for name in ("rooms", "noise"))
        super().__init__(Condition(noises=noises, rooms=rooms), seed)

    def whine(self, sound: Floats) -> Floats:
        """A machine's five steady tones, 15 dB under the speech."""
        times = np.arange(len(sound)) / RATE
        phases = self._random.uniform(0, 2 * np.pi, 5)
        tones = sum(np.sin(2 * np.pi * 587 * n * times + phases[n - 1]) for n in range(1, 6))
        return add_noise(self.door(sound), 1000 * np.asarray(tones), 15)

    def fresh(self) -> dict[str, Change]:
        return {"in quiet": np.asarray, "at a door": self.door, "beside a whine": self.whine}


def _speakers(folder: Path) -> list[list[Samples]]:
    takes = (sorted(speaker.iterdir()) for speaker in sorted(folder.iterdir()))
    return [[audio.read(path) for path in paths] for paths in takes if len(paths) >= 3]


def on_the_beat(folder: Path) -> list[list[Samples]]:
    """Five digits that each begin on a beat, since the other phrases' pauses differ at random."""

    def beat(word: Samples) -> Samples:
        start = np.flatnonzero(np.abs(word) > np.abs(word).max() / 5)[0]
        return np.pad(word, (400, RATE))[start:][: RATE // 2]

    by_digit = [_speakers(folder / digit) for digit in "70291"]
    return [
        [np.pad(np.concatenate([*map(beat, words)]), RATE // 2) for words in zip(*own, strict=True)]
        for own in zip(*by_digit, strict=True)
    ]


def mistaken(speakers: list[list[Samples]], change: Change) -> Iterator[bool]:
    """Each take, against a full memory: that speaker's other takes first, then other people's."""
    heard = [[through(change, take) for take in takes] for takes in speakers]
    stored = [[replay.fingerprint(take) for take in takes] for takes in heard]
    for who, takes in enumerate(heard):
        others = [each for own in stored[:who] + stored[who + 1 :] for each in own]
        for number, take in enumerate(takes):
            peaks = replay.peaks_of(take)
            peaks.index()
            memory = stored[who][:number] + stored[who][number + 1 :] + others
            yield any(map(peaks.copy_of, memory[:MOST_FINGERPRINTS]))


def _tries(speakers: list[list[Samples]]) -> Iterator[tuple[bytes, Samples]]:
    """Each enrols with their first five takes, or all but one, and tries with the next."""
    for takes in speakers:
        enrolled = min(len(takes) - 1, 5)
        try:
            reference = speech.enrol("default", takes[:enrolled], {}).reference
        except BadTakesError:
            continue
        yield from ((reference, take) for take in takes[enrolled:][: REPLAYED // len(speakers)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--only", choices=("fresh", "replays"))
    arguments = parser.parse_args()
    folder = arguments.speech
    sets = {n: [*map(_speakers, sorted((folder / "phrases" / n).iterdir()))] for n in SETS}
    if arguments.only != "replays":
        steady = {"on the beat": [on_the_beat(folder / "digits/english")]}
        for scene, change in Scenes(folder).fresh().items():
            _row(
                f"Fresh takes refused, {scene}",
                {
                    name: Counter(wrong for own in phrases for wrong in mistaken(own, change))
                    for name, phrases in (sets | steady).items()
                },
            )
    if arguments.only != "fresh":
        system = Pipeline.shipped("default")
        tries = {n: [*_tries([own for phrase in sets[n] for own in phrase])] for n in SETS}
        for scene, changes in Scenes(folder).replays().items():
            found = {n: [caught(system, *one, *changes) for one in tries[n]] for n in SETS}
            _row(f"Replays known, {scene}", {n: Counter(k for _, k in found[n]) for n in SETS})
            passing = {n: Counter(known for passes, known in found[n] if passes) for n in SETS}
            _row("  of those that the voice passes", passing)


def _row(title: str, outcomes: dict[str, Counter]) -> None:
    whole: Counter = sum(outcomes.values(), Counter())
    cells = [f"{name} {n[True]}/{n[True] + n[False]}" for name, n in outcomes.items()]
    counted = whole[True] + whole[False]
    print(
        f"{title}: {whole[True] / (counted or 1):.2%} of {counted}:", *cells, sep="  ", flush=True
    )


if __name__ == "__main__":
    main()
