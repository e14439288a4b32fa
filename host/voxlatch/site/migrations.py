"""Brings a site, or a backup, from any released format to the one in schema.sql.

To change the format, edit schema.sql and add a step to STEPS that makes the same change. All the
steps that a file needs run in one transaction, with foreign keys checked only at its end. A step
that has been released never changes.
"""

from collections.abc import Callable
from typing import Any

from . import names

Run = Callable[..., list[Any]]  # an SQL statement and its parameters, giving rows

_NUMBER = "INTEGER NOT NULL DEFAULT 0"


def _from_format_1(run: Run) -> None:
    """From 0.1.0 to 0.2.0, whose format is 7. Those between were never released."""
    for table, columns in {
        "removed": (f"time {_NUMBER}", "name TEXT", "folded_name TEXT"),
        "log": (f"after_removal {_NUMBER}", "threshold INTEGER"),
        "units": ("collected_time INTEGER", "url TEXT"),
        "customers": (
            *("first_day TEXT", "group_id INTEGER REFERENCES access_groups", f"visitor {_NUMBER}"),
            *("visitor_code TEXT", f"visitor_ends {_NUMBER}", f"visitor_uses {_NUMBER}"),
            *(f"visitor_enrols {_NUMBER}", f"reissued {_NUMBER}"),
        ),
    }.items():
        for column in columns:
            run(f"ALTER TABLE {table} ADD COLUMN {column}")
    for statement in _NEW_IN_FORMAT_7.split(";"):
        run(statement)
    run("UPDATE units SET collected_time = synced_time")
    _fold_again(run, "customers")  # names now match without their invisible characters
    _fold_again(run, "units", "hardware NOT NULL")


_NEW_IN_FORMAT_7 = """
CREATE TABLE access_groups (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, folded_name TEXT NOT NULL UNIQUE);
CREATE TABLE hours (
    group_id INTEGER NOT NULL REFERENCES access_groups ON DELETE CASCADE,
    unit INTEGER NOT NULL, hours TEXT NOT NULL, PRIMARY KEY (group_id, unit));
CREATE TABLE holidays (day TEXT NOT NULL PRIMARY KEY);
CREATE TABLE offered_takes (
    id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    unit INTEGER NOT NULL REFERENCES units, time INTEGER NOT NULL, samples BLOB NOT NULL,
    digits TEXT NOT NULL DEFAULT '');
CREATE TABLE marks (reader TEXT NOT NULL PRIMARY KEY, position INTEGER NOT NULL);
CREATE TABLE accounts (
    folded_name TEXT NOT NULL PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL,
    password_hash TEXT NOT NULL);
CREATE TABLE audit (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
    customer INTEGER);
CREATE TABLE fingerprints (
    id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    take INTEGER UNIQUE REFERENCES takes ON DELETE SET NULL, peaks BLOB NOT NULL);
CREATE TABLE digit_takes (
    id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
    digits TEXT NOT NULL, samples BLOB NOT NULL);
CREATE TABLE digit_books (
    customer INTEGER PRIMARY KEY REFERENCES customers ON DELETE CASCADE,
    model BLOB NOT NULL, book BLOB NOT NULL);
CREATE UNIQUE INDEX customers_by_visitor_code ON customers (visitor_code);
CREATE INDEX customers_by_group ON customers (group_id);
CREATE INDEX audit_by_customer ON audit (customer);
CREATE INDEX fingerprints_by_customer ON fingerprints (customer);
CREATE INDEX digit_takes_by_customer ON digit_takes (customer);
DROP INDEX log_by_customer;
CREATE INDEX log_by_customer ON log (customer, event, latest);
CREATE INDEX log_by_event ON log (event, latest);
CREATE INDEX log_by_unit ON log (unit, latest)"""


def _from_format_7(run: Run) -> None:
    """Lockdowns, what each unit has confirmed, and the rate of each take."""
    number, text = _NUMBER, "TEXT NOT NULL DEFAULT ''"
    for table in ("takes", "offered_takes", "digit_takes"):
        run(f"ALTER TABLE {table} ADD COLUMN rate INTEGER NOT NULL DEFAULT 8000")
    for what in ("withdrawal", "enrolment", "voice", "code", "visitor"):
        run(f"ALTER TABLE customers ADD COLUMN {what}_revision {number}")
    for column in (
        "board TEXT",
        *(f"lockdown {number}", f"ordered {number}", f"ordered_by {text}", f"obeyed {number}"),
        *(f"rostered {number}", "doubted INTEGER", "held_until INTEGER", f"offline {number}"),
        *(f"trouble {text}", "label BLOB", "next_label BLOB", "signal INTEGER"),
    ):
        run(f"ALTER TABLE units ADD COLUMN {column}")
    run("ALTER TABLE holdings ADD COLUMN stage TEXT NOT NULL DEFAULT 'whole'")
    run("""CREATE TABLE lent_lines (
               unit INTEGER NOT NULL REFERENCES units,
               customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
               PRIMARY KEY (unit, customer)) WITHOUT ROWID""")
    run("""CREATE TABLE refusals (
               customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
               unit INTEGER NOT NULL REFERENCES units, reason TEXT NOT NULL,
               PRIMARY KEY (customer, unit, reason)) WITHOUT ROWID""")
    run("ALTER TABLE log ADD COLUMN call INTEGER")
    run("CREATE TABLE preferences (name TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL)")
    run("UPDATE customers SET withdrawal_revision = revision, voice_revision = revision")
    # A line holds visitors' codes that it must now lose.
    run("UPDATE units SET rostered = CASE kind WHEN 'door' THEN synced ELSE 0 END")


def _fold_again(run: Run, table: str, condition: str = "1") -> None:
    """Of names that now match, the plainest stays, and the others get a number: "NAME (2)"."""
    rows = run(f"SELECT id, name FROM {table} WHERE {condition} ORDER BY length(name), id")
    run(f"UPDATE {table} SET folded_name = char(0x7F) || id WHERE {condition}")
    in_use = {names.fold(name) for _, name in rows}
    given = {""}
    for number, name in rows:
        if names.fold(name) in given:
            numbered = [f"{name[: names.LIMIT - 8]} ({n})" for n in range(2, len(rows) + 3)]
            name = next(new for new in numbered if names.fold(new) not in in_use | given)
        given.add(names.fold(name))
        sql = f"UPDATE {table} SET name = ?, folded_name = ? WHERE id = ?"
        run(sql, name, names.fold(name), number)


FORMAT = 8
STEPS: dict[int, Callable[[Run], None]] = {1: _from_format_1, 7: _from_format_7}
