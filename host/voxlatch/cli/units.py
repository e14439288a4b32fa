"""The commands that look after units."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..text import count
from .common import (
    Every,
    Json,
    Port,
    SiteFolder,
    Yes,
    confirm,
    emit,
    on_units,
    open_site,
    progress,
    say,
    warn,
)

if TYPE_CHECKING:
    from ..sync import Advance, Synced


def install(
    port: Port = None,
    unit: Annotated[
        Literal["door", "line"] | None, typer.Option(help="The kind; a new unit is a door.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What the site calls this unit.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="This board takes the place of the unit named.")
    ] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Install or update the firmware, then pair and sync.

    \b
    Examples:
      host install --port /dev/ttyACM0 --name front
      host install --port COM3 --unit line
      host install --name front --replace
    """
    from ..install import install as run

    with open_site() as store:
        synced = _told("Installing", lambda bar: run(store, port, unit, name, replace, bar))
    customers = count(synced.customers, "customer")
    emit(asdict(synced), f"{synced.unit} is installed and paired, and admits {customers}.")


def sync(
    port: Port = None,
    every: Every = False,
    force: Annotated[
        bool, typer.Option("--force", help="Go on though the site is older than the unit.")
    ] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Make a unit match the site, and collect its log.

    \b
    Examples:
      host sync --port front
      host sync --all
    """
    from ..link import connect
    from ..sync import sync as run

    def one(place: str | None) -> None:
        with connect(store, place, pair=True) as unit:
            synced = _told("Syncing", lambda bar: run(store, unit, force, bar))
        emit(
            asdict(synced),
            f"{synced.unit} is up to date, with {count(synced.customers, 'customer')}: "
            f"{count(len(synced.sent), 'file')} sent, {len(synced.removed)} removed, "
            f"{count(synced.events, 'event')} collected.",
        )

    with open_site() as store:
        on_units(store, port, every, one)


def _told(label: str, work: "Callable[[Advance], Synced]") -> "Synced":
    from ..sync import with_warnings

    with progress(label) as advance:
        return with_warnings(lambda: work(advance), warn)


def retire(
    name: Annotated[str, typer.Argument(metavar="UNIT", help="The unit's name.")],
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Forget a unit that is out of use. Its log stays.

    \b
    Example:
      host retire front
    """
    with open_site() as store:
        unit = store.units.get(name)
        if not yes:
            confirm(f"Forget {unit.name}, its settings and its list of customers?")
        done = store.units.retire(unit)
    emit({"unit": unit.name}, done.text)


def repl(port: Port = None, site: SiteFolder = None, json: Json = False) -> None:
    """Open a unit's REPL, until its next reset.

    \b
    Example:
      host repl --port /dev/ttyACM0 && mpremote connect /dev/ttyACM0 resume repl
    """
    from ..link import connect

    with open_site() as store, connect(store, port) as unit:
        unit.request("repl")
    say("The unit has stopped, and anybody at its port controls it: reset it when you are done.")
