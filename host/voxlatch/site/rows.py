"""A customer and a unit, as the site held them when they were read, and a change's outcome."""

import sqlite3
import struct
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date

from voxlatch_unit import rules
from voxlatch_unit.storage import roster, timetable

from ..errors import expect


@dataclass(frozen=True)
class Customer:
    id: int
    name: str
    code: str = field(repr=False)  # secrets stay out of logs and tracebacks
    duress_code: str | None = field(repr=False)
    card: int | None
    suspended: bool
    last_day: date | None
    everywhere: bool
    pardons: int
    enrolment: bytes
    enrolled: int  # 0 for a visitor, and for somebody imported who waits for their enrolment
    first_day: date | None
    group: str | None
    visitor: bool
    visitor_code: str | None = field(repr=False)
    visitor_ends: int
    visitor_uses: int
    visitor_enrols: bool  # that code is an invitation to enrol, and opens nothing
    has_phrase: bool
    has_digits: bool
    locked_out: bool  # at some unit
    used_up: bool  # their visitor's code, at every unit that has it

    @property
    def code_only(self) -> bool:
        return len(self.code) == roster.CODE_ONLY_DIGITS

    @property
    def has_voice(self) -> bool:
        return bool(self.enrolled) and not self.code_only

    @property
    def parts(self) -> set[str]:
        """What they have enrolled, of the parts of a challenge."""
        return {part for part in ("phrase", "digits") if getattr(self, "has_" + part)}

    @property
    def phrase_only(self) -> bool:
        """They have no digits, so a recording of their phrase may pass for them."""
        return self.has_voice and not self.has_digits

    @property
    def visiting(self) -> bool:
        """Whether they have a visitor's code that has not expired."""
        return self.visitor_ends > time.time() and not self.visitor_enrols

    @property
    def invited(self) -> bool:
        """Whether they have an invitation that has not expired."""
        return self.visitor_ends > time.time() and self.visitor_enrols

    def state(self, today: date) -> str:
        """By the unit's own rules, with the group's hours and any lockdown left aside."""
        objection = self._objection(today)
        if objection in ("", "not-yet"):  # a lasting objection is told before a count of tries
            objection = self._objection(today, self.locked_out, self.visitor and self.used_up)
        if not self.enrolled and objection in ("", "not-yet"):
            return "visitor" if self.visitor else "waiting"
        if objection:
            return "ended" if objection == "expired" else objection.replace("-", " ")
        return "code only" if self.code_only else "active"

    def _objection(self, today: date, locked_out: bool = False, used_up: bool = False) -> str:
        """The rules only compare times, so each day stands for its start, in any zone."""
        now = _minute(today)
        ends = _minute(self.last_day) + timetable.DAY if self.last_day else 0
        if self.visitor and not self.visiting:
            ends = now
        flags = roster.SUSPENDED * self.suspended | roster.HAS_TERMS | 1 << roster.USES_SHIFT
        entry = roster.Entry(roster.NO_TAG, customer=1, ends=60 * ends, flags=flags)
        terms = struct.pack(timetable.ROWS[-1], 1, _minute(self.first_day or today), 0)
        table = timetable.Timetable(struct.pack(timetable.COUNTS, 0, 0, 0, 1) + terms)
        return rules.objection(entry, table, 60 * now, locked_out, used=used_up)

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Customer":
        values = {name: row[name] for name in _FIELDS}
        for day in ("first_day", "last_day"):
            values[day] = row[day] and date.fromisoformat(row[day])
        for flag in _FLAGS:
            values[flag] = bool(row[flag])
        return cls(**values)


def _minute(day: date) -> int:
    return day.toordinal() * timetable.DAY


_REFUSING = "SELECT unit FROM refusals WHERE customer = customers.id AND reason ="
SELECT_CUSTOMERS = f"""
    SELECT *, (SELECT name FROM access_groups WHERE id = group_id) AS "group",
        EXISTS (SELECT 1 FROM takes WHERE customer = customers.id) AS has_phrase,
        EXISTS (SELECT 1 FROM digit_takes WHERE customer = customers.id) AS has_digits,
        EXISTS ({_REFUSING} 'locked-out') AS locked_out,
        CASE WHEN EXISTS ({_REFUSING} 'used-up') THEN NOT EXISTS (
            SELECT 1 FROM units JOIN holdings ON unit = units.id AND customer = customers.id
            WHERE (visitor OR kind = 'door') AND unit NOT IN ({_REFUSING} 'used-up')
        ) END AS used_up
    FROM customers"""
_FIELDS = [column.name for column in fields(Customer)]
_FLAGS = [column.name for column in fields(Customer) if column.type is bool]


@dataclass(frozen=True)
class UnitRecord:
    id: int
    name: str
    hardware: str
    kind: str
    software: str | None
    changed: int
    synced: int
    synced_time: int | None
    log_position: int
    log_reported: int
    collected_time: int | None
    url: str | None
    board: str | None
    lockdown: int
    ordered: int
    ordered_by: str
    obeyed: int
    rostered: int
    doubted: int | None
    held_until: int | None
    offline: int
    trouble: str
    signal: int | None


@dataclass(frozen=True)
class Done:
    """What a change did to the site. `Site.doors.report` says which units have it."""

    text: str
    customer: int | None = None  # if it concerns only one
    warnings: Sequence[str] = ()


def unit_id(unit: UnitRecord) -> int:
    expect(unit, UnitRecord, "A unit", "one from `site.units.get`")
    return unit.id
