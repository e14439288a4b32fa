"""On whom the rejects fall, and what their tries lose against those of everybody else."""

from collections import defaultdict
from typing import Any

import numpy as np

from voxlatch.evaluation.bench import CLEAR
from voxlatch.evaluation.result import Table
from voxlatch.speech.default import Default
from voxlatch.speech.default.matching import warps
from voxlatch.speech.phrase import Take
from voxlatch_unit.speech import cues
from voxlatch_unit.speech.reference import Reference

from .study import TRAINING_SETS, Study

_OFTEN = 25  # per cent of their tries
_TERMS = (
    "Similarity, less commonness",
    "Spectrum and masking",
    "Shared channel",
    "Whole phrase",
    "Upper band",
    "The takes",
)


def table(study: Study) -> Table:
    tries: dict[str, list[list[float]]] = defaultdict(list)
    system: Any
    for name in TRAINING_SETS:
        for system, speakers in study.folds("default", name):
            run = study.bench.run(study.sets[name], [(system, speakers)])
            heard = study.bench.analyse(system, [], CLEAR)
            for trial in run.trials:
                if trial.genuine and trial.claim and trial.score is not None:
                    reference = study.bench.reference(system, trial.claim)
                    points = _points(system.method, reference, heard[trial.take])
                    tries[trial.customer].append([100 * (not trial.accepted), *points])
    means = {who: np.mean(own, axis=0) for who, own in tries.items()}
    others = np.mean([own for own in means.values() if own[0] < _OFTEN], axis=0)
    often = sorted((who for who in means if means[who][0] >= _OFTEN), key=lambda w: -means[w][0])
    rows = [
        [who, f"{means[who][0]:.0f}", *(f"{each:+.0f}" for each in (means[who] - others)[1:])]
        for who in often
    ]
    rest = [f"The other {len(means) - len(often)}", f"{others[0]:.0f}", *[""] * len(_TERMS)]
    return Table("", ["Speaker", "Rejects", *_TERMS], [*rows, rest])


def _points(method: Default, reference: bytes, take: Take) -> list[float]:
    """What each of the terms adds to the score of the best path."""
    model = method.design
    template = method.unpack(Reference(model, reference, b""))
    [warp] = warps(model, template, [take.frames], np.floor)
    score, (least, most) = warp.best_score(), np.transpose(model.cue_limits)
    each = (np.clip(warp.cues[: cues.CUES], least, most) - least) * model.cue_weights / 256
    voice = each[cues.SIMILARITY] + each[cues.COMMONNESS]
    upper = score + warp.penalty - each.sum() - template.bias
    place = each[cues.CHANNEL_MISMATCH] + each[cues.MASKED]
    return [voice, place, each[cues.SHARED_CHANNEL], -warp.penalty, upper, template.bias]
