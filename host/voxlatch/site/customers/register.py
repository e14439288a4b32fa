"""Finding, adding and renaming customers, and their codes."""

import secrets
import time
from typing import Any

from voxlatch_unit.storage.roster import CODE_DIGITS, CODE_ONLY_DIGITS

from ...errors import VoxlatchError
from ...text import suggestion
from .. import names
from ..config import Config
from ..database import Database
from ..digits import Digits
from ..groups import Groups
from ..rows import SELECT_CUSTOMERS, Customer
from ..voices import Voices


class Register:
    def __init__(
        self, database: Database, config: Config, voices: Voices, digits: Digits, groups: Groups
    ) -> None:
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
        parts = names.fold(words).split()[:10]
        in_name = " AND ".join(["1", *("instr(folded_name, ?)" for _ in parts)])
        where = f"NOT visitor AND (? IS NULL OR group_id = ?1) AND (card = ? OR {in_name})"
        values = group and self._groups.get(group)[0], words.strip(), *parts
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
                raise VoxlatchError(f"{name.name} has been removed: enrol them again.")
            return present
        customer = self.find(name)
        if customer is None:
            known = self._database.column("SELECT name FROM customers")
            advice = suggestion(name, known, "`host list` shows who is.")
            raise VoxlatchError(f"Nobody called {name} is enrolled: {advice}")
        return customer

    def add(self, name: str) -> Customer:
        """Add somebody who is not enrolled yet, and so is admitted nowhere."""
        with self._database.change() as revision:
            if known := self.find(name):
                raise VoxlatchError(f"Somebody is already called {known.name}: give another name.")
            return self._add(name, CODE_DIGITS, revision)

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

    def _update(self, customer: Customer | str, **values: Any) -> None:
        with self._database.change() as revision:
            values["revision"] = revision
            columns = ", ".join(f"{column} = ?" for column in values)
            sql = f"UPDATE customers SET {columns} WHERE id = ?"
            self._database.run(sql, *values.values(), self.get(customer).id)

    def reissue(self, customer: Customer | str, digits: int | None = None) -> None:
        """Give them a new code, and likewise for a duress code or a visitor's that they have."""
        with self._database.change():
            customer = self.get(customer)
            digits = digits or len(customer.code)
            self._update(customer, code=self._new_code(digits), reissued=int(time.time()))
            if customer.duress_code:
                self._update(customer, duress_code=self._new_code(digits))
            if customer.visitor_code:
                self._update(customer, visitor_code=self._new_code(CODE_ONLY_DIGITS))

    def set_duress(self, customer: Customer | str, wanted: bool) -> None:
        with self._database.change():
            customer = self.get(customer)
            code = customer.duress_code or self._new_code(len(customer.code))
            self._update(customer, duress_code=code if wanted else None)

    def reset_voice(self, customer: Customer | str) -> None:
        """Have units forget what they have learnt since the enrolment."""
        self._update(customer, enrolment=secrets.token_bytes(8))

    def rename(self, customer: Customer | str, name: str) -> None:
        with self._database.change():
            customer, namesake = self.get(customer), self.find(name)
            if namesake and namesake.id != customer.id:
                raise VoxlatchError(f"Somebody else is called {namesake.name}: give another name.")
            sql = "UPDATE customers SET name = ?, folded_name = ? WHERE id = ?"
            self._database.run(sql, names.tidy(name), names.fold(name), customer.id)
