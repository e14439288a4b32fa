"""The page on which a tester records volunteers through the browser."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from flask import Blueprint, abort, g, render_template
from werkzeug import Response

from ..enrolling.gathering import STATEMENT, Collection, Volunteer
from ..errors import VoxlatchError, file_errors
from ..sim.live import LiveDoor
from ..text import count
from .console.pages import done, field, page, sittings
from .console.speaking import carry_sound
from .running import Running, serve
from .sitting import Sitting

_RULE = "/gather"


@contextmanager
def gathering(collection: Collection, phrase: str, takes: int, listen: str) -> Iterator[Running]:
    """The console's server, for its signing in, on an empty site."""
    pages = _pages(collection, phrase, takes)
    with tempfile.TemporaryDirectory() as site, serve(Path(site), listen, extra=pages) as running:
        yield replace(running, url=f"{running.url}&then={_RULE}")


def _pages(collection: Collection, phrase: str, takes: int) -> Blueprint:
    pages = Blueprint("gathering", __name__)

    def sitting() -> Sitting | None:
        return sittings().find(g.session.csrf, _RULE)

    def begin(volunteer: Volunteer) -> Response:
        def start() -> Sitting:
            return Sitting(
                lambda _, unit, told: collection.record(volunteer, phrase, unit, takes, told), {}
            )

        sittings().begin(g.session.csrf, _RULE, start)
        return Response(status=204)

    @page(pages, _RULE)
    def gather() -> str:
        return render_template(
            "gather.html",
            run=sitting(),
            phrase=phrase,
            takes=takes,
            statement=STATEMENT,
            folder=collection.folder,
            people=[(one, collection.days(one, phrase)) for one in collection.volunteers()],
        )

    @gather.action
    @file_errors()
    def add() -> Response:
        if not field("consent"):
            raise VoxlatchError("A voice is stored only with consent: ask them first.")
        if known := collection.find(field("name")):
            raise VoxlatchError(
                f"{known.name} is listed: press Record there, or give a fuller name."
            )
        return begin(collection.agree(field("name"), g.session.name))

    @gather.action
    def record() -> Response:
        return begin(collection.get(field("name")))

    @gather.action
    def stop() -> Response:
        (sitting() or abort(404)).cancel()
        return Response(status=204)

    @gather.action
    @file_errors()
    def erase() -> Response:
        volunteer = collection.get(field("name"))
        return done(f"Erased {volunteer.name}, and {count(collection.erase(volunteer), 'take')}.")

    def door() -> tuple[LiveDoor | None, bool]:
        return (run.door, not run.finished) if (run := sitting()) else (None, False)

    carry_sound(gather, door)
    return pages
