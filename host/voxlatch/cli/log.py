from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import times
from ..errors import VoxlatchError
from ..text import count
from .common import Json, Port, SiteFolder, emit, emit_table, open_site, say, warn

if TYPE_CHECKING:
    from ..site.log import Event

_COLUMNS = ["when", "unit", "event", "name", "score", "threshold", "reason", "note"]


def log(
    name: Annotated[str | None, typer.Option(help="Only this customer.")] = None,
    at: Annotated[str | None, typer.Option(metavar="UNIT", help="Only this unit.")] = None,
    event: Annotated[
        list[str] | None, typer.Option(help="Only this event, such as refused; may be repeated.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as 2027-01-31, yesterday or 2h.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="The last day or time.")] = None,
    after_removal: Annotated[
        bool, typer.Option("--after-removal", help="Only those of people already removed.")
    ] = False,
    last: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="The newest N.")
    ] = None,
    to_csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Write a spreadsheet.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Show the unit's events as they happen.")
    ] = False,
    port: Port = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Show the log that syncs have collected. With --port, collect the unit's first.

    \b
    Examples:
      host log --event refused --since yesterday
      host log --name NAME --csv visits.csv
      host log --follow --port /dev/ttyACM0 --json
    """
    if follow and to_csv:
        raise VoxlatchError(
            "--follow never ends, so it writes no CSV: use --json, or leave it out."
        )
    with open_site() as store:
        zone = store.config.zone()
        filters: dict[str, Any] = {
            "customer": name or None,
            "unit": store.units.get(at) if at else None,
            "kinds": event or [],
            "since": times.parse_moment(since, zone, end=False, past=True) if since else None,
            "before": times.parse_moment(until, zone, past=True) if until else None,
            "after_removal": after_removal,
        }
        if follow:
            from ..following import follow as events_of

            for row in map(_record, events_of(store, port, warn, **filters)):
                emit(row, "  ".join(str(row[c]) for c in _COLUMNS if row[c] is not None))
        if port:
            from ..link import connect
            from ..sync import collect_log

            with connect(store, port) as unit:
                unit.check_firmware()
                collect_log(store, unit)
        events = store.log.stream(last=last, **filters)
        units = [filters["unit"]] if at else store.units.all()
        if to_csv:
            say(f"Wrote {count(_write_csv(to_csv, events), 'event')} to {to_csv}.")
        else:
            emit_table(map(_record, events), _COLUMNS)
    if units:
        collected = (
            f"{unit.name} {times.shown(unit.collected_time, zone) or 'never'}" for unit in units
        )
        warn(f"Last collected: {', '.join(collected)}.")


def _record(event: "Event") -> dict[str, Any]:
    notes = [f"call {event.call}"] * bool(event.call) + ["after removal"] * event.after_removal
    note = ", ".join(notes) or None
    return event.record() | {"when": event.when, "note": note}


def _write_csv(path: Path, events: Iterable["Event"]) -> int:
    """Returns the number of events."""
    from ..people import sheets
    from ..site.log import table

    if path.is_file() and path.suffix.lower() != ".csv":
        raise VoxlatchError(f"{path} exists and is no CSV file: give another name.")
    return sheets.write(path, table(events)) - 1
