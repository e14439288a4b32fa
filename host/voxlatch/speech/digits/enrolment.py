"""Makes a customer's digit file from their recordings of digits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from voxlatch_unit.speech.answer import DIGIT_STATES
from voxlatch_unit.speech.reference import RADIUS
from voxlatch_unit.speech.upper_band import UPPER_WIDTH

from ...audio import Samples, bands
from ...audio.words import block_levels, joined
from ...errors import BadTakesError
from ..analysis import Endpoints
from ..default.enrolment import calibrated
from ..default.matching import Template, warps
from ..default.templates import average
from ..phrase import Floats, Take
from .scoring import DIGITS, Digits

_LONGEST_DIGIT = 50  # frames: 2 s
_MOST_FRAMES = 13  # of one digit in a joined template: more take heap, and gain nothing
_CUTTING_ROUNDS = 3
_LONG_PAUSE = 6  # frames
_TOO_ALIKE = 4  # in similarity
_STRAY = 16  # a take is that much more like another digit

Cut = dict[int, list[Any]]  # by recording, the numbers of each digit's frames
Words = dict[str, list[Floats]]  # by digit, the frames of each take


class Said(NamedTuple):
    """A recording of one digit, or of several in that order."""

    digits: str
    samples: Samples


@dataclass(frozen=True)
class DigitFile:
    data: bytes  # as the unit holds it
    left_out: dict[int, str]  # the faults of the recordings that it does not use, by position
    warnings: list[str]
    phrases: list[Floats]  # all the digits joined: each one's first take, then its second, and on


class DigitEnroller(Digits):
    def digit_file(self, recordings: Sequence[Said], wanted: str = DIGITS) -> DigitFile:
        """Raises BadTakesError unless each digit that is `wanted` has two good takes."""
        takes = dict(enumerate(self._hear_all(said.samples) for said in recordings))
        labels = [said.digits for said in recordings]
        faults = {n: f for n, take in takes.items() if (f := self._fault(take, len(labels[n])))}

        frames = {n: take.parameters for n, take in takes.items() if n not in faults}
        reverberant = {n: self.reverberant(takes[n]) for n in frames}

        def learn() -> tuple[Cut, Words, Words, Floats, Floats, bytes]:
            good = {n: frames[n] for n in frames if n not in faults}
            for digit in wanted:
                if sum(labels[n].count(digit) for n in good) < 2:
                    why = ", ".join(sorted({f for n, f in faults.items() if digit in labels[n]}))
                    raise BadTakesError(
                        f"The digit {digit} needs two good takes{why and f' ({why})'}: record more."
                    )
            cut = self._cut(good, labels)
            dry, wet = (_by_digit(each, cut, labels) for each in (frames, reverberant))
            return cut, dry, wet, *self._states(dry, wet)

        cut, dry, wet, states, upper, durations = learn()
        strays = {
            n: f"unlike their other takes of {digit}"
            for n in cut
            for digit, word in zip(labels[n], cut[n], strict=True)
            if (fits := self._fits(states, frames[n][word])).max() - fits[int(digit)] > _STRAY
        }
        if strays:
            faults |= strays
            cut, dry, wet, states, upper, durations = learn()

        # The bias and the mean cepstrum are those of a phrase of all the digits.
        template = replace(
            calibrated(self.model, _phrases(dry), _phrases(wet), [takes[n] for n in cut]),
            embeddings=states[:, :-1],
            confidences=states[:, -1],
            threshold=self.calibration.learning,
            upper=upper if upper.any() else None,
        )
        data = self.calibration.pack() + durations + self._pack(template)
        return DigitFile(data, faults, self._confusions(dry, states), _phrases(dry))

    def fault(self, said: Said) -> str | None:
        """Why a technician should ask for this again, as far as can be told from it alone."""
        return self._fault(self._hear_all(said.samples), len(said.digits))

    def _hear_all(self, samples: Samples) -> Take:
        """With all its frames for parameters, since one digit is too short to count as a phrase."""
        levels = block_levels(bands.lower(samples))
        if len(levels) < 8 or levels[:8].max() > 3 * levels.min():  # the unit hears the room first
            samples = joined([samples])
        spectra = self.spectra(samples)
        floors = self.endpoints(spectra).floors
        whole = Endpoints(floors, [(range(len(floors) - 1), floors[:0])], None)
        return self._take(spectra, whole)

    def _fault(self, take: Take, count: int) -> str | None:
        speech = self._speech(take.parameters)
        if len(speech) < (2 if count == 1 else 4 * count):
            return "too short" if len(speech) else "too quiet"
        return "too long" if count == 1 and np.ptp(speech) > _LONGEST_DIGIT else None

    def _speech(self, frames: Floats) -> Any:
        return np.flatnonzero(self._is_speech(frames))

    def _cut(self, takes: dict[int, Floats], labels: list[str]) -> Cut:
        """Each take's frames of speech, a digit at a time, whether or not there are pauses between.

        The first cuts are a guess. A warp against the digits that those give makes better ones.
        """
        speech = {n: self._speech(frames) for n, frames in takes.items()}
        cut = {n: np.split(speech[n], _guess_cuts(speech[n], len(labels[n]))) for n in takes}
        several = [n for n in takes if len(labels[n]) > 1]
        for _ in range(_CUTTING_ROUNDS if several else 0):
            words = _by_digit(takes, cut, labels)
            means = {digit: average(self.design, said)[0] for digit, said in words.items()}
            for n in several:
                parts = [means[digit] for digit in labels[n]]
                template = Template(
                    np.vstack([part.embeddings for part in parts]),
                    np.concatenate([part.confidences for part in parts]),
                    parts[0].mean_cepstrum,
                )
                heard = self._without_long_pauses(takes[n])
                path = next(warps(self.design, template, [heard])).best_path()
                firsts = np.cumsum([len(part.confidences) for part in parts[:-1]])
                pieces = np.split(speech[n], np.searchsorted(self._speech(heard), path[firsts]))
                if min(map(len, pieces)) >= 2:
                    cut[n] = pieces
        return cut

    def _states(self, dry: Words, wet: Words) -> tuple[Floats, Floats, bytes]:
        """Each band's (an embedding around 0, then a confidence), and their durations."""
        widths = self.design.features, UPPER_WIDTH
        tables = [np.zeros((10 * DIGIT_STATES, width)) for width in widths]
        durations = bytearray(10 * DIGIT_STATES)
        for digit in dry:
            template = average(self.design, dry[digit], wet[digit])[0]
            lower = np.column_stack([template.embeddings, template.confidences])
            runs, first = _runs(lower), int(digit) * DIGIT_STATES
            durations[first : first + len(runs)] = _durations(runs)
            for table, states in zip(tables, (lower, template.upper), strict=True):
                if states is not None:
                    table[first:][: len(runs)] = np.rint([_merged(states[run]) for run in runs])
        return tables[0], tables[1], bytes(durations)

    def _fits(self, states: Floats, frames: Floats) -> Floats:
        """Those frames' mean similarity to each digit, in whatever order they come."""
        similarity, confidences = self._similarity(states[:, :-1], frames)
        return confidences @ similarity.max(axis=2) / confidences.sum()

    def _confusions(self, words: Words, states: Floats) -> list[str]:
        fits = {d: self._fits(states, np.vstack(w)) for d, w in words.items()}
        return [
            f"Their {a} and their {b} sound alike, so either may pass for the other: check those."
            for a, b in combinations(sorted(words), 2)
            if abs(fits[a][int(a)] - fits[a][int(b)]) < _TOO_ALIKE
        ]


