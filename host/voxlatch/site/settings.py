"""What can be set, and the checks that a value passes before any unit sees it."""

import re
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from voxlatch_unit import settings as unit_settings

from .. import times
from ..errors import VoxlatchError
from ..methods import METHODS
from ..text import suggestion

DEFAULTS: dict[str, Any] = {
    "method": "default",
    "admit": "everyone",
    "timezone": "local",
    "unlocked": "never",
    "mqtt_open": False,
    "mqtt_duress": False,
    **unit_settings.DEFAULTS,
}
WHOLE_SITE = ("method", "timezone")
CHALLENGES = {  # and the parts of a voice that each uses
    "combined": {"phrase", "digits"},
    "phrase": {"phrase"},
    "digits": {"digits"},
    "both": {"phrase", "digits"},
}
ONE_UNIT = ("mqtt_open",)  # so that a new unit never starts with it on

# These keep their roles even on a unit that has lost its settings.
FIXED_PINS = ("relay", "erase")
_FREE_GPIO = (*range(23), 26, 27, 28)
_BAUDS = (9600, 19200, 38400, 57600, 115200, 230400)
_ADC_GPIO = (26, 27, 28)
_SUCCESSIVE_PINS = (
    ("microphone_sck", "microphone_ws"),
    ("speaker_sck", "speaker_ws"),
    ("clock_sda", "clock_scl"),
)


@dataclass(frozen=True)
class Values:
    description: str
    parse: Callable[[str], Any]  # None if the text is no such value
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setting:
    values: Values
    meaning: str
    kinds: tuple[str, ...] = ("door", "line")


def _one_of(*choices: str) -> Values:
    return Values(
        ", ".join(choices), lambda text: text.lower() if text.lower() in choices else None, choices
    )


def _number_of(*choices: int) -> Values:
    by_text = {str(choice): choice for choice in choices}
    return Values(", ".join(by_text), by_text.get)


def _between(low: int, high: int) -> Values:
    def parse(text: str) -> int | None:
        return int(text) if re.fullmatch(r"\d{1,9}", text) and low <= int(text) <= high else None

    return Values(f"{low} to {high}", parse)


def _telephone_number(text: str) -> str | None:
    number = re.sub(r"[ ().-]", "", text)
    return number if re.fullmatch(r"[0-9*#,]{1,24}", number) and number.strip(",") else None


def _zone(text: str) -> str:
    zones = {name.lower(): name for name in ("local", *zoneinfo.available_timezones())}
    typed = text.lower().replace(" ", "_")
    if typed not in zones:
        of_city = sorted(name for key, name in zones.items() if key.endswith("/" + typed))
        advice = suggestion(text, zones.values(), "name one as in Europe/Paris, or local.")
        advice = f"did you mean {of_city[0]}?" if of_city else advice
        raise VoxlatchError(f"There is no time zone called {text}: {advice}")
    return zones[typed]


def _hours(text: str) -> str:
    times.parse_hours(text)
    return " ".join(text.lower().split())


_NUMBER = Values("up to 24 of 0-9 * #, and a comma for a pause", _telephone_number)
_SWITCH_WORDS = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
_SWITCH = Values("on, off", lambda text: _SWITCH_WORDS.get(text.lower()), ("on", "off"))
_DOOR, _LINE = ("door",), ("line",)

