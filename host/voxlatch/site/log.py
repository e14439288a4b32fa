"""The units' logs, as the site keeps them."""

import json
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from functools import partial
from typing import Any

from voxlatch_unit.storage import journal

from .. import times
from ..errors import VoxlatchError, expect
from . import names, searching
from .config import Config
from .customers import Customers
from .database import Database
from .rows import Customer, UnitRecord, unit_id

LOST = "lost"  # the unit overwrote entries before they were collected
SILENT = "silent"  # the service has heard nothing from a unit on Wi-Fi for a minute
EVENTS = (*journal.EVENTS, LOST, SILENT)
ALARMS = ("duress", "forced", "propped", "tamper", "locked-out", "crash", LOST, SILENT)
PUT_THROUGH = ("transfer", "operator")

_BETWEEN_CALLS = ("call", "boot", LOST)
_OF_A_CALL = (
    *("call", "invited", "duress", "accepted", "adapted", "refused", "locked-out"),
    *(*PUT_THROUGH, "hang-up"),
)
_SLICE = 20_000  # rows read at once, since a reader keeps every change to the site waiting
_SELECT = """SELECT log.id, log.time, units.name, event, coalesce(customers.name, removed.name),
                    score, reason, boot, uptime, after_removal, threshold, call
             FROM log {} CROSS JOIN units ON units.id = unit
             LEFT JOIN customers ON customers.id = log.customer
             LEFT JOIN removed ON removed.customer = log.customer"""


@dataclass(frozen=True)
class Event:
    time: datetime | None
    unit: str
    event: str
    name: str | None
    score: int | None
    reason: str
    boot: int
    uptime: int
    after_removal: bool  # the customer had been removed from the site, but not yet from the unit
    threshold: int | None
    call: int | None = None  # the same for all that happened in one call to a line

    @property
    def when(self) -> str:
        undated = f"boot {self.boot} + {self.uptime} s"
        return f"{self.time:%Y-%m-%d %H:%M:%S}" if self.time else undated

    def record(self) -> dict[str, Any]:
        """For JSON and spreadsheets."""
        return vars(self) | {"time": self.time and self.time.isoformat()}

    @classmethod
    def of(cls, row: sqlite3.Row, zone: times.Zone) -> "Event":
        _, time, *values, after_removal, threshold, call = row
        values += [bool(after_removal), threshold, call]
        return cls(time and times.local(time, zone), *values)


def table(events: Iterable[Event]) -> Iterator[list[Any]]:
    """A spreadsheet's rows."""
    yield [field.name for field in fields(Event)]
    for event in events:
        yield [*event.record().values()]


