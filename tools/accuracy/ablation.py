"""What each ingredient of the default model is worth: the first fold's model without it."""

from collections.abc import Iterator

import numpy as np

from voxlatch.evaluation import Pipeline
from voxlatch.evaluation.bench import CLEAR
from voxlatch.evaluation.result import Table
from voxlatch.speech.models import load, pack_model, settings
from voxlatch_unit.speech import cues

from ..train_default.calibration import TRAITS
from ..train_default.training import Recipe, Trainer
from . import door
from .study import FOLDS, TRAINING_SETS, Study, other_folds, speakers_of

_CUES = {
    "(nothing)": [],
    "The upper band": [cues.UPPER_SIMILARITY],
    "The shared channel": [cues.SHARED_CHANNEL, cues.UPPER_SHARED_CHANNEL],
    "Commonness": [cues.COMMONNESS, cues.UPPER_COMMONNESS],
    "The channel mismatch": [cues.CHANNEL_MISMATCH],
    "Masking": [cues.MASKED],
    "The takes' agreement and clarity": TRAITS,
}


def table(study: Study) -> Table:
    rows = [[name, *_figures(study, model)] for name, model in _variants(study)]
    header = ["Without", "`studio`", "in a new room", "enrolled in the room", "`calls`"]
    return Table("", [*header, "Rejects: `arabic` and `mandarin`", "in noise"], rows)


def _variants(study: Study) -> Iterator[tuple[str, bytes]]:
    trainer = Trainer(study.speech, study.checkpoints, Recipe())
    for name, without in _CUES.items():
        yield name, trainer.model(other_folds(0), without)
    whole = study.model("default", 0)
    lenient = settings(whole) | {"completeness": [0, 256, 0]}
    yield "The ratio for a whole phrase", pack_model(lenient, load(whole).weights)


def _figures(study: Study, model: bytes) -> list[str]:
    system, corpora = Pipeline("default", model), [study.sets[name] for name in TRAINING_SETS]
    places = (CLEAR, CLEAR), (CLEAR, study.room), (study.one_room, study.one_room)
    results = [door.of_one_sex(door.run(study, system, *place)) for place in places]
    results.append(study.bench.run(study.sets["calls"], system))
    cells = ["{false_accept:.1f} / {false_reject:.0f}".format_map(r.pooled) for r in results]
    for test in CLEAR, study.any_noise:
        runs = [study.bench.run(c, [(system, speakers_of(c)[::FOLDS])], test=test) for c in corpora]
        cells.append(f"{np.mean([run.rates.false_reject for run in runs]):.0f}")
    return cells
