"""The page that `host evaluate --report` writes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from ..errors import VoxlatchError
from ..speech.phrase import Floats
from . import page, paper_1979, paper_1980
from .bench import Bench
from .corpus import Corpus, label
from .metrics import Scores
from .protocol import Protocol
from .result import Result, Table
from .systems import Pipeline, PitchGain, System

SAMPLE_SPEAKERS = 6
SAMPLE_TESTS = 5  # takes of each speaker, beyond those that enrol
SAMPLE_TRAINING = 4  # two of every five, in ten takes
DET_TICKS = (0.1, 0.3, 1, 2, 5, 10, 20, 40, 60)


def write_report(
    path: Path,
    name: str,
    result: Result,
    conclusion: str,
    tables: Sequence[Table],
    more: Sequence[str],
) -> None:
    """`tables` are the run's own, and `more` is what experiments() gives."""
    setting = [[key.title(), value] for key, value in result.setting.items()]
    figure = page.new_figure(4.4)
    det, distributions = figure.subplots(1, 2)
    _draw_det(det, result)
    _draw_distributions(distributions, result.scores)
    parts = [
        page.element("h2", "Conclusion"),
        page.element("p", conclusion),
        page.table(result.table()),
        page.table(Table("What was measured", ["Folder", name], setting, result.counts())),
        page.picture(
            "DET curves and score distributions",
            figure,
            "Rates beyond the axes are drawn at their edge. A trial without a score is a rejection "
            "all along the curves, and is not in the histograms.",
        ),
        *map(page.table, tables),
        *(
            page.table(Table(f"{title}: {len(why)}", ["Name", "Why"], list(why.items())))
            for title, why in result.omissions().items()
            if why
        ),
    ]
    page.write(path, f"Voxlatch evaluation: {name}", [*parts, *more])


def experiments(bench: Bench, corpus: Corpus, system: System, protocol: Protocol) -> list[str]:
    """The method's tables from the papers, as parts of the page.

    They take some thirty runs, so they use a sample whose cost does not grow with the folder.
    """
    sample = corpus.sample(SAMPLE_SPEAKERS, protocol.takes + SAMPLE_TESTS)
    ((phrase, speakers),) = sample.phrases.items()
    names = ", ".join(label(phrase, speaker) for speaker in speakers)
    parts = [
        page.element("h1", "The papers' experiments, on a sample"),
        page.element(
            "p",
            f"These use the first {protocol.takes + SAMPLE_TESTS} takes of {names}, with no added "
            "noise or room. So few trials show large effects only.",
        ),
    ]
    try:
        parts += map(page.table, paper_1979.channel_tables(bench, sample, system, protocol))
        parts.append(page.table(paper_1979.todays_table(bench, sample, system, protocol)))
        if isinstance(system, PitchGain):
            parts.append(page.table(paper_1979.training_table(bench, sample, SAMPLE_TRAINING)))
        elif isinstance(system, Pipeline) and system.name == "cepstrum":
            parts.append(_figure_2(*paper_1980.figure_2(bench, sample)))
            parts.append(page.table(paper_1980.table_1(bench, sample)))
    except VoxlatchError as error:
        parts.append(page.element("p", f"The rest could not be run. {error}"))
    return parts


def _figure_2(ratios: Floats, weights: Floats) -> str:
    figure = page.new_figure(3)
    panels = figure.subplots(1, len(paper_1980.ORDERS), sharey=True)
    columns = zip(panels, ratios.reshape(-1, 10), weights.reshape(-1, 10), strict=True)
    for order, (axes, heights, chosen) in zip(paper_1980.ORDERS, columns, strict=True):
        colours = [page.BLUE if weight else page.GREY for weight in chosen]
        axes.bar(range(1, 11), heights - 1, bottom=1, color=colours)
        axes.set(xlabel=order, xticks=range(1, 11))
    title = "Figure 2: between-speaker over within-speaker variability"
    return page.picture(title, figure, "The 18 chosen parameters are blue.")


def _deviate(percent: Floats | Sequence[float]) -> Floats:
    return ndtri(np.clip(percent, DET_TICKS[0] / 2, DET_TICKS[-1] + 15) / 100)


def _draw_det(axes: Axes, result: Result) -> None:
    phrases = dict.fromkeys(trial.take.phrase for trial in result.trials)
    legend = "each phrase"
    for phrase in phrases if len(phrases) > 1 else ():
        scores = Scores([trial for trial in result.trials if trial.take.phrase == phrase])
        if 0 < scores.genuine.mean() < 1:
            axes.plot(*map(_deviate, scores.det()), color=page.GREY, linewidth=0.7, label=legend)
            legend = ""
    axes.plot(*map(_deviate, result.scores.det()), color=page.BLUE, linewidth=2, label="pooled")
    rates = result.rates
    point = _deviate([rates.false_accept, rates.false_reject])
    axes.plot(*point, "o", color=page.ORANGE, clip_on=False, label="threshold fixed beforehand")
    ends = tuple(_deviate([0, 100]))
    axes.plot(ends, ends, ":", color=page.GREY, linewidth=0.7)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviate(DET_TICKS), [f"{tick:g}" for tick in DET_TICKS])
    axes.set(xlim=ends, ylim=ends, xlabel="False accepts, %", ylabel="False rejects, %")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")


def _draw_distributions(axes: Axes, scores: Scores) -> None:
    scored = np.isfinite(scores.margins)
    edges = np.histogram_bin_edges(scores.margins[scored], 50).tolist()
    for name, kind, colour in (
        ("impostors", ~scores.genuine, page.ORANGE),
        ("customers", scores.genuine, page.BLUE),
    ):
        margins = scores.margins[kind & scored]
        shares = np.full(len(margins), 100 / kind.sum())
        axes.hist(margins, edges, weights=shares, color=colour, alpha=0.6, label=name)
    axes.axvline(0, color="black", linewidth=1, label="threshold")
    axes.set(xlabel="Score above the customer's threshold", ylabel="Share of trials, %")
    axes.legend()