def _by_digit(frames: dict[int, Floats], cut: Cut, labels: list[str]) -> Words:
    words: Words = {}
    for n, pieces in cut.items():
        for digit, piece in zip(labels[n], pieces, strict=True):
            words.setdefault(digit, []).append(frames[n][piece])
    return words


def _phrases(words: Words) -> list[Floats]:
    """The first take of each digit, then the second, and so on."""
    return [np.vstack(each) for each in zip(*words.values(), strict=False)]


def _guess_cuts(speech: Any, count: int) -> list[int]:
    """Where to cut the frames with those numbers: evenly, or at a pause that is near."""
    pauses, cuts = np.minimum(np.diff(speech, prepend=speech[0] - 1) - 1, _LONG_PAUSE), [0]
    for left in range(count, 1, -1):
        places = np.arange(cuts[-1] + 2, len(speech) - 2 * (left - 1) + 1)
        even = cuts[-1] + (len(speech) - cuts[-1]) / left
        cuts.append(int(places[np.argmax(1.5 * pauses[places] - np.abs(places - even))]))
    return cuts[1:]


def _runs(states: Floats) -> list[list[int]]:
    """At most DIGIT_STATES. The neighbours that lose least by it are merged, a pair at a time."""
    sums, runs = list(states[:, :-1] * states[:, -1:]), [[n] for n in range(len(states))]
    while len(sums) > DIGIT_STATES:
        lengths = np.linalg.norm(sums, axis=1)
        merged = np.add(sums[:-1], sums[1:])
        at = int(np.argmin(lengths[:-1] + lengths[1:] - np.linalg.norm(merged, axis=1)))
        sums[at : at + 2], runs[at : at + 2] = [merged[at]], [runs[at] + runs[at + 1]]
    return runs


def _durations(runs: list[list[int]]) -> list[int]:
    frames = [len(run) for run in runs]
    while sum(frames) > _MOST_FRAMES:
        frames[frames.index(max(frames))] -= 1
    return frames


def _merged(states: Floats) -> Floats:
    total = states[:, -1] @ states[:, :-1]
    return np.r_[RADIUS * total / (np.linalg.norm(total) + 1e-9), states[:, -1].mean()]
