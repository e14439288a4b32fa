"""Scores answers that hold digits, as the unit does."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from voxlatch_unit.dialogue.digits import AFTER_PHRASE, ASKED
from voxlatch_unit.speech import STRICTNESS
from voxlatch_unit.speech import answer as unit
from voxlatch_unit.speech.answer import DIGIT_STATES, SPEECH_CONFIDENCE
from voxlatch_unit.speech.cues import GAP
from voxlatch_unit.speech.evidence import LEAST_VOICE, WAIT, Evidence
from voxlatch_unit.speech.reference import Reference
from voxlatch_unit.speech.verdict import Tally

from ...errors import VoxlatchError
from .. import analysis
from ..analysis import Analysis, Endpoints
from ..default import Default
from ..default.matching import Template, split, warps
from ..models import model_file
from ..phrase import Decision, Floats, Take
from .calibration import Calibration, shipped_calibration

DIGITS = "0123456789"

Cues = tuple[int, int, int]  # as in voxlatch_unit.speech.evidence


class Heard(NamedTuple):
    """What an answer holds, before the calibration makes a score of it."""

    paths: list[Cues]  # each one through the digits, in the order that the unit scores them
    phrase: int | None = None  # its best score
    threshold: int | None = None  # of the phrase, if that was asked for
    recognised: bool = False

    def evidence(self, digit_file: bytes) -> Evidence:
        """As the unit has it when the digits begin."""
        found = Evidence(digit_file, self.threshold is not None)
        found.phrase, found.recognised = self.phrase, self.recognised
        found.phrase_threshold = self.threshold or 0
        return found


def check_prompt(digits: str) -> None:
    lengths = AFTER_PHRASE, ASKED
    if not (isinstance(digits, str) and len(digits) in lengths and set(digits) <= set(DIGITS)):
        raise VoxlatchError(
            f"A prompt is {AFTER_PHRASE} digits after the phrase, or {ASKED} alone, and {digits} "
            "is neither: give one as 409 or 40917."
        )


class Digits(Default):
    """The default method, for answers that hold digits."""

    def __init__(self, model: bytes | None = None, calibration: Calibration | None = None) -> None:
        super().__init__(model or model_file("default"))
        self.calibration = calibration or shipped_calibration()

    def endpoints(self, spectra: Analysis) -> Endpoints:
        return analysis.endpoints(self.design, spectra, patience=unit.PATIENCE)

    def answer(
        self,
        digit_file: bytes,
        digits: str,
        takes: Sequence[Take],
        strictness: str = "normal",
        reference: bytes | None = None,
    ) -> list[Decision]:
        """What the unit would say of each, as a visit's first answer: those digits alone, or with
        the customer's `reference` their phrase and then the digits.
        """
        decisions = []
        found = self.hear(reference, digit_file, digits, [take.frames for take in takes])
        for take, heard in zip(takes, found, strict=True):
            evidence = heard.evidence(digit_file)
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
        self, reference: bytes | None, digit_file: bytes, digits: str, takes: Sequence[Floats]
    ) -> list[Heard]:
        """Each take's frames, as an answer."""
        if reference is None:
            return [Heard(paths) for paths in self.paths(digit_file, digits, takes)]
        ends = self.handovers(reference, digit_file, takes)
        rests = [frames[at:] for frames, (_, at) in zip(takes, ends, strict=True)]
        found = self.paths(digit_file, digits, rests)
        return [
            Heard(paths, evidence.phrase, evidence.phrase_threshold, evidence.recognised)
            for (evidence, _), paths in zip(ends, found, strict=True)
        ]

    def handovers(
        self, reference: bytes, digit_file: bytes, takes: Sequence[Floats]
    ) -> list[tuple[Evidence, int]]:
        """For each take, what its phrase shows, and the frame at which digits begin or its end."""
        own, found = Reference(self.design, reference, b""), []
        each_warp = warps(self.design, self.unpack(own), takes, np.floor)
        for frames, warp in zip(takes, each_warp, strict=True):
            evidence, speech = Evidence(digit_file, True), self._is_speech(frames)
            evidence.phrase_threshold, at = own.threshold, len(frames)
            for now, (score, _) in enumerate(warp.scores()):
                if evidence.hear_phrase(score, speech[now], warp.rising):
                    at = now + 1 - WAIT
                    break
            found.append((evidence, at))
        return found

    def stretches(
        self, reference: bytes | None, digit_file: bytes, digits: str, take: Take
    ) -> list[tuple[str, Template, Any]]:
        """The parts of an answer: each one's name, its template, and the numbers of its frames."""
        found, at = [], 0
        if reference:
            [(_, at)] = self.handovers(reference, digit_file, [take.frames])
            template = self.unpack(Reference(self.design, reference, b""))
            found.append(("phrase", template, np.arange(min(at + WAIT, len(take.frames)))))
        kept = at + np.flatnonzero(self._unpaused(take.frames[at:]))
        if len(kept):
            found.append((digits, self._template(self._opened(digit_file), digits), kept))
        return found

    def paths(self, digit_file: bytes, digits: str, takes: Sequence[Floats]) -> list[list[Cues]]:
        """For each take's frames, the cues of each path through those digits that is scored."""
        own, found = self._opened(digit_file), [list[Cues]() for _ in takes]
        template, parts = self._template(own, digits), [own.states(digit) for digit in digits]
        table = np.asarray(own.template[: 10 * DIGIT_STATES * self.design.features], np.float64)
        embeddings = table.reshape(10 * DIGIT_STATES, -1)[:, :-1] - 128
        kept = {n: self._without_long_pauses(take) for n, take in enumerate(takes) if len(take)}
        each_warp = warps(self.design, template, [*kept.values()], np.floor)
        for n, warp in zip(kept, each_warp, strict=True):
            similarity, confidences = self._similarity(embeddings, kept[n])
            sound = np.cumsum(confidences >= SPEECH_CONFIDENCE)
            settling = np.flatnonzero(self._paused(kept[n]) == unit.PAUSE_KEPT).tolist()
            for now, (score, penalty) in enumerate(warp.scores(settling)):
                if score is not None and sound[now] >= unit.LEAST_SOUND:
                    met, voice = warp.trace(warp.end)[0], score + penalty
                    weights, margin = template.confidences * confidences[met], unit.NO_MARGIN
                    if voice >= LEAST_VOICE:
                        margin = _margin(parts, similarity[met], weights, template.confidences)
                    found[n].append((voice, margin, int(warp.cues[GAP])))
        return found

    def _opened(self, digit_file: bytes) -> unit.DigitFile:
        return unit.DigitFile(self.design, memoryview(digit_file))

    def _template(self, digit_file: unit.DigitFile, digits: str) -> Template:
        return self.unpack(Reference(self.design, digit_file.join(digits), b""))

    def _is_speech(self, frames: Any) -> Any:
        return split(self.design, frames)[1] >= SPEECH_CONFIDENCE

    def _without_long_pauses(self, frames: Any) -> Any:
        return frames[self._unpaused(frames)]

    def _unpaused(self, frames: Any) -> Any:
        return self._paused(frames) <= unit.PAUSE_KEPT

    def _paused(self, frames: Any) -> Any:
        """For each frame, how many have come since the last of speech."""
        numbers = np.arange(len(frames))
        return numbers - np.maximum.accumulate(np.where(self._is_speech(frames), numbers, -1))

    def _similarity(self, states: Floats, frames: Any) -> tuple[Floats, Floats]:
        """Each frame's to each state of each digit, and the frames' confidences."""
        embeddings, confidences, _, _ = split(self.design, frames.astype(np.float64))
        products = (embeddings @ states.T).reshape(-1, 10, DIGIT_STATES)
        above = np.maximum(products - unit.SIMILARITY_FLOOR, 0)
        return above // 2**unit.SIMILARITY_SHIFT, confidences


def _margin(
    parts: list[list[int]], similarity: Floats, weights: Floats, confidences: Floats
) -> int:
    """The least among the digits of a path, from the frame that met each state."""
    least, first = unit.MOST_MARGIN, 0
    for states in parts:
        own, digit = first + np.arange(len(states)), states[0] // DIGIT_STATES
        first += len(states)
        if weights[own].sum() <= SPEECH_CONFIDENCE * confidences[own].sum():
            return unit.NO_MARGIN
        others = np.delete(weights[own] @ similarity[own].max(axis=2), digit)
        fit = weights[own] @ similarity[own, digit, np.mod(states, DIGIT_STATES)]
        least = min(least, int((fit - others.max()) // weights[own].sum()))
    return max(least, unit.NO_MARGIN)
