"""The lines of a script: how each is written, and what it is checked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from voxlatch_unit.drivers import KEYS

from .. import audio, digit_folders
from ..errors import VoxlatchError
from .ds3231 import STATES as CLOCK_STATES
from .signals import DTMF_KEYS
from .standin.protocol import WIFI
from .world import WIRES

_LONGEST_WAIT = 30 * 86400


@dataclass(frozen=True)
class Line:
    text: str
    verb: str
    argument: Any = None


def _choice(*words: str) -> Callable[[str], str]:
    return lambda text: words[words.index(text)]


def _characters(allowed: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        characters = "".join(text.split())
        if not characters or set(characters) - set(allowed):
            raise ValueError
        return characters

    return read


def _count(text: str) -> int | None:
    if text and int(text) < 1:
        raise ValueError
    return int(text) if text else None


def _milliseconds(text: str) -> int:
    if not 0 <= float(text) <= _LONGEST_WAIT:
        raise ValueError
    return round(1000 * float(text))


def _gain(text: str) -> float:
    if text != "off" and not 0 <= float(text) < math.inf:
        raise ValueError
    return 0 if text == "off" else 10 ** (-float(text) / 20)


def _clock(text: str) -> str | int:
    if text in CLOCK_STATES:
        return text
    moment = datetime.fromisoformat(text)
    if not moment.tzinfo or not 2000 <= moment.astimezone(UTC).year <= 2099:
        raise ValueError
    return int(moment.timestamp())


def _path(text: str) -> Path:
    if len(text) > 1 and text[0] == text[-1] in "'\"":
        text = text[1:-1]
    if not text:
        raise ValueError
    return Path(text).expanduser()


def _recording(text: str) -> Any:
    return audio.read(_path(text), wideband=True)


def _answer(text: str) -> dict[str, Any]:
    """By digit, and any phrase under "". Two paths are split at `after`."""
    folder, *phrase = text.split(" after ", 1)
    found = digit_folders.takes_in(_path(folder))
    words = {digit: audio.read(files[-1], wideband=True) for digit, files in found.items()}
    return words | {"": _recording(phrase[0])} if phrase else words


def _wires(text: str) -> list[str]:
    fault, *wires = text.split() or [""]
    if {"mend": 0, "cut": 1, "cross": 2}.get(fault) != len(wires) or len(set(wires)) < len(wires):
        raise ValueError
    return wires


# Verb: the unit that it suits, how it is written, and what reads its argument.
VERBS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "keys": ("door", "keys 482913#", _characters(KEYS)),
    "press": ("door", "press KEYS", _characters(KEYS)),
    "release": ("door", "release KEYS", _characters(KEYS)),
    "door": ("door", "door open|close", _choice("open", "close")),
    "exit-button": ("door", "exit-button", _choice("")),
    "led-wire": ("door", "led-wire low|free", _choice("low", "free")),
    "ring": ("line", "ring [TIMES]", _count),
    "tones": ("line", "tones 482913#", _characters(DTMF_KEYS)),
    "hang-up": (
        "line",
        "hang-up [drop|reversal|busy|silence]",
        _choice("", "drop", "reversal", "busy", "silence"),
    ),
    "reversal": ("line", "reversal", _choice("")),
    "say": ("", "say FILE", _recording),
    "answer": ("", "answer DIR [after FILE]", _answer),
    "echo": ("", "echo DECIBELS|off", _gain),
    "microphone": ("", "microphone dead|live", _choice("dead", "live")),
    "tamper": ("", "tamper open|close", _choice("open", "close")),
    "erase": ("", "erase on|off", _choice("on", "off")),
    "clock": ("", "clock " + "|".join(("2027-03-28T07:30:00Z", *CLOCK_STATES)), _clock),
    "wires": ("", "wires cut NAME|cross NAME NAME|mend", _wires),
    "mark": ("", "mark", _choice("")),
    "unplug": ("", "unplug [BYTES]", _count),
    "plug": ("", "plug", _choice("")),
    "wifi": ("", "wifi " + "|".join(WIFI), _choice(*WIFI)),
    "suspend": ("", "suspend", _choice("")),
    "resume": ("", "resume", _choice("")),
    "power-cut": ("", "power-cut [WRITES]", _count),
    "wait": ("", "wait SECONDS", _milliseconds),
    "after": ("", "after SECONDS LINE", _milliseconds),
}


def parse(text: str, unit: str) -> Line | None:
    """None for a blank line or a comment."""
    text = text.removeprefix("\ufeff").strip()
    if not text or text.startswith("#"):
        return None
    verb, argument = _first_word(text)
    if verb not in VERBS:
        known = ", ".join(verb for verb, (suits, _, _) in VERBS.items() if suits in ("", unit))
        raise VoxlatchError(f"There is no script line '{verb[:40]}': use one of {known}.")
    suits, form, read = VERBS[verb]
    if suits not in ("", unit):
        raise VoxlatchError(f"A {unit} unit has no use for '{verb}': start with --unit {suits}.")
    try:
        if verb == "wires" and (unknown := set(read(argument)) - WIRES[unit].keys()):
            known = ", ".join(WIRES[unit])
            raise VoxlatchError(f"There is no wire '{min(unknown)[:40]}': use one of {known}.")
        if verb != "after":
            return Line(text, verb, read(argument))
        delay, later = _first_word(argument)
        line = parse(later, unit)
        if line is None:
            raise ValueError
        return Line(text, verb, (read(delay), line))
    except (ValueError, OverflowError):
        raise VoxlatchError(f"Cannot play '{text[:60]}': write it as {form}.") from None


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest)
