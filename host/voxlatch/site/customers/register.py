"""Finding and renaming customers, and their codes."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from voxlatch_unit.storage.roster import CODE_ONLY_DIGITS

from ...errors import VoxlatchError
from ...text import suggestion
from .. import names, searching
from ..audit import Audit
from ..config import Config
from ..database import Database
from ..digits import Digits
from ..doors import LOCKED_OUT, USED_UP
from ..groups import Groups
from ..rows import SELECT_CUSTOMERS, Customer, Done
from ..voices import Voices


class Register:
    def __init__(
        self,
        database: Database,
        audit: Audit,
        config: Config,
        voices: Voices,
        digits: Digits,
        groups: Groups,
    ) -> None:
        self._audit = audit
        self._database = database
        self._config = config
        self._voices = voices
        self._digits = digits
        self._groups = groups

    def all(self) -> list[Customer]:
        rows = self._database.run(f"{SELECT_CUSTOMERS} ORDER BY folded_name")
        return [Customer.of(row) for row in rows]

    def search(
        self, words: str, group: str | None, skip: int, most: int
    ) -> tuple[list[Customer], int]:
        """A page of customers, but no visitors, whose name or card number matches `words`.

        Gives how many there are in all, too.
        """
        self._database.connection.create_function("matches", 1, searching.matcher(words))
        where = (
            "NOT visitor AND (? IS NULL OR group_id = ?1) AND (card = ? OR matches(folded_name))"
        )
        values = group and self._groups.get(group)[0], words.strip()
        sql = f"{SELECT_CUSTOMERS} WHERE {where} ORDER BY folded_name LIMIT ? OFFSET ?"
        total = self._database.value(f"SELECT count(*) FROM customers WHERE {where}", *values)
        return [Customer.of(row) for row in self._database.run(sql, *values, most, skip)], total

    def with_id(self, number: int) -> Customer | None:
        rows = self._database.run(f"{SELECT_CUSTOMERS} WHERE id = ?", number)
        return Customer.of(rows[0]) if rows else None

    def find(self, name: str) -> Customer | None:
        rows = self._database.run(f"{SELECT_CUSTOMERS} WHERE folded_name = ?", names.fold(name))
        return Customer.of(rows[0]) if rows else None

    def get(self, name: Customer | str) -> Customer:
        """The customer of that name or, given a customer, their present state."""
        if isinstance(name, Customer):
            if not (present := self.with_id(name.id)):
                raise VoxlatchError(
                    f"{name.name} has been removed: add them anew, if they are to come."
                )
            return present
        customer = self.find(name)
        if customer is None:
            known = self._database.column("SELECT name FROM customers")
            advice = suggestion(name, known, "`host list` shows who is.")
            raise VoxlatchError(f"Nobody called {name} is enrolled: {advice}")
        return customer

    def _add(self, name: str, digits: int, revision: int) -> Customer:
        taken = (
            "SELECT 1 FROM customers WHERE id = ? UNION SELECT 1 FROM removed WHERE customer = ?"
        )
        number = 0
        while not number or self._database.value(taken, number, number):
            number = secrets.randbits(30)  # a small integer to MicroPython
        self._database.run(
            """INSERT INTO customers (id, name, folded_name, code, enrolment, enrolled, revision)
               VALUES (?, ?, ?, ?, x'', 0, ?)""",
            *(number, names.tidy(name), names.fold(name), self._new_code(digits), revision),
        )
        return self.get(name)

    def _new_code(self, digits: int) -> str:
        taken = "SELECT 1 FROM customers WHERE code = ?1 OR duress_code = ?1 OR visitor_code = ?1"
        while True:
            code = f"{secrets.randbelow(10**digits):0{digits}}"
            if not self._database.value(taken, code):
                return code

    def _update(self, customer: Customer, *marks: str, **values: Any) -> None:
        """`marks` are the kinds of change that it is. Each has a column MARK_revision."""
        with self._database.change() as revision:
            values |= {f"{mark}_revision": revision for mark in marks} | {"revision": revision}
            columns = ", ".join(f"{column} = ?" for column in values)
            sql = f"UPDATE customers SET {columns} WHERE id = ?"
            self._database.run(sql, *values.values(), customer.id)

    @contextmanager
    def _changing(self, customer: Customer | str, action: str) -> Iterator[Customer]:
        """A change to them, with its entry in the audit. Yields them as they now are."""
        with self._database.transaction():
            customer = self.get(customer)
            with self._audit.change(action, customer):
                yield customer

    def _forget_refusals(self, customer: Customer, reason: str) -> None:
        sql = "DELETE FROM refusals WHERE customer = ? AND reason = ?"
        self._database.run(sql, customer.id, reason)

    def reissue(self, customer: Customer | str, digits: int | None = None) -> Done:
        """Give them a new code, and likewise for a duress code or a visitor's that they have."""
        with self._changing(customer, "Issued a new code") as customer:
            digits = digits or len(customer.code)
            code, now = self._new_code(digits), int(time.time())
            self._update(customer, "withdrawal", "code", code=code, reissued=now)
            self._forget_refusals(customer, LOCKED_OUT)
            warnings = []
            if customer.duress_code:
                self._update(customer, duress_code=self._new_code(digits))
                warnings.append("Their duress code is replaced too: give them the new one.")
            if customer.visitor_code and not customer.visitor_enrols:
                self._update(customer, visitor_code=self._new_code(CODE_ONLY_DIGITS))
                self._forget_refusals(customer, USED_UP)
            if customer.visiting and not customer.visitor:
                warnings.append("Their visitor's code is replaced too: give them the new one.")
        return Done(f"{customer.name} has a new code.", customer.id, warnings)

    def set_duress(self, customer: Customer | str, wanted: bool) -> Done:
        action = "Issued a duress code" if wanted else "Removed the duress code"
        with self._changing(customer, action) as customer:
            if wanted:
                code = customer.duress_code or self._new_code(len(customer.code))
                self._update(customer, duress_code=code)
            else:
                self._update(customer, "withdrawal", duress_code=None)
        return Done(f"{customer.name} has {'a' if wanted else 'no'} duress code.", customer.id)

    def reset_voice(self, customer: Customer | str) -> Done:
        """Have units forget what they have learnt since the enrolment."""
        with self._changing(customer, "Reset the voice") as customer:
            self._update(customer, "voice", enrolment=secrets.token_bytes(8))
        return Done(f"The voice of {customer.name} is as it was enrolled.", customer.id)

    def rename(self, customer: Customer | str, name: str) -> Done:
        with self._changing(customer, "Changed the name") as customer:
            namesake = self.find(name)
            if namesake and namesake.id != customer.id:
                raise VoxlatchError(f"Somebody else is called {namesake.name}: give another name.")
            sql = "UPDATE customers SET name = ?, folded_name = ? WHERE id = ?"
            self._database.run(sql, names.tidy(name), names.fold(name), customer.id)
        return Done(f"{customer.name} is now called {names.tidy(name)}.", customer.id)
