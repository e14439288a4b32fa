"""What a run found, as figures, as a table and as CSV."""

import csv
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import call
from pathlib import Path
from statistics import mean, median
from typing import Any

from ..text import cell, printable
from .metrics import TRIES, Rates, Scores, Trial, by_customer, visit_errors

RATE_NAMES = {"eer": "EER", "false_accept": "False accepts", "false_reject": "False rejects"}
WORST = 10  # customers


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    note: str = ""

    def cells(self) -> list[list[str]]:
        """The header and the rows, as they are shown."""
        return [[_shown(value) for value in row] for row in (self.header, *self.rows)]

    def numeric_columns(self) -> list[bool]:
        columns = zip(self.header, *self.rows, strict=True)
        return [any(isinstance(value, int | float) for value in column) for column in columns]

    def text(self) -> str:
        """In columns, under its title."""
        cells, numeric = self.cells(), self.numeric_columns()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.rjust if number else str.ljust for number in numeric]
        lines = ("  ".join(map(call, pads, row, widths)).rstrip() for row in cells)
        return "\n".join(filter(None, [self.title, *map(printable, lines), self.note]))


@dataclass(frozen=True)
class Result:
    setting: dict[str, str]  # the method, the conditions and the protocol, in words
    trials: list[Trial]
    failures: dict[str, str]  # customers who could not enrol, with the reason
    short: dict[str, str]  # speakers with too few takes to be customers
    skipped: dict[str, str]  # files left out
    calibrated: bool = False  # whether scores are log-likelihood ratios
    strictness: str = ""  # if the system has one
    lowest_pass: float = -math.inf

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.trials)

    @cached_property
    def rates(self) -> Rates:
        """Pooled over customers and phrases. The errors are at the threshold fixed beforehand."""
        return self.scores.rates()

    @cached_property
    def customers(self) -> dict[str, Rates]:
        return by_customer(self.trials)

    @cached_property
    def pooled(self) -> dict[str, Any]:
        """The part of the summary that is quick to make."""
        return _rounded(self.rates) | {
            "visit_false_accept": visit_errors(self.trials, False, self.lowest_pass),
            "visit_false_reject": visit_errors(self.trials, True, self.lowest_pass),
            "cllr": round(self.scores.cllr(), 4) if self.calibrated else None,
            "min_dcf": round(self.scores.min_dcf(), 4),
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        low, high = self.scores.intervals()
        figures = dict(self.pooled)
        for key in RATE_NAMES:
            each = [getattr(rates, key) for rates in self.customers.values()]
            figures[f"{key}_interval"] = [round(getattr(end, key), 3) for end in (low, high)]
            for which, pick in ("mean", mean), ("median", median), ("worst", max):
                figures[f"customer_{which}_{key}"] = round(pick(each), 3) if each else None
        worst = list(self.customers.items())[:WORST]
        genuine = sum(trial.genuine for trial in self.trials)
        return figures | {
            "worst_customers": [{"customer": name, **_rounded(rates)} for name, rates in worst],
            "customers": len(self.customers),
            "genuine_trials": genuine,
            "impostor_trials": len(self.trials) - genuine,
            "false_accepts": sum(t.accepted and not t.genuine for t in self.trials),
            "false_rejects": sum(t.genuine and not t.accepted for t in self.trials),
            "trials_without_score": sum(trial.score is None for trial in self.trials),
            "failures_to_enrol": len(self.failures),
            "short_speakers": len(self.short),
            "skipped_files": len(self.skipped),
            **self.setting,
        }

    def counts(self) -> str:
        reasons = Counter(trial.reason for trial in self.trials if trial.score is None)
        why = ", ".join(f"{reason}: {number}" for reason, number in reasons.most_common())
        return (
            "Customers: {customers}. Genuine trials: {genuine_trials}. Impostor trials: "
            "{impostor_trials}. Trials without a score, counted as rejections: "
            "{trials_without_score}{why}."
        ).format(**self.summary, why=why and f" ({why})")

    def table(self) -> Table:
        figures = self.summary
        rows = [
            ["Pooled", *(figures[key] for key in RATE_NAMES)],
            [
                "95% interval",
                *("{:.2f}-{:.2f}".format(*figures[f"{k}_interval"]) for k in RATE_NAMES),
            ],
            *(
                [
                    f"{which.title()} customer",
                    *(figures[f"customer_{which}_{k}"] for k in RATE_NAMES),
                ]
                for which in ("mean", "median", "worst")
            ),
            [f"Visit of {TRIES} tries", *(figures.get(f"visit_{key}") for key in RATE_NAMES)],
        ]
        note = (
            "False accepts and false rejects are at the threshold fixed beforehand. Intervals "
            "allow for the number of trials, and for how alike one speaker's trials are."
        )
        note += f" minDCF is {figures['min_dcf']:.3f}."
        if self.calibrated:
            note += f" Cllr is {figures['cllr']:.3f} bits."
        return Table("Error rates, %", ["", *RATE_NAMES.values()], rows, note)

    def worst_table(self) -> Table:
        rows = [list(each.values()) for each in self.summary["worst_customers"]]
        return Table("The weakest customers, %", ["Customer", *RATE_NAMES.values()], rows)

    def omissions(self) -> dict[str, dict[str, str]]:
        return {
            "Failures to enrol": self.failures,
            "Speakers with too few takes to enrol": self.short,
            "Files left out": self.skipped,
        }

    def write_csv(self, path: Path) -> None:
        # The byte-order mark makes spreadsheets read names as UTF-8.
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.writer(file)
            names = ("phrase", "customer", "speaker", "take")
            writer.writerow([*names, "genuine", "score", "threshold", "accepted", "reason"])
            for t in self.trials:
                texts = map(cell, (t.take.phrase, t.customer, t.take.speaker, t.take.path.name))
                writer.writerow(
                    [*texts, int(t.genuine), t.score, t.threshold, int(t.accepted), t.reason]
                )


def _rounded(rates: Rates) -> dict[str, float]:
    return {key: round(rate, 3) for key, rate in vars(rates).items()}


def _shown(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return "-" if value is None else str(value)
