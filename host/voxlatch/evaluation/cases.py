"""One run beside others: at each strictness, in each condition, and against other scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .conditions import Condition
from .metrics import TRIES, Scores, Trial, paired_interval
from .result import RATE_NAMES, Result, Table


def conditions(enrol: Condition, test: Condition) -> dict[str, tuple[Condition, Condition]]:
    """For the enrolment and the tests: quiet, then the test's noise and its rooms, each alone."""
    quiet = Condition(test.channel, narrowband=test.narrowband)
    cases = {"Quiet": (enrol, quiet)}
    if test.noises:
        noisy = replace(quiet, noises=test.noises, snr_db=test.snr_db)
        cases[f"Noise at {test.snr_db:g} dB"] = enrol, noisy
    if test.rooms:
        rooms = replace(quiet, rooms=test.rooms, direct_db=test.direct_db)
        first = replace(rooms, rooms=test.rooms[:1])
        cases["A room"] = enrol, rooms
        cases["Enrolled in that room"] = replace(first, channel=enrol.channel), first
    return cases


def table(title: str, results: Mapping[str, Result]) -> Table:
    header = ["", *RATE_NAMES.values(), "Visit: accepts", "Visit: rejects", "Cllr", "minDCF"]
    rows = [[case, *result.pooled.values()] for case, result in results.items()]
    return Table(title, header, rows, f"Rates are in per cent. A visit has {TRIES} tries.")


def difference(pairs: Sequence[tuple[Trial, Trial]]) -> dict[str, Any]:
    """The first's rates less the second's, with intervals that draw the same speakers for both."""
    ours, theirs = (Scores(side) for side in zip(*pairs, strict=True))
    (low, high), figures = map(vars, paired_interval(ours, theirs)), {}
    for key, first in vars(ours.rates()).items():
        figures[f"{key}_difference"] = round(first - getattr(theirs.rates(), key), 3)
        figures[f"{key}_interval"] = [round(low[key], 3), round(high[key], 3)]
    return {"trials": len(pairs), **figures}


def difference_table(name: str, figures: Mapping[str, Any]) -> Table:
    rows = [
        [title, figures[f"{key}_difference"], *figures[f"{key}_interval"]]
        for key, title in RATE_NAMES.items()
    ]
    note = (
        f"On the {figures['trials']} trials that both have. Below zero, this run is better; "
        "an interval that holds zero shows no difference."
    )
    return Table(f"This run less {name}, points", ["", "Difference", "95% from", "to"], rows, note)
