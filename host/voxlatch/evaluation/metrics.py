"""Error rates, in per cent. A trial with no score is a rejection at every threshold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy.special import betaincinv, stdtrit

from voxlatch_unit.rules import TRIES

from ..speech.phrase import Floats
from .corpus import Take, label
from .protocol import Claim

RESAMPLES = 1000
_NONE = 1e-9  # a share that is only rounding
TARGET_PRIOR = 0.01  # of the detection cost, as is usual, with both errors costing the same


@dataclass(frozen=True, slots=True)
class Trial:
    customer: str
    take: Take
    accepted: bool
    score: float | None  # higher is a better match
    threshold: float | None
    reason: str = ""  # why there is no score
    carry: float = 0  # to the margins of a visit's later tries
    claim: Claim | None = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        """The customer's, with their phrase."""
        return label((self.claim.enrolment[0] if self.claim else self.take).phrase, self.customer)

    @property
    def genuine(self) -> bool:
        if self.claim and self.claim.targets is not None:
            return self.take in self.claim.targets
        return self.take.speaker == self.customer

    @property
    def margin(self) -> float:
        """What is pooled: the score above the customer's own threshold."""
        if self.score is None or self.threshold is None:
            return -np.inf
        return self.score - self.threshold


@dataclass(frozen=True)
class Rates:
    eer: float
    false_accept: float
    false_reject: float


class Scores:
    """Trials sorted once, best first, so that any weighting of them costs one pass."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.trials = sorted(trials, key=lambda trial: -trial.margin)
        self.margins = np.array([trial.margin for trial in self.trials])
        self.genuine = np.array([trial.genuine for trial in self.trials], bool)
        self._accepted = np.array([trial.accepted for trial in self.trials], bool)
        # The last of each run of equal scores. Those without a score come last and end no run.
        self._steps = np.flatnonzero(self.margins > np.append(self.margins[1:], -np.inf))

    def det(self, weights: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """False accepts and false rejects as the threshold falls past each score."""
        customers, impostors = self._shares(weights)
        false_accept = np.append(0, np.cumsum(impostors)[self._steps])
        false_reject = 100 - np.append(0, np.cumsum(customers)[self._steps])
        return false_accept, np.maximum(false_reject, 0)

    def rates(self, weights: Floats | float = 1.0) -> Rates:
        false_accept, false_reject = self.det(weights)
        # Where the curve, in straight lines, meets the diagonal; or its end, if it stops short.
        eer = np.interp(0, false_accept - false_reject, false_reject)
        customers, impostors = self._shares(weights)
        accepted = self._accepted
        return Rates(
            float(eer), float(impostors[accepted].sum()), float(customers[~accepted].sum())
        )

    def cllr(self, nats: float = 0.01) -> float:
        """Brümmer's cost in bits, for scores that are log-likelihood ratios in steps of `nats`.

        A score that tells nothing costs 1, and so does a trial with no score.
        """
        ratios = nats * np.array([trial.score or 0 for trial in self.trials])
        costs = np.logaddexp(0, np.where(self.genuine, -ratios, ratios)) / np.log(2)
        return float(costs[self.genuine].mean() + costs[~self.genuine].mean()) / 2

    def min_dcf(self) -> float:
        """The least detection cost at any threshold, where refusing everybody costs 1."""
        false_accept, false_reject = self.det()
        return float(np.min(false_reject + false_accept * (1 / TARGET_PRIOR - 1))) / 100

    @cached_property
    def resampled(self) -> Floats:
        """The rates with speakers drawn anew, as customers and as impostors, a row a draw.

        The draws depend only on the speakers, so two runs of the same trials can be paired.
        """
        names = sorted({name for t in self.trials for name in (t.customer, t.take.speaker)})
        numbers = {name: number for number, name in enumerate(names)}
        claimed = np.array([numbers[trial.customer] for trial in self.trials])
        speaking = np.array([numbers[trial.take.speaker] for trial in self.trials])
        random, other = np.random.default_rng(0), claimed != speaking
        draws = []
        for _ in range(RESAMPLES):
            times = random.multinomial(len(names), np.full(len(names), 1 / len(names)))
            weights = times[claimed] * np.where(other, times[speaking], 1).astype(float)
            if weights[self.genuine].any() and weights[~self.genuine].any():
                draws.append(list(vars(self.rates(weights)).values()))
        return np.array(draws)

    def intervals(self) -> tuple[Rates, Rates]:
        """The ends of the 95% intervals: see `interval`. The EER's trials are of both kinds."""
        speakers = len({name for t in self.trials for name in (t.customer, t.take.speaker)})
        spreads = np.std(self.resampled, axis=0).tolist()
        each = zip(vars(self.rates()).values(), spreads, self.counts, strict=True)
        low, high = zip(*(interval(*figures, speakers) for figures in each), strict=True)
        return Rates(*low), Rates(*high)

    @property
    def counts(self) -> tuple[float, int, int]:
        """The trials behind each rate."""
        genuine, impostor = int(self.genuine.sum()), int((~self.genuine).sum())
        return 2 / (1 / genuine + 1 / impostor), impostor, genuine

    def _shares(self, weights: Floats | float) -> tuple[Floats, Floats]:
        customers, impostors = weights * self.genuine, weights * ~self.genuine
        return 100 * customers / customers.sum(), 100 * impostors / impostors.sum()


