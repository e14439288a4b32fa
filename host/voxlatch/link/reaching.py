"""Reaches a unit for whoever owns it, by its port or by its name."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Protocol

from ..errors import VoxlatchError
from . import lending, ports, wifi
from .pairing import Keyring
from .unit import Unit


class Known(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def hardware(self) -> str: ...
    @property
    def url(self) -> str | None: ...


class Register(Protocol):
    def all(self) -> Sequence[Known]: ...
    def find(self, name: str) -> Known | None: ...
    def get(self, name: str) -> Known: ...
    def register(self, hardware: str, kind: str, fresh: bool) -> object: ...
    def note_port(self, hardware: str, port: str, label: bytes | None = None) -> None: ...


class Owner(Protocol):
    """All that the link needs of a site."""

    @property
    def folder(self) -> Path: ...
    @property
    def keys(self) -> Keyring: ...
    @property
    def units(self) -> Register: ...


def _named(site: Owner, port: object) -> Known | None:
    """The unit that is meant, unless this is a port's name."""
    if not isinstance(port, str) or not port:
        return None
    if re.search(r"[/\\]|^com\d+$", port, re.IGNORECASE) or os.path.exists(port):
        return site.units.find(port)
    return site.units.get(port)


def port_of(unit: Known) -> str | None:
    return ports_of([unit])[0]


def ports_of(units: Iterable[Known]) -> list[str | None]:
    """A cable comes before Wi-Fi."""
    plugged_in = {board: port for port, board in ports.attached().items()}
    return [plugged_in.get(unit.hardware, unit.url) for unit in units]


def locate(site: Owner, port: str | None) -> str:
    """The port that is named, that of the unit that is named, or that of the only Pico."""
    unit = _named(site, port)
    found = port_of(unit) if unit else ports.choose(port)
    if not found:
        raise VoxlatchError(f"{port} is not attached: plug it in, or give its port.")
    return found


def attached(site: Owner) -> list[str]:
    """The names of the site's units that are plugged in, or were last reached at a URL."""
    units = site.units.all()
    return [unit.name for unit, port in zip(units, ports_of(units), strict=True) if port]


def unit_at(site: Owner, port: str | None) -> Known | None:
    """The unit that `locate` means, if that can be told without opening its port."""
    if named := _named(site, port):
        return named
    units = site.units.all()
    at = {lending.canonical(own or ""): u for u, own in zip(units, ports_of(units), strict=True)}
    return at.get(lending.canonical(ports.choose(port)))


def note_port(site: Owner, unit: Unit) -> None:
    """Remember how to reach it. Only over a cable can a key come to speak for a board on Wi-Fi."""
    if not unit.description.get("wifi"):
        site.units.note_port(unit.hardware, "" if wifi.is_wifi(unit.port) else unit.port)
    elif ports.is_local(unit.port) or wifi.is_wifi(unit.port):
        site.units.note_port(unit.hardware, wifi.port_of(unit.hardware), unit.label)


@contextmanager
def connect(site: Owner, port: str | None = None, pair: bool = False) -> Iterator[Unit]:
    """The unit that `locate` finds. With `pair`, an unpaired one will do."""
    meant, port = _named(site, port), locate(site, port)
    with lending.borrowed(site.folder, port), ExitStack() as stack:
        unit = stack.enter_context(closing(Unit(site.keys, port, pair, site.folder)))
        unit.owner = site
        site.units.register(unit.hardware, unit.kind, unit.newly_paired)
        note_port(site, unit)
        if meant and meant.hardware != unit.hardware:
            raise VoxlatchError(f"{meant.name} is no longer on {unit.port}: give its port.")
        if unit.description.get("wifi") and not wifi.is_wifi(port):  # it takes one host at a time
            stack.enter_context(lending.borrowed(site.folder, wifi.port_of(unit.hardware)))
        yield unit
