"""Whether fixed point decides as floats do: the trials, the stages, and a verdict on both."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from ..audio import Samples, as_samples
from ..errors import VoxlatchError
from ..link import Unit
from ..site import Site
from ..speech import compare
from .bench import Bench
from .corpus import Corpus
from .metrics import Trial
from .probing import Probed, changed_stages, probe
from .systems import Pipeline, Verdict

DIFFERING_PERCENT = 1  # of decisions, and one more: some scores lie on the threshold
UNIT_TRIALS = 20  # of a folder, since a unit hears a take no faster than it was said

Record = dict[str, Any]


@dataclass
class Pair:
    """One recording against one customer, in each arithmetic."""

    customer: str
    file: Path
    fixed: Verdict | Trial
    floats: Verdict | Trial
    reference: bytes
    enrolled: Samples | Path  # one of the customer's takes, for the report to warp to
    unit: Probed | None = None

    @property
    def agree(self) -> bool:
        return self.fixed.accepted == self.floats.accepted

    @property
    def difference(self) -> float:
        """Between the scores. Infinite if only one side has a score."""
        fixed, floats = self.fixed.score, self.floats.score
        if fixed is None or floats is None:
            return 0 if fixed is floats else math.inf
        return abs(fixed - floats)

    def record(self) -> Record:
        record: Record = {"customer": self.customer, "file": str(self.file)}
        unit = {"unit": self.unit.decision} if self.unit else {}
        sides: dict[str, Any] = {"fixed": self.fixed, "float": self.floats, **unit}
        for key in ("score", "threshold", "accepted"):
            record |= {f"{side}_{key}": getattr(verdict, key) for side, verdict in sides.items()}
        return record | {"agree": self.agree}


class Totals(NamedTuple):
    """All that the table needs of one stage of one recording."""

    power: float
    noise: float
    own_error: float
    tolerance: float
    fullest: float
    saturated: int
    values: int


def totals_of(model: bytes, file: Path) -> dict[str, Totals] | VoxlatchError:
    """Each stage's totals, or the error if the recording has no phrase."""
    samples = as_samples(file)
    try:
        stages = compare.compare(model, samples).stages
    except VoxlatchError as error:
        return VoxlatchError(f"{file}: {error}")
    return {
        name: Totals(
            *(stage.power, stage.noise, stage.own_error, stage.tolerance),
            *(float(stage.fills.max()), int((stage.fills >= 1).sum()), stage.fills.size),
        )
        for name, stage in stages.items()
    }


def stage_records(recordings: Sequence[dict[str, Totals]]) -> list[Record]:
    records = []
    for name in dict.fromkeys(chain(*recordings)):
        each = [recording[name] for recording in recordings if name in recording]
        summed = Totals(*map(sum, zip(*each, strict=True)))
        fullest = min(max(totals.fullest for totals in each), 1)
        records.append(
            {
                "stage": name,
                "snr_db": round(compare.decibels(summed.power, summed.noise), 1),
                "worst_snr_db": round(min(compare.decibels(t.power, t.noise) for t in each), 1),
                "own_error": round(median(totals.own_error for totals in each), 2),
                "tolerance": each[0].tolerance,
                "headroom_bits": round(math.log2(1 / fullest), 1),
                "saturations": summed.saturated,
                "saturated_percent": round(100 * summed.saturated / summed.values, 3),
            }
        )
    return records


def with_unit(stages: Sequence[Record], probed: Sequence[Probed]) -> list[Record]:
    """Add the unit's column, and a row for each stage that has only a checksum."""
    same = {stage: all(each.same[stage] for each in probed) for stage in probed[0].same}
    rows = {record["stage"]: record for record in stages}
    order, unprobed = list(same), [name for name in rows if name not in same]
    at = order.index("features")
    order[at:at] = unprobed  # their values lie in the buffers that come before
    words = {True: "same", False: "differs"}
    return [
        rows.get(name, {"stage": name})
        | {"unit": words[same.get(name, all(map(same.get, order[:at])))]}
        for name in order
    ]


def unit_faults(probed: Iterable[Probed]) -> list[str]:
    firsts = (next((name for name, same in each.same.items() if not same), "") for each in probed)
    return [f"The unit differs from `{name}` on." for name in dict.fromkeys(firsts) if name]


