"""Each unit's state, its alarms, and the orders that work it."""

from datetime import UTC, datetime, timedelta

from flask import Blueprint, g, render_template
from werkzeug import Response

from ... import orders, times
from ...errors import VoxlatchError
from ...site import backup
from ...text import some
from .pages import (
    ALARMS_READER,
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
        lockdowns=service().lockdowns,
        soon=in_hours(1),
        **(_for_a_manager(units) if is_manager() else {}),
    )


def _for_a_manager(units: list) -> dict:
    return {
        "events": site().log.events(last=_RECENT)[::-1],
        "strangers": service().strangers(units),
        "outlets": [trouble for trouble in service().outlets.values() if trouble],
        "offers": site().offers.all(),
        "steps": {
            "unit": bool(units),
            "people": bool(site().customers.search("", None, 0, 0)[1]),
            "account": bool(site().accounts.all()),
            "backup": bool(backup.last_time(site())),
        },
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
    if late := service().lock_down(units, g.session.name):
        raise VoxlatchError(
            f"Not in lockdown yet, for want of an answer: {some(unit.name for unit in late)}. "
            "The order is kept until it can be delivered."
        )
    return done(f"In lockdown: {some(unit.name for unit in units)}.")


@doors.action
def release() -> Response:
    units = [unit_with(field("key"))] if field("key") else _locked_down()
    troubles = []
    for unit in units:
        try:
            service().release(unit, g.session.name)
        except VoxlatchError as error:
            troubles.append(str(error))
    if troubles:
        raise VoxlatchError(" ".join(troubles))
    return done(f"Back to normal: {some(unit.name for unit in units) or 'all'}.")


def _locked_down() -> list:
    units = site().units.all()
    return [u for u in units if service().status(u).lockdown or u.id in service().lockdowns]


@doors.action
def acknowledge() -> Response:
    """Acknowledge alarms, up to the newest that the page showed."""
    site().log.mark_read(ALARMS_READER, number(field("key"), "The alarm"))
    note("Acknowledged alarms")
    return done("The alarms are acknowledged, and stay in the log.")


@page(pages, "/alarms", anybody=True)
def alarms() -> str:
    """The alarm banner, which is the only live part of most pages."""
    return render_template("base.html")
