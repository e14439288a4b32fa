"""Each unit's state, its alarms, and the orders that work it."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from flask import Blueprint, g, redirect, render_template, request, url_for
from werkzeug import Response

from ... import orders, times
from ...site import UnitRecord
from ...sync.delivery import deliver_orders
from ...text import some
from .pages import (
    ALARMS_READER,
    caution,
    done,
    field,
    is_manager,
    note,
    number,
    page,
    service,
    site,
    unit_with,
)

pages = Blueprint("doors", __name__)
_RECENT = 8


def in_hours(hours: int) -> str:
    """For a field that takes a date and a time."""
    moment = datetime.now(UTC) + timedelta(hours=hours)
    return f"{moment.astimezone(site().config.zone()):%Y-%m-%dT%H:%M}"


@page(pages, "/", anybody=True)
def doors() -> str:
    units = site().units.all()
    return render_template(
        "doors.html",
        doors=[(unit, service().status(unit), site().config.values(unit)) for unit in units],
        lacking=_lacking(units) if is_manager() else {},
        soon=in_hours(1),
        **(_for_a_manager(units) if is_manager() else {}),
    )


def _lacking(units: list[UnitRecord]) -> dict[int, str]:
    """By unit. Its order is shown apart."""
    doors = site().doors
    behind = (lacks for lacks in map(doors.compare, units) if lacks.files or lacks.rules)
    return {lacks.unit.id: doors.lacking(lacks) for lacks in behind}


def _for_a_manager(units: list) -> dict:
    return {
        "events": site().log.events(last=_RECENT)[::-1],
        "strangers": service().strangers(units),
        "outlets": [trouble for trouble in service().outlets.values() if trouble],
        "offers": site().offers.all(),
    }


@doors.action_for_anybody
def open_once() -> Response:
    unit, by = unit_with(field("key")), g.session.name
    service().order(unit, lambda _, link: orders.open_door(link, by))
    return done(f"Opened {unit.name}.")


@doors.action
def hold() -> Response:
    unit, by, zone = unit_with(field("key")), g.session.name, site().config.zone()
    until = times.parse_moment(field("until"), zone)
    ends = times.shown(times.seconds_ahead(until, zone), zone)
    service().order(unit, lambda own, link: orders.hold(own, link, until, by))
    return done(f"{unit.name} stands unlocked until {ends}.")


@doors.action
def lock_down() -> Response:
    units = [unit_with(field("key"))] if field("key") else site().units.all()
    site().doors.lock_down(units)
    return _ordered(units, "In lockdown")


@doors.action
def release() -> Response:
    locked_down = [unit for unit in site().units.all() if unit.lockdown]
    units = [unit_with(field("key"))] if field("key") else locked_down
    site().doors.release(units)
    return _ordered(units, "Back to normal")


def _ordered(units: list[UnitRecord], outcome: str) -> Response:
    deliver_orders(site(), units)
    late = site().doors.late_orders(units)
    caution(*late.values())
    if confirmed := [unit.name for unit in units if unit.name not in late]:
        return done(f"{outcome}: {some(confirmed)}.")
    return redirect(url_for("doors.doors"), 303)


@doors.action
def acknowledge() -> Response:
    """Acknowledge alarms, up to the newest that the page showed."""
    site().log.mark_read(ALARMS_READER, number(field("key"), "The alarm"))
    note("Acknowledged alarms")
    # The banner is the same on every page, so only the browser knows which one this was.
    came_from = request.referrer or ""
    back = came_from if urlsplit(came_from)[:2] == (request.scheme, request.host) else None
    return done("The alarms are acknowledged, and stay in the log.", back)


@page(pages, "/alarms", anybody=True)
def alarms() -> str:
    """The alarm banner, which is the only live part of most pages."""
    return render_template("base.html")
