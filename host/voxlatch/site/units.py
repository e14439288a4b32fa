"""The site's units: their names, whom each admits, and which are behind."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Protocol

from ..errors import VoxlatchError
from ..text import suggestion
from . import names
from .config import Config
from .database import Database
from .rows import SELECT_CUSTOMERS, Customer, UnitRecord, unit_id

# The customers whom unit ?1 admits at time ?3, where ?2 says whether it takes those enrolled for
# everywhere. It takes them anyway if their group has hours of its own there.
_ADMITTED = """
    SELECT id FROM customers
    WHERE id IN (SELECT customer FROM admissions WHERE unit = ?1
                 UNION SELECT id FROM customers WHERE ?2 AND everywhere = 1
                 UNION SELECT id FROM hours JOIN customers USING (group_id)
                       WHERE unit = ?1 AND everywhere = 1)
      AND (group_id IS NULL OR group_id IN (SELECT group_id FROM hours WHERE unit IN (0, ?1)))
      AND (enrolled OR visitor_ends > ?3)"""
_HELD = "SELECT customer FROM holdings WHERE unit = ?1"


class Attached(Protocol):
    """A unit at the end of a link."""

    hardware: str
    kind: str


class Units:
    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    def _select(self, condition: str = "1", *parameters: object) -> list[UnitRecord]:
        columns = ", ".join(UnitRecord.__dataclass_fields__)
        sql = f"SELECT {columns} FROM units WHERE hardware NOT NULL AND {condition} ORDER BY name"
        return [UnitRecord(*row) for row in self._database.run(sql, *parameters)]

    def all(self) -> list[UnitRecord]:
        return self._select()

    def find(self, name: str) -> UnitRecord | None:
        return next(iter(self._select("folded_name = ?", names.fold(name))), None)

    def get(self, name: str) -> UnitRecord:
        unit = self.find(name)
        if unit is None:
            advice = suggestion(name, (u.name for u in self.all()), "`host status` lists them.")
            raise VoxlatchError(f"The site has no unit called {name}: {advice}")
        return unit

    def with_id(self, number: int) -> UnitRecord | None:
        return next(iter(self._select("id = ?", number)), None)

    def with_hardware(self, hardware: str) -> UnitRecord | None:
        return next(iter(self._select("hardware = ?", hardware)), None)

    def of(self, unit: Attached) -> UnitRecord:
        """What the site knows of a connected unit."""
        if not self.with_hardware(unit.hardware):
            raise VoxlatchError("The unit was retired meanwhile: run `host sync` to take it back.")
        return self.register(unit.hardware, unit.kind)

    def register(self, hardware: str, kind: str, fresh: bool = False) -> UnitRecord:
        """The record of that board, made if it is new. A `fresh` one has begun its log again."""
        known = self.with_hardware(hardware)
        if known and known.kind == kind and not fresh:
            return known
        run = self._database.run
        with self._database.change() as revision:
            if not known:
                name = next(n for i in itertools.count(1) if not self.find(n := f"{kind}-{i}"))
                sql = "INSERT INTO units (name, folded_name, hardware, kind, changed)"
                run(f"{sql} VALUES (?, ?, ?, ?, ?)", name, name, hardware, kind, revision)
            run(
                "UPDATE units SET kind = ?, changed = ? WHERE hardware = ?",
                kind,
                revision,
                hardware,
            )
            if fresh:
                run("UPDATE units SET log_position = 0 WHERE hardware = ?", hardware)
        return self._select("hardware = ?", hardware)[0]

    def note_port(self, hardware: str, port: str) -> None:
        """USB tells which board is on a serial port, but nothing tells what is behind a URL."""
        url = port if "://" in port else None
        if self._select("hardware = ? AND url IS NOT ?", hardware, url):
            self._database.run("UPDATE units SET url = NULL WHERE url = ?", url)
            self._database.run("UPDATE units SET url = ? WHERE hardware = ?", url, hardware)

    def note_collected(self, unit: UnitRecord) -> None:
        now = int(time.time())
        if now // 60 != (unit.collected_time or 0) // 60:  # `follow` asks four times a second
            self._database.run("UPDATE units SET collected_time = ? WHERE id = ?", now, unit.id)

    def name(self, unit: UnitRecord, name: str) -> None:
        with self._database.change():
            namesake = self.find(name)
            if namesake and namesake.id != unit.id:
                raise VoxlatchError(
                    f"Another board is called {namesake.name}, so this one stays {unit.name}: "
                    "give another name, or --replace to put this board in its place."
                )
            sql = "UPDATE units SET name = ?, folded_name = ? WHERE id = ?"
            self._database.run(sql, names.tidy(name), names.fold(name), unit.id)

    def replace(self, old: UnitRecord, new: UnitRecord) -> None:
        """Give a new board the old one's name, customers and settings."""
        with self._database.change() as revision:
            own = """SELECT 1 FROM admissions WHERE unit = ?1
                     UNION SELECT 1 FROM hours WHERE unit = ?1
                     UNION SELECT 1 FROM settings WHERE unit = ?1"""
            if self._database.value(own, new.id):
                raise VoxlatchError(
                    f"This board is {new.name}, which has its own customers or settings: "
                    f"check the port, or run `host retire {new.name}` first."
                )
            self.retire(new)
            sql = "UPDATE units SET hardware = ?, kind = ?, changed = ?, log_position = ?"
            values = (new.hardware, new.kind, revision, new.log_position, old.id)
            self._database.run(f"{sql} WHERE id = ?", *values)

    def retire(self, unit: UnitRecord) -> None:
        """Forget a unit, all but its log."""
        with self._database.change():
            # No name has a control character, so this frees the old one and clashes with none.
            sql = "UPDATE units SET hardware = NULL, folded_name = char(0x7F) || id WHERE id = ?"
            self._database.run(sql, unit_id(unit))
            for table in ("admissions", "holdings", "hours", "settings"):
                self._database.run(f"DELETE FROM {table} WHERE unit = ?", unit.id)

    def mark_behind(self) -> None:
        with self._database.change() as revision:
            self._database.run("UPDATE units SET changed = ?", revision)

    def takes_everyone(self, unit: UnitRecord) -> bool:
        return self._config.values(unit)["admit"] == "everyone"

    def _admitting(self, unit: UnitRecord) -> tuple[int, bool, float]:
        return unit_id(unit), self.takes_everyone(unit), time.time()

    def customers(self, unit: UnitRecord) -> list[Customer]:
        sql = f"{SELECT_CUSTOMERS} WHERE id IN ({_ADMITTED}) ORDER BY id"
        rows = self._database.run(sql, *self._admitting(unit))
        return [Customer.of(row) for row in rows]

    def admitting(self, customer: Customer) -> list[UnitRecord]:
        return [unit for unit in self.all() if self._admits(unit, customer)]

    def asked_of(self, customer: Customer) -> set[str]:
        """The phrase, digits or both: all that the units which admit them ask for."""
        return {part for unit in self.admitting(customer) for part in self._config.asks(unit)}

    def _admits(self, unit: UnitRecord, customer: Customer) -> bool:
        return bool(
            self._database.value(f"{_ADMITTED} AND id = ?4", *self._admitting(unit), customer.id)
        )

    def listing(self, customer: Customer) -> list[UnitRecord]:
        """The units that were named for them with --at."""
        return self._select("id IN (SELECT unit FROM admissions WHERE customer = ?)", customer.id)

    def by_customer(self) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
        """For each customer's id: the units that admit them, and those that are behind on them."""
        admitting, behind = defaultdict(list), defaultdict(list)
        for unit in self.all():
            for customer in self._database.column(_ADMITTED, *self._admitting(unit)):
                admitting[customer].append(unit.name)
            for customer in self._behind_on(unit):
                behind[customer].append(unit.name)
        return admitting, behind

    def _behind_on(self, unit: UnitRecord) -> set[int]:
        admitted = set(self._database.column(_ADMITTED, *self._admitting(unit)))
        held = self.held(unit)
        changed = self._database.column("SELECT id FROM customers WHERE revision > ?", unit.synced)
        lapsed = f"""SELECT id FROM customers WHERE id IN ({_HELD})
                     AND NOT enrolled AND visitor_ends <= ?2 AND revision <= ?3"""
        held -= set(self._database.column(lapsed, unit.id, time.time(), unit.synced))  # it knows
        return admitted ^ held | admitted.intersection(changed)

    def is_behind(self, unit: UnitRecord, software: str) -> bool:
        outdated = unit.changed > unit.synced or unit.software != software
        return outdated or bool(self._behind_on(unit))

    def holding(self, customer: int) -> list[UnitRecord]:
        return self._select("id IN (SELECT unit FROM holdings WHERE customer = ?)", customer)

    def held(self, unit: UnitRecord) -> set[int]:
        """The ids of the customers who may be on the unit."""
        return set(self._database.column(_HELD, unit.id))

    def begin_sync(self, unit: UnitRecord, customers: Iterable[Customer]) -> None:
        """Record that the unit may hold these customers, even if the sync then fails."""
        for customer in customers:
            sql = "INSERT OR IGNORE INTO holdings (unit, customer) VALUES (?, ?)"
            self._database.run(sql, unit.id, customer.id)

    def end_sync(
        self,
        unit: UnitRecord,
        customers: Iterable[Customer],
        revision: int,
        software: str,
        reported: int,
    ) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM holdings WHERE unit = ?", unit.id)
            self.begin_sync(unit, customers)
            sql = "UPDATE units SET synced = ?, synced_time = ?, software = ?, log_reported = ?"
            values = (revision, int(time.time()), software, reported, unit.id)
            self._database.run(f"{sql} WHERE id = ?", *values)
