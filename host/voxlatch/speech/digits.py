"""Prompted digits: makes a customer's book of them, and scores answers as the unit does."""

import json
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.dialogue.digits import AFTER_PHRASE, ASKED
from voxlatch_unit.speech import STRICTNESS
from voxlatch_unit.speech import answer as unit
from voxlatch_unit.speech.answer import ROWS, UNSURE
from voxlatch_unit.speech.cues import GAP
from voxlatch_unit.speech.evidence import LEAST_VOICE, TERMS, WAIT, Evidence
from voxlatch_unit.speech.reference import RADIUS, Reference
from voxlatch_unit.speech.upper_band import UPPER_WIDTH
from voxlatch_unit.speech.verdict import Tally
from voxlatch_unit.storage.voices import BOOK

from ..audio import Samples, bands
from ..errors import BadTakesError, VoxlatchError
from . import analysis
from .analysis import Analysis, Endpoints
from .default import Default
from .default.enrolment import calibrated
from .default.matching import Template, split, warps
from .default.templates import average
from .models import model_file
from .phrase import Decision, Floats, Take

DIGITS = "0123456789"
TERMS_FILE = "digits.json"

_ROOM_TONE = 3 * RATE // 10
_LONGEST_DIGIT = 50  # frames: 2 s
_CUTTING_ROUNDS = 3
_LONG_PAUSE = 6  # frames
_TOO_ALIKE = 4  # in likeness
_STRAY = 16  # a take is that much more like another digit

Cues = tuple[int, int, int]  # as in voxlatch_unit.speech.evidence
Cut = dict[int, list[Any]]  # by recording, the numbers of each digit's frames
Words = dict[str, list[Floats]]  # by digit, the frames of each take


class Said(NamedTuple):
    """A recording of one digit, or of several in that order."""

    digits: str
    samples: Samples


class Terms(NamedTuple):
    """What `tools.digits` fits to the model."""

    least_phrase: int  # the score from which the unit goes on to the digits
    learning: int  # a book's threshold, by which the matcher judges whether to adapt it
    thresholds: list[int]  # by the answer's form
    ratios: list[list[list[int]]]  # by form and ratio: a bias, and the cues' weights

    def pack(self) -> bytes:
        forms = (np.r_[t, np.ravel(r)] for t, r in zip(self.thresholds, self.ratios, strict=True))
        return struct.pack(TERMS, BOOK, self.least_phrase, *np.concatenate([*forms]))


class Heard(NamedTuple):
    """What an answer holds, before the terms make a score of it."""

    paths: list[Cues]  # each one through the digits, in the order that the unit scores them
    phrase: int | None = None  # its best score
    threshold: int | None = None  # of the phrase, if that was asked for
    recognised: bool = False

    def evidence(self, book: bytes) -> Evidence:
        """As the unit has it when the digits begin."""
        found = Evidence(book, self.threshold is not None)
        found.phrase, found.recognised = self.phrase, self.recognised
        found.phrase_threshold = self.threshold or 0
        return found


@dataclass(frozen=True)
class Book:
    data: bytes  # as the unit holds it
    left_out: dict[int, str]  # the faults of the recordings that it does not use, by position
    warnings: list[str]
    phrases: list[Floats]  # all the digits joined: each one's first take, then its second, and on


def shipped_terms() -> Terms:
    return Terms(**json.loads(resources.files(__package__).joinpath(TERMS_FILE).read_text()))


def check_prompt(digits: str) -> None:
    lengths = AFTER_PHRASE, ASKED
    if not (isinstance(digits, str) and len(digits) in lengths and set(digits) <= set(DIGITS)):
        raise VoxlatchError(
            f"A prompt is {AFTER_PHRASE} digits after the phrase, or {ASKED} alone, and {digits} "
            "is neither: give one as 409 or 40917."
        )


def joined(words: Sequence[Samples], pauses: Iterable[float] = ()) -> Samples:
    """Words that were cut out closely, in a faint hiss, with those seconds between them."""
    if upper := [band for word in words if (band := bands.upper(word)) is not None]:
        gaps = list(pauses)
        lower = joined([bands.lower(word) for word in words], gaps)
        return bands.paired(lower, joined(upper, gaps)) if len(upper) == len(words) else lower
    quietest = np.median([_levels(word).min() for word in words])
    level = min(quietest, max(np.abs(word.astype(int)).max(initial=0) for word in words) / 300)
    random, left = np.random.default_rng(0), iter(pauses)
    parts: list[Any] = [random.normal(0, level, _ROOM_TONE)]
    for word in words:
        parts += [word, random.normal(0, level, round(next(left, 0) * RATE))]
    return np.rint(np.concatenate([*parts, random.normal(0, level, _ROOM_TONE)])).astype(np.int16)


def trimmed(samples: Samples) -> Samples:
    """Without the room tone at each end."""
    levels = _levels(bands.lower(samples))
    loud = np.flatnonzero(levels >= levels.max() / 50)
    return samples[max(loud[0] - 4, 0) * BLOCK : (loud[-1] + 5) * BLOCK]


