from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..errors import VoxlatchError
from .common import Channel, Json, Name, Port, SiteFolder, check_output, emit, open_site, say, warn


def verify(
    name: Name,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings to score.")],
    digits: Annotated[
        str | None,
        typer.Option(
            metavar="409", help="They say the phrase and these three, or these five alone."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw why, in this SVG file.")
    ] = None,
    channel: Channel = None,
    port: Port = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Score recordings against a customer's voice.

    Scores on this computer or, with --port, on the unit. It opens nothing and adapts nothing.
    A higher score is a better match.

    \b
    Examples:
      host verify NAME take6.wav
      host verify NAME take6.wav --plot why.svg
      host verify NAME answer.wav --digits 409
      host verify NAME call.wav --channel 2
      host verify NAME take6.wav --port /dev/ttyACM0
    """
    from voxlatch_unit.dialogue.digits import ASKED

    from .. import audio
    from ..verification import explaining, picture, verifier

    if plot and plot.suffix.lower() != ".svg":
        raise VoxlatchError(
            f"The picture is SVG, which any browser opens: name it {plot.stem}.svg."
        )
    if plot and port:
        raise VoxlatchError("A unit does not tell why, so --plot scores here: leave out --port.")
    check_output(plot, files)
    status, tries = 0, []
    with open_site() as store, ExitStack() as stack:
        unit = None
        customer = store.customers.get(name)
        if port:
            from ..link import connect
            from ..sync import attending

            unit = stack.enter_context(connect(store, port))
            stack.enter_context(attending(store, unit))
        score = verifier(store, customer, unit, digits)
        for file in files:
            try:
                samples = audio.read(file, channel=channel, wideband=True)
            except VoxlatchError as error:  # go on to score the other files
                warn(str(error))
                status = 2
                continue
            decision = score(samples)
            record = {"file": str(file), **asdict(decision)}
            del record["carry"]  # each file is a first try
            if decision.score is None:
                del record["score"], record["threshold"]
            if not decision.reason:
                del record["reason"]
            details = ", ".join(f"{key} {record[key]}" for key in list(record)[2:])
            emit(record, f"{file}: {'accepted' if decision.accepted else 'REJECTED'} ({details})")
            status = max(status, int(not decision.accepted))
            if plot:
                answer = explaining.Answer(samples, digits or "", len(digits or "") != ASKED)
                tries.append(explaining.explained(store, customer, [answer], decision, file.name))
    if plot and tries:
        plot.write_text(picture.svg(tries), encoding="utf-8")
        say(f"Wrote {plot}.")
    raise typer.Exit(status)
