"""Codes that open by themselves, and expire."""

from flask import Blueprint, render_template, url_for
from werkzeug import Response

from ... import times
from ...errors import VoxlatchError
from ...site import Customer
from ...site.customers.invitations import RECEPTION_DAYS
from .doors import in_hours
from .pages import (
    PAGE_SIZE,
    changed,
    chosen_units,
    field,
    is_manager,
    number,
    page,
    site,
    skipped,
)
from .slips import show_slip

pages = Blueprint("visitors", __name__)


@page(pages, "/visitors", anybody=True)
def visitors() -> str:
    found = [c for c in site().customers.visitors() if c.visitor or is_manager()]
    return render_template(
        "visitors.html",
        visitors=found[skipped() :][:PAGE_SIZE],
        more=skipped() + PAGE_SIZE < len(found),
        units=site().units.all(),
        later=in_hours(4),
        latest=None if is_manager() else in_hours(24 * RECEPTION_DAYS),
        behind=site().doors.by_customer()[1],
    )


@visitors.action_for_anybody
def add() -> Response:
    until = times.parse_moment(field("until"), site().config.zone())
    uses = number(field("uses"), "The number of uses") if field("uses") else None
    guest = site().customers.invite(
        *(field("name"), until, uses, chosen_units()),
        lend=bool(field("lend")),
        by_receptionist=not is_manager(),
    )
    return _slip(guest)


def _slip(guest: Customer) -> Response:
    return show_slip(guest, "visitor's code", back=url_for("visitors.visitors"))


def _guest() -> Customer:
    guest = site().customers.with_id(number(field("key"), "The visitor"))
    if not guest or not guest.visiting:
        raise VoxlatchError("That code has already ended.")
    return guest


@visitors.action
def show_code() -> Response:
    return _slip(_guest())


@visitors.action
def cancel() -> Response:
    return changed(site().customers.uninvite(_guest()))


@visitors.action
def erase_ended() -> Response:
    ended = [guest for guest in site().customers.visitors() if guest.visitor and not guest.visiting]
    return changed(site().customers.remove(ended, keep_log=bool(field("keep_log"))))
