"""What passes besides the phrase itself, said once and alone."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from voxlatch.audio import Samples, bands
from voxlatch.evaluation.bench import CLEAR
from voxlatch.evaluation.result import Table
from voxlatch_unit import RATE

from .study import TRAINING_SETS, Study

_ROOM_TONE = int(0.4 * RATE)
_ASIDE = int(0.8 * RATE)


def table(study: Study) -> Table:
    passed: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for name in TRAINING_SETS:
        phrases = study.sets[name].phrases.values()
        for system, speakers in study.folds("default", name):
            said = [[p[speaker][:8] for p in phrases if speaker in p] for speaker in speakers]
            for mine, theirs in zip(said, said[1:] + said[:1], strict=True):
                for own, other in zip(mine, mine[1:] + mine[:1], strict=True):
                    reference = system.enrol([system.analyse(CLEAR.hear(t)) for t in own[:5]], [])
                    aside = CLEAR.hear(theirs[-1][0])[_ROOM_TONE:][:_ASIDE]
                    heard = ([*map(CLEAR.hear, takes)] for takes in (own[5:], other))
                    for kind, samples in _variations(aside, *heard):
                        (verdict,) = system.score(reference, [system.analyse(samples)])
                        passed[kind][name].append(verdict.accepted)
    rows = [
        [kind, *(f"{sum(tries)} of {len(tries)}" for tries in sets.values())]
        for kind, sets in passed.items()
    ]
    return Table("", ["The customer says", *TRAINING_SETS], rows)


def _joined(parts: list[Samples]) -> Samples:
    """Some speakers' own microphones have no upper band."""
    return np.concatenate([bands.split(bands.join(part)) for part in parts])


def _variations(
    aside: Samples, own: list[Samples], other: list[Samples]
) -> Iterator[tuple[str, Samples]]:
    def split(take: Samples, share: float) -> list[Samples]:
        return np.split(take, [_ROOM_TONE + int(share * (len(take) - 2 * _ROOM_TONE))])

    for take in own:
        lead, short = take[:_ROOM_TONE], _ROOM_TONE // 2
        yield "The phrase", take
        yield "The phrase, after 0.8 s of a bystander", _joined([lead, aside, take[short:]])
        yield "The phrase, and then the bystander", _joined([take[:-short], aside, lead])
        ending = split(other[0], 2 / 3)[1]
        yield (
            "The phrase with its last third changed",
            _joined([split(take, 2 / 3)[0], ending]),
        )
        yield from (("Half of the phrase", half) for half in split(take, 1 / 2))
    yield from (("Another phrase", take) for take in other)
