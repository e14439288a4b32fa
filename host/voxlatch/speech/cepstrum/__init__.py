"""The method of Furui and Rosenberg (1980)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from voxlatch_unit.speech.cepstrum.front_end import Contours
from voxlatch_unit.speech.cepstrum.matcher import Matcher, Reference, comparable

from .. import analysis, paper
from ..analysis import ONE, Analysis, Endpoints
from ..kernels import Integers, integers
from ..method import ROUNDS, Method
from ..models import reference_header
from ..phrase import Enrolment, Floats, Scored, Take
from . import enrolment, kernels
from .enrolment import FEATURE_SCALE, SCORE_SCALE, Template, population_weights


class _BulkMatcher(Matcher):
    def _warp(self, rows: Any, frames: int, reach: int) -> int:
        features = _weigh(rows, self.reference)
        template = np.asarray(self.reference.template).reshape(self.reference.frames, -1)
        return kernels.warp(template, features, reach, self.model.end_tolerance)


def _weigh(parameters: Floats, reference: Reference) -> Integers:
    selection, gains = integers(bytearray(reference.selection)), integers(reference.gains)
    return kernels.weigh(integers(parameters * ONE), selection, gains)


class Cepstrum(Method):
    def endpoints(self, spectra: Analysis) -> Endpoints:
        return analysis.endpoints(self.design, spectra, self.design.pause_kept)

    def same_phrase(self, first: Floats, second: Floats) -> bool:
        return enrolment.same_phrase(self.design, first, second, population_weights(self.model))

    def stages(self, spectra: Analysis, found: Endpoints) -> tuple[Integers, dict[str, Floats]]:
        frames = self._frames(found.phrases[-1][1])
        rows = self._expand(spectra.cepstra[frames])
        terms = np.hsplit(rows, self.design.parameters // self.design.cepstra)
        stages = dict(zip(("normalised", "slopes", "curvatures"), terms, strict=False))
        return frames, stages | {"features": self._features(rows, population_weights(self.model))}

    def precision(self, stage: str) -> tuple[float, float]:
        own = {"normalised": (1 / ONE, 0.55), "features": (1 / FEATURE_SCALE, ROUNDS)}
        return own.get(stage, (1 / ONE, ROUNDS))

    def fills(self, fixed: dict[str, Floats], unbounded: dict[str, Floats]) -> dict[str, Floats]:
        return {"features": np.abs(unbounded["features"] * FEATURE_SCALE + 0.5) / 127}

    def register(self, first: Floats, second: Floats) -> paper.Path:
        return paper.register(self.design, first, second, population_weights(self.model))

    def _frames(self, blocks: Integers) -> Integers:
        step = self.design.frames_per_block
        return (blocks[:, None] * step + np.arange(step)).ravel()

    def _describe(self, take: Take, spectra: Analysis, found: Endpoints) -> Take:
        phrases = [self._expand(spectra.cepstra[self._frames(kept)]) for _, kept in found.phrases]
        return replace(take, frames=phrases, parameters=phrases[-1]) if phrases else take

    def _expand(self, cepstra: Floats) -> Floats:
        centred = kernels.centre(integers(cepstra * ONE), self.design.mean_share)
        terms = [kernels.expand(centred, integers(taps)) for taps in self.design.polynomials]
        return np.hstack([centred, *terms]) / ONE

    def _features(self, rows: Floats, weights: Floats) -> Floats:
        reference = Reference(self.design, self._pack(Template(rows, weights, 0)))
        return (_weigh(rows, reference) - 128) / FEATURE_SCALE

    def _enrol(
        self, takes: Sequence[Take], others: Mapping[int, Sequence[Take]]
    ) -> Enrolment[Template]:
        return enrolment.enrol(self.model, takes, others)

    def _pack(self, template: Template) -> bytes:
        selection = np.flatnonzero(template.weights)
        gains = np.rint(16 * FEATURE_SCALE * np.sqrt(template.weights[selection])).clip(0, 32767)
        frames = np.rint(template.frames[:, selection] * gains / 16).clip(-128, 127) + 128
        tables = gains.astype("<u2"), selection.astype(np.uint8), frames.astype(np.uint8)
        header = reference_header(self.design, template.threshold, len(frames))
        return header + b"".join(table.tobytes() for table in tables)

    def _scores(
        self, reference: Any, adaptation: bytes, takes: Sequence[Take]
    ) -> tuple[int, Iterable[Iterator[Scored]]]:
        matcher = _BulkMatcher(self.design)
        threshold = matcher.begin(reference, adaptation)
        phrases = ([Contours(rows, len(rows)) for rows in take.frames] for take in takes)
        return threshold, (zip(map(matcher.push, own), repeat(0)) for own in phrases)


class CepstrumInFloats(Cepstrum):
    exact = True

    def _expand(self, cepstra: Floats) -> Floats:
        return paper.expand(self.design, cepstra)

    def _features(self, rows: Floats, weights: Floats) -> Floats:
        return (rows * np.sqrt(weights))[:, weights > 0]

    def _scores(
        self, reference: Any, adaptation: bytes, takes: Sequence[Take]
    ) -> tuple[int, Iterable[Iterator[Scored]]]:
        def score(rows: Floats) -> int | None:
            if not comparable(len(rows), len(reference.frames)):
                return None
            distance = paper.distance(self.design, reference.frames, rows, reference.weights)
            return -int(SCORE_SCALE * distance) if np.isfinite(distance) else None

        return reference.threshold, (zip(map(score, take.frames), repeat(0)) for take in takes)
