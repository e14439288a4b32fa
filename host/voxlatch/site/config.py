"""Stored settings. A unit's own override the site's, which override the defaults."""

import json
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from voxlatch_unit import RATE
from voxlatch_unit.settings import PINS

from ..audio import prompts
from ..errors import VoxlatchError, expect
from ..text import suggestion
from . import admission, settings
from .audit import Audit
from .database import Database
from .rows import Done, UnitRecord, unit_id

_SITE = 0
PROMPT_SECONDS = 4


def names_for(kind: str) -> list[str]:
    """Everything that can be set on that kind of unit."""
    return [
        *(name for name, setting in settings.SETTINGS.items() if kind in setting.kinds),
        *(f"pin.{name}" for name in PINS[kind] if name not in settings.FIXED_PINS),
        *(
            f"prompt.{name}"
            for name in prompts.NAMES
            if kind == "line" or name not in prompts.FOR_A_LINE
        ),
        *(f"prompt.{name}" for name in prompts.FOR_DIGITS),
    ]


class Config:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._database = database
        self._audit = audit

    def _stored(self, unit: int, pattern: str = "*") -> dict[str, Any]:
        sql = "SELECT name, value FROM settings WHERE unit IN (0, ?) AND name GLOB ? ORDER BY unit"
        return {
            name: value if isinstance(value, bytes) else json.loads(value)
            for name, value in self._database.run(sql, unit, pattern)
        }

    def values(self, unit: UnitRecord | None = None) -> dict[str, Any]:
        """The settings in force there, with any pins and prompts that were changed."""
        return settings.DEFAULTS | self._stored(unit_id(unit) if unit else _SITE)

    def own(self, unit: UnitRecord) -> list[str]:
        """The names of those that are set for that unit itself."""
        return self._database.column("SELECT name FROM settings WHERE unit = ?", unit_id(unit))

    def method(self) -> str:
        return self._stored(_SITE, "method").get("method", settings.DEFAULTS["method"])

    def zone(self) -> ZoneInfo | None:
        """None for this computer's."""
        name = self._stored(_SITE, "timezone").get("timezone", "local")
        return None if name == "local" else ZoneInfo(name)

    def pins(self, kind: str, unit: UnitRecord | None = None) -> dict[str, int]:
        return _pins(kind, self.values(unit))

    def challenge(self, unit: UnitRecord | None = None) -> str:
        """As it is set there, except that only the default method checks digits."""
        stored = self._stored(unit.id if unit else _SITE, "challenge")
        chosen = stored.get("challenge", settings.DEFAULTS["challenge"])
        return chosen if self.method() == "default" else "phrase"

    def asks(self, unit: UnitRecord | None = None) -> Set[str]:
        """The parts of its challenge: the phrase, digits, or both."""
        return settings.CHALLENGES[self.challenge(unit)]

    def needs(self, unit: UnitRecord) -> Set[str]:
        """Those of the parts without which it refuses somebody."""
        return {"phrase"} if self.challenge(unit) == "combined" else self.asks(unit)

    def prompts(self, unit: UnitRecord, challenge: str) -> dict[str, bytes]:
        """Each sound that it may play with that challenge, by name."""
        own, unused = self._stored(unit.id, "prompt.*"), set(prompts.FOR_DIGITS)
        if challenge != "phrase":
            unused = set() if challenge == "combined" else {"phrase-then"}
        if not self._stored(unit.id, "operator"):
            unused.add("hold")
        names = (n.split(".")[1] for n in names_for(unit.kind) if n.startswith("prompt."))
        return {n: own.get("prompt." + n) or prompts.shipped(n) for n in names if n not in unused}

    def set(self, texts: Mapping[str, object], unit: UnitRecord | None = None) -> Done:
        """Set values as they are typed, all or none.

        A number, a bool or a path stands for its text. An empty value, or None, gives the default.
        """
        expect(texts, Mapping, "The settings", "a dict of names and values")
        place = unit_id(unit) if unit else _SITE
        parsed = {
            proper_name(str(name), unit): "" if value is None else str(value).strip()
            for name, value in texts.items()
        }
        for name in settings.ONE_UNIT:
            if not unit and parsed.get(name):
                raise VoxlatchError(f"{name} is set for one unit at a time: give --at.")
        stored = {name: text and _parse(name, text) for name, text in parsed.items()}
        run = self._database.run
        listed = ", ".join(f"{name} to {text or 'its default'}" for name, text in parsed.items())
        action = f"Set {listed}{f' at {unit.name}' if unit else ''}"
        with self._audit.change(action) as revision, admission.losses(self._database) as losses:
            for name, value in stored.items():
                run("DELETE FROM settings WHERE unit = ? AND name = ?", place, name)
                if value:
                    run("INSERT INTO settings VALUES (?, ?, ?)", place, name, value)
            run("UPDATE units SET changed = ? WHERE ? IN (0, id)", revision, place)
            existing = run("SELECT id, kind FROM units WHERE hardware NOT NULL")
            for number, kind in [*((_SITE, kind) for kind in PINS), *existing]:
                values = settings.DEFAULTS | self._stored(number)
                settings.check(values, _pins(kind, values))
        return Done(f"{action}.", warnings=losses)


def _pins(kind: str, values: dict[str, Any]) -> dict[str, int]:
    pins = {name: values.get(f"pin.{name}", pin) for name, pin in PINS[kind].items()}
    taken = {pin for name, pin in pins.items() if name != "polarity"}
    if pins.get("polarity") in taken and "pin.polarity" not in values:
        # Not every line circuit has this detector. On a pin with no wire, it sees no reversal.
        pins["polarity"] = min(set(range(23)) - taken)
    return pins


def proper_name(name: str, unit: UnitRecord | None) -> str:
    name = name.strip().lower()
    if not name.startswith("prompt."):
        name = name.replace("-", "_")
    known = names_for("door") + names_for("line")
    if name.removeprefix("pin.") in settings.FIXED_PINS:
        raise VoxlatchError(
            "The relay and the erase jumper never move, for safety: rewire instead."
        )
    if name not in known:
        advice = suggestion(name, known, "`host config` lists them.")
        raise VoxlatchError(f"There is no setting called {name}: {advice}")
    if unit and name in settings.WHOLE_SITE:
        raise VoxlatchError(f"The {name} is the same for the whole site: leave out --at.")
    if unit and name not in names_for(unit.kind):
        raise VoxlatchError(f"A {unit.kind} unit has no {name}: `host config` lists its settings.")
    return name


def _parse(name: str, text: str) -> str | bytes:
    if name.startswith("prompt."):
        return _prompt(Path(text).expanduser())
    values = settings.PIN if name.startswith("pin.") else settings.SETTINGS[name].values
    value = values.parse(text)
    if value is None:
        raise VoxlatchError(f"{name} cannot be {text}: give {values.description}.")
    return json.dumps(value)


def _prompt(path: Path) -> bytes:
    from .. import audio

    sound = prompts.encode(audio.read(path))
    if len(sound) > PROMPT_SECONDS * RATE:
        raise VoxlatchError(f"{path} is longer than a prompt's {PROMPT_SECONDS} s: shorten it.")
    return sound
