from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import VoxlatchError
from ..text import count, login
from .common import Json, Port, SiteFolder, Yes, ask, confirm, emit, open_site, say
from .serve import Listen, announce_and_wait, until_stopped

if TYPE_CHECKING:
    from ..enrolling.gathering import Collection


def gather(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the recordings go.")],
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The volunteer, with --port or --erase.")
    ] = None,
    phrase: Annotated[
        str | None, typer.Option(metavar="WORDS", help="What everybody says; once is enough.")
    ] = None,
    takes: Annotated[int, typer.Option(min=1, max=50, metavar="N", help="At a sitting.")] = 8,
    port: Port = None,
    erase: Annotated[
        bool, typer.Option("--erase", help="Erase their takes and their name.")
    ] = False,
    listen: Listen = "127.0.0.1:0",
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Record volunteers, with their consent, for `host evaluate`.

    Records through a browser's microphone or, with --port, through a unit. Run it again on other
    days. Nobody is enrolled.

    \b
    Examples:
      host gather recordings --phrase "seven yellow lanterns"
      host gather recordings NAME --port front
      host gather recordings NAME --erase
    """
    from ..enrolling.gathering import Collection

    collection = Collection(folder)
    if erase:
        volunteer = collection.get(name or ask("Name of the volunteer:", "give the name"))
        if not yes:
            confirm(f"Erase the recordings and the name of {volunteer.name}?")
        gone = collection.erase(volunteer)
        emit({"name": volunteer.name, "erased": gone}, f"Erased {count(gone, 'take')}.")
    elif port:
        _through_a_unit(collection, name, collection.phrase(phrase), takes, port, yes)
    elif name:
        raise VoxlatchError("The browser's page asks for the name: leave it out, or give --port.")
    else:
        from ..serve.gathering import gathering

        with until_stopped(), gathering(collection, collection.phrase(phrase), takes, listen) as on:
            announce_and_wait(on)


def _through_a_unit(
    collection: "Collection", name: str | None, phrase: str, takes: int, port: str, yes: bool
) -> None:
    from ..enrolling import Progress
    from ..enrolling.gathering import STATEMENT
    from ..link import connect
    from ..sync import attending

    with open_site() as store, ExitStack() as stack:
        unit = stack.enter_context(connect(store, port))
        unit.check_firmware()
        stack.enter_context(attending(store, unit))
        name = name or ask("Name of the volunteer:", "give the name")
        if not collection.find(name):
            say(f"Read them this: “{STATEMENT}”")
            if not yes:
                confirm(f"Does {name} agree?")
        volunteer = collection.agree(name, login())
        collection.record(volunteer, phrase, unit, takes, Progress(say))
    days = collection.days(volunteer, phrase)
    emit(
        {"name": volunteer.name, "speaker": volunteer.id, "takes": len(days), "days": len({*days})},
        f"{volunteer.name} has {count(len(days), 'take')}, from {count(len({*days}), 'day')}.",
    )
