"""Who changed what, and who looked at a code."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..text import login
from .database import Database
from .rows import Customer

CONSENT = "Recorded consent to store the voice"


@dataclass(frozen=True)
class Entry:
    time: int
    who: str
    action: str
    name: str | None  # of the customer concerned, unless they have been erased


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.who = login()  # makes the changes
        self._nested = False

    @contextmanager
    def change(self, action: str, customer: Customer | None = None) -> Iterator[int]:
        """A change to the site, with its entry. One that is part of another has none of its own."""
        nested, self._nested = self._nested, True
        try:
            with self._database.change() as revision:
                yield revision
                if not nested:
                    self.note(self.who, action, customer)
        finally:
            self._nested = nested

    def note(self, who: str, action: str, customer: Customer | int | None = None) -> None:
        """The action must name no customer and hold no code, since nothing ever erases it."""
        number = customer.id if isinstance(customer, Customer) else customer
        sql = "INSERT INTO audit VALUES (NULL, ?, ?, ?, (SELECT id FROM customers WHERE id = ?))"
        self._database.run(sql, int(time.time()), who, action, number)

    def latest(
        self, most: int, skip: int = 0, customer: Customer | None = None, action: str | None = None
    ) -> list[Entry]:
        """The newest first."""
        rows = self._database.run(
            f"""SELECT audit.time, who, action, coalesce(customers.name, removed.name) FROM audit
                LEFT JOIN customers ON customers.id = audit.customer
                LEFT JOIN removed ON removed.customer = audit.customer
                WHERE {"audit.customer = ?1" if customer else "1"} AND (?2 IS NULL OR action = ?2)
                ORDER BY audit.id DESC LIMIT ?3 OFFSET ?4""",
            *(customer and customer.id, action, most, skip),
        )
        return [Entry(*row) for row in rows]