def _levels(samples: Samples) -> Floats:
    blocks = np.resize(samples, (max(len(samples) // BLOCK, 1), BLOCK))
    return blocks.std(axis=1)


class Digits(Default):
    """The default method, for answers that hold digits."""

    def __init__(self, model: bytes | None = None, terms: Terms | None = None) -> None:
        super().__init__(model or model_file("default"))
        self.terms = terms or shipped_terms()

    def endpoints(self, spectra: Analysis) -> Endpoints:
        return analysis.endpoints(self.design, spectra, patience=unit.PATIENCE)

    def answer(
        self,
        book: bytes,
        digits: str,
        takes: Sequence[Take],
        strictness: str = "normal",
        reference: bytes | None = None,
    ) -> list[Decision]:
        """What the unit would say of each, as a visit's first answer: those digits alone, or with
        the customer's `reference` their phrase and then the digits.
        """
        decisions = []
        found = self.hear(reference, book, digits, [take.frames for take in takes])
        for take, heard in zip(takes, found, strict=True):
            evidence = heard.evidence(book)
            tally = self.tally(evidence, heard.paths, STRICTNESS.index(strictness))
            verdict = tally.verdict("" if len(take.parameters) else take.fault or "", evidence)
            decisions.append(Decision(**vars(verdict)))
        return decisions

    def tally(
        self, evidence: Evidence, paths: Iterable[Cues], strictness: int, carried: int = 0
    ) -> Tally:
        tally = Tally(self.design, evidence.threshold(), strictness, carried)
        for cues in paths:
            tally.note(evidence.weigh(cues))
            if tally.accepted:
                break
        return tally

    def hear(
        self, reference: bytes | None, book: bytes, digits: str, takes: Sequence[Floats]
    ) -> list[Heard]:
        """Each take's frames, as an answer."""
        if reference is None:
            return [Heard(paths) for paths in self.paths(book, digits, takes)]
        ends = self.handovers(reference, book, takes)
        rests = [frames[at:] for frames, (_, at) in zip(takes, ends, strict=True)]
        return [
            Heard(paths, evidence.phrase, evidence.phrase_threshold, evidence.recognised)
            for (evidence, _), paths in zip(ends, self.paths(book, digits, rests), strict=True)
        ]

    def handovers(
        self, reference: bytes, book: bytes, takes: Sequence[Floats]
    ) -> list[tuple[Evidence, int]]:
        """For each take, what its phrase shows, and the frame at which digits begin or its end."""
        own, found = Reference(self.design, reference, b""), []
        each_warp = warps(self.design, self.unpack(own), takes, np.floor)
        for frames, warp in zip(takes, each_warp, strict=True):
            evidence, sure = Evidence(book, True), split(self.design, frames)[1] >= UNSURE
            evidence.phrase_threshold, at = own.threshold, len(frames)
            for now, (score, _) in enumerate(warp.scores()):
                if evidence.hear_phrase(score, sure[now], warp.rising):
                    at = now + 1 - WAIT
                    break
            found.append((evidence, at))
        return found

    def stretches(
        self, reference: bytes | None, book: bytes, digits: str, take: Take
    ) -> list[tuple[str, Template, Any]]:
        """The parts of an answer: each one's name, its template, and the numbers of its frames."""
        found, at = [], 0
        if reference:
            [(_, at)] = self.handovers(reference, book, [take.frames])
            template = self.unpack(Reference(self.design, reference, b""))
            found.append(("phrase", template, np.arange(min(at + WAIT, len(take.frames)))))
        kept = at + np.flatnonzero(self._unpaused(take.frames[at:]))
        return found + [(digits, self._template(self._opened(book), digits), kept)] * bool(
            len(kept)
        )

    def paths(self, book: bytes, digits: str, takes: Sequence[Floats]) -> list[list[Cues]]:
        """For each take's frames, the cues of each path through those digits that is scored."""
        own, found = self._opened(book), [list[Cues]() for _ in takes]
        template, parts = self._template(own, digits), [own.rows(digit) for digit in digits]
        table = np.asarray(own.template[: 10 * ROWS * self.design.features], np.float64) - 128
        kept = {
            n: self._without_long_pauses(frames) for n, frames in enumerate(takes) if len(frames)
        }
        for n, warp in zip(
            kept, warps(self.design, template, [*kept.values()], np.floor), strict=True
        ):
            likeness, confidences = self._likeness(table.reshape(10 * ROWS, -1)[:, :-1], kept[n])
            sound = np.cumsum(confidences >= UNSURE)
            for now, (score, forfeit) in enumerate(warp.scores()):
                if score is not None and sound[now] >= unit.LEAST_SOUND:
                    met, voice = warp.trace(now - 1)[0], score + forfeit
                    weights, margin = template.confidences * confidences[met], unit.NO_MARGIN
                    if voice >= LEAST_VOICE:
                        margin = _margin(parts, likeness[met], weights, template.confidences)
                    found[n].append((voice, margin, int(warp.cues[GAP])))
        return found

    def _opened(self, book: bytes) -> unit.Book:
        return unit.Book(self.design, memoryview(book))

    def _template(self, book: unit.Book, digits: str) -> Template:
        return self.unpack(Reference(self.design, book.join(digits), b""))

    def _without_long_pauses(self, frames: Any) -> Any:
        return frames[self._unpaused(frames)]

    def _unpaused(self, frames: Any) -> Any:
        numbers = np.arange(len(frames))
        sure = split(self.design, frames)[1] >= UNSURE
        last_sure = np.maximum.accumulate(np.where(sure, numbers, -1))
        return numbers - last_sure <= unit.PAUSE_KEPT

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

        def learn() -> tuple[Cut, Words, Words, Floats, Floats]:
            good = {n: frames[n] for n in frames if n not in faults}
            for digit in wanted:
                if sum(labels[n].count(digit) for n in good) < 2:
                    why = ", ".join(sorted({f for n, f in faults.items() if digit in labels[n]}))
                    raise BadTakesError(
                        f"The digit {digit} needs two good takes{why and f' ({why})'}: record more."
                    )
            cut = self._cut(good, labels)
            dry, wet = (_by_digit(each, cut, labels) for each in (frames, echoed))
            return cut, dry, wet, *self._rows(dry, wet)

        cut, dry, wet, rows, upper = learn()
        strays = {
            n: f"unlike their other takes of {digit}"
            for n in cut
            for digit, word in zip(labels[n], cut[n], strict=True)
            if (fits := self._fits(rows, frames[n][word])).max() - fits[int(digit)] > _STRAY
        }
        if strays:
            faults |= strays
            cut, dry, wet, rows, upper = learn()

        # The bias and the tone are those of a phrase of all the digits.
        template = replace(
            calibrated(self.model, _phrases(dry), _phrases(wet), [takes[n] for n in cut]),
            directions=rows[:, :-1],
            confidences=rows[:, -1],
            threshold=self.terms.learning,
            upper=upper if upper.any() else None,
        )
        data = self.terms.pack() + self._pack(template)
        return Book(data, faults, self._confusions(dry, rows), _phrases(dry))

    def fault(self, said: Said) -> str | None:
        """Why a technician should ask for this again, as far as can be told from it alone."""
        return self._fault(self._hear_all(said.samples), len(said.digits))

    def _hear_all(self, samples: Samples) -> Take:
        """With all its frames for parameters, since one digit is too short to count as a phrase."""
        levels = _levels(bands.lower(samples))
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

    def _rows(self, dry: Words, wet: Words) -> tuple[Floats, Floats]:
        """Of each band: each a direction around 0, then a confidence. `wet` has a made-up echo."""
        books = [np.zeros((10, ROWS, width)) for width in (self.design.features, UPPER_WIDTH)]
        for digit in dry:
            template = average(self.design, dry[digit], wet[digit])[0]
            lower = np.column_stack([template.directions, template.confidences])
            runs = _runs(lower)
            for book, rows in zip(books, (lower, template.upper), strict=True):
                if rows is not None:
                    book[int(digit), : len(runs)] = np.rint([_merged(rows[run]) for run in runs])
        return books[0].reshape(10 * ROWS, -1), books[1].reshape(10 * ROWS, -1)

    def _confusions(self, words: Words, rows: Floats) -> list[str]:
        fits = {d: self._fits(rows, np.vstack(w)) for d, w in words.items()}
        return [
            f"Their {a} and their {b} sound alike, so either may pass for the other: check those."
            for a, b in combinations(sorted(words), 2)
            if abs(fits[a][int(a)] - fits[a][int(b)]) < _TOO_ALIKE
        ]


def _margin(parts: list[range], likeness: Floats, weights: Floats, sure: Floats) -> int:
    """The least among the digits of a path, from the frame that met each row."""
    least, first = unit.MOST_MARGIN, 0
    for rows in parts:
        own, digit = first + np.arange(len(rows)), rows[0] // ROWS
        first += len(rows)
        if weights[own].sum() <= UNSURE * sure[own].sum():
            return unit.NO_MARGIN
        others = np.delete(weights[own] @ likeness[own].max(axis=2), digit)
        fit = weights[own] @ likeness[own, digit, np.arange(len(rows))]
        least = min(least, int((fit - others.max()) // weights[own].sum()))
    return max(least, unit.NO_MARGIN)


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


def _runs(rows: Floats) -> list[list[int]]:
    """At most ROWS. The neighbours that lose least by it are merged, a pair at a time."""
    sums, runs = list(rows[:, :-1] * rows[:, -1:]), [[n] for n in range(len(rows))]
    while len(sums) > ROWS:
        lengths = np.linalg.norm(sums, axis=1)
        merged = np.add(sums[:-1], sums[1:])
        at = int(np.argmin(lengths[:-1] + lengths[1:] - np.linalg.norm(merged, axis=1)))
        sums[at : at + 2], runs[at : at + 2] = [merged[at]], [runs[at] + runs[at + 1]]
    return runs


def _merged(rows: Floats) -> Floats:
    total = rows[:, -1] @ rows[:, :-1]
    return np.r_[RADIUS * total / (np.linalg.norm(total) + 1e-9), rows[:, -1].max()]
