"""The impostor that a door meets: one microphone, one room, one phrase, and the customer's sex."""

from dataclasses import replace

from voxlatch.evaluation import Condition, Pipeline, Protocol, Result
from voxlatch.evaluation.bench import CLEAR
from voxlatch.evaluation.result import Table

from ..train_default import training
from .study import Study

NARROW = Condition(narrowband=True)


def run(
    study: Study,
    system: Pipeline,
    enrol: Condition = CLEAR,
    test: Condition = CLEAR,
    takes: int = 5,
) -> Result:
    return study.bench.run(study.studio, system, Protocol(takes, rotate=True), enrol, test)


def of_one_sex(result: Result) -> Result:
    return replace(result, trials=training.of_one_sex(result.trials))


def table(study: Study) -> Table:
    normal = Pipeline.shipped("default")
    rooms = {path.stem: replace(study.room, rooms=(path,)) for path in study.room.rooms}
    cases = {
        "Quiet": run(study, normal),
        "`relaxed`": run(study, replace(normal, strictness="relaxed")),
        "`strict`": run(study, replace(normal, strictness="strict")),
        "Three takes": run(study, normal, takes=3),
        "Cut to 8 kHz": run(study, normal, NARROW, NARROW),
        "Enrolled at 8 kHz": run(study, normal, NARROW),
        "Tried at 8 kHz": run(study, normal, test=NARROW),
        "Noise at 15 dB": run(study, normal, test=study.any_noise),
        "Enrolled in that noise": run(study, normal, study.any_noise, study.any_noise),
        "A new room": run(study, normal, test=study.room),
        **{f"Enrolled in the room: {n}": run(study, normal, r, r) for n, r in rooms.items()},
    }
    anybody = "{eer:.1f}", "{false_accept:.1f}"
    alike = *anybody, "{false_reject:.0f}", "{visit_false_accept:.1f} / {visit_false_reject:.1f}"
    rows = [
        [
            case,
            *(form.format_map(result.pooled) for form in anybody),
            *(form.format_map(of_one_sex(result).pooled) for form in alike),
        ]
        for case, result in cases.items()
    ]
    header = "EER", "Accepts", "Same sex: EER", "accepts", "Rejects", "Visits: accepts / rejects"
    return Table("", ["`studio`", *header], rows)
