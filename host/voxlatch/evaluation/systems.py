"""The verifiers that the bench can measure, behind one interface."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from voxlatch_unit.speech import STRICTNESS
from voxlatch_unit.speech.verdict import Tally

from ..audio import Samples, bands
from ..speech import method_of, model_file
from ..speech.method import Method
from ..speech.models import load
from . import pitch_gain
from .metrics import Trial


class Verdict(NamedTuple):
    accepted: bool
    score: float | None  # higher is a better match
    threshold: float | None
    reason: str = ""  # why there is no score
    carry: float = 0  # to the margins of a visit's later tries


class System(Protocol):
    """It must hash and pickle, as a frozen dataclass does: analyses are cached, and work shared."""

    def analyse(self, samples: Samples) -> Any:
        """All that is needed of a take, to enrol with it or to score it."""

    def enrol(self, takes: Sequence[Any], others: Sequence[Sequence[Any]]) -> Any:
        """A reference, or VoxlatchError with the reason. `others` holds a list a speaker."""

    def score(self, reference: Any, takes: Sequence[Any]) -> Sequence[Verdict]: ...


@dataclass(frozen=True)
class Pipeline:
    """The unit's verifier with some model: in its own fixed point, to the bit, or in floats."""

    name: str
    model: bytes = field(repr=False)
    floats: bool = False
    paper_rate: bool = False  # 6.67 kHz and the telephone band; only in floats
    strictness: str = "normal"

    @classmethod
    def shipped(cls, method: str, **options: Any) -> Self:
        return cls(method, model_file(method), **options)

    def __str__(self) -> str:
        arithmetic = "floats" if self.method.exact else "fixed point"
        return f"{self.name}, {arithmetic}{' at 6.67 kHz' * self.paper_rate}, {self.strictness}"

    @property
    def method(self) -> Method:
        return method_of(self.model, self.floats, self.paper_rate)

    @property
    def calibrated(self) -> bool:
        return self.method.calibrated

    @property
    def lowest_pass(self) -> int:
        return load(self.model).lowest_pass

    def analyse(self, samples: Samples) -> Any:
        return self.method.analyse(samples)

    def enrol(self, takes: Sequence[Any], others: Sequence[Sequence[Any]]) -> Any:
        return self.method.enrol(takes, dict(enumerate(others))).reference

    def score(self, reference: Any, takes: Sequence[Any]) -> Sequence[Verdict]:
        return [Verdict(**vars(d)) for d in self.method.score(reference, takes, self.strictness)]

    def restated(self, trial: Trial, strictness: str) -> Verdict | None:
        """The verdict on a trial that was made at that strictness, if it needs no new score.

        A pass stops the listening, so only a refusal's score is the best of its take.
        """
        design = load(self.model)
        if trial.accepted or trial.score is None or trial.threshold in (None, self.lowest_pass):
            return None
        own = int(trial.threshold or 0) - design.margins[STRICTNESS.index(strictness)]
        tally = Tally(design, own, STRICTNESS.index(self.strictness))
        tally.note(int(trial.score))
        verdict = Verdict(**vars(tally.verdict("")))
        return None if tally.accepted else verdict._replace(reason=trial.reason)


@dataclass(frozen=True)
class PitchGain:
    """The 1979 system, in floats. It needs Protocol(others=True)."""

    selected: bool = True  # the distances that suit the customer, or else all of them

    def __str__(self) -> str:
        return f"pitch-gain, {'selected' if self.selected else 'overall'} distances, floats"

    def analyse(self, samples: Samples) -> Any:
        return pitch_gain.contours(bands.lower(samples))

    def enrol(self, takes: Sequence[Any], others: Sequence[Sequence[Any]]) -> Any:
        return pitch_gain.enrol(_voiced(takes), [_voiced(o) for o in others], self.selected)

    def score(self, reference: Any, takes: Sequence[Any]) -> Sequence[Verdict]:
        voiced = _voiced(takes)
        # As logarithms, so that the margins of customers with unlike thresholds can be pooled.
        scores = iter((-np.log(reference.distance(voiced))).tolist() if voiced else [])
        threshold = -math.log(reference.threshold)
        return [
            Verdict(False, None, threshold, "unvoiced")
            if take is None
            else Verdict((score := next(scores)) >= threshold, score, threshold)
            for take in takes
        ]


def _voiced(analyses: Sequence[Any]) -> list[Any]:
    return [analysis for analysis in analyses if analysis is not None]
