"""Groups with their weeks, and holidays."""

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from voxlatch_unit.storage.timetable import DAY, HOLIDAY

from ... import times
from ...site import UnitRecord
from .forms import edited
from .pages import changed, field, page, site, unit_with

pages = Blueprint("groups", __name__)
_OFFICE = "mon-fri 08:00-18:00"


def week(hours: str) -> list[tuple[str, str, list[tuple[float, float]]]]:
    """Each day's name, its times, and its bars: where each starts and its width, in percent."""
    bars: list[list[tuple[float, float]]] = [[] for _ in times.DAY_NAMES]
    for days, start, end in times.parse_hours(hours):
        for day in (day for day in range(len(bars)) if days >> day & 1):
            bars[day].append((100 * start / DAY, 100 * (min(end, DAY) - start) / DAY))
            if end > DAY and day != HOLIDAY:
                bars[(day + 1) % 7].append((0, 100 * (end - DAY) / DAY))
    return list(zip(times.DAY_NAMES, times.by_day(hours), bars, strict=True))


@page(pages, "/groups")
def groups() -> str:
    return render_template(
        "groups.html",
        groups=site().groups.all(),
        sizes=site().groups.sizes(),
        holidays=site().groups.holidays(),
        units={unit.name: unit.id for unit in site().units.all()},
        week=week,
    )


@groups.action
def add_holidays() -> Response:
    text = f"{field('first')}..{field('last')}" if field("last") else field("first")
    return changed(site().groups.set_holidays(times.parse_days(text, site().config.zone())))


@groups.action
def remove_holiday() -> Response:
    day = times.parse_day(field("key"), site().config.zone())
    return changed(site().groups.set_holidays([day], wanted=False))


def _edited() -> tuple[str | None, UnitRecord | None, str]:
    """The group in the address, unless it is new; the unit, unless it is for all; and the hours."""
    name = site().groups.get(request.args["name"])[1] if "name" in request.args else None
    unit = unit_with(request.args["at"]) if "at" in request.args else None
    known = site().groups.all().get(name or "", {})
    hours = known.get(unit.name if unit else None) or known.get(None, "never" if name else _OFFICE)
    return name, unit, hours


def _by_day(hours: str) -> dict[str, str]:
    return dict(zip(times.DAY_NAMES, times.by_day(hours), strict=True))


@page(pages, "/groups/edit")
def edit() -> str:
    name, unit, hours = _edited()
    return render_template(
        "group.html",
        name=name,
        unit=unit,
        known=site().groups.all().get(name or "", {}),
        units=site().units.all(),
        week=week(hours),
        shown=_by_day(hours),
    )


@edit.action
def save() -> Response:
    with site().database.transaction():
        name, unit, hours = _edited()
        days = _by_day(hours)
        days |= {day: field(day) for day in edited(days, str.capitalize)}
        at = [unit] if unit else [unit_with(field("at"))] if field("at") else []
        hours = times.from_days([*days.values()])
        change = site().groups.set(name or field("name"), hours, at, new=not name)
    return changed(change, url_for("groups.groups"))


@edit.action
def remove() -> Response:
    name, unit, _ = _edited()
    change = site().groups.remove(name or "", [unit] if unit else [])
    return changed(change, url_for("groups.groups"))
