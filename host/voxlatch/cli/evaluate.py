import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..errors import VoxlatchError
from ..text import printable
from .common import Json, check_output, emit, progress, say

if TYPE_CHECKING:
    from ..evaluation import Result

Method = Literal["default", "cepstrum", "pitch-gain"]
Channel = Literal["clear", "adpcm", "lpc", "g711", "gsm"]
Strictness = Literal["relaxed", "normal", "strict"]

TRAINED_ON = (
    "The shipped model was trained on the speakers of the arabic and mandarin sets, so it is "
    "flattered by those two. docs/accuracy.md measures them by folds."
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
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every trial.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML page.")] = None,
    json: Json = False,
) -> None:
    """Measure error rates on a folder of speakers.

    Each speaker enrols with their first takes, and is tested on the rest and against everybody
    else. If most speakers have too few takes for that, each take is tested in turn against the
    speaker's others. Thresholds are fixed beforehand, as on a site with one customer.

    \b
    Examples:
      host evaluate recordings
      host evaluate recordings --noise street.wav --snr 15 --csv trials.csv
      host evaluate recordings --method cepstrum --test-channel gsm --report report.html
    """
    from ..evaluation import Bench, Condition, Pipeline, PitchGain, Protocol, System, read_corpus

    if snr is not None and not (noise and math.isfinite(snr) and abs(snr) <= 100):
        raise VoxlatchError("--snr needs --noise FILE, and a number from -100 to 100.")
    if direct is not None and not (room and abs(direct) <= 100):
        raise VoxlatchError("--direct needs --room FILE, and a number from -100 to 100.")
    check_output(csv)
    check_output(report)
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
    protocol = Protocol(takes, spread, others or method == "pitch-gain")
    enrol = Condition(enrol_channel)
    test = Condition(
        test_channel, tuple(noise or ()), 15 if snr is None else snr, tuple(room or ()), direct
    )

    corpus = read_corpus(folder)
    with Bench() as bench:
        with progress("Analysing, then scoring") as bench.progress:
            result = bench.run(corpus, system, protocol, enrol, test)
        if method != "pitch-gain":
            result.setting["note"] = TRAINED_ON
        _show(result)
        if csv:
            result.write_csv(csv)
        if report:
            from ..evaluation.report import experiments, write_report

            with progress("Running the papers' experiments") as bench.progress:
                tables = experiments(bench, corpus, system, protocol)
            write_report(report, folder.resolve().name, result, tables)
            say(f"Wrote {report}.")


def _show(result: "Result") -> None:
    for title, reasons in result.omissions().items():
        say(f"{title}: {len(reasons)}")
        for reason in dict.fromkeys(reasons.values()):
            names = ", ".join(name for name, why in reasons.items() if why == reason)
            say(printable(f"  {names}: {reason}"))
    table = result.table()
    lines = [f"{key.title()}: {value}" for key, value in result.setting.items()]
    lines += [result.counts(), ""]
    lines += ["{:<17}{:>12}{:>15}{:>15}".format(*row) for row in table.cells()]
    emit(result.summary, "\n".join([*lines, "", table.note]))
