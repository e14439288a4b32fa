"""The default method: a small network's features, and a warp with open ends."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from voxlatch_unit.speech.inputs import CEPSTRA, INPUTS, REACH, SMOOTHED, VOICING
from voxlatch_unit.speech.matcher import Matcher
from voxlatch_unit.speech.network import HIDDEN_SHIFT
from voxlatch_unit.speech.reference import FIELDS, Reference
from voxlatch_unit.speech.spectrum import DB
from voxlatch_unit.speech.upper_band import UPPER_WIDTH

from ...audio import Samples, bands
from ..analysis import ONE, Analysis, Endpoints
from ..kernels import Integers, integers
from ..method import ROUNDS, TRUNCATES, Method
from ..models import matrices, reference_header
from ..paper import Path
from ..phrase import Enrolment, Floats, Scored, Take
from . import enrolment, features, float_features
from .matching import Template, split, upper_band, warps
from .templates import reverberated

_INPUT_ONE = 1 << 10
_UPPER_ORIGIN = [128] * (UPPER_WIDTH - 1) + [0]


class Default(Method):
    calibrated = True

    def spectra(self, samples: Samples) -> Analysis:
        lower, upper = super().spectra(samples), bands.upper(samples)
        return lower if upper is None else replace(lower, upper=super().spectra(upper))

    def same_phrase(self, first: Floats, second: Floats) -> bool:
        return enrolment.same_phrase(self.model, first, second)

    def stages(self, spectra: Analysis, found: Endpoints) -> tuple[Integers, dict[str, Floats]]:
        inputs = self._inputs(spectra, found)
        phrase = _phrase(found, len(inputs) // 2)
        parts = np.hsplit(inputs[2 * phrase, :INPUTS], [VOICING + 1, SMOOTHED])
        stages = dict(zip(("pitch", "slopes", "smoothed"), parts, strict=True))
        frames = self._frames(inputs)[phrase].astype(np.float64)
        stages["features"] = split(self.design, frames)[0]
        if spectra.upper:
            stages["upper"] = upper_band(self.design, frames).embeddings
        return REACH + 2 * phrase, stages

    def precision(self, stage: str) -> tuple[float, float]:
        own = {"pitch": (1 / _INPUT_ONE, 3), "features": (1, ROUNDS), "upper": (1, 1)}
        return own.get(stage, (1 / _INPUT_ONE, TRUNCATES))

    def fills(self, fixed: dict[str, Floats], unbounded: dict[str, Floats]) -> dict[str, Floats]:
        """The first stages are the network's inputs, in order, and each is cut to 7 bits."""
        design = self.design
        inputs = np.hstack([*fixed.values()])[:, : len(design.input_means)] * _INPUT_ONE
        scaled = (inputs - design.input_means) * design.input_gains / 4096 + 64
        edges = np.cumsum([values.shape[1] for values in fixed.values()])
        parts = zip(fixed, np.hsplit(scaled, edges), strict=False)
        fills = {name: np.abs(part - 63.5) / 63 for name, part in parts if part.size}
        hidden = np.floor(scaled + 0.5).clip(0, 127) @ matrices(design)[0].T + design.hidden_biases
        if "upper" in fixed:
            fills["upper"] = np.abs(fixed["upper"]) / 64
        return fills | {"features": hidden / 2**HIDDEN_SHIFT / 127}

    def register(self, first: Floats, second: Floats) -> Path:
        embeddings, confidences, _, cepstra = split(self.design, first)
        template = Template(2 * embeddings, confidences, cepstra[0])
        return next(warps(self.design, template, [second])).best_path()

    def adapt(self, reference: bytes, take: Take, adaptation: bytes = b"") -> bytes:
        """The adaptation that the unit would hold after this first try."""
        matcher = Matcher(self.design)
        threshold = matcher.begin(reference, adaptation)
        for frame in take.frames:
            score = matcher.push(memoryview(bytearray(frame)))
            if score is not None and score >= threshold:
                return bytes(matcher.adapt() or adaptation)
        return adaptation

    def frames_until_accepted(self, reference: bytes, take: Take) -> int | None:
        threshold, [scores] = self._scores(reference, b"", [take])
        passes = [score is not None and score >= threshold for score, _ in scores]
        return passes.index(True) + 1 if True in passes else None

    def reverberant(self, take: Take) -> Floats:
        """Its parameters, with simulated reverberation."""
        samples, found = take.source
        return self._describe(take, self.spectra(reverberated(samples)), found).parameters

    def _inputs(self, spectra: Analysis, found: Endpoints) -> Floats:
        """The lower band's, and then any upper band's."""

        def whole(band: Analysis) -> tuple[Integers, Integers]:
            blocks = len(found.floors)
            return integers(band.decibels[:blocks] * DB), integers(band.cepstra[:blocks] * ONE)

        levels, cepstra = whole(spectra)
        parts = [
            features.inputs(self.design, integers(spectra.samples), levels, cepstra, found.floors)
        ]
        if spectra.upper:
            parts.append(features.upper_inputs(levels, *whole(spectra.upper)))
        return np.hstack(parts) / _INPUT_ONE

    def _frames(self, inputs: Floats) -> Any:
        by_band = _by_band(integers(inputs * _INPUT_ONE))
        return features.frames(self.design, *by_band).astype(np.uint8)

    def _describe(self, take: Take, spectra: Analysis, found: Endpoints) -> Take:
        inputs = self._inputs(spectra, found)
        frames = self._frames(inputs)
        phrase = _phrase(found, len(frames))
        parameters = frames[phrase].astype(np.float64)
        confidences = split(self.design, parameters)[1]
        voicing = confidences @ inputs[2 * phrase, VOICING] / (confidences.sum() + 1)
        take = replace(take, frames=frames, parameters=parameters, voicing=float(voicing))
        upper = spectra.upper.samples if spectra.upper else None
        return replace(take, source=(bands.paired(spectra.samples, upper), found))

    def _enrol(
        self, takes: Sequence[Take], others: Mapping[int, Sequence[Take]]
    ) -> Enrolment[Template]:
        return enrolment.enrol(self.model, takes, others, self.reverberant)

    def _pack(self, template: Template) -> bytes:
        states = np.column_stack([template.embeddings + 128, template.confidences])
        upper = np.ravel([] if template.upper is None else template.upper + _UPPER_ORIGIN)
        values = np.r_[states.ravel(), template.mean_cepstrum, upper]
        body = np.rint(values).astype(np.uint8).tobytes()
        bias = struct.pack("<" + FIELDS, template.bias)
        return reference_header(self.design, template.threshold, len(states)) + bias + body

    def _scores(
        self, reference: Any, adaptation: bytes, takes: Sequence[Take]
    ) -> tuple[int, Iterable[Iterator[Scored]]]:
        own = Reference(self.design, reference, adaptation)
        found = warps(self.design, self.unpack(own), [take.frames for take in takes], np.floor)
        return own.threshold, (each.scores() for each in found)

    def unpack(self, own: Reference) -> Template:
        lower, above = np.split(np.asarray(own.template, np.float64), [own.upper_at])
        states = lower[:-CEPSTRA].reshape(own.states, -1)
        upper = above.reshape(own.states, -1) - _UPPER_ORIGIN if own.wideband else None
        return Template(
            states[:, :-1] - 128, states[:, -1], lower[-CEPSTRA:], own.bias, upper=upper
        )


