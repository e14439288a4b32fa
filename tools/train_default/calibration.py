"""Learns how the matcher's cues add up to a log-likelihood ratio, by logistic regression."""

from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from voxlatch.speech.default import Default
from voxlatch.speech.matching import warps
from voxlatch.speech.phrase import Floats
from voxlatch.speech.templates import Traits, average
from voxlatch_unit.speech import cues
from voxlatch_unit.speech.cues import CUES

from .design import whole
from .phrases import Speaker

# A trial has the matcher's cues, and then the template's traits.
ECHO, VOICING, FEWNESS = TRAITS = range(CUES, CUES + len(Traits._fields))
VOICE = cues.ROW_LIKENESS, cues.FRAME_LIKENESS, cues.COMMONNESS, cues.COLOUR, cues.SHARED_COLOUR
PHRASE = cues.ROW_LIKENESS, cues.WORST_THIRD, cues.WORST_QUARTER

_NAT = 100
_LIMITED = [cues.COMMONNESS, cues.COLOUR, ECHO]  # so that no odd sound earns much
_UNLIMITED = 1 << 14
# These count only past a knee: short of it, they say as much of the speaker as of the place.
_KNEES = {cues.SHARED_COLOUR: (150, 700), VOICING: (0, 600)}
_PLAUSIBLE = 150  # a score for the voice, below which the phrase need not be judged


class Kind(Enum):
    GENUINE = auto()
    IMPOSTOR = auto()
    MISSPOKEN = auto()


# The genuine trials' share of the cost, against each rival. A small one fits the scores best where
# few impostors pass, which is where the threshold lies.
_PRIORS = {Kind.IMPOSTOR: 0.03, Kind.MISSPOKEN: 0.5}


class Trial(NamedTuple):
    kind: Kind
    paths: Floats  # a row of cues for each that the matcher scores


def trials(model: bytes, scene: list[Speaker]) -> Iterator[Trial]:
    """Everybody's try against each customer, and the customer's own misspoken one."""
    method = Default(model)
    tries = [method.analyse(speaker.tried).frames for speaker in scene]
    for customer in scene:
        takes = [take for take in map(method.analyse, customer.enrolment) if not take.fault]
        phrases, echoed = [take.parameters for take in takes], [*map(method.echoed, takes)]
        misspoken = [method.analyse(take).frames for take in customer.misspoken]
        kinds = [Kind.GENUINE if speaker is customer else Kind.IMPOSTOR for speaker in scene]
        kinds += [Kind.MISSPOKEN] * len(misspoken)
        for count in {2, len(phrases)} if len(phrases) > 1 else ():
            voicing = float(np.mean([take.voicing for take in takes[:count]]))
            template, traits = average(method.design, phrases[:count], echoed[:count], voicing)
            found = warps(method.design, template, tries + misspoken)
            for kind, warp in zip(kinds, found, strict=True):
                paths = [[*warp.cues[:CUES], *traits] for s in warp.scores() if s is not None]
                if paths:
                    yield Trial(kind, np.array(paths))


def fit(everything: Sequence[Trial], without: Collection[int] = ()) -> dict[str, Any]:
    """The model's settings, with no threshold yet. `without` is for measuring a cue's worth."""
    limits = np.tile([0.0, _UNLIMITED], (TRAITS.stop, 1))
    limits[list(_KNEES)] = list(_KNEES.values())
    last = np.array([trial.paths[-1] for trial in everything])
    limits[_LIMITED] = np.percentile(last[:, _LIMITED], [1, 99], axis=0).T.round()
    held = [Trial(kind, paths.clip(*limits.T)) for kind, paths in everything]

    used = [cue for cue in (*VOICE, *TRAITS) if cue not in without]
    voice, base = _against(Kind.IMPOSTOR, held, used)
    plausible = [Trial(kind, paths[paths @ voice + base > _PLAUSIBLE]) for kind, paths in held]
    phrase, offset = _against(Kind.MISSPOKEN, plausible, list(PHRASE))
    return {
        "cue_limits": whole(limits[:CUES]),
        "voice_weights": whole(256 * voice[:CUES]),
        "phrase_weights": whole(256 * phrase[:CUES]),
        "phrase_threshold": round(-offset),
        "enrolment": {
            "base": round(base),
            "weights": whole(256 * voice[CUES:]),
            "limits": whole(limits[CUES:]),
            "threshold": _UNLIMITED,
        },
    }


def _against(rival: Kind, everything: Sequence[Trial], used: list[int]) -> tuple[Floats, float]:
    """Weights and an offset. A trial counts by its best path, which the weights in turn choose."""
    chosen = [t for t in everything if t.kind in (Kind.GENUINE, rival) and len(t.paths)]
    genuine = np.array([trial.kind is Kind.GENUINE for trial in chosen])
    rows = np.array([trial.paths[-1] for trial in chosen])
    weights = np.zeros(rows.shape[1])
    for _ in range(3):
        weights[used], offset = _regress(rows[:, used], genuine, _PRIORS[rival])
        rows = np.array([paths[(paths @ weights).argmax()] for _, paths in chosen])
    return _NAT * weights, _NAT * offset


def _regress(rows: Floats, genuine: Floats, prior: float) -> tuple[Floats, float]:
    """Logistic regression at that prior, which is then taken out of the offset."""
    means, spreads = rows.mean(axis=0), rows.std(axis=0)
    signed = np.column_stack([(rows - means) / spreads, np.ones(len(rows))])
    signed *= np.where(genuine, 1, -1)[:, None]
    shares = np.where(genuine, 1 / genuine.sum(), (1 / prior - 1) / (len(rows) - genuine.sum()))

    def cost(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        return shares @ np.logaddexp(0, -margins), -(shares * expit(-margins)) @ signed

    *standard, offset = minimize(cost, np.zeros(signed.shape[1]), jac=True).x
    return standard / spreads, offset - means @ (standard / spreads) - logit(prior)
