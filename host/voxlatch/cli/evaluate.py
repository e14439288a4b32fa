import math
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from voxlatch_unit import VERSION

from ..errors import VoxlatchError
from ..methods import METHODS
from ..text import printable
from .common import Json, check_output, emit, progress, say
from .evaluate_digits import evaluate_digits

if TYPE_CHECKING:
    from ..evaluation import Result
    from ..evaluation.result import Table

Method = Literal[*METHODS, "pitch-gain"]  # type: ignore[valid-type]
Channel = Literal["clear", "adpcm", "lpc", "g711", "gsm", "amr", "opus", "loss"]
Strictness = Literal["relaxed", "normal", "strict"]

TRAINED_ON = (
    "The shipped models were fitted to some of the reference sets (docs/accuracy.md). "
    "If these recordings are from those, the rates are too good."
)


def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds PHRASE/SPEAKER/TAKE or SPEAKER/TAKE.")
    ],
    method: Annotated[Method, typer.Option(help="The verifier.")] = "default",
    strictness: Annotated[Strictness, typer.Option(help="As in config.")] = "normal",
    floats: Annotated[
        bool, typer.Option("--floats/--fixed", help="Floats, or the unit's fixed point.")
    ] = False,
    paper_rate: Annotated[
        bool, typer.Option("--paper-rate", help="Floats at 6.67 kHz, in the telephone band.")
    ] = False,
    overall: Annotated[
        bool, typer.Option("--overall", help="For pitch-gain: all distances, not a selection.")
    ] = False,
    takes: Annotated[int, typer.Option(min=2, metavar="N", help="Takes to enrol with.")] = 5,
    spread: Annotated[
        bool, typer.Option("--spread", help="Enrol with two of every five takes, not the first.")
    ] = False,
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Test each take in turn against the speaker's others.")
    ] = False,
    narrowband: Annotated[
        bool, typer.Option("--narrowband", help="Cut every take to 8 kHz, as a line hears it.")
    ] = False,
    others: Annotated[
        bool, typer.Option("--others", help="Let other speakers help to set each threshold.")
    ] = False,
    noise: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Add this noise to the test takes. May be repeated."),
    ] = None,
    snr: Annotated[
        float | None, typer.Option(metavar="DB", help="Speech over noise: 15 dB unless given.")
    ] = None,
    room: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An impulse response for test takes. May be repeated."),
    ] = None,
    direct: Annotated[
        float | None,
        typer.Option(metavar="DB", help="The room's direct sound over its echoes, if not its own."),
    ] = None,
    enrol_channel: Annotated[
        Channel, typer.Option("--enrol-channel", "--enroll-channel", help="Carries the enrolment.")
    ] = "clear",
    test_channel: Annotated[Channel, typer.Option(help="Carries the tests.")] = "clear",
    conditions: Annotated[
        bool, typer.Option("--conditions", help="Also measure quiet, noise and rooms, each alone.")
    ] = False,
    replays: Annotated[
        bool, typer.Option("--replays", help="Also play accepted takes back, to test the guard.")
    ] = False,
    trials: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run this Kaldi or VoxCeleb trial list.")
    ] = None,
    spk2utt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The takes that enrol the list's models.")
    ] = None,
    kaldi: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write trials, scores and spk2utt there.")
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare with another run's scores.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every trial.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML page.")] = None,
    json: Json = False,
) -> None:
    """Measure error rates on a folder of speakers.

    Each speaker enrols with their first takes, and is tested on the rest and against everybody
    else. If most speakers have too few takes for that, each take is tested in turn against the
    speaker's others. Thresholds are fixed beforehand, as on a site with one customer.

    A folder of DIGIT/SPEAKER/TAKE measures prompted digits instead.

    \b
    Examples:
      host evaluate recordings
      host evaluate recordings --noise street.wav --snr 15 --csv trials.csv
      host evaluate recordings --method cepstrum --test-channel gsm --report report.html
      host evaluate recordings --noise street.wav --room hall.wav --conditions --replays
      host evaluate recordings --trials pairs.txt
      host evaluate recordings --kaldi first
      host evaluate recordings --method cepstrum --against first/scores
    """
    from ..evaluation import (
        Bench,
        Condition,
        Pipeline,
        PitchGain,
        Protocol,
        System,
        cases,
        read_corpus,
    )
    from ..evaluation import kaldi as lists
    from ..evaluation import replays as playback
    from ..evaluation.conclusion import by_day, conclusion, day_table
    from ..evaluation.digits import holds_digits

    if snr is not None and not (noise and math.isfinite(snr) and abs(snr) <= 100):
        raise VoxlatchError("--snr needs --noise FILE, and a number from -100 to 100.")
    if direct is not None and not (room and abs(direct) <= 100):
        raise VoxlatchError("--direct needs --room FILE, and a number from -100 to 100.")
    if conditions and not (noise or room):
        raise VoxlatchError("--conditions needs --noise FILE or --room FILE: add one.")
    if (spk2utt and not trials) or (trials and (spread or rotate)):
        raise VoxlatchError(
            "--spk2utt needs --trials FILE, and --spread or --rotate cannot go with that."
        )
    inputs = [path for path in (trials, spk2utt, against, *(noise or ()), *(room or ())) if path]
    if kaldi and not kaldi.is_dir():
        check_output(kaldi)
        if kaldi.exists():
            raise VoxlatchError(f"{kaldi} is a file: give --kaldi a folder.")
    written = [kaldi / name for name in lists.FILES] if kaldi and kaldi.is_dir() else []
    for output in csv, report, *written:
        check_output(output, inputs)
    system: System
    if method == "pitch-gain":
        if paper_rate or strictness != "normal":
            raise VoxlatchError("pitch-gain has no --paper-rate or --strictness: leave that out.")
        system = PitchGain(selected=not overall)
    elif overall:
        raise VoxlatchError("--overall is for --method pitch-gain: add that, or leave it out.")
    else:
        system = Pipeline.shipped(
            method, floats=floats, paper_rate=paper_rate, strictness=strictness
        )
    protocol = Protocol(takes, spread, others or method == "pitch-gain", rotate=rotate)
    enrol = Condition(enrol_channel, narrowband=narrowband)
    noises, rooms = tuple(noise or ()), tuple(room or ())
    test = Condition(test_channel, noises, 15 if snr is None else snr, rooms, direct, narrowband)

    earlier = lists.read_scores(against) if against else {}
    corpus = read_corpus(folder)
    if holds_digits(corpus):
        unfit = (
            floats,
            paper_rate,
            spread,
            rotate,
            others,
            conditions,
            replays,
            trials,
            kaldi,
            against,
        )
        if method == "default" and not any((*unfit, csv, report)):
            return evaluate_digits(corpus, takes, strictness, enrol, test)
        say("Those options are not for prompted digits, so each digit is measured as a phrase.")
    chosen = lists.read_trials(trials, spk2utt, corpus, protocol) if trials else protocol
    with Bench() as bench:
        with progress("Analysing, then scoring") as bench.progress:
            result = bench.run(corpus, system, chosen, enrol, test)
            if isinstance(system, Pipeline):
                result.setting["note"] = TRAINED_ON
            if csv:
                result.write_csv(csv)
            if kaldi:
                lists.write(kaldi, result, chosen)
            days = by_day(result)
            figures: dict[str, Any] = result.summary | {"by_day": days}
            figures["conclusion"] = conclusion(result, days)
            figures |= {"date": str(date.today()), "version": VERSION}
            tables = [*([day_table(days)] if days else []), result.worst_table()]
            if against:
                figures["against"] = cases.difference(lists.paired(result, chosen, earlier))
                tables.append(cases.difference_table(str(against), figures["against"]))
            runs = {}
            if isinstance(system, Pipeline):
                runs["strictness"] = {
                    name: bench.run(
                        corpus, replace(system, strictness=name), chosen, enrol, test, like=result
                    )
                    for name in get_args(Strictness)
                }
            if conditions:
                pairs = cases.conditions(enrol, test).items()
                runs["condition"] = {
                    name: bench.run(corpus, system, chosen, *p) for name, p in pairs
                }
            for key, results in runs.items():
                figures[f"by_{key}"] = {name: each.pooled for name, each in results.items()}
                tables.append(cases.table(f"Each {key}", results))
            if replays:
                figures["replays"] = playback.measure(bench, system, result, enrol, test)
                tables.append(playback.table(figures["replays"]))
        _show(result, figures, tables)
        if report:
            from ..evaluation.report import experiments, write_report

            with progress("Running the papers' experiments") as bench.progress:
                more = experiments(bench, corpus, system, protocol)
            write_report(report, folder.resolve().name, result, figures["conclusion"], tables, more)
            say(f"Wrote {report}.")


def _show(result: "Result", figures: dict[str, Any], tables: list["Table"]) -> None:
    for title, reasons in result.omissions().items():
        say(f"{title}: {len(reasons)}")
        for reason in dict.fromkeys(reasons.values()):
            names = ", ".join(name for name, why in reasons.items() if why == reason)
            say(printable(f"  {names}: {reason}"))
    lines = [f"{key.title()}: {value}" for key, value in result.setting.items()]
    shown = [table.text() for table in (result.table(), *tables)]
    emit(
        figures, "\n\n".join(["\n".join([*lines, result.counts()]), *shown, figures["conclusion"]])
    )
