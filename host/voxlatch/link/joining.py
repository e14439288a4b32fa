"""Gives a unit its Wi-Fi settings, and waits to see whether they work."""

import ipaddress
import json
import re
import time
from dataclasses import dataclass, field

from ..errors import VoxlatchError
from . import wifi
from .connection import Message
from .unit import Unit, keep_trying

_FIRST_S = 30.0  # to join, and to call once
_TRIAL_S = 180.0  # the unit's own limit is far less, unless visitors keep it busy
_LOOK_S = 0.2
_NAME = re.compile(r"([a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?\.)*[a-z][a-z0-9_-]{0,62}", re.I | re.A)
_PASSWORD = re.compile(r"|[ -~]{8,63}|[0-9a-fA-F]{64}")
_TROUBLES = {
    "joining": "has not joined {network} yet",
    "no-network": "finds no network called {network} (it needs 2.4 GHz, on channels 1 to 11)",
    "wrong-password": "was refused by {network}, whose password it may have wrong",
    "not-joined": "could not join {network}, which must offer WPA2 and DHCP",
    "no-such-name": "has joined {network}, whose name server does not know {service}",
    "calling": "has joined {network}, and is calling {service}",
    "no-service": "has joined {network}, and no service answers at {service}",
    "refused": "has joined {network}, and the service at {service} does not know it",
    "radio-fault": "has a radio that does not answer",
    "linked": "is linked over {network}",
}


@dataclass(frozen=True)
class Wifi:
    """A network, and where on it the service is, as HOST:PORT. An open one has no password."""

    network: str
    service: str
    password: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not (self.network.isprintable() and 0 < len(self.network.encode()) <= 32):
            raise VoxlatchError("A Wi-Fi network's name has 1 to 32 bytes: check --wifi.")
        if not _PASSWORD.fullmatch(self.password):
            raise VoxlatchError(
                "A Wi-Fi password has 8 to 63 ASCII characters, or is 64 hex digits: check it."
            )
        host, _, port = self.service.rpartition(":")
        if not (_is_host(host) and re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
            raise VoxlatchError(
                f"A unit cannot call {self.service[:80]}: give --service the IPv4 address or "
                "the name of the service's computer, and its port, as in 192.168.1.20:8471."
            )

    def packed(self) -> bytes:
        host, _, port = self.service.rpartition(":")
        values = {"network": self.network, "password": self.password, "host": host}
        return json.dumps(values | {"port": int(port)}, ensure_ascii=False).encode()


def _is_host(host: str) -> bool:
    try:
        address = ipaddress.IPv4Address(host)
    except ValueError:
        return len(host) <= 253 and bool(_NAME.fullmatch(host))
    return not (address.is_unspecified or address.is_multicast or address.is_reserved)


def in_words(facts: Message, state: str = "") -> str:
    """How a unit stands on its network, to follow its name. `facts` is what it says of that."""
    state = state or facts["state"]
    return _TROUBLES[state].format_map(facts) if state in _TROUBLES else f"has failed ({state})"


def send(unit: Unit, settings: Wifi | None) -> None:
    unit.check_private()
    unit.request("wifi", data=settings.packed() if settings else b"")
    unit.describe()  # it keeps any link for a moment more


def await_outcome(unit: Unit, name: str, settings: Wifi, served: bool) -> list[str]:
    """Gives a warning if a unit's first settings do not link, and raises if later ones do not.

    `served` says that a service is there to be waited for.
    """
    on_trial = unit.description["wifi"]["on_trial"]
    deadline = time.monotonic() + (_TRIAL_S if on_trial else _FIRST_S)
    waiting = ("joining", "calling", *["refused", "no-service"] * served)
    while True:
        facts = _look(unit)
        unsettled = facts["on_trial"] if on_trial else facts["state"] in waiting
        if not unsettled or time.monotonic() > deadline:
            break
    if facts["reverted"] or facts["on_trial"]:
        why = in_words(_named(settings), facts["reverted"] or facts["state"])
        raise VoxlatchError(
            f"{name} {why}, so it goes back to its old settings: check the new ones, "
            "and that `host serve --units` is running there."
        )
    if on_trial or facts["state"] == "linked":
        return []
    advice = "run `host serve --units HOST:PORT`" if facts["address"] else "check the settings"
    return [f"{name} {in_words(facts)}, and keeps trying: {advice}."]


def _named(settings: Wifi) -> Message:
    return {"network": settings.network, "service": settings.service}


def _look(unit: Unit) -> Message:
    time.sleep(_LOOK_S)
    try:
        return unit.describe()["wifi"]
    except VoxlatchError:
        if not wifi.is_wifi(unit.port):
            raise
    unit.patiently(lambda: keep_trying(unit.reopen, unit.port))  # it has left the old link
    return unit.description["wifi"]
