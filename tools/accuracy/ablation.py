"""What each ingredient of the default model is worth: the first fold's trials without it."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from voxlatch.evaluation import Pipeline
from voxlatch.evaluation.bench import CLEAR, STANDARD
from voxlatch.evaluation.result import Table
from voxlatch.speech.models import load, pack_model, settings
from voxlatch_unit.speech import cues

from ..train_default.calibration import AGREEMENT, CLARITY, FEWNESS, VOICING
from ..train_default.training import FOLDS, Recipe, Trainer
from .study import TRAINING_SETS, Study, other_folds, speakers_of

_CUES = {
    "Commonness": [cues.COMMONNESS],
    "The difference in colour": [cues.COLOUR],
    "The colour that both share": [cues.SHARED_COLOUR],
    "How well the takes agree": [AGREEMENT],
    "The number of takes": [FEWNESS],
    "The takes' voicing and clarity": [VOICING, CLARITY],
}


def table(study: Study) -> Table:
    rows = [[name, *_figures(study, model)] for name, model in _variants(study)]
    header = ["Without", "EER", "Cllr", "Cllr, calls", "Rejects: quiet", "noise", "room", "calls"]
    header.append("Accepts: calls, enrolled in the room")
    return Table("", header, rows)


def _variants(study: Study) -> Iterator[tuple[str, bytes]]:
    trainer, folds = Trainer(study.speech, study.checkpoints, Recipe()), other_folds(0)
    whole = study.model("default", 0)
    yield "(nothing)", whole
    yield "Made-up rooms in the template", trainer.model(folds, echo_weight=0)
    for name, without in _CUES.items():
        yield name, trainer.model(folds, without)
    lenient = settings(whole) | {"widest_gap": 1 << 20}
    yield "The check for a whole phrase", pack_model(lenient, load(whole).weights)


def _figures(study: Study, model: bytes) -> list[str]:
    """The first two are means over both training sets, in quiet, in noise and in a room."""
    system, corpora = Pipeline("default", model), [study.sets[name] for name in TRAINING_SETS]
    groups = [
        [study.bench.run(c, [(system, speakers_of(c)[::FOLDS])], test=test) for c in corpora]
        for test in (CLEAR, study.any_noise, study.room)
    ]
    calls, results = study.bench.run(study.sets["calls"], system), [*chain(*groups)]
    at_the_door = study.bench.run(study.sets["calls"], system, STANDARD, *[study.one_room] * 2)
    rejects = [np.mean([r.rates.false_reject for r in group]) for group in [*groups, [calls]]]
    return [
        f"{np.mean([result.rates.eer for result in results]):.2f}",
        f"{np.mean([result.scores.cllr() for result in results]):.3f}",
        f"{calls.scores.cllr():.3f}",
        *(f"{share:.0f}" for share in rejects),
        f"{at_the_door.rates.false_accept:.1f}",
    ]
