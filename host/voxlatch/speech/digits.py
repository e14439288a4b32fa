"""Prompted digits: makes a customer's book of them, and scores answers as the unit does."""

import json
import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech import digits as unit
from voxlatch_unit.speech.digits import ASKED, ROWS, UNSURE
from voxlatch_unit.speech.reference import RADIUS, Reference

from ..audio import Samples, bands
from ..errors import BadTakesError, VoxlatchError
from . import analysis
from .analysis import Analysis, Endpoints
from .default import Default
from .default.enrolment import calibrated
from .default.matching import Template, split, warps
from .default.templates import average
from .models import model_file
from .phrase import Decision, Floats, Scored, Take

DIGITS = "0123456789"
TERMS_FILE = "digits.json"

_ROOM_TONE = 3 * RATE // 10
_LONGEST_DIGIT = 50  # frames: 2 s
_CUTTING_ROUNDS = 3
_LONG_PAUSE = 6  # frames
_TOO_ALIKE = 4  # in likeness
_STRAY = 16  # a take is that much more like another digit

Cut = dict[int, list[Any]]  # by recording, the numbers of each digit's frames
Words = dict[str, list[Floats]]  # by digit, the frames of each take


class Said(NamedTuple):
    """A recording of one digit, or of several in that order."""

    digits: str
    samples: Samples


class Terms(NamedTuple):
    """What `tools.digits` fits to the model."""

    threshold: int
    slack: int


@dataclass(frozen=True)
class Book:
    data: bytes  # as the unit holds it
    left_out: dict[int, str]  # the faults of the recordings that it does not use, by position
    warnings: list[str]


def shipped_terms() -> Terms:
    return Terms(**json.loads(resources.files(__package__).joinpath(TERMS_FILE).read_text()))


def check_prompt(digits: str) -> None:
    if not (isinstance(digits, str) and len(digits) == ASKED and set(digits) <= set(DIGITS)):
        raise VoxlatchError(f"A prompt is {ASKED} digits, and {digits} is not: give one as 40917.")


def joined(words: Sequence[Samples], pauses: Iterable[float] = ()) -> Samples:
    """Words that were cut out closely, in a faint hiss, with those seconds between them."""
    quietest = np.median([_levels(word).min() for word in words])
    level = min(quietest, max(np.abs(word.astype(int)).max(initial=0) for word in words) / 300)
    random, gaps = np.random.default_rng(0), iter(pauses)
    parts: list[Any] = [random.normal(0, level, _ROOM_TONE)]
    for word in words:
        parts += [word, random.normal(0, level, round(next(gaps, 0) * RATE))]
    return np.rint(np.concatenate([*parts, random.normal(0, level, _ROOM_TONE)])).astype(np.int16)


