"""Makes a customer's reference from their takes, and says how well it will serve them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from voxlatch_unit.speech.cues import GAP

from ..models import load, settings
from ..phrase import (
    FEW_REJECTS,
    SHORT_PHRASE,
    UNLIKE_FAULT,
    Enrolment,
    Floats,
    Take,
    good_phrases,
    usable,
)
from .matching import Template, warps
from .templates import average, without_tail

_UNLIKE = -100  # a take's score against one other
_WIDEST_GAP = 540  # in one phrase against another: one take makes a rough template
_NEIGHBOUR_MARGIN = 100  # another customer is kept this far under the threshold
_MOST_TIGHTENING = 200  # but never by raising it more than this

# The log odds that a later try is refused, against the margin by which each take passes a template
# of the others. A line fitted to held-out speakers of the training sets.
_ODDS_AT_NO_MARGIN, _ODDS_A_POINT = -0.37, -0.0061

_FEWEST_STATES = 22
_MOST_SAMENESS = 0.65  # the mean cosine between states
_LEAST_CLARITY = 25  # dB
_LEAST_VOICING = 0.5

_MONOTONOUS = "The phrase has too few different sounds: choose one with more."
_NOISY = "The takes are noisy, so the customer will be refused more often: record them in quiet."
_WHISPERED = "The takes seem whispered, and whispers sound alike: record them in a full voice."
_OFTEN_REFUSED = (
    "The takes differ so much that about {:.0f}% of their tries will be refused: add some with "
    "`host enroll NAME --more`, or choose another phrase."
)


def same_phrase(model: bytes, first: Floats, second: Floats) -> bool:
    """False only if it is plainly another phrase, a part of it, or another person."""
    [warp] = warps(load(model), calibrated(model, [first]), [second])
    return warp.best_score() > _UNLIKE and warp.cues[GAP] <= _WIDEST_GAP


def enrol(
    model: bytes,
    takes: Sequence[Take],
    others: Mapping[int, Sequence[Take]],
    echo: Callable[[Take], Floats],
) -> Enrolment[Template]:
    """`others` are the site's other customers, whatever their phrases."""
    takes = _without_strays(model, takes)
    own, warnings = usable(takes)
    good = [take for take in takes if not take.fault]
    reverberant = [echo(take) for take in good]
    template = without_tail(calibrated(model, own, reverberant, good))
    threshold = template.threshold

    nearest = {
        key: max(_scores(model, template, said))
        for key in sorted(others)
        if (said := good_phrases(others[key]))
    }
    near = {key: score for key, score in nearest.items() if score > threshold - _NEIGHBOUR_MARGIN}
    confusable = {key for key, score in near.items() if score >= threshold}
    if near:
        threshold = int(min(max(near.values()) + _NEIGHBOUR_MARGIN, threshold + _MOST_TIGHTENING))

    rejects = _rejects(model, good, reverberant, threshold)
    warnings += _weaknesses(template, good)
    if rejects > FEW_REJECTS:
        warnings.append(_OFTEN_REFUSED.format(rejects))
    reference = replace(template, threshold=threshold)
    return Enrolment(reference, warnings, set(near), confusable, rejects)


def calibrated(
    model: bytes,
    phrases: Sequence[Floats],
    reverberant: Sequence[Floats] = (),
    takes: Sequence[Take] = (),
) -> Template:
    """Their `average`, with its bias and the model's threshold."""
    terms = settings(model)["enrolment"]
    template, traits = average(load(model), phrases, reverberant, takes)
    bias = terms["base"] + np.clip(traits, *np.transpose(terms["limits"])) @ terms["weights"] / 256
    return replace(template, bias=round(bias), threshold=terms["threshold"])


def _scores(model: bytes, template: Template, phrases: Sequence[Floats]) -> list[float]:
    return [each.best_score() for each in warps(load(model), template, phrases)]


def _without_strays(model: bytes, takes: Sequence[Take]) -> list[Take]:
    """Faults each take that is outside the largest group in which similarity links them all."""
    phrases = {n: take.parameters for n, take in enumerate(takes) if not take.fault}
    groups: list[set[int]] = []
    for n, phrase in phrases.items():
        scores = _scores(model, calibrated(model, [phrase]), [*phrases.values()])
        alike = {n} | {m for m, score in zip(phrases, scores, strict=True) if score > _UNLIKE}
        linked = [group for group in groups if group & alike]
        groups = [group for group in groups if group not in linked] + [alike.union(*linked)]
    strays = set(phrases) - max(groups, key=len, default=set())
    return [replace(t, fault=UNLIKE_FAULT) if n in strays else t for n, t in enumerate(takes)]


def _rejects(model: bytes, takes: list[Take], reverberant: list[Floats], threshold: int) -> float:
    scores, phrases = [], good_phrases(takes)
    for n, phrase in enumerate(phrases):
        dry, wet = (each[:n] + each[n + 1 :] for each in (phrases, reverberant))
        scores += _scores(model, calibrated(model, dry, wet, takes), [phrase])
    margin = np.mean(np.maximum(scores, 0)) - threshold
    return round(100 / (1 + math.exp(-_ODDS_AT_NO_MARGIN - _ODDS_A_POINT * margin)), 1)


def _weaknesses(template: Template, takes: Sequence[Take]) -> list[str]:
    states = template.embeddings / np.linalg.norm(template.embeddings, axis=1, keepdims=True)
    centre = np.average(states, axis=0, weights=template.confidences)
    found = {
        SHORT_PHRASE: len(template.embeddings) < _FEWEST_STATES,
        _MONOTONOUS: centre @ centre > _MOST_SAMENESS,
        _NOISY: np.mean([take.clarity for take in takes]) < _LEAST_CLARITY,
        _WHISPERED: np.mean([take.voicing for take in takes]) < _LEAST_VOICING,
    }
    return [warning for warning, holds in found.items() if holds]
