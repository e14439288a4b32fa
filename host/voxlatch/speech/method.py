"""What a method does on the host. Each has a class for fixed point, and one for floats."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from voxlatch_unit.speech.model import STRICTNESS
from voxlatch_unit.speech.spectrum import DB
from voxlatch_unit.speech.verdict import Tally

from ..audio import Samples
from . import analysis
from .analysis import Analysis, Endpoints
from .kernels import Integers
from .models import load
from .paper import Path
from .phrase import Decision, Enrolment, Floats, Scored, Take

# The median error that a stage may add, in steps of its integers. Rounding once adds 0.25, and
# truncating 0.5. The wider tolerances are just over the worst real take.
ROUNDS, TRUNCATES = 0.4, 0.65


class Method(ABC):
    """For many trials: analyse() a take once, and score() it against any reference."""

    exact = False  # whether it works in floats
    calibrated = False  # whether its scores are log-likelihood ratios

    def __init__(self, model: bytes, paper_rate: bool = False) -> None:
        self.model, self.design, self._paper_rate = model, load(model), paper_rate

    def spectra(self, samples: Samples) -> Analysis:
        if self.exact:
            return analysis.in_floats(self.design, samples, self._paper_rate)
        return analysis.in_fixed_point(self.design, samples)

    def endpoints(self, spectra: Analysis) -> Endpoints:
        return analysis.endpoints(self.design, spectra)

    def analyse(self, samples: Samples) -> Take:
        spectra = self.spectra(samples)
        return self._take(spectra, self.endpoints(spectra))

    def _take(self, spectra: Analysis, found: Endpoints) -> Take:
        loudness = float(spectra.decibels.max())
        floor = found.floors[found.phrases[-1][0].stop if found.phrases else -1] / DB
        take = Take([], np.zeros(0), found.fault, loudness, loudness - floor)
        return self._describe(take, spectra, found)

    def enrol(
        self, takes: Sequence[Take], others: Mapping[int, Sequence[Take]] | None = None
    ) -> Enrolment[Any]:
        """`others` are the site's other customers. Raises VoxlatchError if the takes will not do.

        The reference is the unit's bytes, unless the method is in floats.
        """
        enrolment = self._enrol(takes, others or {})
        if self.exact:
            return enrolment
        return replace(enrolment, reference=self._pack(enrolment.reference))

    def score(
        self,
        reference: Any,
        takes: Sequence[Take],
        strictness: str = "normal",
        adaptation: bytes = b"",
    ) -> list[Decision]:
        """What the unit would say of each take, as a visit's first try."""
        threshold, scores = self._scores(reference, adaptation, takes)
        decisions = []
        for take, own in zip(takes, scores, strict=True):
            tally = Tally(self.design, threshold, STRICTNESS.index(strictness))
            for score, penalty in own:
                tally.note(score, penalty)
                if tally.accepted:
                    break
            verdict = tally.verdict("" if len(take.parameters) else take.fault or "")
            decisions.append(Decision(**vars(verdict)))
        return decisions

    @abstractmethod
    def same_phrase(self, first: Floats, second: Floats) -> bool:
        """False only if the second is plainly another phrase, or another person."""

    @abstractmethod
    def stages(self, spectra: Analysis, found: Endpoints) -> tuple[Integers, dict[str, Floats]]:
        """The last phrase's frames, and for each of them the values of the method's own stages."""

    @abstractmethod
    def precision(self, stage: str) -> tuple[float, float]:
        """What one step of that stage's integers is worth, and its tolerance in steps."""

    @abstractmethod
    def fills(self, fixed: dict[str, Floats], unbounded: dict[str, Floats]) -> dict[str, Floats]:
        """The values of its stages that are under 16 bits, as shares of their ranges."""

    @abstractmethod
    def register(self, first: Floats, second: Floats) -> Path:
        """For each of the first phrase's frames, the second's that is matched to it."""

    @abstractmethod
    def _describe(self, take: Take, spectra: Analysis, found: Endpoints) -> Take:
        """The take with its frames and parameters."""

    @abstractmethod
    def _enrol(self, takes: Sequence[Take], others: Mapping[int, Sequence[Take]]) -> Enrolment[Any]:
        """With a template in floats for its reference."""

    @abstractmethod
    def _pack(self, template: Any) -> bytes: ...

    @abstractmethod
    def _scores(
        self, reference: Any, adaptation: bytes, takes: Sequence[Take]
    ) -> tuple[int, Iterable[Iterator[Scored]]]:
        """The threshold, and for each take what the matcher gives as it hears it."""
