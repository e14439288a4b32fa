"""How the console words what the site and the units say."""

import re
from collections.abc import Callable, Iterable
from datetime import date

from flask import g
from markupsafe import Markup, escape

from ... import times
from ...site import UnitRecord
from ...site.log import ALARMS, Event
from ...text import count, printable
from .pages import site

_EVENTS = {
    "adapted": "Learnt from a try",
    "boot": "Started",
    "closed": "Door closed",
    "crash": "Firmware crashed",
    "duress": "Duress code",
    "exit": "Exit button",
    "forced": "Door forced",
    "hang-up": "Hung up",
    "hold": "Held unlocked",
    "invited": "Keyed an invitation",
    "lost": "Events lost",
    "open": "Opened",
    "operator": "Sent to the operator",
    "osdp": "OSDP set-up",
    "propped": "Door propped open",
    "release": "Released",
    "repl": "Stopped for its REPL",
    "selftest": "Self-test",
    "silent": "Silent for a minute",
    "transfer": "Transferred",
    "uncollected": "The panel missed a card",
}
_REASONS = {
    "voice": "voice did not match",
    "replay": "a recording: give them a new code",
    "incomplete": "part of the phrase was missing or changed",
    "wrong-digits": "not the digits asked for",
    "no-answer": "the phrase, but no digits",
    "operator": "asked for the operator",
    "no-digits": "no digits enrolled",
    "withdrawn": "their access was being changed",
    "delay": "too many tries",
    "code-only": "by code alone",
}
_STATES = {"waiting": "Not enrolled", "not yet": "Starts later", "code only": "Code alone"}
_LABELS = {
    "adapt": "Adapt to voices",
    "admit": "Whom it admits",
    "challenge": "What people say",
    "echo_ms": "Echo, in ms",
    "flash_ms": "Hook flash, in ms",
    "mqtt_duress": "Duress over MQTT",
    "mqtt_open": "Opening over MQTT",
    "osdp_address": "OSDP address",
    "osdp_baud": "OSDP speed, in baud",
    "osdp_bits": "OSDP card bits",
    "osdp_secure": "OSDP Secure Channel",
    "replay_guard": "Refuse recordings",
    "timezone": "Time zone",
    "unlocked": "Stands unlocked",
}
_COMMANDS = re.compile(r" \(`host [^()]*`\)")  # how to do at a terminal what the words before say
_ORDERS = ("open", "hold", "lockdown", "release")


def happening(kind: str) -> str:
    return _EVENTS.get(kind, kind.replace("-", " ").capitalize())


def detail(event: Event) -> str:
    if event.event in _ORDERS:
        return f"by {printable(event.reason)}"
    text = printable(_REASONS.get(event.reason, event.reason.replace("-", " ")))
    call = f"call {event.call}" if event.call else ""
    return ", ".join(filter(None, [text, call, "after their removal" * event.after_removal]))


def tone(kind: str) -> str:
    """The colour class of an event, or of a customer's state."""
    if kind in (*ALARMS, "lockdown", "suspended", "locked out"):
        return "bad"
    if kind in ("refused", "waiting", "not yet"):
        return "warn"
    return "good" if kind in ("accepted", "active", "code only") else "plain"


def standing(state: str) -> str:
    return _STATES.get(state, state.capitalize())


def label(setting: str) -> str:
    return _LABELS.get(setting, setting.replace("_", " ").capitalize())


def pairs(things: Iterable[str | UnitRecord]) -> list[tuple[object, str]]:
    """The options of a list."""
    return [(t, t) if isinstance(t, str) else (t.id, t.name) for t in things]


def _zone() -> times.Zone:
    if "zone" not in g:
        g.zone = site().config.zone()
    return g.zone


def moment(seconds: int | None) -> str:
    return times.shown(seconds, _zone()) or "never"


def briefly(event: Event) -> str:
    """A time, with its date unless that is today."""
    recent = event.time and event.time.date() == today()
    return f"{event.time:%H:%M:%S}" if recent else event.when


def today() -> date:
    return times.today(_zone())


def prose(text: object) -> Markup:
    """The API's messages put commands between backticks."""
    parts = _COMMANDS.sub("", str(text)).split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 and n < len(parts) - 1 else escape(part)
        for n, part in enumerate(parts)
    )


_FILTERS: tuple[Callable, ...] = (
    happening,
    detail,
    tone,
    standing,
    label,
    pairs,
    moment,
    briefly,
    prose,
)
FILTERS = {function.__name__: function for function in _FILTERS} | {"counted": count}
