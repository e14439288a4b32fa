"""What a run shows, in plain words, and how its tries on other days differ from the first's."""

from typing import Any

from ..text import count
from .metrics import Scores, Trial
from .result import Result, Table

_ENOUGH_SPEAKERS = 20
_DAYS = {"same_day": "On a day of enrolment", "other_day": "On another day"}


def by_day(result: Result) -> dict[str, dict[str, Any]]:
    """For the customers' tries of each kind, against all the impostors'. Empty without dates."""
    impostors = [trial for trial in result.trials if not trial.genuine]
    figures: dict[str, dict[str, Any]] = {}
    for kind in _DAYS:
        if own := [trial for trial in result.trials if trial.genuine and _day(trial) == kind]:
            scores = Scores(own + impostors)
            rates, (low, high) = vars(scores.rates()), map(vars, scores.intervals())
            figures[kind] = {"genuine_trials": len(own)}
            for key in "eer", "false_reject":
                figures[kind][key] = round(rates[key], 3)
                figures[kind][f"{key}_interval"] = [round(low[key], 3), round(high[key], 3)]
    return figures


def _day(trial: Trial) -> str | None:
    enrolled = {take.day for take in trial.claim.enrolment} if trial.claim else {None}
    if trial.take.day is None or None in enrolled:
        return None
    return "same_day" if trial.take.day in enrolled else "other_day"


def day_table(days: dict[str, dict[str, Any]]) -> Table:
    rows = [
        [
            *(_DAYS[kind], own["genuine_trials"]),
            *(own["false_reject"], "{:.2f}-{:.2f}".format(*own["false_reject_interval"])),
            *(own["eer"], "{:.2f}-{:.2f}".format(*own["eer_interval"])),
        ]
        for kind, own in days.items()
    ]
    header = ["Customers' tries", "Trials", "False rejects", "95% interval", "EER", "95% interval"]
    return Table("By day, %", header, rows, "Each EER is against all the impostors' trials.")


def conclusion(result: Result, days: dict[str, dict[str, Any]]) -> str:
    figures = result.summary

    def rate(of: dict[str, Any], key: str) -> str:
        return "{:.1f}% (95% interval {:.1f} to {:.1f}%)".format(of[key], *of[f"{key}_interval"])

    speakers = len({name for t in result.trials for name in (t.customer, t.take.speaker)})
    sentences = [
        f"Voxlatch accepted {figures['false_accepts']} of {figures['impostor_trials']} tries by "
        f"impostors: {rate(figures, 'false_accept')}.",
        f"It refused {figures['false_rejects']} of {figures['genuine_trials']} tries by "
        f"customers: {rate(figures, 'false_reject')}.",
    ]
    if "other_day" in days:
        other = rate(days["other_day"], "false_reject")
        sentences.append(f"On other days than those of enrolment, as in use, it refused {other}.")
    elif days:
        sentences.append("Every try was on a day of enrolment, so expect more refusals in use.")
    else:
        sentences.append("The takes have no dates, so this says nothing of change from day to day.")
    sentences.append(f"The equal error rate is {rate(figures, 'eer')}.")
    few = ", which is too few to speak for others" * (speakers < _ENOUGH_SPEAKERS)
    return " ".join([*sentences, f"The figures come from {count(speakers, 'speaker')}{few}."])
