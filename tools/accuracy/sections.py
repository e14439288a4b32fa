"""What stands between each pair of marks in the docs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from voxlatch.audio import Samples
from voxlatch.evaluation import Condition, PitchGain, Protocol, Result, paper_1979, paper_1980
from voxlatch.evaluation.agreement import Agreement, of_corpus
from voxlatch.evaluation.bench import STANDARD
from voxlatch.evaluation.channels import in_adpcm_band, to_samples
from voxlatch.evaluation.corpus import Take
from voxlatch.evaluation.result import Table
from voxlatch.speech import METHODS

from . import ablation, adaptation, default, delay, door, people, phrases, praat, timing, voices
from .cells import eers, errors, pairs
from .study import SETS, Study

WITH_OTHERS = Protocol(others=True)
MATRIX_SETS = ("arabic", "english")
# The 1979 paper trains on two fifths of a customer's takes.
TRAINING_TAKES = {"arabic": 4, "mandarin": 8, "english": 20}


def cepstrum(study: Study) -> Table:
    def run(protocol: Protocol = STANDARD, **options: bool) -> list[Result]:
        return [
            study.bench.run(corpus, study.folds("cepstrum", name, **options), protocol)
            for name, corpus in study.sets.items()
        ]

    fixed, with_others = run(), run(WITH_OTHERS)
    rows = [
        ["EER, fixed point", *eers(fixed)],
        ["EER, floats", *eers(run(floats=True))],
        ["EER, floats at 6.67 kHz", *eers(run(paper_rate=True))],
        ["EER, `--others`", *eers(with_others)],
        ["Customers' EER: mean / worst", *pairs(fixed, "customer_mean_eer", "customer_worst_eer")],
        ["False accepts / rejects", *errors(fixed)],
        ["False accepts / rejects, `--others`", *errors(with_others)],
        ["Trials: genuine / impostor", *pairs(fixed, "genuine_trials", "impostor_trials", 0)],
        ["No score / not enrolled", *pairs(fixed, "trials_without_score", "failures_to_enrol", 0)],
    ]
    return Table("", ["", *SETS], rows)


def noise(method: str, study: Study) -> Table:
    def run(test: Condition) -> list[Result]:
        return [study.bench.run(study.sets[n], study.folds(method, n), test=test) for n in SETS[:3]]

    rows = [
        ["EER, street noise", *eers(run(study.street))],
        ["EER, any of the four noises", *eers(run(study.any_noise))],
    ]
    return Table("", ["", *SETS[:3]], rows)


def pitch_gain(study: Study) -> Table:
    results = [study.bench.run(corpus, PitchGain(), WITH_OTHERS) for corpus in study.sets.values()]
    rows = [
        ["EER", *eers(results)],
        [
            "Customers' EER: mean / worst",
            *pairs(results, "customer_mean_eer", "customer_worst_eer"),
        ],
        ["False accepts / rejects", *errors(results)],
    ]
    return Table("", ["", *SETS], rows)


def figure_2(study: Study) -> Table:
    ratios, weights = paper_1980.figure_2(study.bench, study.sets["arabic"])
    marked = [f"{r:.2f}" if w else f"({r:.2f})" for r, w in zip(ratios, weights, strict=True)]
    rows = [[order, *marked[10 * n :][:10]] for n, order in enumerate(paper_1980.ORDERS)]
    return Table("", ["", *map(str, range(1, 11))], rows)


def table_1(study: Study) -> Table:
    return _stacked({n: paper_1980.table_1(study.bench, study.sets[n]) for n in SETS[:3]})


def training_takes(study: Study) -> Table:
    table = partial(paper_1979.training_table, study.bench)
    return _stacked({n: table(study.sets[n], takes) for n, takes in TRAINING_TAKES.items()})


def pitch_detector(study: Study) -> Table:
    rows: list[list[str | float]] = [
        [name, *praat.agreement(sorted(study.speech.glob(f"phrases/{name}/*/*/01.flac")))]
        for name in SETS
    ]
    header = ["Set", "Same voicing decision", "Pitch over 20% apart", "Median pitch difference"]
    return Table("", header, rows)


def channels(method: str, study: Study) -> Table:
    """A set's two matrices in one: the pooled EER, and the paper's measure in brackets."""
    tables = {}
    for name in MATRIX_SETS:
        run = partial(paper_1979.channel_tables, study.bench, study.sets[name])
        if method == "pitch-gain":
            eer, error = run(PitchGain(), WITH_OTHERS)
        else:
            eer, error = run(study.folds(method, name), STANDARD)
        rows = [
            [a[0], *(f"{x:.1f} ({y:.1f})" for x, y in zip(a[1:], b[1:], strict=True))]
            for a, b in zip(eer.rows, error.rows, strict=True)
        ]
        tables[name] = replace(eer, rows=rows)
    return _stacked(tables)


class AdpcmBand(Condition):
    """The ADPCM channel with its quantiser taken out."""

    def hear(self, take: Take) -> Samples:
        return to_samples(in_adpcm_band(np.asarray, super().hear(take).astype(float)))


def adpcm_band(study: Study) -> Table:
    """Tells the coder's narrow band from its noise, as the cause of the cepstra's errors."""
    clear, band, adpcm = Condition(), AdpcmBand(), Condition("adpcm")
    cases = {
        "clear, then the band alone": (clear, band),
        "the band alone for both": (band, band),
        "the band alone, then `adpcm`": (band, adpcm),
    }

    def eer(name: str, enrol: Condition, test: Condition) -> str:
        result = study.bench.run(
            study.sets[name], study.folds("cepstrum", name), STANDARD, enrol, test
        )
        return f"{result.rates.eer:.1f}"

    rows = [[case, *(eer(name, *pair) for name in MATRIX_SETS)] for case, pair in cases.items()]
    return Table("", ["Enrolment, then test", *MATRIX_SETS], rows)


def fixed_point(study: Study) -> Table:
    rows, shown = [], ("signal", "cepstra", "slopes", "features")
    for method, name in product(METHODS, ("english", "calls")):
        found = Agreement(study.bench, *of_corpus(study.bench, study.sets[name], method))
        snrs = {s["stage"]: "{snr_db} ({worst_snr_db})".format_map(s) for s in found.stages}
        totals = "{agreement:.1f} of {trials}", "{median_score_difference:g}"
        cells = [*map(snrs.get, shown), *(form.format_map(found.summary) for form in totals)]
        rows.append([f"`{method}`, {name}", *cells])
    last = "Decisions alike, %", "Median score difference"
    return Table("", ["", *map(str.title, shown), *last], rows)


def _stacked(tables: dict[str, Table]) -> Table:
    header = next(iter(tables.values())).header
    return Table(
        "", ["Set", *header], [[name, *row] for name, t in tables.items() for row in t.rows]
    )


SECTIONS: dict[str, Callable[[Study], Table]] = {
    "neural": default.neural,
    "door": door.table,
    "delay": delay.table,
    "blind": default.blind,
    "default": default.thresholds,
    "people": people.table,
    "phrases": phrases.table,
    "voices": voices.table,
    "adaptation": adaptation.table,
    "ablation": ablation.table,
    "channels-default": partial(channels, "default"),
    "cepstrum": cepstrum,
    "noise-cepstrum": partial(noise, "cepstrum"),
    "pitch-gain": pitch_gain,
    "figure-2": figure_2,
    "table-1": table_1,
    "training-takes": training_takes,
    "pitch-detector": pitch_detector,
    "channels-cepstrum": partial(channels, "cepstrum"),
    "channels-pitch-gain": partial(channels, "pitch-gain"),
    "adpcm-band": adpcm_band,
    "fixed-point": fixed_point,
    "timing": timing.methods,
    "scaling": timing.scaling,
}