def of_customer(site: Site, name: str, files: Sequence[Path]) -> tuple[Pipeline, list[Pair]]:
    """Against the site's reference, and against one that floats make of the same takes."""
    customer = site.customers.get(name)
    if not customer.has_voice:
        raise VoxlatchError(f"{customer.name} has no voice enrolled: there is nothing to score.")
    strictness = site.config.values()["strictness"]
    fixed, floats = (
        Pipeline.shipped(site.config.method(), floats=exact, strictness=strictness)
        for exact in (False, True)
    )
    recordings = [as_samples(file) for file in files]
    reference, own = site.voices.reference(customer.id), site.voices.takes(customer.id)
    others = [site.voices.takes(other)[:2] for other in sorted(site.voices.influences(customer.id))]
    heard = [[floats.analyse(take) for take in takes] for takes in (own, *others)]
    verdicts = (
        system.score(template, [system.analyse(samples) for samples in recordings])
        for system, template in ((fixed, reference), (floats, floats.enrol(heard[0], heard[1:])))
    )
    return fixed, [
        Pair(customer.name, file, ours, exact, reference, own[0])
        for file, ours, exact in zip(files, *verdicts, strict=True)
    ]


def of_corpus(bench: Bench, corpus: Corpus, method: str) -> tuple[Pipeline, list[Pair]]:
    """Every trial of the standard protocol, but for customers who could enrol in neither."""
    fixed, floats = (Pipeline.shipped(method, floats=exact) for exact in (False, True))
    trials = (bench.run(corpus, system).trials for system in (fixed, floats))
    pairs = []
    for ours, exact in zip(*trials, strict=True):
        assert ours.claim
        reference = bench.reference(fixed, ours.claim)
        if reference or exact.threshold is not None:
            first = ours.claim.enrolment[0].path
            pairs.append(Pair(ours.name, ours.take.path, ours, exact, reference or b"", first))
    if not pairs:
        raise VoxlatchError("Nobody in the folder could enrol: `host evaluate` says why.")
    return fixed, pairs


class Agreement:
    def __init__(self, bench: Bench, system: Pipeline, pairs: list[Pair]) -> None:
        self.system, self.pairs = system, pairs
        self.worst_first = sorted(pairs, key=lambda pair: (pair.agree, -pair.difference))
        files = list(dict.fromkeys(pair.file for pair in pairs))
        totals = zip(files, bench.map(partial(totals_of, system.model), files), strict=True)
        self.phrases = {file: each for file, each in totals if isinstance(each, dict)}
        if not self.phrases:
            raise VoxlatchError("No phrase was found in any recording: give a whole phrase.")

    def ask(self, unit: Unit, most: int | None, advance: Callable[[int, int], None]) -> None:
        """Play the worst trials to a unit, up to that number."""
        chosen = [pair for pair in self.worst_first if pair.reference][:most]
        for done, pair in enumerate(chosen):
            advance(done, len(chosen))
            samples, system = as_samples(pair.file), self.system
            pair.unit = probe(unit, system.model, pair.reference, samples, system.strictness)

    @cached_property
    def stages(self) -> list[Record]:
        records = stage_records(list(self.phrases.values()))
        probed = [pair.unit for pair in self.pairs if pair.unit]
        return with_unit(records, probed) if probed else records

    @cached_property
    def summary(self) -> Record:
        trials, differing = len(self.pairs), sum(not pair.agree for pair in self.pairs)
        usual = median(pair.difference for pair in self.pairs)
        allowed = 1 + trials * DIFFERING_PERCENT // 100
        step = min(more - less for less, more in pairwise(self.system.method.design.margins))
        faults = [
            f"`{stage['stage']}` adds an error of {stage['own_error']} steps, "
            f"over its {stage['tolerance']}."
            for stage in self.stages
            if stage.get("own_error", 0) > stage.get("tolerance", 0)
        ]
        if differing > allowed:
            faults.append(f"{differing} decisions differ, and {allowed} may.")
        if usual > step:
            faults.append(f"Most scores differ by more than {step}, a step of strictness.")
        for stage in changed_stages(self.system.name)[:1]:
            faults.append(f"On this computer, the frozen vectors differ from `{stage}` on.")
        faults += unit_faults(pair.unit for pair in self.pairs if pair.unit)
        if any(pair.unit and pair.unit.decision.score != pair.fixed.score for pair in self.pairs):
            faults.append("The unit's scores are not those of fixed point on this computer.")
        return {
            "trials": trials,
            "disagreements": differing,
            "allowed_disagreements": allowed,
            "agreement": round(100 * (1 - differing / trials), 3),
            "median_score_difference": usual if usual < math.inf else None,
            "allowed_score_difference": step,
            "faults": faults,
            "passed": not faults,
        }