class Log:
    def __init__(self, database: Database, config: Config, customers: Customers) -> None:
        self._config = config
        self._database = database
        self._customers = customers

    def add(
        self, unit: UnitRecord, entries: list[dict[str, Any]], now: int, end: int
    ) -> list[Event]:
        """Store entries collected `now`, which reach up to number `end`."""
        latest = []
        for entry in reversed(entries):
            now = entry["date"] or now
            latest.append(now)
        with self._database.transaction():
            before, call = self.newest(), self._last_call(unit)
            removals = {row["customer"]: row for row in self._database.run("SELECT * FROM removed")}
            for entry, no_later in zip(entries, reversed(latest), strict=True):
                removal = removals.get(entry["customer"])
                if entry["event"] in _BETWEEN_CALLS:
                    call = self.newest() + 1 if entry["event"] == "call" else None
                self._database.run(
                    "INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    *(unit.id, entry["date"] or None, no_later, entry["boot"], entry["uptime"]),
                    entry["event"],
                    None if removal and not removal["name"] else entry["customer"] or None,
                    None if removal else entry["score"],
                    entry["reason"],
                    bool(removal and no_later >= removal["time"]),  # if undated: perhaps after
                    None if removal else entry.get("threshold"),
                    call if entry["event"] in _OF_A_CALL else None,
                )
            self._database.run("UPDATE units SET log_position = ? WHERE id = ?", end, unit.id)
            return self.events(after=before)

    def _last_call(self, unit: UnitRecord) -> int | None:
        """The one that may still have been going on when its log was last collected."""
        sql = f"""SELECT call FROM log INDEXED BY log_by_unit
                  WHERE unit = ? AND event IN {_BETWEEN_CALLS}
                  ORDER BY latest DESC, id DESC LIMIT 1"""
        return self._database.value(sql, unit.id) if unit.kind == "line" else None

    def newest(self) -> int:
        """A mark for `events(after=...)`."""
        return self._database.value("SELECT max(id) FROM log") or 0

    def events(self, *filters: Any, **named_filters: Any) -> list[Event]:
        """What `stream` gives, as a list."""
        return list(self.stream(*filters, **named_filters))

    def stream(
        self,
        customer: Customer | str | None = None,
        unit: UnitRecord | None = None,
        kinds: Sequence[str] = (),
        since: date | None = None,
        before: date | None = None,
        after: int | None = None,
        last: int | None = None,
        after_removal: bool = False,
        skip: int = 0,
        search: str = "",
    ) -> Iterator[Event]:
        """The events that pass all the filters given, oldest first, but for the newest `skip`.

        A customer's name also finds those who were removed with their name kept in the log.
        `search` takes the place of `customer`: a whole name, or else parts of any number of names.
        """
        expect(kinds, Iterable, "kinds", "a list of events' names")
        kinds = [kinds] if isinstance(kinds, str) else list(kinds)
        for kind in kinds:
            if kind not in EVENTS:
                raise VoxlatchError(f"There is no event called {kind}: use {', '.join(EVENTS)}.")
        expect(last, int | None, "last", "a number")
        zone = self._config.zone()
        ids = self._search(search) if search else self._ids(customer)
        filters: dict[str, Sequence[Any]] = {
            "log.customer IN (SELECT value FROM json_each(?))": [json.dumps(ids)] if ids else [],
            "unit = ?": [unit_id(unit)] if unit else [],
            "event IN ({})": kinds,
            "latest >= ?": [_seconds(since, zone)] if since else [],
            "latest < ?": [_seconds(before, zone)] if before else [],
            "log.id > ?": [] if after is None else [after],
            "after_removal = ?": [True] if after_removal else [],
        }
        given = [sql.format(",".join("?" * len(v))) for sql, v in filters.items() if v]
        # SQLite does not know which events are rare, and would sort a million rows to show fifty.
        rare = kinds and "accepted" not in kinds
        few = ids and self._have_few_events(ids)
        index = "customer" if few else "event" if rare else "unit" if unit else "time"
        way = f"INDEXED BY log_by_{index}" if after is None else "NOT INDEXED"
        read = partial(
            self._slices,
            f"{_SELECT.format(way)} WHERE {' AND '.join(['1', *given])}",
            [value for values in filters.values() for value in values],
            ("latest", "log.id") if after is None else ("log.id",),
        )
        most = sys.maxsize if last is None or last < 0 else last
        rows = reversed([*read("DESC", most, skip)]) if skip or most < sys.maxsize else read("ASC")
        return (Event.of(row, zone) for row in rows)

    def _slices(
        self,
        sql: str,
        values: list[Any],
        key: tuple[str, ...],
        direction: str,
        most: int = sys.maxsize,
        skip: int = 0,
    ) -> Iterator[sqlite3.Row]:
        """Each slice is a query of its own, which goes on from the last row of the one before."""
        order = f"ORDER BY {', '.join(f'{column} {direction}' for column in key)} LIMIT ? OFFSET ?"
        columns, beyond = ", ".join(key), "<" if direction == "DESC" else ">"
        rest = f"{sql} AND ({columns}) {beyond} (SELECT {columns} FROM log WHERE id = ?) {order}"
        rows = self._database.run(f"{sql} {order}", *values, min(most, _SLICE), skip)
        yield from rows
        while len(rows) == _SLICE and (most := most - _SLICE):
            rows = self._database.run(rest, *values, rows[-1][0], min(most, _SLICE), 0)
            yield from rows

    def unread(self, reader: str, most: int) -> list[tuple[int, Event]]:
        """The next events for that reader, in the order of collection, each with its mark."""
        sql = f"{_SELECT.format('')} WHERE log.id > ? ORDER BY log.id LIMIT ?"
        return self._numbered(sql, self.mark(reader), most)

    def unread_alarms(
        self, reader: str, most: int, order: str = "ASC", calls: bool = False
    ) -> list[tuple[int, Event]]:
        """With `calls`, also each call that was put through to somebody."""
        kinds = ALARMS + PUT_THROUGH * calls
        sql = f"""{_SELECT.format("")} WHERE log.id IN (
                      SELECT id FROM log INDEXED BY log_by_event WHERE event IN {kinds} AND id > ?
                      AND (event NOT IN {PUT_THROUGH} OR call NOT NULL)
                      ORDER BY id {order} LIMIT ?) ORDER BY log.id {order}"""
        return self._numbered(sql, self.mark(reader), most)

    def _numbered(self, sql: str, *parameters: Any) -> list[tuple[int, Event]]:
        zone = self._config.zone()
        return [(row[0], Event.of(row, zone)) for row in self._database.run(sql, *parameters)]

    def mark(self, reader: str) -> int:
        return self._database.value("SELECT position FROM marks WHERE reader = ?", reader) or 0

    def marks(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self._database.run("SELECT reader, position FROM marks")}

    def set_mark(self, reader: str, mark: int | None) -> None:
        """Even to an earlier event. None forgets the reader."""
        if mark is None:
            self._database.run("DELETE FROM marks WHERE reader = ?", reader)
        else:
            self._database.run("REPLACE INTO marks VALUES (?, ?)", reader, mark)

    def add_reader(self, reader: str) -> None:
        """Register a reader. A new one starts from now, and gets no earlier events."""
        self._database.run("INSERT OR IGNORE INTO marks VALUES (?, ?)", reader, self.newest())

    def mark_read(self, reader: str, mark: int) -> None:
        self.set_mark(reader, min(max(mark, self.mark(reader)), self.newest()))

    def refusals(
        self, since: date, fewest: int, share: float
    ) -> dict[int, tuple[Counter[str], int]]:
        """By the id of each customer refused that much: the reasons, and how many tries passed.

        Only tries since they were last enrolled count.
        """
        counted = "customer = customers.id AND latest >= max(?1, enrolled) AND event ="
        found: dict[int, tuple[Counter[str], int]] = {}
        for customer, accepted, reasons in self._database.run(
            f"""SELECT id, (SELECT count(*) FROM log WHERE {counted} 'accepted') AS accepted,
                       (SELECT json_group_array(reason) FROM log WHERE {counted} 'refused')
                FROM customers WHERE (SELECT count(*) >= max(?2, ?3 * (count(*) + accepted))
                                      FROM log WHERE {counted} 'refused')""",
            *(_seconds(since, self._config.zone()), fewest, share),
        ):
            found[customer] = Counter(json.loads(reasons)), accepted
        return found

    def replays(self, since: date) -> dict[str, int]:
        """The number of refused replays by customer's name, since their last new code."""
        sql = """SELECT name, count(*) FROM log JOIN customers ON customers.id = customer
                 WHERE event = 'refused' AND reason = 'replay' AND latest >= ? AND latest > reissued
                 GROUP BY customer ORDER BY folded_name"""
        rows = self._database.run(sql, _seconds(since, self._config.zone()))
        return {row[0]: row[1] for row in rows}

    def _search(self, words: str) -> list[int]:
        everybody = self._database.run(
            """SELECT id, folded_name FROM customers
               UNION ALL SELECT customer, folded_name FROM removed WHERE name NOT NULL"""
        )
        whole, matches = names.fold(words), searching.matcher(words)
        found = [number for number, name in everybody if name == whole]
        found = found or [number for number, name in everybody if matches(name)]
        if not found:
            raise VoxlatchError(f"Nobody's name has {words} in it: try a shorter part.")
        return found

    def _have_few_events(self, ids: list[int]) -> bool:
        sql = "SELECT 1 FROM log WHERE customer IN (SELECT value FROM json_each(?)) LIMIT ?, 1"
        return len(ids) == 1 or not self._database.value(sql, json.dumps(ids), _SLICE)

    def _ids(self, customer: Customer | str | None) -> list[int]:
        if not isinstance(customer, str):
            expect(customer, Customer | None, "A customer", "a Customer or a name")
            return [customer.id] if customer else []
        former = self._customers.former(customer)
        if former and not self._customers.find(customer):
            return former
        return [*former, self._customers.get(customer).id]


def _seconds(moment: date, zone: times.Zone) -> float:
    """A day with no time stands for its first moment."""
    expect(moment, date, "A time", "a date or a datetime")
    if not isinstance(moment, datetime):
        moment = times.midnight(moment, zone)
    return moment.timestamp()
