"""When and where a customer is admitted."""

from collections.abc import Iterable, Sequence
from datetime import date
from numbers import Integral
from typing import Any, TypedDict, Unpack

from ... import times
from ...errors import VoxlatchError, expect
from ..rows import Customer, UnitRecord, unit_id
from .register import Register

CARD_LIMIT = 65535


class Terms(TypedDict, total=False):
    """What `enrol` and `set_terms` can set. None clears one, and one left out stays."""

    group: str | None
    first_day: date | None
    last_day: date | None
    card: int | None


def parse_card(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) <= CARD_LIMIT):
        raise VoxlatchError(f"{text} is no card number: give one from 0 to {CARD_LIMIT}.")
    return int(text)


def check_dates(first: date | None, last: date | None) -> None:
    for day in (first, last):
        expect(day, date | None, "A first or last day", "a date, or None")
        if day:
            times.check_day(day)
    if first and last and first.toordinal() > last.toordinal():
        raise VoxlatchError(f"Their first day, {first}, is after their last, {last}: change one.")


class Admission(Register):
    def check_terms(self, customer: Customer | None, terms: Terms) -> dict[str, Any]:
        """Refuse terms that they, or a new customer, cannot have. Gives the columns to store."""
        columns: dict[str, Any] = dict(terms)
        if unknown := columns.keys() - Terms.__annotations__.keys():
            raise VoxlatchError(f"A customer has no {min(unknown)}: see the API's manual.")
        days = {d: columns.get(d, getattr(customer, d, None)) for d in ("first_day", "last_day")}
        check_dates(*days.values())
        columns |= {name: day and f"{day:%Y-%m-%d}" for name, day in days.items()}
        if "group" in columns:
            group = columns.pop("group")
            columns["group_id"] = None if group is None else self._groups.get(group)[0]
        if (card := terms.get("card")) is not None:
            expect(card, Integral, "A card", "a number, or None")
            columns["card"] = parse_card(str(int(card)))
            sql = "SELECT name FROM customers WHERE card = ? AND id != ?"
            if holder := self._database.value(sql, int(card), customer.id if customer else 0):
                raise VoxlatchError(f"{holder} already has card {card}: give another.")
        return columns

    def set_terms(self, customer: Customer | str, **terms: Unpack[Terms]) -> None:
        with self._database.change():
            customer = self.get(customer)
            self._update(customer, **self.check_terms(customer, terms))

    def set_last_day(self, customer: Customer | str, day: date | None) -> None:
        self.set_terms(customer, last_day=day)

    def set_card(self, customer: Customer | str, card: int | None) -> None:
        self.set_terms(customer, card=card)

    def admit(
        self, customer: Customer | str, at: Sequence[UnitRecord], everywhere: bool = False
    ) -> None:
        """Admit them at those units, and perhaps at all that take everyone, and nowhere else."""
        expect(at, Iterable, "The units", "a list")
        with self._database.change():
            customer = self.get(customer)
            self._update(customer, everywhere=bool(everywhere))
            self._database.run("DELETE FROM admissions WHERE customer = ?", customer.id)
            for unit in at:
                sql = "INSERT OR IGNORE INTO admissions VALUES (?, ?)"
                self._database.run(sql, unit_id(unit), customer.id)

    def suspend(self, customer: Customer | str, suspended: bool = True) -> None:
        self._update(customer, suspended=bool(suspended))

    def resume(self, customer: Customer | str) -> None:
        """End a suspension, and a lockout."""
        with self._database.change():
            self.suspend(customer, False)
            self.pardon(customer)

    def pardon(self, customer: Customer | str) -> None:
        """Have units forget their failed tries."""
        with self._database.change():
            self._update(customer, pardons=(self.get(customer).pardons + 1) % 2**16)
