"""The units' log, and who changed what."""

from typing import Any

from flask import Blueprint, g, render_template, request
from werkzeug import Response

from ... import times
from ...errors import VoxlatchError
from ...people import sheets
from ...site.log import ALARMS, EVENTS, table
from .pages import PAGE_SIZE, download, note, page, site, skipped, unit_with
from .wording import happening

pages = Blueprint("log", __name__)
MOST_EXPORTED = 100_000
_SETS = {"alarms": ALARMS, "tries": ("accepted", "refused")}


def _filters() -> dict[str, Any]:
    given, zone = {key: text.strip() for key, text in request.args.items()}, site().config.zone()
    kind, since, until = given.get("event"), given.get("since"), given.get("until")
    return {
        "search": given.get("name", ""),
        "unit": unit_with(given["at"]) if given.get("at") else None,
        "kinds": _SETS.get(kind, [kind]) if kind else [],
        "since": times.parse_moment(since, zone, end=False, past=True) if since else None,
        "before": times.parse_moment(until, zone, past=True) if until else None,
    }


@page(pages, "/log")
def log() -> str:
    try:
        events = site().log.events(last=PAGE_SIZE + 1, skip=skipped(), **_filters())[::-1]
    except VoxlatchError as error:
        g.error, events = error, []
    return render_template(
        "log.html",
        events=events[:PAGE_SIZE],
        more=len(events) > PAGE_SIZE,
        units=site().units.all(),
        kinds=sorted(((kind, happening(kind)) for kind in EVENTS), key=lambda pair: pair[1]),
    )


@log.action
def export() -> Response:
    if site().log.events(last=1, skip=MOST_EXPORTED, **_filters()):
        raise VoxlatchError(
            f"That is over {MOST_EXPORTED:,} events: choose fewer days (`host log --csv`)."
        )
    events = site().log.stream(**_filters())
    note("Exported the log")
    return download("log.csv", lambda path: sheets.write(path, table(events)))


@page(pages, "/log/changes")
def changes() -> str:
    entries = site().audit.latest(PAGE_SIZE + 1, skipped())
    return render_template(
        "changes.html", entries=entries[:PAGE_SIZE], more=len(entries) > PAGE_SIZE
    )
