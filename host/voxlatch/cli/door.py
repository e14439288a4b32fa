"""The commands that work a door."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from .. import times
from ..errors import VoxlatchError
from .common import Every, Json, Port, SiteFolder, emit, open_site, warn

if TYPE_CHECKING:
    from ..link import Unit
    from ..site import Site

By = Annotated[
    str | None, typer.Option("--by", metavar="WHO", help="For the log; your login by default.")
]


def _unlock(
    site: "Site", port: str | None, order: str, done: str, work: Callable[["Unit"], None]
) -> None:
    from ..link import connect

    with connect(site, port) as unit:
        work(unit)
        name = site.units.of(unit).name
    emit({"unit": name, "order": order}, f"{name} {done}.")


def _order(port: str | None, every: bool, by: str | None, order: str, done: str) -> None:
    """The site keeps the order, so a unit that cannot be reached now gets it later."""
    from ..sync.delivery import NOT_ATTACHED, deliver_orders, unit_meant

    if every and port:
        raise VoxlatchError("--all and --port both say where: give one of them.")
    with open_site() as site:
        units, ports = (site.units.all(), {}) if every else unit_meant(site, port)
        (site.doors.lock_down if order == "lockdown" else site.doors.release)(units, by)
        troubles = deliver_orders(site, units, ports)
        late = site.doors.late_orders(units)
    for unit in units:
        if unit.name in late:
            warn(f"{late[unit.name]} {troubles.get(unit.name, '')}".strip())
        else:
            emit({"unit": unit.name, "order": order}, f"{unit.name} {done}.")
    excused = [NOT_ATTACHED] if every and order == "release" else []
    if failed := [name for name in late if troubles.get(name) not in excused]:
        raise VoxlatchError(f"The {order} is not in force at {', '.join(failed)}: see above.")


def open_door(
    port: Port = None, by: By = None, site: SiteFolder = None, json: Json = False
) -> None:
    """Open a door once.

    \b
    Example:
      host open --port front
    """
    from .. import orders

    with open_site() as store:
        _unlock(store, port, "open", "has opened", lambda unit: orders.open_door(unit, by))


def hold(
    until: Annotated[str, typer.Option(metavar="WHEN", help="Such as 17:30 or 2h.")],
    port: Port = None,
    by: By = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Keep a door unlocked for a while.

    `host release`, a lockdown or a restart of the unit ends it sooner.

    \b
    Example:
      host hold --until 17:30 --port front
    """
    from .. import orders

    with open_site() as store:
        zone = store.config.zone()
        end = times.parse_moment(until, zone)
        done = f"stands unlocked until {times.shown(times.seconds_ahead(end, zone), zone)}"
        _unlock(store, port, "hold", done, lambda unit: orders.hold(store, unit, end, by))


def lockdown(
    port: Port = None,
    every: Every = False,
    by: By = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Lock a door and admit nobody, until `host release`.

    It outlasts a power cut, and waits for a unit that is away. The way out works as ever.

    \b
    Example:
      host lockdown --all
    """
    _order(port, every, by, "lockdown", "is in lockdown, until `host release`")


def release(
    port: Port = None,
    every: Every = False,
    by: By = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """End a lockdown or a hold.

    \b
    Example:
      host release --all
    """
    _order(port, every, by, "release", "is locked, and admits as usual")
