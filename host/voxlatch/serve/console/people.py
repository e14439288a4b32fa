"""The list of people, adding them, and who is struggling."""

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from ... import advice, people, times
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


def terms() -> Terms:
    """The group, dates and card in the form."""
    zone = site().config.zone()
    return {
        "group": field("group") or None,
        "card": parse_card(field("card")) if field("card") else None,
        "first_day": times.parse_day(field("from"), zone) if field("from") else None,
        "last_day": times.parse_day(field("until"), zone) if field("until") else None,
    }


@everybody.action
def add() -> Response:
    with site().database.transaction():
        customer = site().customers.add(field("name"))
        site().customers.set_terms(customer, **terms())
        note("Added", customer)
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
