"""Brings the site's changes to each unit in reach, by whoever has its port."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from ..errors import VoxlatchError
from ..link import Unit, connect, lending
from ..link.reaching import port_of, ports_of, unit_at
from ..site import Customer, Done, Site, UnitRecord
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
    troubles, reached = _hasten(
        site, behind, {}, lambda now: site.doors.compare(now, about).pending
    )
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
    return _hasten(site, units, ports, lambda now: now.ordered > now.obeyed)[0]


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
    awaited: Callable[[UnitRecord], bool],
) -> tuple[Troubles, set[str]]:
    """Wait for those whose port another has. Gives the others too, if it connected to them.

    Each of those has a thread, so that a dead one holds up no other.
    """
    troubles: Troubles = {}
    reached, threads, taken = set(), [], {}

    def run(record: UnitRecord) -> None:
        try:
            with Site(site.folder) as own, connect(own, ports.get(record.id, record.name)) as unit:
                _send(own, unit)
            reached.add(record.name)
        except VoxlatchError as error:
            troubles[record.name] = str(error)

    def begin(record: UnitRecord) -> None:
        threads.append(threading.Thread(target=run, args=[record], daemon=True))
        threads[-1].start()

    for record, found in zip(units, ports_of(units), strict=True):
        if not (port := ports.get(record.id) or found):
            troubles[record.name] = NOT_ATTACHED
        elif (served := lending.is_served(site.folder, port)) or lending.is_held(site.folder, port):
            taken[record.id] = port, served
        else:
            begin(record)
    deadline = time.monotonic() + PATIENCE_S
    while taken:
        waiting, taken, began = taken, {}, time.monotonic()
        for now in site.units.all():
            if now.id not in waiting or not awaited(now):
                continue
            port, served = waiting[now.id]
            doubted = now.trouble and now.doubted is not None and now.ordered <= now.obeyed
            if not (served or lending.is_held(site.folder, port)):
                begin(now)
            elif began > deadline or (served and (now.offline or doubted)):
                troubles[now.name] = (served and now.trouble) or "It has yet to confirm that."
            else:
                taken[now.id] = port, served
        time.sleep(max(_LOOK_S, time.monotonic() - began) * bool(taken))
    for thread in threads:
        thread.join()
    return dict(sorted(troubles.items())), reached


def _send(site: Site, unit: Unit) -> None:
    if warnings := send_access(site, unit).warnings:
        raise VoxlatchError(" ".join(warnings))
    if site.doors.compare(site.units.of(unit)).access:
        unit.check_firmware()  # says why
