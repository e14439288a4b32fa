"""Learns how the matcher's cues add up to a log-likelihood ratio, by logistic regression."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from voxlatch.speech.default import Default
from voxlatch.speech.default.matching import warps
from voxlatch.speech.default.templates import Traits, average
from voxlatch.speech.phrase import Floats
from voxlatch_unit.speech import cues
from voxlatch_unit.speech.cues import CUES

from .design import whole
from .phrases import Speaker

# A trial has the matcher's cues, and then the template's traits.
AGREEMENT, FEWNESS, VOICING, CLARITY = TRAITS = range(CUES, CUES + len(Traits._fields))

_NAT = 100
_RECOGNISED = -300
_LIMITED = [cues.COMMONNESS, cues.COLOUR]  # so that no odd sound earns much
_UNLIMITED = 1 << 14
# These count only past a knee: short of it, they say as much of the speaker as of the place.
_KNEES = {
    cues.SHARED_COLOUR: (150, 700),
    AGREEMENT: (820, 880),
    FEWNESS: (0, 333),
    VOICING: (0, 600),
    CLARITY: (0, 350),
}
# Real strangers who share a door come closer than those of made-up scenes. These multiply the
# weights that tell of such a door, by enough to hold the false accepts on `calls` there too.
_CAUTION = {cues.SHARED_COLOUR: 1.8, VOICING: 1.6, CLARITY: 1.2}
# The genuine trials' share of the cost. A small one fits the scores best where few impostors pass,
# which is where the threshold lies.
_PRIOR = 0.01


class Trial(NamedTuple):
    genuine: bool
    paths: Floats  # a row of cues for each that the matcher scores


def trials(model: bytes, scene: list[Speaker]) -> Iterator[Trial]:
    """Everybody's try against each customer."""
    method = Default(model)
    tries = [method.analyse(speaker.tried).frames for speaker in scene]
    for customer in scene:
        takes = [take for take in map(method.analyse, customer.enrolment) if not take.fault]
        phrases, echoed = [take.parameters for take in takes], [*map(method.echoed, takes)]
        for count in {2, len(phrases)} if len(phrases) > 1 else ():
            template, traits = average(method.design, phrases[:count], echoed[:count], takes)
            for speaker, warp in zip(scene, warps(method.design, template, tries), strict=True):
                paths = [[*warp.cues[:CUES], *traits] for s in warp.scores() if s is not None]
                if paths:
                    yield Trial(speaker is customer, np.array(paths))


def fit(everything: Sequence[Trial], without: Collection[int] = ()) -> dict[str, Any]:
    """The model's settings, with no threshold yet. `without` is for measuring a cue's worth."""
    limits = np.tile([0.0, _UNLIMITED], (TRAITS.stop, 1))
    limits[list(_KNEES)] = list(_KNEES.values())
    last = np.array([trial.paths[-1] for trial in everything])
    limits[_LIMITED] = np.percentile(last[:, _LIMITED], [1, 99], axis=0).T.round()
    held = [trial.paths.clip(*limits.T) for trial in everything]

    # A trial counts by its best path, which the weights in turn choose.
    used = [cue for cue in range(TRAITS.stop) if cue not in without]
    genuine = np.array([trial.genuine for trial in everything])
    rows, weights = last.clip(*limits.T), np.zeros(TRAITS.stop)
    for _ in range(3):
        weights[used], base = _regress(rows[:, used], genuine)
        rows = np.array([paths[(paths @ weights).argmax()] for paths in held])
    for cue, factor in _CAUTION.items():
        base -= (factor - 1) * max(weights[cue] * limits[cue])  # no change short of the knee
        weights[cue] *= factor
    return {
        "cue_limits": whole(limits[:CUES]),
        "cue_weights": whole(256 * _NAT * weights[:CUES]),
        "recognised": _RECOGNISED,
        "enrolment": {
            "base": round(_NAT * base),
            "weights": whole(256 * _NAT * weights[CUES:]),
            "limits": whole(limits[CUES:]),
            "threshold": _UNLIMITED,
        },
    }


def _regress(rows: Floats, genuine: Floats) -> tuple[Floats, float]:
    """Logistic regression at the prior, which is then taken out of the offset."""
    means, spreads = rows.mean(axis=0), rows.std(axis=0)
    signed = np.column_stack([(rows - means) / spreads, np.ones(len(rows))])
    signed *= np.where(genuine, 1, -1)[:, None]
    shares = np.where(genuine, 1 / genuine.sum(), (1 / _PRIOR - 1) / (len(rows) - genuine.sum()))

    def cost(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        return shares @ np.logaddexp(0, -margins), -(shares * expit(-margins)) @ signed

    *standard, offset = minimize(cost, np.zeros(signed.shape[1]), jac=True).x
    return standard / spreads, offset - means @ (standard / spreads) - logit(_PRIOR)
