"""How often an enrolment is refused as two voices: when it is of one, and when it is of two."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from voxlatch.evaluation import Condition, Corpus, Pipeline
from voxlatch.evaluation.bench import CLEAR
from voxlatch.evaluation.result import Table
from voxlatch.speech.clustering import compare_all, parting
from voxlatch.speech.phrase import Floats

from .door import NARROW
from .study import Study

_MOST_TAKES, _MOST_SPEAKERS = 8, 30
_DRAWS = 10  # of each speaker's takes
ONE, TWO_PLACES = "One person", "... some takes in a new room"
MIXES = {"Two people, 3 and 3": (3, 3), "4 and 2": (4, 2), "3 and 2": (3, 2)}


def table(study: Study) -> Table:
    sets = {
        "studio, same sex": (study.studio, CLEAR),
        "... at 8 kHz": (study.studio, NARROW),
        **{name: (corpus, CLEAR) for name, corpus in study.sets.items()},
    }
    rows = []
    for name, (corpus, heard) in sets.items():
        found = refusals(corpus, heard, study.room, corpus is study.studio)
        rows.append([name, *(f"{sum(found[k])} of {len(found[k])}" for k in found)])
    return Table("", ["Refused", ONE, TWO_PLACES, *MIXES], rows)


def refusals(
    corpus: Corpus, heard: Condition, elsewhere: Condition, by_sex: bool
) -> dict[str, list[bool]]:
    found: dict[str, list[bool]] = {kind: [] for kind in (ONE, TWO_PLACES, *MIXES)}
    for kind, matrices in enrolments(corpus, heard, elsewhere, by_sex):
        found[kind].append(parting(*matrices) is not None)
    return found


def enrolments(
    corpus: Corpus, heard: Condition, elsewhere: Condition, by_sex: bool
) -> Iterator[tuple[str, Floats]]:
    """Of four to eight takes. `by_sex` is for `studio`, whose men have odd numbers."""
    method, random = Pipeline.shipped("default").method, np.random.default_rng(0)
    for speakers in corpus.phrases.values():
        said: dict[str, list[tuple[Floats, Floats]]] = defaultdict(list)
        for who in sorted(speakers, key=lambda who: -len(speakers[who]))[:_MOST_SPEAKERS]:
            for take in speakers[who][:_MOST_TAKES]:
                here, there = (method.analyse(each.hear(take)) for each in (heard, elsewhere))
                if not (here.fault or there.fault):
                    said[who].append((here.parameters, there.parameters))
        for own in said.values():
            both = np.array(compare_all(method.model, [t[n] for n in (0, 1) for t in own]))
            sizes = random.integers(4, len(own) + 1, _DRAWS).tolist() if len(own) >= 4 else []
            for takes in sorted({tuple(sorted(random.permutation(len(own))[:n])) for n in sizes}):
                moved = [*takes[:-2], *np.add(takes[-2:], len(own))]
                yield ONE, both[np.ix_((0, 1), takes, takes)]
                if len(takes) > 4:
                    yield TWO_PLACES, both[np.ix_((0, 1), moved, moved)]
        pairs = [
            (said[a], said[b])
            for a, b in combinations(said, 2)
            if not by_sex or int(a[1:]) % 2 == int(b[1:]) % 2
        ]
        for n in random.permutation(len(pairs))[:60]:
            first, second = ([own[i][0] for i in random.permutation(len(own))] for own in pairs[n])
            both = np.array(compare_all(method.model, first[:4] + second[:3]))
            for kind, (some, others) in MIXES.items():
                if len(first) >= some and len(second) >= others:
                    takes = (*range(some), *np.arange(others) + len(first[:4]))
                    yield kind, both[np.ix_((0, 1), takes, takes)]
