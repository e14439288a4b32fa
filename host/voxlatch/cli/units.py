"""The commands that look after units."""

import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from getpass import getpass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..errors import VoxlatchError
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
    from ..link import Wifi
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
    wifi: Annotated[
        str | None, typer.Option(metavar="NETWORK", help="For a Pico 2 W to join.")
    ] = None,
    service: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where on it `host serve --units` is.")
    ] = None,
    no_wifi: Annotated[bool, typer.Option("--no-wifi", help="Take it off its network.")] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Install or update the firmware, then pair and sync.

    The Wi-Fi password is asked for, unless VOXLATCH_WIFI_PASSWORD has it.

    \b
    Examples:
      host install --port /dev/ttyACM0 --name front
      host install --name front --wifi Office --service 192.168.1.20:8471
      host install --port COM3 --unit line
      host install --name front --replace
    """
    from ..install import install as run

    network = _network(wifi, service, no_wifi)
    with open_site() as store:
        synced = _told(
            "Installing", lambda bar: run(store, port, unit, name, replace, bar, network)
        )
    customers = count(synced.customers, "customer")
    emit(asdict(synced), f"{synced.unit} is installed and paired, and admits {customers}.")


def _network(name: str | None, service: str | None, off: bool) -> "Wifi | Literal[False] | None":
    from ..link import Wifi

    if name is None and service is None:
        return False if off else None
    if name is None or service is None or off:
        raise VoxlatchError("--wifi and --service go together: give both, or --no-wifi alone.")
    Wifi(name, service)  # a mistake is told before the password is typed
    password = os.environ.get("VOXLATCH_WIFI_PASSWORD")
    return Wifi(name, service, _ask_password(name) if password is None else password)


def _ask_password(network: str) -> str:
    if sys.stdin.isatty():
        return getpass(f"Password of {network} (none for an open network): ")
    if not (line := sys.stdin.readline()):
        raise VoxlatchError("There is nobody to ask for the password: set VOXLATCH_WIFI_PASSWORD.")
    return line.rstrip("\r\n")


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
    from ..link import connect, wifi

    with open_site() as store, connect(store, port) as unit:
        if wifi.is_wifi(unit.port):
            raise VoxlatchError("The REPL is only on USB, and stops the Wi-Fi: plug the unit in.")
        unit.request("repl")
    say("The unit has stopped, and anybody at its port controls it: reset it when you are done.")
