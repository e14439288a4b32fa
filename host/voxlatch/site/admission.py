"""Whom the site admits at each unit, in SQL, where ?1 is the unit and ?2 the time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..text import some
from .database import Database

_TAKES_EVERYONE = """(SELECT value FROM settings WHERE unit IN (0, ?1) AND name = 'admit'
                      ORDER BY unit DESC) IS NOT '"listed"'"""

# A caller could be anybody, so a line takes no invitation, and a visitor's code only if named.
TAKES_VISITOR_CODE = """((SELECT kind FROM units WHERE id = ?1) = 'door' OR NOT visitor_enrols AND (
    customers.id IN (SELECT customer FROM lent_lines WHERE unit = ?1)
    OR visitor AND customers.id IN (SELECT customer FROM admissions WHERE unit = ?1)))"""

# Those who are enrolled for everywhere are also taken where their group has hours of its own.
ADMITTED = f"""
    SELECT id FROM customers
    WHERE id IN (SELECT customer FROM admissions WHERE unit = ?1
                 UNION SELECT id FROM customers WHERE {_TAKES_EVERYONE} AND everywhere = 1
                 UNION SELECT id FROM hours JOIN customers USING (group_id)
                       WHERE unit = ?1 AND everywhere = 1)
      AND (group_id IS NULL OR group_id IN (SELECT group_id FROM hours WHERE unit IN (0, ?1)))
      AND (enrolled OR visitor_ends > ?2 AND {TAKES_VISITOR_CODE})"""


@contextmanager
def losses(database: Database, customer: int | None = None) -> Iterator[list[str]]:
    """Yields a list, which ends up with a warning for each unit that the block takes people off."""

    def admitted() -> dict[str, set[int]]:
        units = database.run("SELECT id, name FROM units WHERE hardware NOT NULL ORDER BY name")
        sql = f"{ADMITTED} AND (?3 IS NULL OR id = ?3)"
        return {name: set(database.column(sql, unit, now, customer)) for unit, name in units}

    now, warnings = time.time(), list[str]()
    before = admitted()
    yield warnings
    for unit, still in admitted().items():
        name_of = "SELECT name FROM customers WHERE id = ?"
        if lost := [database.value(name_of, number) for number in before[unit] - still]:
            warnings.append(f"{unit} will no longer admit {some(lost)}.")