def _levels(samples: Samples) -> Floats:
    blocks = np.resize(samples, (max(len(samples) // BLOCK, 1), BLOCK))
    return blocks.std(axis=1)


class Digits(Default):
    """The default method, with a book for a reference."""

    def __init__(self, model: bytes | None = None, terms: Terms | None = None) -> None:
        super().__init__(model or model_file("default"))
        self.terms = terms or shipped_terms()

    def spectra(self, samples: Samples) -> Analysis:
        """A book has no upper band."""
        return super().spectra(bands.lower(samples))

    def endpoints(self, spectra: Analysis) -> Endpoints:
        return analysis.endpoints(self.design, spectra, patience=unit.PATIENCE)

    def answer(
        self, book: bytes, digits: str, takes: Sequence[Take], strictness: str = "normal"
    ) -> list[Decision]:
        """What the unit would say of each, as the first answer of a visit to that prompt."""
        return self.score((book, digits), takes, strictness)

    def paths(
        self, book: bytes, digits: str, takes: Sequence[Take]
    ) -> Iterator[list[tuple[int, float]]]:
        """For each take, the score and the worst shortfall of each path that the unit scores."""
        room = memoryview(bytearray(len(book)))
        reference, rows, _, parts = unit.join(self.design, memoryview(book), digits, room)
        template = self.unpack(Reference(self.design, reference, b""))
        table = np.asarray(rows[: 10 * ROWS * self.design.features], np.float64) - 128
        kept = [self._without_long_pauses(take.frames) for take in takes]
        for frames, each in zip(kept, warps(self.design, template, kept, np.floor), strict=True):
            each.checks_words, found = False, []
            likeness, confidences = self._likeness(table.reshape(10 * ROWS, -1)[:, :-1], frames)
            for now, (score, _) in enumerate(each.scores()):
                if score is not None:
                    met = each.trace(now - 1)[0]
                    heard = likeness[met], confidences[met], template.confidences
                    found.append((score, _worst_shortfall(parts, *heard)))
            yield found

    def _scores(
        self, reference: Any, adaptation: bytes, takes: Sequence[Take]
    ) -> tuple[int, Iterable[Iterator[Scored]]]:
        book, digits = reference
        [slack], cap = struct.unpack_from(unit.SLACK, book), self.design.lowest_pass - 1
        threshold = Reference(self.design, book[struct.calcsize(unit.SLACK) :], b"").threshold
        return threshold, (
            ((min(score, cap) if shortfall > slack else score, 0) for score, shortfall in found)
            for found in self.paths(book, digits, takes)
        )

    def _without_long_pauses(self, frames: Any) -> Any:
        numbers = np.arange(len(frames))
        sure = split(self.design, frames)[1] >= UNSURE
        last_sure = np.maximum.accumulate(np.where(sure, numbers, -1))
        return frames[numbers - last_sure <= unit.PAUSE_KEPT]

    def _likeness(self, rows: Floats, frames: Any) -> tuple[Floats, Floats]:
        """Each frame's to each row of each digit, and the frames' confidences."""
        directions, confidences, _, _ = split(self.design, frames.astype(np.float64))
        products = (directions @ rows.T).reshape(-1, 10, ROWS)
        return np.maximum(products - unit.UNLIKE, 0) // 2**unit.LIKENESS_SHIFT, confidences

    def _fits(self, rows: Floats, frames: Floats) -> Floats:
        """Those frames' mean likeness to each digit of the book, in whatever order they come."""
        likeness, confidences = self._likeness(rows[:, :-1], frames)
        return confidences @ likeness.max(axis=2) / confidences.sum()

    def book(self, recordings: Sequence[Said], wanted: str = DIGITS) -> Book:
        """Raises BadTakesError unless each digit that is `wanted` has two good takes."""
        takes = dict(enumerate(self._hear_all(said.samples) for said in recordings))
        labels = [said.digits for said in recordings]
        faults = {n: f for n, take in takes.items() if (f := self._fault(take, len(labels[n])))}

        frames = {n: take.parameters for n, take in takes.items() if n not in faults}
        echoed = {n: self.echoed(takes[n]) for n in frames}

        def learn() -> tuple[Cut, Words, Words, Floats]:
            good = {n: frames[n] for n in frames if n not in faults}
            for digit in wanted:
                if sum(labels[n].count(digit) for n in good) < 2:
                    why = ", ".join(sorted({f for n, f in faults.items() if digit in labels[n]}))
                    raise BadTakesError(
                        f"The digit {digit} needs two good takes{why and f' ({why})'}: record more."
                    )
            cut = self._cut(good, labels)
            dry, wet = (_by_digit(each, cut, labels) for each in (frames, echoed))
            return cut, dry, wet, self._rows(dry, wet)

        cut, dry, wet, rows = learn()
        strays = {
            n: f"unlike their other takes of {digit}"
            for n in cut
            for digit, word in zip(labels[n], cut[n], strict=True)
            if (fits := self._fits(rows, frames[n][word])).max() - fits[int(digit)] > _STRAY
        }
        if strays:
            faults |= strays
            cut, dry, wet, rows = learn()

        # The bias and the tone are those of a phrase of all the digits.
        template = replace(
            calibrated(self.model, _phrases(dry), _phrases(wet), [takes[n] for n in cut]),
            directions=rows[:, :-1],
            confidences=rows[:, -1],
            threshold=self.terms.threshold,
        )
        data = struct.pack(unit.SLACK, self.terms.slack) + self._pack(template)
        return Book(data, faults, self._confusions(dry, rows))

    def fault(self, said: Said) -> str | None:
        """Why a technician should ask for this again, as far as can be told from it alone."""
        return self._fault(self._hear_all(said.samples), len(said.digits))

    def _hear_all(self, samples: Samples) -> Take:
        """With all its frames for parameters, since one digit is too short to count as a phrase."""
        samples = bands.lower(samples)
        levels = _levels(samples)
        if len(levels) < 8 or levels[:8].max() > 3 * levels.min():  # the unit hears the room first
            samples = joined([samples])
        spectra = self.spectra(samples)
        floors = self.endpoints(spectra).floors
        whole = Endpoints(floors, [(range(len(floors) - 1), floors[:0])], None)
        return self._take(spectra, whole)

    def _fault(self, take: Take, count: int) -> str | None:
        sure = self._sure(take.parameters)
        if len(sure) < (2 if count == 1 else 4 * count):
            return "too short" if len(sure) else "too quiet"
        return "too long" if count == 1 and np.ptp(sure) > _LONGEST_DIGIT else None

    def _sure(self, frames: Floats) -> Any:
        return np.flatnonzero(split(self.design, frames)[1] >= UNSURE)

    def _cut(self, takes: dict[int, Floats], labels: list[str]) -> Cut:
        """Each take's sure frames, a digit at a time, whether or not there are pauses between.

        The first cuts are a guess. A warp against the digits that those give makes better ones.
        """
        sure = {n: self._sure(frames) for n, frames in takes.items()}
        cut = {n: np.split(sure[n], _guess_cuts(sure[n], len(labels[n]))) for n in takes}
        several = [n for n in takes if len(labels[n]) > 1]
        for _ in range(_CUTTING_ROUNDS if several else 0):
            words = _by_digit(takes, cut, labels)
            means = {digit: average(self.design, said)[0] for digit, said in words.items()}
            for n in several:
                parts = [means[digit] for digit in labels[n]]
                template = Template(
                    np.vstack([part.directions for part in parts]),
                    np.concatenate([part.confidences for part in parts]),
                    parts[0].tone,
                )
                heard = self._without_long_pauses(takes[n])
                path = next(warps(self.design, template, [heard])).best_path()
                firsts = np.cumsum([len(part.confidences) for part in parts[:-1]])
                pieces = np.split(sure[n], np.searchsorted(self._sure(heard), path[firsts]))
                if min(map(len, pieces)) >= 2:
                    cut[n] = pieces
        return cut

    def _rows(self, dry: Words, wet: Words) -> Floats:
        """The book's: each a direction around 0, then a confidence. `wet` has a made-up echo."""
        rows = np.zeros((10, ROWS, self.design.features))
        for digit in dry:
            own = _shortened(average(self.design, dry[digit], wet[digit])[0])
            rows[int(digit), : len(own)] = np.rint(own)
        return rows.reshape(10 * ROWS, -1)

    def _confusions(self, words: Words, rows: Floats) -> list[str]:
        fits = {d: self._fits(rows, np.vstack(w)) for d, w in words.items()}
        return [
            f"Their {a} and their {b} sound alike, so either may pass for the other: check those."
            for a, b in combinations(sorted(words), 2)
            if abs(fits[a][int(a)] - fits[a][int(b)]) < _TOO_ALIKE
        ]


def _worst_shortfall(
    parts: list[range], likeness: Floats, confidences: Floats, sure: Floats
) -> float:
    """Among the digits of a path, from the frame that met each row. Infinite if one is missing."""
    worst, first = 0, 0
    for rows in parts:
        own, digit = first + np.arange(len(rows)), rows[0] // ROWS
        first += len(rows)
        weights = sure[own] * confidences[own]
        if weights.sum() <= UNSURE * sure[own].sum():
            return math.inf
        fits = weights @ likeness[own].max(axis=2)
        fits[digit] = weights @ likeness[own, digit, np.arange(len(rows))]
        worst = max(worst, int((fits.max() - fits[digit]) // weights.sum()))
    return worst


def _by_digit(frames: dict[int, Floats], cut: Cut, labels: list[str]) -> Words:
    words: Words = {}
    for n, pieces in cut.items():
        for digit, piece in zip(labels[n], pieces, strict=True):
            words.setdefault(digit, []).append(frames[n][piece])
    return words


def _phrases(words: Words) -> list[Floats]:
    """The first take of each digit, then the second, and so on."""
    return [np.vstack(each) for each in zip(*words.values(), strict=False)]


def _guess_cuts(sure: Any, count: int) -> list[int]:
    """Where to cut the frames with those numbers: evenly, or at a pause that is near."""
    pauses, cuts = np.minimum(np.diff(sure, prepend=sure[0] - 1) - 1, _LONG_PAUSE), [0]
    for left in range(count, 1, -1):
        places = np.arange(cuts[-1] + 2, len(sure) - 2 * (left - 1) + 1)
        even = cuts[-1] + (len(sure) - cuts[-1]) / left
        cuts.append(int(places[np.argmax(1.5 * pauses[places] - np.abs(places - even))]))
    return cuts[1:]


def _shortened(template: Template) -> Floats:
    """At most ROWS rows. The neighbours that lose least by it are merged, a pair at a time."""
    sums = list(template.directions * template.confidences[:, None])
    confidences = list(template.confidences)
    while len(sums) > ROWS:
        lengths = np.linalg.norm(sums, axis=1)
        merged = np.add(sums[:-1], sums[1:])
        at = int(np.argmin(lengths[:-1] + lengths[1:] - np.linalg.norm(merged, axis=1)))
        sums[at : at + 2], confidences[at : at + 2] = [merged[at]], [max(confidences[at : at + 2])]
    lengths = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9
    return np.column_stack([RADIUS * np.array(sums) / lengths, confidences])
