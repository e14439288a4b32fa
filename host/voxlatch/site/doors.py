"""What is wanted of each unit, what it has confirmed, and the difference between the two."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from voxlatch_unit import VERSION
from voxlatch_unit.storage.roster import CODE_DIGITS

from .. import times
from ..errors import VoxlatchError, expect
from ..text import printable, some
from .admission import ADMITTED
from .audit import Audit
from .config import Config
from .database import Database
from .rows import Customer, Done, UnitRecord, unit_id
from .units import Units
from .voices import Voices

# Why a unit that has all that the site can give it still turns a code away.
FULL, UNSUITED, LOCKED_OUT = "full", "unsuited", "locked-out"
NO_ROOM_TO_LEND, USED_UP = "no-room-to-lend", "used-up"
_WHY = {
    FULL: "it has no room for them",
    UNSUITED: "their takes do not suit the model",
    LOCKED_OUT: "they are locked out",
    NO_ROOM_TO_LEND: "it has no room for a second code",
    USED_UP: "the code is used up",
}
_ADMITTED_STATES = ("active", "code only", "visitor", "locked out")

# For unit ?1 at time ?2, which has its roster from revision ?3 and its voices from ?4. A visitor
# whose time has run out is no difference, since the unit knows when that was.
_COMPARISON = f"""
    WITH admitted AS ({ADMITTED}),
    people AS (
        SELECT ids.id, stage, revision, withdrawal_revision, voice_revision,
               ids.id IN admitted AS wanted, enrolled AND length(code) = {CODE_DIGITS} AS speaks,
               coalesce(stage != 'leaving', 0) AS held,
               coalesce(NOT enrolled AND visitor_ends <= ?2 AND revision <= ?3, 0) AS lapsed
        FROM (SELECT id FROM admitted UNION SELECT customer FROM holdings WHERE unit = ?1) AS ids
        LEFT JOIN holdings ON unit = ?1 AND customer = ids.id
        LEFT JOIN customers ON customers.id = ids.id
        WHERE ?5 IS NULL OR ids.id = ?5)
    SELECT json_group_array(id) FILTER (WHERE wanted),
           json_group_array(id) FILTER (
               WHERE held AND NOT lapsed AND (NOT wanted OR withdrawal_revision > ?3)),
           json_group_array(id) FILTER (
               WHERE wanted AND (NOT held OR stage = 'sending' OR revision > ?3) AND NOT EXISTS (
                   SELECT 1 FROM refusals WHERE customer = id AND unit = ?1 AND reason = '{FULL}')),
           json_group_array(id) FILTER (
               WHERE stage = 'leaving' OR stage = 'rostered' AND speaks
                     OR held AND wanted AND voice_revision > ?4)
    FROM people"""


@dataclass(frozen=True)
class Difference:
    """Between the site and what a unit has confirmed. The sets hold customers' ids."""

    unit: UnitRecord
    customer: int | None  # if only they were compared
    wanted: set[int]
    withdrawn: set[int]  # it may admit them as the site no longer does
    missing: set[int]  # it lacks their latest codes or terms
    voices: set[int]  # it lacks their latest voice, or still holds that of one who has left

    @property
    def order(self) -> bool:
        """Whether it lacks a lockdown, or the end of one."""
        return self.unit.ordered > self.unit.obeyed

    @property
    def rules(self) -> bool:
        """Whether it lacks any of who may come and when."""
        unit = self.unit
        hours = unit.doubted is not None or unit.changed > unit.rostered
        return bool(hours or self.withdrawn or self.missing)

    @property
    def access(self) -> bool:
        """Whether it lacks any of that, all of which is quick to deliver."""
        return self.order or self.rules

    @property
    def files(self) -> bool:
        """Whether it lacks voices or settings, which may be slow."""
        return bool(self.voices) or self.unit.changed > self.unit.synced

    @property
    def pending(self) -> bool:
        """Whether it lacks anything that decides on the customer, or else anything at all."""
        if not self.customer:
            return self.access or self.files
        lacking = self.withdrawn or self.missing or self.voices & self.wanted
        return bool(lacking) or self.unit.doubted is not None


