from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..errors import VoxlatchError
from .common import Channel, Json, Name, Port, SiteFolder, emit, open_site, warn


def verify(
    name: Name,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings to score.")],
    digits: Annotated[
        str | None, typer.Option(metavar="40917", help="They answer this prompt, not the phrase.")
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
      host verify NAME answer.wav --digits 40917
      host verify NAME call.wav --channel 2
      host verify NAME take6.wav --port /dev/ttyACM0
    """
    from .. import audio
    from ..verification import verifier

    status = 0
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
    raise typer.Exit(status)
