"""Reaches a unit for whoever owns it, by its port or by its name."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from ..errors import VoxlatchError
from . import lending, ports
from .unit import Keyring, Unit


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
    def note_port(self, hardware: str, port: str) -> None: ...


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
    return {board: port for port, board in ports.attached().items()}.get(unit.hardware, unit.url)


def locate(site: Owner, port: str | None) -> str:
    """The port that is named, that of the unit that is named, or that of the only Pico."""
    unit = _named(site, port)
    found = port_of(unit) if unit else ports.choose(port)
    if not found:
        raise VoxlatchError(f"{port} is not attached: plug it in, or give its port.")
    return found


def ports_in_reach(site: Owner) -> set[str]:
    """Those of every Pico attached, and the URLs where the site's units were last reached."""
    return {*ports.attached(), *(unit.url for unit in site.units.all() if unit.url)}


def attached(site: Owner) -> list[str]:
    """The names of the site's units that are plugged in, or were last reached at a URL."""
    return [unit.name for unit in site.units.all() if port_of(unit)]


def unit_at(site: Owner, port: str | None) -> Known | None:
    """The unit that `locate` means, if that can be told without opening its port."""
    if named := _named(site, port):
        return named
    found = lending.canonical(ports.choose(port))
    return next((u for u in site.units.all() if lending.canonical(port_of(u) or "") == found), None)


@contextmanager
def connect(site: Owner, port: str | None = None, pair: bool = False) -> Iterator[Unit]:
    """The unit that `locate` finds. With `pair`, an unpaired one will do."""
    meant, port = _named(site, port), locate(site, port)
    with lending.borrowed(site.folder, port), closing(Unit(site.keys, port, pair)) as unit:
        unit.owner = site
        site.units.register(unit.hardware, unit.kind, unit.newly_paired)
        site.units.note_port(unit.hardware, unit.port)
        if meant and meant.hardware != unit.hardware:
            raise VoxlatchError(f"{meant.name} is no longer on {unit.port}: give its port.")
        yield unit
