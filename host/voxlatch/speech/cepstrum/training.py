"""Trains the cepstrum model: the population's variabilities, and the thresholds' constants."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ...audio import Samples
from .. import paper
from ..models import load, pack_model
from ..phrase import Floats
from . import Cepstrum
from .enrolment import MILLIONTHS, SCORE_SCALE

Speakers = list[list[Floats]]  # each speaker's takes of one phrase

_REACH = 4  # frames either side: polynomials over 90 ms
_ENROLMENT = 5  # takes
_FALSE_ACCEPTS = 0.005  # of the training impostors
_CAUTION = 0.8  # on the fixed threshold: impostors come closer on other phrases and on telephones
_STRICTNESS_STEP = 0.15  # of the fixed threshold


def design() -> dict[str, Any]:
    """The paper's pipeline, in the number formats of voxlatch_unit.speech.model."""
    return {
        "method": "cepstrum",
        "emphasis": 61,
        "window": np.rint(2047 * np.hamming(240)).astype(int).tolist(),
        "hop": 80,
        "order": 10,
        "white_bits": 12,
        "level_weights": [96, 128, 32],  # (1 + 1/z)^2
        "gates": [4 * 12, 4 * 25, 4 * 6, 4 * 34],
        "overtime": 0,
        "cepstra": 10,
        "pause_kept": 5,
        "mean_share": 256,
        "polynomials": np.rint(4096 * paper.polynomials(_REACH)).astype(int).tolist(),
        "reach": _REACH,
        "parameters": 30,
        "features": 18,
        "band": 32,
        "end_tolerance": 10,
        "margins": [0, 0, 0],
        "lowest_pass": -(1 << 20),
        "near_miss": 0,
    }


def train(phrases: Sequence[Sequence[Sequence[Samples]]], seed: int = 1980) -> bytes:
    """The model file, from recordings by phrase, then speaker, then take."""
    values = design()
    draft = pack_model(values)
    groups = [
        [said for takes in speakers if len(said := _analyse(draft, takes)) > _ENROLMENT]
        for speakers in phrases
    ]
    within, between = _variabilities(draft, groups, np.random.default_rng(seed))
    weights = paper.select(within, between, values["features"])
    enrolment = _thresholds(draft, groups, weights) | {
        "steady_share": 900,
        "within": np.rint(within * MILLIONTHS).astype(int).tolist(),
        "between": np.rint(between * MILLIONTHS).astype(int).tolist(),
    }
    step = round(_STRICTNESS_STEP * enrolment["fixed_threshold"])
    return pack_model(values | {"margins": [-step, 0, step], "enrolment": enrolment})


def _analyse(model: bytes, recordings: Sequence[Samples]) -> list[Floats]:
    takes = [Cepstrum(model).analyse(samples) for samples in recordings[: 2 * _ENROLMENT]]
    return [take.parameters for take in takes if not take.fault]


def _variabilities(
    model: bytes, groups: list[Speakers], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Registration needs weights, which need registration: so twice, starting from equal ones."""

    def any_of(takes: list[Floats]) -> Floats:
        return takes[random.integers(len(takes))]

    same = [
        [takes[i] for i in random.choice(len(takes), 2, replace=False)]
        for speakers in groups
        for takes in speakers * _ENROLMENT
    ]
    different = [(any_of(a), any_of(b)) for group in groups for a, b in combinations(group, 2)]
    pipeline = load(model)
    weights = np.ones(pipeline.parameters)
    for _ in range(2):
        within = paper.variability(pipeline, same, weights)
        between = paper.variability(pipeline, different, weights)
        weights = paper.select(within, between, pipeline.features)
    return within, between


def _thresholds(model: bytes, groups: list[Speakers], weights: Floats) -> dict[str, Any]:
    """The paper aims its thresholds at equal errors. A door's aim at few false accepts."""
    pipeline = load(model)
    impostors = []
    for speakers in groups:
        for takes in speakers:
            template = paper.template(pipeline, takes[:_ENROLMENT], weights)
            tests = [other[-1] for other in speakers if other is not takes]
            distances = np.array([paper.distance(pipeline, template, t, weights) for t in tests])
            impostors.append(SCORE_SCALE * distances[np.isfinite(distances)])

    spreads = [paper.threshold(distances.tolist(), 1, 0) for distances in impostors]
    a = np.polyfit(spreads, [distances.min() for distances in impostors], 1)[0]
    residuals = np.concatenate([d - a * s for d, s in zip(impostors, spreads, strict=True)])
    fixed_threshold = round(_CAUTION * np.quantile(np.concatenate(impostors), _FALSE_ACCEPTS))
    return {
        "fixed_threshold": fixed_threshold,
        "a": round(1000 * a),
        "b": round(np.quantile(residuals, _FALSE_ACCEPTS)),
    }
