"""Runs a system over a corpus: each take is analysed once, and the work goes to every core."""

import multiprocessing
import signal
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any, Self

from ..errors import VoxlatchError
from .conditions import Condition
from .corpus import Corpus, Take, label
from .metrics import Trial
from .protocol import Claim, Protocol
from .result import Result
from .systems import Pipeline, System, Verdict

CLEAR = Condition()
STANDARD = Protocol()
# A system, and the speakers that its training never heard.
Fold = tuple[System, Collection[str]]


class Bench:
    """Owns the worker processes and the analyses and references made so far.

    Workers import the main module, so a script needs `if __name__ == "__main__":`, or workers=1.
    """

    def __init__(
        self,
        workers: int | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self.progress = progress
        self._analyses: dict[tuple[System, Condition], dict[Take, Any]] = {}
        self._references: dict[tuple[System, Condition], dict[tuple, Any]] = {}
        self._pool = None
        if workers != 1:
            context = multiprocessing.get_context("spawn")  # the one that every platform has
            ignore_ctrl_c = signal.SIGINT, signal.SIG_IGN  # the parent stops the workers
            self._pool = ProcessPoolExecutor(workers, context, signal.signal, ignore_ctrl_c)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def run(
        self,
        corpus: Corpus,
        system: System | Sequence[Fold],
        protocol: Protocol = STANDARD,
        enrol: Condition = CLEAR,
        test: Condition = CLEAR,
        *,
        like: Result | None = None,
    ) -> Result:
        """Every trial of the protocol.

        Given folds, a trial goes to the first that holds both its speakers, and is left out if
        none does. `like` is the same run at another strictness, which saves most of the scoring.
        """
        plan = protocol.plan(corpus)
        everyone = {t.speaker for claim in plan.claims for t in (*claim.enrolment, *claim.tests)}
        folds = system if isinstance(system, Sequence) else [(system, everyone)]
        trials: list[Trial] = []
        failures = {}
        for number, (verifier, speakers) in enumerate(folds):
            claims = _within(plan.claims, speakers, [earlier for _, earlier in folds[:number]])
            references = self._enrol(verifier, claims, enrol)
            for claim, reference in zip(claims, references, strict=True):
                if isinstance(reference, VoxlatchError):
                    first = claim.enrolment[0]
                    failures[label(first.phrase, first.speaker)] = str(reference)
            known: Iterator[Verdict | None] = repeat(None)
            if like and isinstance(verifier, Pipeline):
                known = map(verifier.restated, like.trials[len(trials) :], repeat(like.strictness))
            trials += self._try(verifier, claims, references, test, known)
        setting = {
            "method": str(folds[0][0]),
            "enrolment": str(enrol),
            "test": str(test),
            "protocol": plan.rule,
        }
        names = "calibrated", "strictness", "lowest_pass"
        traits = {name: getattr(folds[0][0], name) for name in names if hasattr(folds[0][0], name)}
        return Result(setting, trials, failures, plan.short, corpus.skipped, **traits)

    def analyse(
        self, system: System, takes: Iterable[Take], condition: Condition = CLEAR
    ) -> dict[Take, Any]:
        """The analyses of these takes, among any made before."""
        known = self._analyses.setdefault((_shared(system), condition), {})
        new = [take for take in dict.fromkeys(takes) if take not in known]
        known.update(zip(new, self.map(partial(_analyse, system, condition), new), strict=True))
        return known

    def reference(self, system: System, claim: Claim, condition: Condition = CLEAR) -> Any:
        """The one that a run has used, or None if the customer could not enrol."""
        made = self._references[_shared(system), condition][_speakers(claim)]
        return None if isinstance(made, VoxlatchError) else made

    def map(self, work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        """The work's result for each job, in order."""
        batch = 1 + len(jobs) // 100
        results = []
        for result in (
            self._pool.map(work, jobs, chunksize=batch) if self._pool else map(work, jobs)
        ):
            results.append(result)
            self.progress(len(results), len(jobs))
        return results

    def _enrol(self, system: System, claims: Sequence[Claim], condition: Condition) -> list[Any]:
        """Each claim's reference, or the VoxlatchError that prevented it."""
        known = self._references.setdefault((_shared(system), condition), {})
        wanted = [_speakers(claim) for claim in claims]
        new = [speakers for speakers in dict.fromkeys(wanted) if speakers not in known]
        heard = self.analyse(system, chain(*chain(*new)), condition)
        jobs = [[[heard[take] for take in takes] for takes in speakers] for speakers in new]
        known.update(zip(new, self.map(partial(_enrol, system), jobs), strict=True))
        return [known[speakers] for speakers in wanted]

    def _try(
        self,
        system: System,
        claims: Sequence[Claim],
        references: Sequence[Any],
        condition: Condition,
        known: Iterator[Verdict | None],
    ) -> Iterator[Trial]:
        """`known` gives each trial's verdict in turn, or None if it has to be scored."""
        heard = self.analyse(system, (take for claim in claims for take in claim.tests), condition)
        tests = [list(zip(claim.tests, known, strict=False)) for claim in claims]
        unknown = [[heard[take] for take, verdict in own if not verdict] for own in tests]
        scored = self.map(partial(_score, system), list(zip(references, unknown, strict=True)))
        fresh: Iterator[Verdict] = chain.from_iterable(scored)
        for claim, own in zip(claims, tests, strict=True):
            for take, verdict in own:
                yield Trial(claim.enrolment[0].speaker, take, *(verdict or next(fresh)), claim)


def _shared(system: System) -> System:
    """Every strictness has the same analyses and references."""
    return replace(system, strictness="normal") if isinstance(system, Pipeline) else system


def _speakers(claim: Claim) -> tuple:
    return tuple(map(tuple, [claim.enrolment, *claim.others.values()]))


def _within(
    claims: Sequence[Claim], speakers: Collection[str], earlier: Sequence[Collection[str]]
) -> list[Claim]:
    kept = []
    for claim in claims:
        customer = claim.enrolment[0].speaker
        done = {name for fold in earlier if customer in fold for name in fold}
        tests = [t for t in claim.tests if t.speaker in speakers and t.speaker not in done]
        if customer in speakers and tests:
            kept.append(replace(claim, tests=tests))
    return kept


def _analyse(system: System, condition: Condition, take: Take) -> Any:
    return system.analyse(condition.hear(take))


def _enrol(system: System, speakers: list[list[Any]]) -> Any:
    try:
        return system.enrol(speakers[0], speakers[1:])
    except VoxlatchError as error:
        return error


def _score(system: System, job: tuple[Any, list[Any]]) -> Sequence[Verdict]:
    reference, tests = job
    if isinstance(reference, VoxlatchError):
        return [Verdict(False, None, None, "not enrolled")] * len(tests)
    return system.score(reference, tests)
