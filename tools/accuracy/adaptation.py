"""Each customer enrols with their first takes, then tries the rest in the order recorded."""

from collections import Counter
from itertools import chain
from typing import Any

from voxlatch.evaluation import Condition
from voxlatch.evaluation.bench import CLEAR
from voxlatch.evaluation.result import Table
from voxlatch.speech.default import Default
from voxlatch.speech.phrase import Take

from .study import Study


def table(study: Study) -> Table:
    cases = {
        "english": _follow(study, "english", 5, CLEAR),
        "mandarin": _follow(study, "mandarin", 5, CLEAR),
        "mandarin, in a room": _follow(study, "mandarin", 5, study.one_room),
        "calls, from 2 takes": _follow(study, "calls", 2, CLEAR),
    }
    rows = [
        [what, *(f"{n[what, False]} → {n[what, True]} of {n[what]}" for n in cases.values())]
        for what in ("Customers refused", "Impostors accepted")
    ]
    return Table("", ["Without → with", *cases], rows)


def _follow(study: Study, name: str, enrolling: int, door: Condition) -> Counter:
    counts: Counter = Counter()
    system: Any
    for system, speakers in study.folds("default", name):
        for phrase in study.sets[name].phrases.values():
            voices = [takes for speaker, takes in phrase.items() if speaker in speakers]
            clear, heard = (study.bench.analyse(system, chain(*voices), c) for c in (CLEAR, door))
            for own in (takes for takes in voices if len(takes) > enrolling):
                reference = system.enrol([clear[take] for take in own[:enrolling]], [])
                strangers = [heard[t] for takes in voices if takes is not own for t in takes[:10]]
                later = [heard[take] for take in own[enrolling:]]
                _visit_in_turn(system.method, reference, later, strangers, counts)
    return counts


def _visit_in_turn(
    method: Default, reference: bytes, later: list[Take], strangers: list[Take], counts: Counter
) -> None:
    def count(what: str, takes: list[Take], accepted: bool) -> None:
        counts[what] += len(takes)
        for adapting in (False, True):
            decisions = method.score(reference, takes, adaptation=learned * adapting)
            counts[what, adapting] += sum(each.accepted == accepted for each in decisions)

    learned = b""
    for take in later:
        count("Customers refused", [take], False)
        learned = method.adapt(reference, take, learned)
    count("Impostors accepted", strangers, True)