class DefaultInFloats(Default):
    exact = True

    def _inputs(self, spectra: Analysis, found: Endpoints) -> Floats:
        blocks, samples = len(found.floors), spectra.samples.astype(np.float64)
        decibels, cepstra = spectra.decibels[:blocks], spectra.cepstra[:blocks]
        parts = [float_features.inputs(self.design, samples, decibels, cepstra, found.floors / DB)]
        if upper := spectra.upper:
            own = upper.decibels[:blocks], upper.cepstra[:blocks]
            parts.append(float_features.upper_inputs(decibels, *own))
        return np.hstack(parts)

    def _frames(self, inputs: Floats) -> Any:
        return float_features.frames(self.design, *_by_band(inputs))

    def _scores(
        self, reference: Any, adaptation: bytes, takes: Sequence[Take]
    ) -> tuple[int, Iterable[Iterator[Scored]]]:
        found = warps(self.design, reference, [take.frames for take in takes])
        return reference.threshold, (each.scores() for each in found)


def _by_band(inputs: Any) -> tuple[Any, Any]:
    return inputs[:, :INPUTS], inputs[:, INPUTS:] if inputs.shape[1] > INPUTS else None


def _phrase(found: Endpoints, count: int) -> Integers:
    """Which of so many frames hold the last phrase."""
    blocks = found.phrases[-1][0] if found.phrases else range(0)
    return np.arange(max(blocks.start - REACH, 0) // 2, min((blocks.stop - REACH + 1) // 2, count))
