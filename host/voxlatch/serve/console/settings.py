"""The settings of the site and of each unit."""

from flask import Blueprint, render_template, request
from werkzeug import Response

from ...site import UnitRecord
from ...site.settings import ONE_UNIT, SETTINGS, WHOLE_SITE, as_typed
from .pages import done, field, note, page, site, unit_with

pages = Blueprint("settings", __name__)
_SECTIONS = {("door", "line"): "Every unit", ("door",): "Doors", ("line",): "Telephone lines"}


def _unit() -> UnitRecord | None:
    return unit_with(request.args["at"]) if request.args.get("at") else None


def _shown(unit: UnitRecord | None) -> dict[str, str]:
    """What the form's fields hold. A unit's is empty where it follows the site."""
    values = site().config.values(unit)
    if not unit:
        return {name: as_typed(values[name]) for name in SETTINGS if name not in ONE_UNIT}
    own = site().config.own(unit)
    return {
        name: as_typed(values[name]) if name in own else ""
        for name, setting in SETTINGS.items()
        if unit.kind in setting.kinds and name not in WHOLE_SITE
    }


@page(pages, "/settings")
def settings() -> str:
    unit, inherited = _unit(), site().config.values()
    sections: dict[str, list] = {title: [] for title in _SECTIONS.values()}
    for name, value in _shown(unit).items():
        row = name, SETTINGS[name], value, as_typed(inherited[name])
        sections[_SECTIONS[SETTINGS[name].kinds]].append(row)
    return render_template("settings.html", unit=unit, units=site().units.all(), sections=sections)


@settings.action
def save() -> Response:
    unit = _unit()
    sent = {name: value for name, value in _shown(unit).items() if name in request.form}
    changed = {name: field(name) for name, value in sent.items() if field(name) != value}
    if changed:
        site().config.set(changed, unit)
        listed = ", ".join(f"{name} to {text or 'its default'}" for name, text in changed.items())
        note(f"Set {listed}{f' at {unit.name}' if unit else ''}")
    return done("Saved." if changed else "Nothing was changed.")