@dataclass
class Report:
    """How the units stand on one customer, or on the whole site. Each list holds their names."""

    current: list[str] = field(default_factory=list)
    still_open: list[str] = field(default_factory=list)  # lack something that takes access away
    waiting: list[str] = field(default_factory=list)  # lack something else
    admitting: list[str] = field(default_factory=list)  # are current, and let the customer in
    refusing: dict[str, str] = field(default_factory=dict)  # should admit them and cannot, and why

    @property
    def behind(self) -> list[str]:
        return sorted(self.still_open + self.waiting)

    @property
    def text(self) -> str:
        return f"In force at {', '.join(self.current)}." if self.current else ""

    @property
    def warnings(self) -> list[str]:
        said = [f"{unit} refuses them, as {why}." for unit, why in self.refusing.items()]
        if units := ", ".join(self.still_open):
            said.append(f"NOT YET at {units}: access there is as before, {_UNTIL}")
        if units := ", ".join(self.waiting):
            said.append(f"Not yet at {units}: this waits {_UNTIL}")
        return said


_UNTIL = "until the unit is connected and has confirmed it (`host sync` or `host serve`)."


class Doors:
    def __init__(
        self, database: Database, audit: Audit, config: Config, units: Units, voices: Voices
    ) -> None:
        self._database = database
        self._audit = audit
        self._config = config
        self._units = units
        self._voices = voices

    # What is wanted.

    def lock_down(self, units: Sequence[UnitRecord], by: str | None = None) -> None:
        """Have them admit nobody, and any board that takes their place, until a release."""
        self._order(units, True, by)

    def release(self, units: Sequence[UnitRecord], by: str | None = None) -> None:
        """End a lockdown or a hold. It unlocks nothing, so it may wait for a unit that is away."""
        self._order(units, False, by)

    def _order(self, units: Sequence[UnitRecord], lockdown: bool, by: str | None) -> None:
        expect(units, Sequence, "The units", "a list")
        numbers, by = [unit_id(unit) for unit in units], self.asker(by)
        if not units:
            raise VoxlatchError("That concerns no unit, so nothing was done: look again.")
        action = f"{'Locked down' if lockdown else 'Released'} {some(u.name for u in units)}"
        with self._audit.change(action) as revision:
            for number in numbers:
                self._database.run(
                    """UPDATE units SET lockdown = ?, ordered = ?, ordered_by = ?, held_until = NULL
                       WHERE id = ?""",
                    *(lockdown, revision, by, number),
                )

    def asker(self, by: str | None) -> str:
        """Who gives an order, for the unit's log."""
        expect(by, str | None, "Who asks", "text")
        by = self._audit.who if by is None else by
        if not by.strip():
            raise VoxlatchError("The log needs to know who asks: give --by a name.")
        return printable(by.strip())

    # The difference.

    def compare(self, unit: UnitRecord, about: Done | Customer | None = None) -> Difference:
        """All that is said of a unit, and all that is sent to it, follows from this."""
        customer = about.id if isinstance(about, Customer) else about.customer if about else None
        with self._database.transaction("DEFERRED"):
            unit = self._units.with_id(unit_id(unit)) or unit
            state = unit.id, time.time(), unit.rostered, unit.synced, customer
            [sets] = self._database.run(_COMPARISON, *state)
        return Difference(unit, customer, *(set(json.loads(ids)) for ids in sets))

    def software(self) -> str:
        """A marker that changes when an update of Voxlatch makes units out of date."""
        return f"{VERSION} {self._voices.model().hex()}"

    def is_behind(self, unit: UnitRecord) -> bool:
        lacks = self.compare(unit)
        return lacks.access or lacks.files or lacks.unit.software != self.software()

    def by_customer(self) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
        """For each customer's id: the units that should admit them, and those that are behind."""
        admitting, behind = defaultdict(list), defaultdict(list)
        for lacks in map(self.compare, self._units.all()):
            for customer in lacks.wanted:
                admitting[customer].append(lacks.unit.name)
            unsure = lacks.wanted if lacks.unit.doubted is not None else set()
            for customer in lacks.withdrawn | lacks.missing | lacks.voices | unsure:
                behind[customer].append(lacks.unit.name)
        return admitting, behind

    def report(self, about: Done | Customer | None = None, visit: bool = False) -> Report:
        """On a change, a customer or the whole site. With `visit`, on their visitor's code."""
        report = Report()
        with self._database.transaction("DEFERRED"):
            for unit in self._units.all():
                lacks = self.compare(unit, about)
                if lacks.withdrawn or unit.doubted is not None:
                    report.still_open.append(unit.name)
                elif lacks.pending:
                    report.waiting.append(unit.name)
                else:
                    report.current.append(unit.name)
            if isinstance(about, Customer):
                self._add_admissions(report, about, visit or about.visitor)
        return report

    def lacking(self, lacks: Difference) -> str:
        """In words, what waits for a unit that is behind."""

        def people(ids: set[int]) -> str:
            sql = "SELECT name FROM customers WHERE id IN (SELECT value FROM json_each(?))"
            names = self._database.column(sql, json.dumps([*ids]))
            erased = [f"{len(ids) - len(names)} erased"] * (len(ids) > len(names))
            return " and ".join([some(names)] * bool(names) + erased)

        if lacks.unit.doubted is not None:
            return "The site was restored, so whom it admits is not known."
        said = [f"It STILL ADMITS, as before: {people(lacks.withdrawn)}."] * bool(lacks.withdrawn)
        if waiting := (lacks.missing | lacks.voices & lacks.wanted) - lacks.withdrawn:
            said.append(f"It lacks the latest for {people(waiting)}.")
        return " ".join(said) or "It lacks the latest orders, hours, settings or voices."

    def late_orders(self, units: Iterable[UnitRecord]) -> dict[str, str]:
        """A warning for each of those that has yet to confirm its lockdown or its release."""
        now = (self._units.with_id(unit_id(unit)) or unit for unit in units)
        late = [unit for unit in now if unit.ordered > unit.obeyed]
        return {
            unit.name: f"{unit.name} is NOT YET in lockdown: the order waits {_UNTIL}"
            if unit.lockdown
            else f"{unit.name} is not yet released: the order waits {_UNTIL}"
            for unit in late
        }

    def _add_admissions(self, report: Report, customer: Customer, visit: bool) -> None:
        state = customer.state(times.today(self._config.zone()))
        if state not in _ADMITTED_STATES and not (visit and state == "waiting"):
            return
        for unit in self._units.admitting(customer, visit):
            if unit.ordered > unit.obeyed:  # it may or may not be in lockdown
                if unit.name in report.current:
                    report.current.remove(unit.name)
                    report.waiting.append(unit.name)
            elif why := self._objection(unit, customer, visit):
                report.refusing[unit.name] = why
            elif unit.name in report.current:
                report.admitting.append(unit.name)
        report.current = [name for name in report.current if name not in report.refusing]

    def _objection(self, unit: UnitRecord, customer: Customer, visit: bool) -> str:
        if unit.lockdown:
            return "it is in lockdown"
        sql = "SELECT reason FROM refusals WHERE customer = ? AND unit = ?"
        own = (UNSUITED, LOCKED_OUT) if not customer.visitor else ()
        for reason in self._database.column(sql, customer.id, unit.id):
            if reason not in (own if visit else (NO_ROOM_TO_LEND, USED_UP)):
                return _WHY[reason]
        if (
            customer.has_voice
            and not visit
            and (parts := self._config.needs(unit) - customer.parts)
        ):
            return f"they have enrolled no {min(parts)}"
        sends_cards = unit.kind == "door" and self._config.values(unit)["output"] != "relay"
        needs_card = sends_cards and customer.card is None and not (visit and customer.invited)
        return "they have no card number" if needs_card else ""

    # What a unit confirms.

    def note(self, unit: UnitRecord, **status: object) -> None:
        """Store those columns of its status. None of this is a change to the site."""
        if any(getattr(unit, column) != value for column, value in status.items()):
            columns = ", ".join(f"{column} = ?" for column in status)
            sql = f"UPDATE units SET {columns} WHERE id = ?"
            self._database.run(sql, *status.values(), unit.id)

    def adopt_lockdown(self, unit: UnitRecord) -> None:
        """It is in one that this copy of the site never ordered, and only a release may end it."""
        with self._database.transaction():
            if self._units.with_id(unit.id) == unit:  # or it has been given an order meanwhile
                self.lock_down([unit], "the unit")
                self._database.run("UPDATE units SET obeyed = ordered WHERE id = ?", unit.id)

    def note_sending(self, unit: UnitRecord, customers: Iterable[int]) -> None:
        """From now on it may admit them, even if it never confirms that."""
        self._database.run(
            """INSERT INTO holdings SELECT ?, value, 'sending' FROM json_each(?) WHERE 1
               ON CONFLICT (unit, customer) DO UPDATE SET stage = 'sending'
               WHERE stage = 'leaving'""",
            *(unit.id, json.dumps([*customers])),
        )

    def note_obeyed(self, unit: UnitRecord) -> None:
        sql = "UPDATE units SET obeyed = ordered WHERE id = ? AND ordered = ? AND lockdown = ?"
        self._database.run(sql, unit.id, unit.ordered, unit.lockdown)

    def _number(self, revision: tuple[int, bytes]) -> int:
        if not self._database.has_revision(revision[1]):
            raise VoxlatchError("The site was restored during the sync: run the command again.")
        return revision[0]

    def note_roster(
        self, unit: UnitRecord, customers: Iterable[int], revision: tuple[int, bytes]
    ) -> None:
        """It has stored the roster and timetable of that revision, which hold these customers."""
        with self._database.transaction():
            self._database.run(
                """UPDATE holdings SET stage = CASE
                       WHEN customer NOT IN (SELECT value FROM json_each(?2)) THEN 'leaving'
                       WHEN stage = 'sending' THEN 'rostered' ELSE stage END WHERE unit = ?1""",
                *(unit.id, json.dumps([*customers])),
            )
            self.note(unit, rostered=self._number(revision), doubted=None)

    def note_files(
        self, unit: UnitRecord, customers: Iterable[int], revision: tuple[int, bytes]
    ) -> None:
        """It has the settings of that revision, and the voices of these customers alone."""
        listed = "customer IN (SELECT value FROM json_each(?2))"
        run, values = self._database.run, (unit.id, json.dumps([*customers]))
        with self._database.transaction():
            here = "unit = ?1 AND stage ="
            run(
                f"UPDATE holdings SET stage = 'whole' WHERE {here} 'rostered' AND {listed}", *values
            )
            run(f"DELETE FROM holdings WHERE {here} 'leaving' AND NOT {listed}", *values)
            now, number = int(time.time()), self._number(revision)
            self.note(unit, synced=number, synced_time=now, software=self.software())

    def note_refusals(self, unit: UnitRecord, reason: str, customers: Iterable[int]) -> None:
        """These, and no others, are turned away there for that reason."""
        run = self._database.run
        with self._database.transaction():
            run("DELETE FROM refusals WHERE unit = ? AND reason = ?", unit.id, reason)
            run(
                """INSERT INTO refusals SELECT id, ?, ? FROM customers
                   WHERE id IN (SELECT value FROM json_each(?))""",
                *(unit.id, reason, json.dumps([*customers])),
            )