def interval(rate: float, spread: float, trials: float, speakers: int) -> tuple[float, float]:
    """Clopper and Pearson's, for as many independent trials as would have that `spread`.

    One speaker's trials are alike, so there are fewer of those than trials, and fewer still if few
    speakers tell the spread. A few may well lack the odd one who makes most of the errors, so
    speakers' rates are taken to differ by as much as their mean at least.
    """
    share = min(max(rate / 100, 0), 1)
    if _NONE < share < 1 - _NONE and speakers > 1:
        each = share * (1 - share)  # one trial's variance
        seen = (spread / 100) ** 2 * speakers / (speakers - 1)
        least = each / trials + min(share, 1 - share) ** 2 / speakers
        doubt = stdtrit(max(trials - 1, 1), 0.975) / stdtrit(speakers - 1, 0.975)
        trials = min(trials, each / max(seen, least) * doubt**2)
    errors = share * trials
    low = betaincinv(errors, trials - errors + 1, 0.025) if share > _NONE else 0
    high = betaincinv(errors + 1, trials - errors, 0.975) if share < 1 - _NONE else 1
    return 100 * float(low), 100 * float(high)


def paired_interval(first: Scores, second: Scores) -> tuple[Rates, Rates]:
    """Of the first's rates less the second's, on the same trials.

    Runs that agree on every trial may yet differ by about two trials in as many more.
    """
    low, high = np.percentile(first.resampled - second.resampled, [2.5, 97.5], axis=0)
    found = np.subtract(astuple(first.rates()), astuple(second.rates()))
    least = [0, *(196 / (trials + 2) for trials in first.counts[1:])]
    low, high = np.minimum(low, found - least), np.maximum(high, found + least)
    return Rates(*low.tolist()), Rates(*high.tolist())


def by_customer(trials: Sequence[Trial]) -> dict[str, Rates]:
    """The rates of each speaker and phrase that has trials of both kinds, the weakest first."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.name].append(trial)
    rates = {
        name: Scores(own).rates()
        for name, own in groups.items()
        if len({trial.genuine for trial in own}) == 2
    }
    return dict(
        sorted(rates.items(), key=lambda r: (-r[1].eer, -r[1].false_accept - r[1].false_reject))
    )


def visit_errors(trials: Sequence[Trial], genuine: bool, lowest: float = -np.inf) -> float | None:
    """How often three successive takes of a speaker end in the wrong verdict, if any has three.

    No score under `lowest` passes, whatever the earlier tries carry.
    """
    tries = defaultdict(list)
    for trial in trials:
        if trial.genuine == genuine:
            tries[trial.name, trial.take.speaker].append(trial)
    wrong = [
        _admits(own[first : first + TRIES], lowest) != genuine
        for own in tries.values()
        for first in range(len(own) - TRIES + 1)
    ]
    return round(100 * sum(wrong) / len(wrong), 3) if wrong else None


def _admits(visit: Sequence[Trial], lowest: float) -> bool:
    carried = accumulate((trial.carry for trial in visit), initial=0)
    return any(
        trial.margin + so_far >= 0 and (trial.score or 0) >= lowest
        for trial, so_far in zip(visit, carried, strict=False)
    )


def equal_error_threshold(customer: Floats, impostor: Floats) -> float:
    """The distance at which the two error rates cross, or midway between sets that do not."""
    edges = np.unique(np.concatenate([customer, impostor]))
    edges = edges[np.isfinite(edges)]
    between = (edges + np.append(edges[1:], edges[-1])) / 2
    own, others = (
        np.searchsorted(np.sort(distances), between, "right") / len(distances)
        for distances in (customer, impostor)
    )
    return float(between[np.argmin(np.abs(1 - own - others))])
