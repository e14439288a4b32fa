"""Brings the site's changes to each unit in reach, by whoever has its port."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from ..errors import VoxlatchError
from ..link import Unit, connect, lending
from ..link.reaching import port_of, unit_at
from ..site import Customer, Done, Site, UnitRecord
from ..site.doors import Difference
from . import Advance, Sync, UnitFullError
from .access import send_access

PATIENCE_S = 3.0  # with the service, or a command, that has the port
_LOOK_S = 0.03

Troubles = dict[str, str]  # by the unit's name
NOT_ATTACHED = "It is not attached."


def deliver(
    site: Site, about: Done | Customer | None = None, advance: Advance = lambda done, total: None
) -> Troubles:
    """First who may come, to all at once, and then whatever is slow.

    Where another has the port, this waits a little for that change. `site.doors.report` then says
    which units have it.
    """
    behind = [d.unit for d in map(site.doors.compare, site.units.all()) if d.access or d.files]
    troubles, reached = _hasten(site, behind, {}, about, lambda lacks: lacks.pending)
    for record in behind:
        if record.name in reached and site.doors.compare(record).files:
            try:
                with suppress(UnitFullError), connect(site, record.name) as unit:
                    Sync(site, unit, advance=advance).run(tell_news=False)
            except VoxlatchError as error:
                troubles[record.name] = str(error)
    return troubles


def deliver_orders(site: Site, units: list[UnitRecord], ports: Mapping[int, str] = {}) -> Troubles:
    """Their lockdown or release. `ports` has, by id, any at which the site would not look."""
    return _hasten(site, units, ports, None, lambda lacks: lacks.order)[0]


def unit_meant(site: Site, port: str | None) -> tuple[list[UnitRecord], dict[int, str]]:
    """The `units` and `ports` for an order to that port or name, whoever has the port."""
    if known := unit_at(site, port):
        return [site.units.get(known.name)], {}
    with connect(site, port) as unit:
        record = site.units.of(unit)
    return [record], {record.id: unit.port}


def silence(site: Site, record: UnitRecord) -> str:
    """Why the unit cannot be reached now, or nothing if it can."""
    if not (port := port_of(record)):
        return NOT_ATTACHED
    if lending.is_served(site.folder, port):
        return (record.trouble or "It does not answer.") if record.offline else ""
    try:
        if not lending.is_held(site.folder, port):
            with connect(site, record.name):
                pass
    except VoxlatchError as error:
        return str(error)
    return ""


def _hasten(
    site: Site,
    units: list[UnitRecord],
    ports: Mapping[int, str],
    about: Done | Customer | None,
    awaited: Callable[[Difference], bool],
) -> tuple[Troubles, set[str]]:
    """Each unit has a thread, so that a dead one holds up no other. Gives those it connected to."""
    troubles: Troubles = {}
    reached = set()

    def reach(own: Site, record: UnitRecord, port: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while (served := lending.is_served(own.folder, port)) or lending.is_held(own.folder, port):
            lacks = own.doors.compare(record, about)
            now = lacks.unit
            stuck = now.offline or (now.trouble and now.doubted is not None and not lacks.order)
            if not awaited(lacks):
                return
            if time.monotonic() > deadline or (served and stuck):
                raise VoxlatchError((served and now.trouble) or "It has yet to confirm that.")
            time.sleep(_LOOK_S)
        with connect(own, ports.get(record.id, record.name)) as unit:
            _send(own, unit)
        reached.add(record.name)

    def run(record: UnitRecord, port: str) -> None:
        try:
            with Site(site.folder) as own:
                reach(own, record, port)
        except VoxlatchError as error:
            troubles[record.name] = str(error)

    threads = []
    for record in units:
        if port := ports.get(record.id) or port_of(record):
            threads.append(threading.Thread(target=run, args=[record, port], daemon=True))
            threads[-1].start()
        else:
            troubles[record.name] = NOT_ATTACHED
    for thread in threads:
        thread.join()
    return dict(sorted(troubles.items())), reached


def _send(site: Site, unit: Unit) -> None:
    if warnings := send_access(site, unit).warnings:
        raise VoxlatchError(" ".join(warnings))
    if site.doors.compare(site.units.of(unit)).access:
        unit.check_firmware()  # says why
