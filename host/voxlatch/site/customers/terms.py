"""When and where a customer is admitted."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from numbers import Integral
from typing import Any, TypedDict, Unpack

from voxlatch_unit.storage.roster import CODE_DIGITS

from ... import times
from ...errors import VoxlatchError, expect
from ...text import suggestion
from .. import admission
from ..doors import LOCKED_OUT
from ..rows import Customer, Done, UnitRecord, unit_id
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


def narrows(before: Customer, terms: Terms) -> bool:
    """Whether those terms may shut them out at some time that their present ones do not."""
    first, last = terms.get("first_day"), terms.get("last_day")
    return (
        terms.get("group") not in (None, before.group)
        or bool(first and first.toordinal() > (before.first_day or date.min).toordinal())
        or bool(last and last.toordinal() < (before.last_day or date.max).toordinal())
    )


class Admission(Register):
    def add(self, name: str, **terms: Unpack[Terms]) -> Customer:
        """Add somebody who is not enrolled yet, and so is admitted nowhere."""
        with self._database.change() as revision:
            if known := self.find(name):
                raise VoxlatchError(f"Somebody is already called {known.name}: give another name.")
            with self._changing(self._add(name, CODE_DIGITS, revision), "Added") as customer:
                self.set_terms(customer, **terms)
            return self.get(customer)

    def unchosen_group(self, name: str, terms: Terms) -> str:
        """A warning, if enrolling that name would make somebody who keeps no hours by accident."""
        known = self.find(name)
        if "group" in terms or (known and not known.visitor) or not self._groups.names():
            return ""
        others = self._database.column("SELECT name FROM customers WHERE NOT visitor")
        advice = suggestion(name, others, "give --group, which may be none.")
        return f"{name} is new and in no group, so is admitted at any hour: {advice}"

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

    def set_terms(self, customer: Customer | str, **terms: Unpack[Terms]) -> Done:
        """A visitor's last day is when their code ends, and may have a time."""
        with self._database.transaction():
            customer = self.get(customer)
            columns = self.check_terms(customer, terms)
            changed = ", ".join(_shown(name, value) for name, value in terms.items())
            marks = ["withdrawal"] * narrows(customer, terms)
            if customer.visitor and "last_day" in terms:
                ends = self._end_of_visit(customer, terms["last_day"])
                columns |= {"visitor_ends": ends, "last_day": None}
                marks = ["withdrawal"] * (ends < customer.visitor_ends or "group" in terms)
            with (
                self._audit.change(f"Changed {changed or 'nothing'}", customer),
                admission.losses(self._database, customer.id) as losses,
            ):
                self._update(customer, *marks, **columns)
        return Done(f"Changed {changed or 'nothing'}.", customer.id, losses)

    def _end_of_visit(self, visitor: Customer, until: date | None) -> int:
        if not visitor.visitor_code:
            raise VoxlatchError(
                f"The code of {visitor.name} was cancelled: issue another (`host visitor NAME`)."
            )
        if not until:
            raise VoxlatchError("A visitor's code must expire: give it a last day.")
        return times.seconds_ahead(until, self._config.zone())

    def set_last_day(self, customer: Customer | str, day: date | None) -> Done:
        return self.set_terms(customer, last_day=day)

    def set_card(self, customer: Customer | str, card: int | None) -> Done:
        return self.set_terms(customer, card=card)

    def admit(
        self, customer: Customer | str, at: Sequence[UnitRecord], everywhere: bool = False
    ) -> Done:
        """Admit them at those units, and perhaps at all that take everyone, and nowhere else."""
        expect(at, Iterable, "The units", "a list")
        with (
            self._changing(customer, "Changed the doors") as customer,
            admission.losses(self._database, customer.id) as losses,
        ):
            self._update(customer, everywhere=bool(everywhere))
            self._list("admissions", customer, at)
        return Done("Changed the doors.", customer.id, losses)

    def _list(self, table: str, customer: Customer, at: Sequence[UnitRecord]) -> None:
        self._database.run(f"DELETE FROM {table} WHERE customer = ?", customer.id)
        for unit in at:
            sql = f"INSERT OR IGNORE INTO {table} VALUES (?, ?)"
            self._database.run(sql, unit_id(unit), customer.id)

    def suspend(self, customer: Customer | str, suspended: bool = True) -> Done:
        with self._changing(customer, "Suspended" if suspended else "Resumed") as customer:
            self._update(customer, *["withdrawal"] * bool(suspended), suspended=bool(suspended))
        return Done(f"{customer.name} is {'' if suspended else 'not '}suspended.", customer.id)

    def resume(self, customer: Customer | str) -> Done:
        """End a suspension, and a lockout."""
        with self._changing(customer, "Resumed, and forgave failed tries") as customer:
            self.suspend(customer, False)
            self.pardon(customer)
        text = f"{customer.name} is not suspended, and their failed tries are forgiven."
        return Done(text, customer.id)

    def pardon(self, customer: Customer | str) -> Done:
        """Have units forget their failed tries."""
        with self._changing(customer, "Forgave failed tries") as customer:
            self._update(customer, pardons=(customer.pardons + 1) % 2**16)
            self._forget_refusals(customer, LOCKED_OUT)
        return Done(f"The failed tries of {customer.name} are forgiven.", customer.id)


def _shown(term: str, value: object) -> str:
    """For the audit, which keeps no card number, since that would outlast an erasure."""
    if term == "card":
        return "the card"
    value = f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value
    return f"the {term.replace('_', ' ')} to {value or 'none'}"