SETTINGS = {
    "method": Setting(_one_of(*METHODS), "the model, for the whole site"),
    "strictness": Setting(_one_of("relaxed", "normal", "strict"), "how close a voice must be"),
    "challenge": Setting(_one_of(*CHALLENGES), "combined: their phrase and three random digits"),
    "adapt": Setting(_SWITCH, "references follow a changing voice"),
    "replay_guard": Setting(_SWITCH, "refuse a recording of an earlier try or take"),
    "admit": Setting(_one_of("everyone", "listed"), "listed: only those who were given this unit"),
    "timezone": Setting(Values("local, or as Europe/Paris", _zone), "of all hours and dates"),
    "unlocked": Setting(Values("hours", _hours), "once somebody has come in that day", _DOOR),
    "open_seconds": Setting(_between(1, 60), "how long the relay stays on"),
    "alarm_seconds": Setting(_between(1, 3600), "the least that an alarm lasts"),
    "tamper_loop": Setting(_SWITCH, "an open tamper loop raises the alarm"),
    "door_contact": Setting(_SWITCH, "relock, and the forced and propped alarms", _DOOR),
    "propped_seconds": Setting(_between(5, 3600), "how long the door may stay open", _DOOR),
    "output": Setting(_one_of("relay", "wiegand26", "wiegand34", "osdp"), "how it opens", _DOOR),
    "facility": Setting(_between(0, 65535), "the facility code of its cards", _DOOR),
    "osdp_address": Setting(_between(0, 126), "its address on the bus", _DOOR),
    "osdp_baud": Setting(_number_of(*_BAUDS), "the bus's speed", _DOOR),
    "osdp_bits": Setting(_number_of(26, 34), "the Wiegand format of its cards", _DOOR),
    "osdp_secure": Setting(_SWITCH, "cards go only by Secure Channel", _DOOR),
    "rings": Setting(_between(1, 10), "rings before answering", _LINE),
    "call_seconds": Setting(_between(30, 180), "the longest call", _LINE),
    "echo_ms": Setting(_between(0, 1000), "how long the line echoes a prompt", _LINE),
    "action": Setting(_one_of("none", "relay", "transfer"), "what acceptance does", _LINE),
    "transfer_to": Setting(_NUMBER, "the number", _LINE),
    "operator": Setting(_NUMBER, "for callers who key 0 or no code, or are refused", _LINE),
    "flash_ms": Setting(_between(80, 1000), "the length of the hook flash", _LINE),
    "mqtt_open": Setting(_SWITCH, "whoever can publish to the broker can open it"),
    "mqtt_duress": Setting(_SWITCH, "duress is published, on a topic of its own"),
}
PIN = Values("a GPIO number: 0 to 22, 26, 27, 28", _between(0, 28).parse)


def as_typed(value: Any) -> str:
    return ("off", "on")[value] if isinstance(value, bool) else str(value)


def check(values: dict[str, Any], pins: dict[str, int]) -> None:
    """Refuse settings that are each in range but cannot work together."""
    if values["challenge"] in ("digits", "both") and values["method"] != "default":
        raise VoxlatchError("Only the default method checks digits: set challenge=phrase first.")
    operator = values["operator"].replace(",", "")
    if values["action"] == "transfer" and not values["transfer_to"]:
        raise VoxlatchError("A transfer needs a number: set transfer_to as well.")
    if operator and operator == values["transfer_to"].replace(",", ""):
        raise VoxlatchError(
            "Whoever answers could not tell a refused caller from an accepted one: "
            "give operator another number than transfer_to."
        )
    if values["output"] == "wiegand26" and values["facility"] > 255:
        raise VoxlatchError("Wiegand 26 has facility codes up to 255: set a lower one.")
    if values["output"] == "osdp":
        if values["osdp_bits"] == 26 and values["facility"] > 255:
            raise VoxlatchError("Cards of 26 bits have facility codes up to 255: set osdp_bits=34.")
        if (pins.get("wiegand_d0", 0), pins.get("wiegand_d1", 1)) != (0, 1):
            raise VoxlatchError("OSDP needs GP0 and GP1: put pin.wiegand_d0 and d1 back there.")
    users: dict[int, str] = {}
    for name, pin in pins.items():
        if pin not in _FREE_GPIO:
            raise VoxlatchError(f"A Pico keeps GP{pin} for itself: set another pin.{name}.")
        if pin in users:
            raise VoxlatchError(f"pin.{users[pin]} and pin.{name} would share GP{pin}: move one.")
        users[pin] = name
    for first, second in _SUCCESSIVE_PINS:
        if first in pins and pins[second] != pins[first] + 1:
            raise VoxlatchError(f"pin.{second} must be the pin after pin.{first}: set both.")
    if pins["clock_sda"] % 2:
        raise VoxlatchError("I2C data needs an even pin: set another pin.clock_sda.")
    if pins.get("audio_in", _ADC_GPIO[0]) not in _ADC_GPIO:
        raise VoxlatchError("Only GP26, GP27 and GP28 reach the ADC: set pin.audio_in to one.")
