"""Customers: enrolling, changing and erasing them."""

import secrets
import time
from collections.abc import Iterable, Sequence, Set
from datetime import date
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from voxlatch_unit.storage.roster import CODE_DIGITS, CODE_ONLY_DIGITS

from .. import times
from ..errors import VoxlatchError, expect
from ..text import suggestion
from . import names
from .config import Config
from .database import Database
from .digits import Digits
from .groups import Groups
from .rows import SELECT_CUSTOMERS, Customer, UnitRecord, unit_id
from .voices import Voices

if TYPE_CHECKING:
    from ..audio import Recording, Samples
    from ..speech import Enrolment
    from ..speech.digits import Book, Said

MOST_TAKES = 20
MOST_USES = 255
CARD_LIMIT = 65535


Whom = Customer | str | int


def check_count(takes: int) -> None:
    if not 2 <= takes <= MOST_TAKES:
        raise VoxlatchError(
            f"Enrolment needs 2 to {MOST_TAKES} recordings of the phrase, and these hold {takes}: "
            "five is best, with a second's pause between any in one file."
        )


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


class Customers:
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
        """A page of those, visitors apart, with those words in their name or that card number.

        Gives how many there are in all, too.
        """
        parts = names.fold(words).split()[:10]
        in_name = " AND ".join(["1", *("instr(folded_name, ?)" for _ in parts)])
        where = f"NOT visitor AND (? IS NULL OR group_id = ?1) AND (card = ? OR {in_name})"
        values = group and self._groups.get(group)[0], words.strip(), *parts
        sql = f"{SELECT_CUSTOMERS} WHERE {where} ORDER BY folded_name LIMIT ? OFFSET ?"
        total = self._database.value(f"SELECT count(*) FROM customers WHERE {where}", *values)
        return [Customer.of(row) for row in self._database.run(sql, *values, most, skip)], total

    def visitors(self) -> list[Customer]:
        """Visitors, and customers who have been lent a visitor's code. The last to end is first."""
        sql = f"""{SELECT_CUSTOMERS} WHERE visitor OR visitor_ends > ? AND NOT visitor_enrols
                  ORDER BY visitor_ends DESC"""
        return [Customer.of(row) for row in self._database.run(sql, time.time())]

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

    def removed(self) -> list[int]:
        """The ids of those who were erased, oldest first."""
        return self._database.column("SELECT customer FROM removed ORDER BY number")

    def former(self, name: str) -> list[int]:
        """The ids of those who were removed, and whom the log still calls by that name."""
        sql = "SELECT customer FROM removed WHERE folded_name = ?"
        return self._database.column(sql, names.fold(name))

    def check_name(self, name: str, replace: bool, parts: Set[str] = frozenset()) -> None:
        """A new customer needs a new name, and one who enrols again needs their own.

        `parts` are what is to be enrolled. Adding digits to a phrase replaces nothing, nor does
        the reverse.
        """
        names.tidy(name)
        if replace:
            self.get(name)
        elif (known := self.find(name)) and known.enrolled:
            if known.has_voice and parts and not parts & known.parts:
                return
            raise VoxlatchError(
                f"{known.name} is already enrolled: give another name, "
                "or --replace to enrol the same person again."
            )

    def enrol(
        self,
        name: str,
        takes: Sequence["Recording"] | None,
        at: Sequence[UnitRecord] = (),
        replace: bool = False,
        digits: Sequence["Said"] | None = None,
        **terms: Unpack[Terms],
    ) -> tuple[Customer, list[str]]:
        """Enrol their phrase from `takes`, their `digits`, or with neither a long code alone.

        Gives warnings too. A recording may hold several takes.

        A new customer is admitted everywhere unless `at` names units. One who is enrolled again
        keeps their code, terms and units, and so does one who was imported. They keep their phrase
        if only digits are given, and the reverse.
        """
        parts = {part for part, said in (("phrase", takes), ("digits", digits)) if said is not None}
        self.check_name(name, replace, parts)
        learnt = None if digits is None else (digits, self._digits.learn(digits))
        keep = partial(self._enrol, name, at, replace, parts, terms, learnt)
        if takes is None:
            return keep([], None)
        separate = self._voices.separate(takes)
        check_count(len(separate))
        known = self.find(name)
        return self._voices.learn(known.id if known else 0, separate, partial(keep, separate))

    def _enrol(
        self,
        name: str,
        at: Sequence[UnitRecord],
        replace: bool,
        parts: Set[str],
        terms: Terms,
        learnt: tuple[Sequence["Said"], "Book"] | None,
        takes: Sequence["Samples"],
        enrolment: "Enrolment | None",
    ) -> tuple[Customer, list[str]]:
        digits = CODE_DIGITS if parts else CODE_ONLY_DIGITS
        warnings = []
        with self._database.change() as revision:
            self.check_name(name, replace, parts)
            customer = self.find(name) or self._add(name, digits, revision)
            if parts != {"digits"}:
                self._voices.erase(customer.id, revision)
                self.reset_voice(customer)
            if enrolment:
                warnings = self._keep_voice(customer, takes, enrolment)
            if learnt:
                said, book = learnt
                self._digits.store(customer.id, said, book)
                warnings += book.warnings + [
                    f"Take {sum(s.digits == said[n].digits for s in said[: n + 1])} of "
                    f"{said[n].digits} was left out: {fault}."
                    for n, fault in sorted(book.left_out.items())
                ]
            if not parts:
                self._digits.erase(customer.id)
                self._database.run("DELETE FROM fingerprints WHERE customer = ?", customer.id)
            if len(customer.code) != digits:
                self.reissue(customer, digits)
                if customer.enrolled:
                    warnings.append(
                        f"Their old code no longer works: the new one has {digits} digits."
                    )
            if customer.visitor or customer.visitor_enrols:
                self.uninvite(customer)
            self._database.run("DELETE FROM offered_takes WHERE customer = ?", customer.id)
            self.set_terms(customer, **terms)
            if at:
                self.admit(customer, at)
            self._update(customer, enrolled=int(time.time()), visitor=False)
            self.pardon(customer)
            return self.get(customer), warnings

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

    def _keep_voice(
        self, customer: Customer, takes: Sequence["Samples"], enrolment: "Enrolment"
    ) -> list[str]:
        self._voices.store_takes(customer.id, takes)
        self._voices.store(customer.id, enrolment)
        name_of = "SELECT name FROM customers WHERE id = ?"
        return enrolment.warnings + [
            f"This voice and phrase could pass for those of {self._database.value(name_of, other)}:"
            " enrol again with another phrase."
            for other in sorted(enrolment.confusable)
        ]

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

    def add(self, name: str) -> Customer:
        """Somebody who waits for their enrolment, and is admitted nowhere until then."""
        with self._database.change() as revision:
            if known := self.find(name):
                raise VoxlatchError(f"Somebody is already called {known.name}: give another name.")
            return self._add(name, CODE_DIGITS, revision)

    def invite(
        self, name: str, until: date, uses: int | None = None, at: Sequence[UnitRecord] = ()
    ) -> Customer:
        """Give a visitor, or a customer, a new `visitor_code`, which opens by itself.

        A customer keeps their own code, and their hours, dates and units hold for this one too.
        """
        ends = times.seconds_ahead(until, self._config.zone())
        expect(uses, int | None, "uses", "a number, or None")
        if uses is not None and not 1 <= uses <= MOST_USES:
            raise VoxlatchError(f"A code can have 1 to {MOST_USES} uses: give that, or no limit.")
        with self._database.change():
            customer = self.find(name)
            if not customer:
                customer = self.add(name)
                self._update(customer, visitor=True)
            elif at and not customer.visitor:
                raise VoxlatchError(
                    f"{customer.name} is a customer, whose own units hold: leave out --at."
                )
            if at:
                self.admit(customer, at)
            code = self._new_code(CODE_ONLY_DIGITS)
            self._update(customer, visitor_code=code, visitor_ends=ends, visitor_uses=uses or 0)
            self._update(customer, visitor_enrols=False)
            return self.get(customer)

    def invite_to_enrol(self, customer: Customer | str, until: date) -> Customer:
        """Give them a `visitor_code` that opens nothing, with which they enrol at a door."""
        with self._database.change():
            self._update(self.invite(self.get(customer).name, until), visitor_enrols=True)
            self._update(customer, visitor=False)
            return self.get(customer)

    def uninvite(self, customer: Customer | str) -> None:
        """Cancel their visitor's code, or their invitation to enrol."""
        self._update(customer, visitor_code=None, visitor_ends=0, visitor_uses=0)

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

    def remove(self, whom: Whom | Iterable[Whom], keep_log: bool = False) -> None:
        """Erase customers, given as themselves, by name or by id, and leave no trace in the file.

        With `keep_log`, the log still names them. Removing that name again erases it there too.
        """
        several = isinstance(whom, Iterable) and not isinstance(whom, str | bytes)
        with self._database.change():
            people: list[Any] = list(whom) if several else [whom]  # type: ignore[arg-type]
            for number, name in [found for one in people for found in self._identify(one)]:
                self.erase(number, int(time.time()), name if keep_log else None)
        try:
            self._database.scrub()
        except (VoxlatchError, OSError) as error:
            raise VoxlatchError(
                "They are removed, but the disk is full or the site busy, so scraps may stay in "
                "its file: when that is mended, run `host backup` and `host restore`."
            ) from error

    def _identify(self, whom: Whom) -> list[tuple[int, str | None]]:
        """Ids, with the names that the site has for them. An id may come from another copy."""
        if isinstance(whom, str):
            if not self.find(whom) and (former := self.former(whom)):
                return [(number, whom) for number in former]
            whom = self.get(whom)
        number = whom.id if isinstance(whom, Customer) else whom
        expect(number, int, "A customer to remove", "a Customer, a name or an id")
        sql = """SELECT name FROM customers WHERE id = ?1
                 UNION SELECT name FROM removed WHERE customer = ?1"""
        return [(number, self._database.value(sql, number))]

    def erase(self, customer: int, when: int, kept_name: str | None) -> None:
        """Record a removal. The first gives its time, and a name once erased never comes back."""
        run = self._database.run
        with self._database.change() as revision:
            self._voices.erase(customer, revision)
            self._digits.erase(customer)
            run("DELETE FROM customers WHERE id = ?", customer)
            run(
                "INSERT OR IGNORE INTO removed VALUES (NULL, ?, ?, ?, ?)",
                *(customer, when, kept_name, kept_name and names.fold(kept_name)),
            )
            run("UPDATE log SET score = NULL, threshold = NULL WHERE customer = ?", customer)
            if not kept_name:
                run("UPDATE log SET customer = NULL WHERE customer = ?", customer)
                run("UPDATE audit SET customer = NULL WHERE customer = ?", customer)
                sql = "UPDATE removed SET name = NULL, folded_name = NULL WHERE customer = ?"
                run(sql, customer)
