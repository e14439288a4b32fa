"""The page that `host compare --report` writes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import audio
from ..speech.compare import Comparison, compare
from . import page
from .agreement import Agreement, Record
from .result import Table

SHOWN = 2  # of each stage's coefficients
WORST = 10  # trials


def write_takes(path: Path, model: bytes, files: Sequence[Path], stages: Sequence[Record]) -> None:
    """Plots the first file, and its warp to the second, or else to itself."""
    other = files[:2][-1]
    plots = _plots(compare(model, *map(audio.as_samples, (files[0], other))), other.name)
    title = f"Fixed point against floats: {files[0].name}"
    page.write(path, title, [_table("Stages", stages), *plots])


def write_trials(path: Path, found: Agreement, text: str) -> None:
    """Plots the worst trial that has a phrase."""
    worst = next(pair for pair in found.worst_first if pair.file in found.phrases)
    samples, enrolled = map(audio.as_samples, (worst.file, worst.enrolled))
    parts = [
        *(page.element("p", line) for line in [*text.splitlines(), *found.summary["faults"]]),
        _table("Stages", found.stages),
        _table("The worst trials", [pair.record() for pair in found.worst_first[:WORST]]),
        page.element("h1", f"The worst case: {worst.file} as {worst.customer}"),
        *_plots(compare(found.system.model, samples, enrolled), "the first enrolment take"),
    ]
    verdict = "passed" if found.summary["passed"] else "FAILED"
    page.write(path, f"Fixed point against floats: {verdict}", parts)


def _table(title: str, records: Sequence[Record]) -> str:
    keys = [key for key in records[0] if not key.endswith(("threshold", "agree"))]
    header = [key.replace("_", " ").replace("snr db", "SNR, dB") for key in keys]
    rows = [[record.get(key) for key in keys] for record in records]
    return page.table(Table(title, header, rows))


def _plots(comparison: Comparison, other: str) -> list[str]:
    plots = [_energy(comparison), _entry(comparison), _contours(comparison)]
    return [*plots, _warp(comparison, other)] if comparison.paths else plots


def _entry(comparison: Comparison) -> str:
    stages = comparison.stages
    figure = page.new_figure(1 + 0.3 * len(stages))
    axes = figure.subplots()
    worst = np.array([stage.own_errors.max(axis=1) for stage in stages.values()]).clip(1)
    image = axes.imshow(worst, "Oranges", "log", aspect="auto", interpolation="none", vmax=100)
    axes.set_yticks(range(len(stages)), stages)
    axes.set(xlabel="Frame of the phrase")
    figure.colorbar(image, label="Steps")
    note = "The greatest error that each stage adds to a frame, in steps of its own integers."
    return page.picture("Where the error enters", figure, note)


def _energy(comparison: Comparison) -> str:
    figure = page.new_figure(2.6)
    axes = figure.subplots()
    seconds = comparison.frame_seconds
    axes.plot(np.arange(len(comparison.levels)) * seconds, comparison.levels, color=page.BLUE)
    start, end = (frame * seconds for frame in comparison.endpoints)
    axes.axvspan(start, end, color=page.ORANGE, alpha=0.15)
    axes.set(xlabel="Seconds", ylabel="dB")
    note = f"The unit takes the phrase to last from {start:.2f} s to {end:.2f} s."
    return page.picture("Energy and endpoints", figure, note)


def _contours(comparison: Comparison) -> str:
    stages = {name: stage for name, stage in comparison.stages.items() if name != "signal"}
    figure = page.new_figure(1.5 * len(stages))
    panels = figure.subplots(len(stages), 2, sharex=True, width_ratios=(2, 1), squeeze=False)
    for (both, errors), (name, stage) in zip(panels, stages.items(), strict=True):
        rounded, exact = (values[:, :SHOWN] for values in (stage.fixed, stage.floats))
        wide = both.plot(exact, color=page.ORANGE, linewidth=3, alpha=0.5)
        thin = both.plot(rounded, color=page.BLUE, linewidth=0.8)
        errors.plot(rounded - exact, color=page.GREY, linewidth=0.6)
        both.set(ylabel=name)
    figure.legend([wide[0], thin[0]], ["floats", "fixed point"], loc="outside upper left", ncols=2)
    panels[0, 1].set(title="Difference")
    figure.supxlabel("Frame of the phrase", fontsize="medium")
    note = f"The first {SHOWN} coefficients of each stage, with long pauses cut as on the unit."
    return page.picture("Contours", figure, note)


def _warp(comparison: Comparison, other: str) -> str:
    figure = page.new_figure(4)
    axes = figure.subplots()
    fixed, floats = comparison.paths
    axes.plot(floats, color=page.ORANGE, linewidth=3, alpha=0.5, label="floats")
    axes.plot(fixed, color=page.BLUE, linewidth=0.8, label="fixed point")
    axes.set(xlabel="Frame of this take", ylabel="Frame of the other", aspect="equal")
    axes.legend()
    return page.picture("Warp paths", figure, f"The other is {other}.")
