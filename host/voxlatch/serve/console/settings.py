"""The settings of the site and of each unit."""

from flask import Blueprint, render_template, request
from werkzeug import Response

from ...site import UnitRecord
from ...site.settings import ONE_UNIT, SETTINGS, WHOLE_SITE, as_typed
from .forms import edited
from .pages import changed, done, field, page, site, unit_with
from .wording import label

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
    shown = _shown(unit)
    for name, value in shown.items():
        row = name, SETTINGS[name], value, as_typed(inherited[name])
        sections[_SECTIONS[SETTINGS[name].kinds]].append(row)
    units = site().units.all()
    return render_template("settings.html", unit=unit, units=units, sections=sections, shown=shown)


@settings.action
def save() -> Response:
    unit = _unit()
    with site().database.transaction():
        now = {name: value for name, value in _shown(unit).items() if name in request.form}
        texts = {name: field(name) for name in sorted(edited(now, label))}
        change = site().config.set(texts, unit) if texts else None
    return changed(change) if change else done("Nothing was changed.")
