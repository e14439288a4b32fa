"""Listeners' errors beside the verifiers', on the very trials that the listeners answered.

The 1979 paper's words: a false alarm refuses the true speaker, and a miss accepts an impostor.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import Path
from statistics import NormalDist

import numpy as np

from ... import speech
from ...errors import VoxlatchError
from ...text import count
from .. import Pipeline, PitchGain, System, page
from ..result import Table
from .design import CHANNELS, Trial
from .study import Study

LISTENERS = "listeners"
_RESAMPLES = 2000
_FEWEST_FOR_INTERVAL = 3


@dataclass(frozen=True)
class Judgement:
    listener: int  # who was given the trial
    trial: Trial
    same: bool
    said_same: bool


@dataclass(frozen=True)
class Errors:
    judge: str
    channels: str  # "matched" or "mixed"
    same_trials: int
    false_alarms: float | None  # per cent
    different_trials: int
    misses: float | None
    d_prime: float | None


@dataclass(frozen=True)
class Contrast:
    """The mean of the two error rates for mixed channels, less that for matched ones, in points."""

    judge: str
    mixed_less_matched: float | None
    low: float | None
    high: float | None


def judge(
    study: Study, advance: Callable[[int, int], None] = lambda done, total: None
) -> dict[str, list[Judgement]]:
    heard = [
        Judgement(listener, trial, study.pairs[trial.pair].same, said_same)
        for listener, answers in study.answers.items()
        for trial, said_same in zip(study.trials(listener), answers, strict=False)
    ]
    if not heard:
        raise VoxlatchError("Nobody has answered yet: run `host listen` without --report first.")
    verifiers: dict[str, System] = {method: Pipeline.shipped(method) for method in speech.METHODS}
    verifiers["pitch-gain"] = PitchGain()
    trials, accepts = {judgement.trial for judgement in heard}, {}
    analysis = cache(
        lambda name, take, channel: verifiers[name].analyse(study.sound(take, channel))
    )
    for done, trial in enumerate(trials):
        advance(done, len(trials))
        pair = study.pairs[trial.pair]
        for name, system in verifiers.items():
            others = study.bystanders(pair) if isinstance(system, PitchGain) else []
            if isinstance(system, PitchGain) and not others:
                continue
            own, *theirs = (
                [analysis(name, take, trial.reference_channel) for take in takes]
                for takes in (pair.reference, *others)
            )
            test = analysis(name, pair.test, trial.test_channel)
            try:
                accepts[name, trial] = system.score(system.enrol(own, theirs), [test])[0].accepted
            except VoxlatchError:
                accepts[name, trial] = False
    return {LISTENERS: heard} | {
        name: [
            replace(j, said_same=accepts[name, j.trial])
            for j in heard
            if (name, j.trial) in accepts
        ]
        for name in verifiers
    }


def errors(name: str, channels: str, judgements: list[Judgement]) -> Errors:
    refused = [not j.said_same for j in judgements if j.same]
    passed = [j.said_same for j in judgements if not j.same]
    d_prime = None
    if refused and passed:  # half a trial is added each way, or a faultless judge has no d′
        scores = (NormalDist().inv_cdf((sum(e) + 0.5) / (len(e) + 1)) for e in (refused, passed))
        d_prime = round(-sum(scores), 2) or 0.0  # never -0.0
    return Errors(
        name, channels, len(refused), _percent(refused), len(passed), _percent(passed), d_prime
    )


def _percent(wrong: list[bool]) -> float | None:
    return round(100 * sum(wrong) / len(wrong), 2) if wrong else None


def by_channels(judged: dict[str, list[Judgement]]) -> list[Errors]:
    return [
        errors(name, channels, [j for j in judgements if j.trial.matched == matched])
        for name, judgements in judged.items()
        for channels, matched in (("matched", True), ("mixed", False))
    ]


def contrast(name: str, judgements: list[Judgement]) -> Contrast:
    """With a 95% interval from resampling both listeners and pairs, since answers share each."""
    cells = np.array([2 * j.trial.matched + j.same for j in judgements])[:, None] == np.arange(4)
    wrong = np.array([j.said_same != j.same for j in judgements])
    if not cells.any(axis=0).all():
        return Contrast(name, None, None, None)
    weights, chance = np.ones((1 + _RESAMPLES, len(judgements))), np.random.default_rng(0)
    for units in [j.listener for j in judgements], [j.trial.pair for j in judgements]:
        distinct, index = np.unique(units, return_inverse=True)
        even = np.full(len(distinct), 1 / len(distinct))
        weights[1:] *= chance.multinomial(len(distinct), even, _RESAMPLES)[:, index]
    weights = weights[(weights @ cells).all(axis=1)]
    differences = (weights * wrong) @ cells / (weights @ cells) @ [50, 50, -50, -50]
    low = high = None
    if len({j.listener for j in judgements}) >= _FEWEST_FOR_INTERVAL:
        low, high = np.percentile(differences, [2.5, 97.5]).round(2).tolist()
    return Contrast(name, round(float(differences[0]), 2), low, high)


def write_report(path: Path, study: Study, judged: dict[str, list[Judgement]]) -> None:
    heard = judged[LISTENERS]
    columns = ["Same-speaker trials", "False alarms, %", "Other-speaker trials", "Misses, %", "d′"]
    tables = [
        Table(
            "Matched and mixed channels",
            ["Judge", "Channels", *columns],
            [astuple(row) for row in by_channels(judged)],
            "As in the 1979 paper, a false alarm refuses the true speaker, and a miss accepts an "
            "impostor. d′ is how well the two are told apart, whichever answer a judge leans to. "
            "The verifiers enrol from the two takes that the listener heard, where a site has "
            "five, and refuse if they cannot. They are flattered by speakers they were trained on. "
            "pitch-gain, the paper's own, sets its threshold with speakers outside the trial.",
        ),
        Table(
            "What mixing the channels costs",
            ["Judge", "Mean error, mixed less matched, points", "95% from", "to"],
            [astuple(contrast(name, judgements)) for name, judgements in judged.items()],
            f"The interval resamples listeners and pairs. It needs {_FEWEST_FOR_INTERVAL} "
            "listeners, and is rough with fewer than nine.",
        ),
        Table(
            "Each pair of channels",
            ["Judge", "Reference, test", *columns],
            [
                astuple(errors(name, f"{first}, {second}", _through(first, second, judgements)))
                for name, judgements in judged.items()
                for first in CHANNELS
                for second in CHANNELS
            ],
        ),
        Table(
            "Each listener",
            ["Listener", "Answered", *columns],
            [
                astuple(errors(str(n), f"{len(given)} of {len(study.pairs)}", _of(n, heard)))
                for n, given in study.answers.items()
                if given
            ],
            "One whose d′ is near 0 was guessing.",
        ),
    ]
    counts = f"{count(len(heard), 'answer')} from {count(len(tables[-1].rows), 'listener')}."
    page.write(path, "Listening test", [page.element("p", counts), *map(page.table, tables)])


def _through(first: str, second: str, judgements: list[Judgement]) -> list[Judgement]:
    return [
        j
        for j in judgements
        if (j.trial.reference_channel, j.trial.test_channel) == (first, second)
    ]


def _of(listener: int, judgements: list[Judgement]) -> list[Judgement]:
    return [j for j in judgements if j.listener == listener]
