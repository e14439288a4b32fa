"""Gives a unit's events as they happen."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from .errors import VoxlatchError
from .link import connect, lending
from .site import Site, UnitRecord
from .site.log import Event
from .sync import attending, collect_log

_LOOK_S = 0.25
_RECONNECT_S = 1.0


def follow(
    site: Site, port: str | None, tell: Callable[[str], None] = lambda text: None, **filters: Any
) -> Iterator[Event]:
    """The events from now on that pass the filters of `site.log.events`, without end.

    Once reached, the unit is waited for if it goes, and `tell` hears of that.
    """
    site.log.events(last=1, **filters)  # a wrong filter is told at once
    shown = None
    for record in _keep_collecting(site, port, tell):
        with site.database.transaction("DEFERRED"):
            newest = site.log.newest()
            wanted: dict[str, Any] = filters | {"unit": filters.get("unit") or record}
            events = site.log.events(after=newest if shown is None else shown, **wanted)
        if shown is None:
            tell(f"Following {record.name}.")
        shown = newest
        yield from events


def _keep_collecting(
    site: Site, port: str | None, tell: Callable[[str], None]
) -> Iterator[UnitRecord]:
    """Yields after each look at the unit's log."""
    reached, trouble = False, ""
    while True:
        try:
            with connect(site, port) as unit, attending(site, unit):
                unit.check_firmware()
                record = site.units.of(unit)
                while not lending.is_served(site.folder, unit.port):
                    collect_log(site, unit)
                    record = site.units.of(unit)
                    if trouble:
                        tell(f"Following {record.name} again.")
                    reached, trouble = True, ""
                    yield record
                    time.sleep(_LOOK_S)
            while lending.is_served(site.folder, unit.port):  # then the service collects
                reached = True
                yield record
                time.sleep(_LOOK_S)
        except VoxlatchError as error:
            if not reached:
                raise
            cause = str(error).partition(": ")[0]  # its advice would be to run the command again
            if cause != trouble:
                tell(f"{cause}: waiting.")
            trouble = cause
            time.sleep(_RECONNECT_S)
