"""Adds and changes thousands of customers in a few statements, so that nothing waits for it.

The rows are made ready before the site is locked. The caller has checked them against the site, and
stores them only if that has not changed since.
"""

import json
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from voxlatch_unit.storage.roster import CODE_DIGITS

from .. import names
from ..database import Database

_COPIED = "card, first_day, last_day, group_id, everywhere, suspended"


@dataclass(frozen=True)
class Row:
    id: int | None  # None for somebody new, who then waits for their enrolment
    name: str
    card: int | None
    first_day: date | None
    last_day: date | None
    group: str | None
    everywhere: bool
    suspended: bool
    listed: Collection[str] | None  # units' names, or None to leave those as they are
    withdraws: bool


def prepare(database: Database, rows: Iterable[Row]) -> None:
    ids = _unused(
        lambda: secrets.randbits(30),
        [0, *database.column("SELECT id FROM customers UNION SELECT customer FROM removed")],
    )
    codes = _unused(
        lambda: f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}",
        database.column("SELECT code FROM customers UNION SELECT duress_code FROM customers"),
    )
    groups = {row[0]: row[1] for row in database.run("SELECT name, id FROM access_groups")}

    def values(row: Row) -> tuple[Any, ...]:
        days = (day and day.isoformat() for day in (row.first_day, row.last_day))
        return (
            *((row.id, None) if row.id else (next(ids), next(codes))),
            *(row.name, names.fold(row.name), row.card, *days, groups.get(row.group)),
            *(row.everywhere, row.suspended, row.withdraws),
            None if row.listed is None else json.dumps([*row.listed]),
        )

    database.run("DROP TABLE IF EXISTS temp.bulk")
    database.run(
        f"""CREATE TEMP TABLE bulk (
                id INTEGER PRIMARY KEY, code, name, folded_name, {_COPIED}, withdraws, listed)"""
    )
    sql = f"INSERT INTO bulk VALUES ({', '.join('?' * 12)})"
    database.connection.executemany(sql, map(values, rows))


def store(database: Database, revision: int) -> None:
    run, among = database.run, "id IN (SELECT id FROM bulk WHERE code IS NULL)"
    run(f"UPDATE customers SET card = NULL WHERE {among}")  # first, as two may swap theirs
    run(
        f"""UPDATE customers SET revision = ?1, ({_COPIED}, withdrawal_revision) = (
                SELECT {_COPIED}, CASE WHEN withdraws THEN ?1 ELSE withdrawal_revision END
                FROM bulk WHERE id = customers.id) WHERE {among}""",
        revision,
    )
    new = f"id, code, name, folded_name, {_COPIED}"
    run(
        f"""INSERT INTO customers ({new}, enrolment, enrolled, revision)
            SELECT {new}, x'', 0, ? FROM bulk WHERE code NOT NULL""",
        revision,
    )
    run("DELETE FROM admissions WHERE customer IN (SELECT id FROM bulk WHERE listed NOT NULL)")
    run(
        """INSERT INTO admissions SELECT units.id, bulk.id FROM bulk, json_each(listed)
           JOIN units ON units.name = value AND hardware NOT NULL"""
    )


def _unused(draw: Callable[[], Any], used: Iterable[Any]) -> Iterator[Any]:
    taken = set(used)
    while True:
        if (value := draw()) not in taken:
            taken.add(value)
            yield value
