"""Learns how the matcher's cues add up to a log-likelihood ratio, by logistic regression."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from voxlatch.speech.default import Default
from voxlatch.speech.default.matching import warps
from voxlatch.speech.default.templates import Traits, average, without_tail
from voxlatch.speech.phrase import Floats
from voxlatch_unit.speech import cues
from voxlatch_unit.speech.cues import CUES, UPPER_TRUST

from .design import whole
from .phrases import Speaker

# A path has the matcher's cues and its trust in the upper band, and then the template's traits.
AGREEMENT, CLARITY = TRAITS = range(CUES + 1, CUES + 1 + len(Traits._fields))

_NAT = 100
_RECOGNISED = -500
_UNLIMITED = 1 << 14
_LOWER = [
    cues.SIMILARITY,
    cues.COMMONNESS,
    cues.CHANNEL_MISMATCH,
    cues.SHARED_CHANNEL,
    cues.MASKED,
    *TRAITS,
]
_UPPER = [
    cues.UPPER_SIMILARITY,
    cues.UPPER_COMMONNESS,
    cues.UPPER_SHARED_CHANNEL,
    cues.SHARED_CHANNEL,
]
_LIMITED = [cues.COMMONNESS, cues.UPPER_COMMONNESS]  # so that no odd sound earns much
# These count only past a knee: short of it, they say as much of the speaker as of the place.
_KNEES = {
    cues.CHANNEL_MISMATCH: (180, 540),
    cues.SHARED_CHANNEL: (200, 1000),
    cues.MASKED: (0, 160),
    cues.UPPER_SHARED_CHANNEL: (650, 1000),
    AGREEMENT: (550, 820),
    CLARITY: (0, 350),
}
# In these scenes people keep some of their own microphones, and no two share a telephone. Each
# factor evens out the false accepts where all do share a room, a noise or a line.
_FACTORS = {
    cues.SHARED_CHANNEL: 1.15,
    cues.UPPER_SHARED_CHANNEL: 1.3,
    cues.COMMONNESS: 1.2,
    CLARITY: 4,
    AGREEMENT: 0.6,
}
_UPPER_CAUTION = 0.45  # nats, so that one threshold serves both bands and the lower alone
# The genuine trials' share of the cost. A small one fits the scores best where few
# impostors pass, which is where the threshold lies.
_PRIOR = 0.01


class Trial(NamedTuple):
    genuine: bool
    cues: Floats  # and traits, of the last path that the matcher scores: the most complete


def trials(model: bytes, scene: list[Speaker]) -> Iterator[Trial]:
    """Everybody's try against each customer."""
    method = Default(model)
    tries = [method.analyse(speaker.tried).frames for speaker in scene]
    for number, customer in enumerate(scene):
        takes = [take for take in map(method.analyse, customer.enrolment) if not take.fault]
        if len(takes) < 2:
            continue
        phrases = [take.parameters for take in takes]
        reverberant = [method.reverberant(take) for take in takes]
        for count in {2, len(phrases)}:
            template, traits = average(method.design, phrases[:count], reverberant[:count], takes)
            for n, warp in enumerate(warps(method.design, without_tail(template), tries)):
                paths = [
                    [*warp.cues[: CUES + 1], *traits]
                    for score, _ in warp.scores()
                    if score is not None
                ]
                if paths:
                    yield Trial(n == number, np.array(paths[-1]))


def fit(everything: Sequence[Trial], without: Collection[int] = ()) -> dict[str, Any]:
    """The model's settings, with no threshold yet. `without` is for measuring a cue's worth."""
    limits = np.tile([0.0, _UNLIMITED], (TRAITS.stop, 1))
    limits[list(_KNEES)] = list(_KNEES.values())
    rows = np.array([trial.cues for trial in everything])
    for cue in _LIMITED:
        limits[cue] = np.percentile(rows[rows[:, cue] > 0, cue], [1, 99]).round()
    genuine = np.array([trial.genuine for trial in everything])
    costs = np.where(genuine, _PRIOR / genuine.sum(), (1 - _PRIOR) / (~genuine).sum())
    lower, upper = ([cue for cue in used if cue not in without] for used in (_LOWER, _UPPER))

    rows, weights, bases = rows.clip(*limits.T), np.zeros((2, TRAITS.stop)), np.zeros(2)
    weights[0, lower], bases[0] = _regress(rows[:, lower], genuine, costs)
    scores, trust = rows @ weights[0] + bases[0], rows[:, UPPER_TRUST] / 256
    if cues.UPPER_SIMILARITY in upper and (wide := trust > 0).any():
        given = (each[wide] for each in (rows[:, upper], genuine, costs, scores, trust))
        weights[1, upper], bases[1] = _regress(*given)
    for cue, factor in _FACTORS.items():
        bases -= (factor - 1) * np.outer(weights[:, cue], limits[cue]).max(axis=1)
        weights[:, cue] *= factor
    bases[1] -= _UPPER_CAUTION
    bases += weights[:, :CUES] @ limits[:CUES, 0]  # the matcher counts each from its least
    return {
        "cue_limits": whole(limits[:CUES]),
        "cue_weights": whole(256 * _NAT * weights[0, :CUES]),
        "upper_weights": whole(256 * _NAT * weights[1, :CUES]),
        "upper_bias": round(_NAT * bases[1]),
        "recognised": _RECOGNISED,
        "enrolment": {
            "base": round(_NAT * bases[0]),
            "weights": whole(256 * _NAT * weights[0, TRAITS]),
            "limits": whole(limits[TRAITS]),
            "threshold": _UNLIMITED,
        },
    }


def _regress(
    rows: Floats,
    genuine: Floats,
    costs: Floats,
    scores: Floats | None = None,
    trust: Floats | None = None,
) -> tuple[Floats, float]:
    """Logistic regression at the prior. Given `scores`, it fits what may only be added to those."""
    means, spreads = rows.mean(axis=0), rows.std(axis=0)
    standard = np.column_stack([(rows - means) / spreads, np.ones(len(rows))])
    signs = np.where(genuine, 1, -1)

    def cost(weights: Floats) -> tuple[float, Floats]:
        ratios, slopes = standard @ weights, np.ones(len(rows))
        if scores is not None and trust is not None:
            slopes = trust * (ratios > 0)
            ratios = scores + slopes * ratios
        margins = signs * (ratios + logit(_PRIOR))
        gradient = -(costs * expit(-margins) * signs * slopes) @ standard
        return costs @ np.logaddexp(0, -margins) / _PRIOR, gradient / _PRIOR

    *weights, offset = minimize(cost, np.eye(standard.shape[1])[0], jac=True).x
    return weights / spreads, offset - means @ (weights / spreads)
