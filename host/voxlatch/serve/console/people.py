"""The list of people, adding them, and who is struggling."""

from collections.abc import Callable, Collection
from functools import partial
from typing import cast

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from ... import advice, people, times
from ...errors import VoxlatchError
from ...site.customers import Terms, parse_card
from . import plot
from .pages import PAGE_SIZE, done, download, field, note, page, site, skipped
from .wording import today

pages = Blueprint("people", __name__)
_PLOTS_A_PAGE = 10


@page(pages, "/people")
def everybody() -> str:
    words, group = request.args.get("q", ""), request.args.get("group") or None
    found, total = site().customers.search(words, group, skipped(), PAGE_SIZE)
    return render_template(
        "people.html",
        people=found,
        total=total,
        more=skipped() + PAGE_SIZE < total,
        groups=site().groups.names(),
        offers=site().offers.all(),
        today=today(),
    )


def terms(fields: Collection[str] = ("group", "card", "from", "until")) -> Terms:
    """Those of the group, card and dates in the form."""
    day = partial(times.parse_day, zone=site().config.zone())
    readers: dict[str, tuple[str, Callable[[str], object]]] = {
        "group": ("group", lambda text: None if text == "none" else text),
        "card": ("card", parse_card),
        "from": ("first_day", day),
        "until": ("last_day", day),
    }
    values = {
        term: read(field(name)) if field(name) else None
        for name, (term, read) in readers.items()
        if name in fields
    }
    return cast(Terms, values)


@everybody.action
def add() -> Response:
    if site().groups.names() and not field("group"):
        raise VoxlatchError("Somebody in no group is admitted at any hour: choose one, or None.")
    customer = site().customers.add(field("name"), **terms())
    then = url_for("person.person", number=customer.id)
    return done(f"Added {customer.name}, who is admitted once enrolled.", then)


@everybody.action
def export() -> Response:
    note("Exported the people")
    return download("people.xlsx", lambda path: people.export(site(), path))


@page(pages, "/people/struggling")
def struggling() -> str:
    found, first = advice.often_refused(site()), skipped() // PAGE_SIZE * _PLOTS_A_PAGE
    shown = [
        (person, site().customers.get(person.name)) for person in found[first:][:_PLOTS_A_PAGE]
    ]
    return render_template(
        "struggling.html",
        people=[(person, customer, plot.scores(site(), customer)) for person, customer in shown],
        more=first + _PLOTS_A_PAGE < len(found),
        days=advice.DAYS,
    )
