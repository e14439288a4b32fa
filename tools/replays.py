"""Measures the replay guard on real speech: python -m tools.replays SPEECH [ROW...]

SPEECH holds phrases/SET/PHRASE/SPEAKER/TAKE, digits/english/DIGIT/SPEAKER/TAKE, noise/ and rooms/.
Fingerprints and their comparison are the unit's own arithmetic. A ROW is a scene's name, such as
"by phone". Only the shares of those that the voice passes depend on the model.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import signal

from voxlatch import audio, speech
from voxlatch.audio import Samples
from voxlatch.errors import BadTakesError
from voxlatch.evaluation import Condition, Pipeline, replays
from voxlatch.evaluation.conditions import add_noise
from voxlatch.evaluation.replays import Change, caught, through
from voxlatch.speech import replay
from voxlatch.speech.phrase import Floats
from voxlatch.sync.capacity import MOST_FINGERPRINTS
from voxlatch_unit import RATE
from voxlatch_unit.storage.fingerprints import PASSED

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


def mistaken(speakers: list[list[Samples]], change: Change) -> Iterator[tuple[Samples, Samples]]:
    """The takes that a full memory refuses, each with the take that it was mistaken for.

    The memory has that speaker's other takes first, then other people's.
    """
    takes = [(who, take) for who, own in enumerate(speakers) for take in own]
    heard = [replay.peaks_of(through(change, take)) for _, take in takes]
    for peaks in heard:
        peaks.index()
    stored = [peaks.fingerprint(PASSED) for peaks in heard]
    for at, (who, take) in enumerate(takes):
        memory = sorted(set(range(len(takes))) - {at}, key=lambda n: (takes[n][0] != who, n))
        for other in memory[:MOST_FINGERPRINTS]:
            if heard[at].copy_of(stored[other]):
                yield take, takes[other][1]
                break


def share_a_recording(one: Samples, other: Samples) -> bool:
    """Whether some loud 0.4 s of their waveforms correlates by 0.9, as no mouth could manage."""
    x, y, length = np.diff(one.astype(float)), np.diff(other.astype(float)), 4 * RATE // 10
    norms = np.sqrt(np.maximum(signal.fftconvolve(y * y, np.ones(length), "valid"), 1))
    return any(
        np.abs(signal.correlate(y, part, "valid") / norms).max() > 0.9 * np.linalg.norm(part)
        for part in np.lib.stride_tricks.sliding_window_view(x, length)[:: RATE // 10]
        if part.std() > x.std() / 2
    )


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
    parser.add_argument("rows", nargs="*")
    arguments = parser.parse_args()
    folder = arguments.speech
    fresh, played = Scenes(folder).fresh(), Scenes(folder).replays()
    if set(arguments.rows) - {*fresh, *played}:
        parser.error(f"the rows are {[*fresh, *played]}")
    sets = {n: [*map(_speakers, sorted((folder / "phrases" / n).iterdir()))] for n in SETS}
    steady = {"on the beat": [on_the_beat(folder / "digits/english")]}
    tries: dict[str, list[tuple[bytes, Samples]]] = {}
    for row in arguments.rows or [*fresh, *played]:
        scenes = Scenes(folder)  # so that a row draws the same rooms when it is run alone
        if row in fresh:
            _fresh_rows(row, scenes.fresh()[row], sets | steady)
        else:
            tries = tries or {n: [*_tries([*chain(*sets[n])])] for n in SETS}
            _replay_rows(row, scenes.replays()[row], tries)


def _fresh_rows(scene: str, change: Change, sets: dict[str, list[list[list[Samples]]]]) -> None:
    refused, reused = {}, {}
    for name, phrases in sets.items():
        pairs = [pair for speakers in phrases for pair in mistaken(speakers, change)]
        refused[name] = Counter(
            {True: len(pairs), False: sum(map(len, chain(*phrases))) - len(pairs)}
        )
        reused[name] = Counter(share_a_recording(*pair) for pair in pairs)
    _row(f"Fresh takes refused, {scene}", refused)
    _row("  of which the corpus has used a recording twice", reused)


def _replay_rows(
    scene: str, changes: tuple[Change, Change], tries: dict[str, list[tuple[bytes, Samples]]]
) -> None:
    system = Pipeline.shipped("default")
    found = {n: [caught(system, *one, *changes) for one in tries[n]] for n in SETS}
    _row(f"Replays known, {scene}", {n: Counter(known for _, known in found[n]) for n in SETS})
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
