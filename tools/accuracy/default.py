"""The default model's main table, its blind one, and its neural rival's."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from voxlatch.audio import Samples, bands
from voxlatch.evaluation import Condition, Pipeline, Protocol, Result, read_corpus
from voxlatch.evaluation.bench import CLEAR, STANDARD
from voxlatch.evaluation.cases import conditions
from voxlatch.evaluation.channels import to_samples
from voxlatch.evaluation.corpus import Take
from voxlatch.evaluation.result import Table

from ..train_default.acoustics import whisper
from .cells import pairs
from .door import NARROW
from .neural import Resemblyzer
from .study import SETS, Study


class Whispered(Condition):
    def hear(self, take: Take) -> Samples:
        sound, rate = bands.to_pcm(super().hear(take))
        random = np.random.default_rng(zlib.crc32(take.name.encode()))
        quiet = whisper(random, sound.astype(np.float32), rate)
        return bands.from_pcm(to_samples(quiet * sound.std() / quiet.std()), rate)


def thresholds(study: Study) -> Table:
    def run(
        protocol: Protocol = STANDARD,
        enrol: Condition = CLEAR,
        test: Condition = CLEAR,
        **options: Any,
    ) -> list[Result]:
        return [
            study.bench.run(corpus, study.folds("default", name, **options), protocol, enrol, test)
            for name, corpus in study.sets.items()
        ]

    harsh = replace(study.any_noise, rooms=study.room.rooms, direct_db=study.room.direct_db)
    form = "{eer:.1f}, {cllr:.2f}, **{false_accept:.1f} / {false_reject:.0f}**"
    cases = {
        **{case: run(STANDARD, *pair) for case, pair in conditions(CLEAR, harsh).items()},
        "Enrolled in that noise": run(test=study.any_noise, enrol=study.any_noise),
        "Whispered, enrolment too": run(test=Whispered(), enrol=Whispered()),
        "Three takes": run(Protocol(takes=3)),
        "`relaxed`": run(strictness="relaxed"),
        "`strict`": run(strictness="strict"),
    }
    rows = [[case, *(form.format_map(r.summary) for r in runs)] for case, runs in cases.items()]
    rows += [
        [f"A visit of three tries: {case.lower().replace('db', 'dB')}", *map(_visit, cases[case])]
        for case in list(cases)[:3]
    ]
    counts = pairs(cases["Quiet"], "genuine_trials", "impostor_trials", 0)
    return Table("", ["", *SETS], [*rows, ["Trials: genuine / impostor", *counts]])


def blind(study: Study) -> Table:
    corpus, shipped = read_corpus(study.speech / "phrases/azerbaijani"), Pipeline.shipped("default")
    cases = {
        "Quiet": (CLEAR, CLEAR),
        "Cut to 8 kHz": (NARROW, NARROW),
        "Noise at 15 dB": (CLEAR, study.any_noise),
        "A new room": (CLEAR, study.room),
        "Enrolled in that room": (study.one_room, study.one_room),
    }
    rows = []
    for case, pair in cases.items():
        result = study.bench.run(corpus, shipped, Protocol(rotate=True), *pair)
        forms = "{eer:.1f}", "{false_accept:.2f}", "{false_reject:.0f}"
        trials = "{genuine_trials} / {impostor_trials}".format_map(result.summary)
        rows.append([case, *(f.format_map(result.summary) for f in forms), _visit(result), trials])
    header = "EER", "Accepts", "Rejects", "Visits: accepts / rejects", "Trials"
    return Table("", ["`azerbaijani`", *header], rows)


def _visit(result: Result) -> str:
    return "**{visit_false_accept:.1f} / {visit_false_reject:.1f}**".format_map(result.summary)


def neural(study: Study) -> Table:
    def eer(name: str, test: Condition) -> str:
        folds = [(Resemblyzer(), speakers) for _, speakers in study.folds("cepstrum", name)]
        return f"{study.bench.run(study.sets[name], folds, test=test).rates.eer:.1f}"

    rows = [
        ["EER, quiet", *(eer(name, CLEAR) for name in SETS)],
        ["EER, any of the four noises", *(eer(name, study.any_noise) for name in SETS[:3]), "-"],
    ]
    return Table("", ["", *SETS], rows)
