"""The site's units: their names, and whom each admits."""

import itertools
import time
from dataclasses import replace
from typing import Any, Protocol

from ..errors import VoxlatchError
from ..text import suggestion
from . import names
from .admission import ADMITTED, TAKES_VISITOR_CODE
from .audit import Audit
from .config import Config
from .database import Database
from .rows import SELECT_CUSTOMERS, Customer, Done, UnitRecord, unit_id


class Attached(Protocol):
    """A unit at the end of a link."""

    hardware: str
    kind: str
    description: dict[str, Any]


class Units:
    def __init__(self, database: Database, audit: Audit, config: Config) -> None:
        self._audit = audit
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
        record, board = self.register(unit.hardware, unit.kind), unit.description.get("board")
        if board not in (None, record.board):
            self._database.run("UPDATE units SET board = ? WHERE id = ?", board, record.id)
        return replace(record, board=board or record.board)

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
            if fresh and known:
                self._note_empty(known)
        return self._select("hardware = ?", hardware)[0]

    def _note_empty(self, unit: UnitRecord) -> None:
        """Its board is new or erased, so nothing that it confirmed stands."""
        run = self._database.run
        run(
            """UPDATE units SET synced = 0, rostered = 0, doubted = NULL, held_until = NULL,
                   obeyed = CASE WHEN lockdown THEN 0 ELSE ordered END WHERE id = ?""",
            unit.id,
        )
        for table in ("holdings", "refusals"):
            run(f"DELETE FROM {table} WHERE unit = ?", unit.id)

    def note_port(self, hardware: str, port: str, label: bytes | None = None) -> None:
        """USB tells which board is on a serial port, but nothing tells what is behind a URL.

        On Wi-Fi, `label` is that of the one key that speaks for it from now on.
        """
        url = port if "://" in port else None
        if self._select("hardware = ? AND (url, label) IS NOT (?, ?)", hardware, url, label):
            with self._database.transaction():
                self._database.run("UPDATE units SET url = NULL WHERE url = ?", url)
                self._database.run(
                    """UPDATE units SET url = ?, label = ?, next_label = NULL, signal = NULL
                       WHERE hardware = ?""",
                    *(url, label, hardware),
                )

    def note_next_label(self, hardware: str, label: bytes) -> None:
        """Until it is heard from again, it may have either key."""
        sql = "UPDATE units SET next_label = ? WHERE hardware = ? AND label NOT NULL"
        self._database.run(sql, label, hardware)

    def callers(self) -> dict[bytes, str]:
        """The boards that may call over Wi-Fi, by the labels of their keys."""
        sql = "SELECT hardware, label, next_label FROM units WHERE hardware NOT NULL"
        return {label: row[0] for row in self._database.run(sql) for label in row[1:] if label}

    def note_collected(self, unit: UnitRecord) -> None:
        now = int(time.time())
        if now // 60 != (unit.collected_time or 0) // 60:  # `follow` asks four times a second
            self._database.run("UPDATE units SET collected_time = ? WHERE id = ?", now, unit.id)

    def name(self, unit: UnitRecord, name: str) -> None:
        with self._audit.change(f"Named the unit {names.tidy(name)}"):
            namesake = self.find(name)
            if namesake and namesake.id != unit.id:
                raise VoxlatchError(
                    f"Another board is called {namesake.name}, so this one stays {unit.name}: "
                    "give another name, or --replace to put this board in its place."
                )
            sql = "UPDATE units SET name = ?, folded_name = ? WHERE id = ?"
            self._database.run(sql, names.tidy(name), names.fold(name), unit.id)

    def replace(self, old: UnitRecord, new: UnitRecord) -> None:
        """Give a new board the old one's name, customers, settings and any lockdown."""
        with self._audit.change(f"Replaced the board of {old.name}") as revision:
            own = """SELECT 1 FROM admissions WHERE unit = ?1
                     UNION SELECT 1 FROM hours WHERE unit = ?1
                     UNION SELECT 1 FROM settings WHERE unit = ?1"""
            if self._database.value(own, new.id):
                raise VoxlatchError(
                    f"This board is {new.name}, which has its own customers or settings: "
                    f"check the port, or run `host retire {new.name}` first."
                )
            self.retire(new)
            self._database.run(
                """UPDATE units SET hardware = ?, kind = ?, board = ?, url = ?, log_position = ?,
                       changed = ?, next_label = NULL, signal = NULL,
                       label = (SELECT label FROM units WHERE id = ?) WHERE id = ?""",
                *(new.hardware, new.kind, new.board, new.url, new.log_position, revision),
                *(new.id, old.id),
            )
            self._note_empty(old)

    def retire(self, unit: UnitRecord) -> Done:
        """Forget a unit, all but its log."""
        number = unit_id(unit)
        with self._audit.change(f"Retired {unit.name}"):
            # No name has a control character, so this frees the old one and clashes with none.
            sql = "UPDATE units SET hardware = NULL, folded_name = char(0x7F) || id WHERE id = ?"
            self._database.run(sql, number)
            for table in ("admissions", "lent_lines", "hours", "settings"):
                self._database.run(f"DELETE FROM {table} WHERE unit = ?", number)
            self._note_empty(unit)
        return Done(f"Forgot {unit.name}. It still opens until its jumper erases it.")

    def takes_everyone(self, unit: UnitRecord) -> bool:
        return self._config.values(unit)["admit"] == "everyone"

    def customers(self, unit: UnitRecord) -> list[Customer]:
        """Those whom it should admit, less any visitor's code that it should not take."""
        sql = f"""SELECT *, visitor_code IS NULL OR {TAKES_VISITOR_CODE} AS whole
                  FROM ({SELECT_CUSTOMERS} WHERE id IN ({ADMITTED})) AS customers ORDER BY id"""
        return [
            Customer.of(row)
            if row["whole"]
            else replace(Customer.of(row), visitor_code=None, visitor_ends=0)
            for row in self._database.run(sql, unit_id(unit), time.time())
        ]

    def admitting(self, customer: Customer, visit: bool = False) -> list[UnitRecord]:
        """The units that should admit them or, with `visit`, their visitor's code."""
        sql = f"{ADMITTED} AND id = ?3 AND {TAKES_VISITOR_CODE if visit else 1}"
        return [u for u in self.all() if self._database.value(sql, u.id, time.time(), customer.id)]

    def asked_of(self, customer: Customer) -> set[str]:
        """The phrase, digits or both: all that the units which admit them ask for."""
        return {part for unit in self.admitting(customer) for part in self._config.asks(unit)}

    def invited_for(self, customer: Customer) -> set[str]:
        """The parts that their invitation records: those that they lack, or else all."""
        asked = self.asked_of(customer) or set(self._config.asks())
        return asked - customer.parts or asked

    def listing(self, customer: Customer) -> list[UnitRecord]:
        """The units that were named for them with --at."""
        return self._select("id IN (SELECT unit FROM admissions WHERE customer = ?)", customer.id)

    def held(self, unit: UnitRecord) -> set[int]:
        """The ids of the customers who may be in its roster."""
        sql = "SELECT customer FROM holdings WHERE unit = ? AND stage != 'leaving'"
        return set(self._database.column(sql, unit.id))
