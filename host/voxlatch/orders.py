"""Works a unit's door from the computer. The unit logs who asked.

An opening or a hold reaches the unit now or never. A lockdown is part of the site, and waits for a
unit that is away: `Site.doors.lock_down` and `sync.delivery` serve those that are not connected.
"""

import time
from datetime import date

from . import times
from .link import Unit
from .site import Site
from .sync import access


def open_door(unit: Unit, by: str | None = None) -> None:
    """For `open_seconds`, as for somebody accepted."""
    _unlock(unit.owner, unit, "open", by)


def hold(site: Site, unit: Unit, until: date, by: str | None = None) -> None:
    """Keep it unlocked until then, a release, a lockdown or a restart."""
    ends = times.seconds_ahead(until, site.config.zone())
    _unlock(site, unit, "hold", by, date=ends, seconds=ends - int(time.time()))
    site.doors.note(site.units.of(unit), held_until=ends)


def _unlock(site: Site, unit: Unit, order: str, by: str | None, **fields: int) -> None:
    who = access.by(site.doors.asker(by))
    access.send_order(site, unit)  # a lockdown that waits for it comes first
    unit.request(order, data=who, **fields)


def lock_down(unit: Unit, by: str | None = None) -> None:
    """Lock it and admit nobody, through any power cut, until a release."""
    unit.owner.doors.lock_down([unit.owner.units.of(unit)], by)
    _confirm(unit)


def release(unit: Unit, by: str | None = None) -> None:
    """End a lockdown or a hold: the door is locked, and admits as usual."""
    unit.owner.doors.release([unit.owner.units.of(unit)], by)
    _confirm(unit)


def _confirm(unit: Unit) -> None:
    if "lockdown" not in unit.description:
        unit.check_firmware()
    access.send_order(unit.owner, unit)
