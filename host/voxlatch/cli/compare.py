from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import VoxlatchError
from .common import (
    Json,
    Port,
    SiteFolder,
    check_output,
    emit,
    emit_table,
    open_site,
    options,
    progress,
    say,
)

if TYPE_CHECKING:
    from ..evaluation.agreement import Agreement
    from ..link import Unit


def compare(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...|DIR]", help="Recorded phrases, or a folder of speakers."),
    ] = None,
    customer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Score the files against this customer.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(help="default or cepstrum. A customer or a unit has the site's.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot the worst trial, or the first file.")
    ] = None,
    port: Port = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Check that fixed point decides as floats do, and that a unit does too.

    With a customer or a folder, gives both scores of each trial, each stage's error, and a
    verdict. With files alone, gives only the stages. With no files, runs the frozen vectors on
    the unit. The exit status is 1 if the verdict is a failure.

    \b
    Examples:
      host compare --customer NAME take6.wav take7.wav
      host compare recordings --port /dev/ttyACM0 --report compare.html
      host compare --port /dev/ttyACM0
      host compare take.wav other.wav --report compare.html
    """
    from ..evaluation import Bench, agreement, read_corpus
    from ..link import connect
    from ..speech import model_file
    from ..sync import attending

    files = files or []
    folder = any(file.is_dir() for file in files)
    if folder and (customer or files[1:]):
        raise VoxlatchError("A folder holds its own customers: name it alone, or name files.")
    if not files and (customer or report):
        raise VoxlatchError("--customer and --report need recordings: name some.")
    check_output(report, files)
    if files and not (folder or customer):
        if port:
            raise VoxlatchError("A unit needs a voice to score them against: add --customer NAME.")
        _stages_alone(model_file(method or "default"), files, report)
        return

    with ExitStack() as stack:
        unit = None
        if customer or port or not files:
            store = stack.enter_context(open_site())
            if method not in (None, store.config.method()):
                raise VoxlatchError(f"The site uses {store.config.method()}: leave out --method.")
            method = store.config.method()
            if port or not files:
                unit = stack.enter_context(connect(store, port))
                stack.enter_context(attending(store, unit))
                unit.check_model(model_file(method))
        if unit and method and not files:
            raise typer.Exit(_frozen_vectors(unit, method))
        with Bench(None if folder else 1) as bench, progress("Comparing") as bench.progress:
            if customer:
                trials = agreement.of_customer(store, customer, files)
            else:
                trials = agreement.of_corpus(bench, read_corpus(files[0]), method or "default")
            found = agreement.Agreement(bench, *trials)
            if unit:
                found.ask(unit, agreement.UNIT_TRIALS if folder else None, bench.progress)
    raise typer.Exit(_show(found, folder, report))


def _stages_alone(model: bytes, files: Sequence[Path], report: Path | None) -> None:
    from ..evaluation.agreement import stage_records, totals_of

    recordings = []
    for file in files:
        if isinstance(totals := totals_of(model, file), VoxlatchError):
            raise totals
        recordings.append(totals)
    stages = stage_records(recordings)
    _table(stages)
    if report:
        from ..evaluation.compare_report import write_takes

        write_takes(report, model, files, stages)
        say(f"Wrote {report}.")


def _frozen_vectors(unit: "Unit", method: str) -> int:
    from ..evaluation.agreement import unit_faults, with_unit
    from ..evaluation.probing import frozen_on

    with progress("Playing the frozen vectors") as advance:
        probed = frozen_on(unit, method, advance)
    _table(with_unit([], probed))
    right, faults = sum(all(each.same.values()) for each in probed), unit_faults(probed)
    runtime = "{runtime} {runtime_version}".format_map(unit.description)
    summary = {"trials": len(probed), "agreement": 100 * right / len(probed), "runtime": runtime}
    return _verdict(
        summary | {"faults": faults, "passed": not faults},
        f"On {runtime}, {right} of {len(probed)} sounds gave the frozen vectors of {method}.",
    )


def _show(found: "Agreement", folder: bool, report: Path | None) -> int:
    """Without --json, a folder's trials are shown only where they disagree."""
    every = options.json or not folder
    if trials := [pair.record() for pair in found.pairs if every or not pair.agree]:
        hidden = ("threshold", "agree") if folder else ("threshold", "customer")
        emit_table(trials, [key for key in trials[0] if not key.endswith(hidden)])
        say()
    _table(found.stages)
    text = (
        "{agreement:g}% of decisions agree: {disagreements} of {trials} differ, and "
        "{allowed_disagreements} may.\nScores differ by a median of {median_score_difference}, "
        "and may by {allowed_score_difference}."
    ).format_map(found.summary)
    if report:
        from ..evaluation.compare_report import write_trials

        write_trials(report, found, text)
        say(f"Wrote {report}.")
    return _verdict(found.summary, text)


def _table(stages: Sequence[dict[str, Any]]) -> None:
    emit_table(stages, list(stages[0]))


def _verdict(summary: dict[str, Any], text: str) -> int:
    verdict = "Passed." if summary["passed"] else "FAILED."
    emit(summary, "\n".join(["", text, *summary["faults"], verdict]))
    return int(not summary["passed"])
