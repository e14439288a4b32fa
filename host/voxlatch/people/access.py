"""A person's doors as a cell says them, and whether a change gives them more than they had."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

from .. import times
from ..errors import VoxlatchError
from ..site import Site, names
from ..text import some, suggestion
from . import cells

_EVERYWHERE = re.compile(r"everywhere|all( doors)?", re.IGNORECASE)
_LISTED = re.compile(r'\s*"((?:[^"]|"")*)"|([^,;]+)')
_WEEK = 7 * times.DAY


@dataclass(frozen=True)
class Doors:
    everywhere: bool  # at each unit that takes everyone
    listed: frozenset[str] = frozenset()

    def __str__(self) -> str:
        parts = ["everywhere"] * self.everywhere + [*map(_quoted, sorted(self.listed))]
        return "; ".join(parts) or "none"


def _quoted(unit: str) -> str:
    if re.search('[,;"]', unit) or _EVERYWHERE.fullmatch(unit) or cells.is_none(unit):
        return '"{}"'.format(unit.replace('"', '""'))
    return unit


class Access:
    def __init__(self, site: Site) -> None:
        units = site.units.all()
        self._names = {names.fold(unit.name): unit.name for unit in units}
        self._takes_everyone = {unit.name: site.units.takes_everyone(unit) for unit in units}
        self._hours = site.groups.all()
        self._today = times.today(site.config.zone())
        self._listed: dict[int, set[str]] = {}
        for customer, unit in site.database.run(
            "SELECT customer, name FROM admissions JOIN units ON id = unit WHERE hardware NOT NULL"
        ):
            self._listed.setdefault(customer, set()).add(unit)

    def doors_of(self, customer: int, everywhere: bool) -> Doors:
        return Doors(everywhere, frozenset(self._listed.get(customer, ())))

    def read_doors(self, value: Any) -> Doors:
        if cells.is_none(value):
            return Doors(False)
        everywhere, listed = False, set()
        for quoted, plain in _LISTED.findall(cells.text(value)):
            name = quoted.replace('""', '"') or plain.strip()
            if _EVERYWHERE.fullmatch(plain.strip()):
                everywhere = True
            elif names.fold(name) in self._names:
                listed.add(self._names[names.fold(name)])
            elif name:
                known = self._names.values()
                advice = suggestion(name, known, f"write {some(known) or 'none'}, or everywhere.")
                raise VoxlatchError(f"There is no unit called {name}: {advice}")
        return Doors(everywhere, frozenset(listed))

    def gains(self, before: dict[str, Any], after: dict[str, Any]) -> list[str]:
        """What the values, by column, give them that they did not have."""
        first, last = (
            [values[column] or limit for values in (before, after)]
            for column, limit in (("from", date.min), ("until", date.max))
        )
        found = ["an earlier first day"] * (max(first[1], self._today) < first[0])
        found += ["a later last day"] * (last[1] > last[0] and last[1] >= self._today)
        if (before["group"], before["doors"]) != (after["group"], after["doors"]):
            had, has = (self._minutes(v["group"], v["doors"]) for v in (before, after))
            found += ["more doors"] * bool(has.keys() - had.keys())
            found += ["more hours"] * any(has[at] & ~had[at] for at in has.keys() & had.keys())
        return found

    def _minutes(self, group: str | None, doors: Doors) -> dict[str | None, int]:
        """When they are admitted, by unit. None stands for any that the site gets later."""
        always: dict[str | None, str] = {None: times.ALWAYS}
        hours = self._hours[group] if group else always
        places: set[str | None] = {*doors.listed}
        if doors.everywhere:
            places |= {None, *hours, *(unit for unit, all_ in self._takes_everyone.items() if all_)}
        found = {at: _as_bits(hours.get(at) or hours.get(None, "never")) for at in places}
        return {at: minutes for at, minutes in found.items() if minutes}


@cache
def _as_bits(hours: str) -> int:
    """A bit for each minute of a week, and then of a holiday."""
    week = holiday = 0
    for span in times.parse_hours(hours):
        minutes = (1 << span.end) - (1 << span.start)
        for day in range(7):
            week |= (minutes << day * times.DAY) * (span.days >> day & 1)
        holiday |= minutes * (span.days >> times.HOLIDAY & 1)
    return (week | week >> _WEEK) % (1 << _WEEK) | holiday % (1 << times.DAY) << _WEEK
