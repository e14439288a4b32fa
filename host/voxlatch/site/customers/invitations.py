"""Visitors' codes, and invitations to enrol."""

import time
from collections.abc import Iterable, Sequence
from datetime import date

from voxlatch_unit.storage.roster import CODE_DIGITS, CODE_ONLY_DIGITS

from ... import times
from ...errors import VoxlatchError, expect
from ..audit import CONSENT
from ..doors import LOCKED_OUT, USED_UP
from ..rows import SELECT_CUSTOMERS, Customer, Done, UnitRecord, unit_id
from .terms import Admission

MOST_USES = 255
RECEPTION_DAYS = 7  # the longest that a receptionist's visitor may stay


class Invitations(Admission):
    def visitors(self) -> list[Customer]:
        """Visitors, and customers who have been lent a visitor's code. The last to end is first."""
        sql = f"""{SELECT_CUSTOMERS} WHERE visitor OR visitor_ends > ? AND NOT visitor_enrols
                  ORDER BY visitor_ends DESC"""
        return [Customer.of(row) for row in self._database.run(sql, time.time())]

    def invite(
        self,
        name: str,
        until: date,
        uses: int | None = None,
        at: Sequence[UnitRecord] = (),
        replace: bool = False,
        lend: bool = True,
        by_receptionist: bool = False,
    ) -> Customer:
        """Give a visitor, or if `lend` a customer, a new `visitor_code`, which opens by itself.

        A customer keeps their own code, and their hours, dates and doors hold for this one too.
        A line takes it only if `at` names that line. Only `replace` ends a code that still works.
        """
        ends = times.seconds_ahead(until, self._config.zone())
        expect(uses, int | None, "uses", "a number, or None")
        expect(at, Iterable, "The units", "a list")
        if uses is not None and not 1 <= uses <= MOST_USES:
            raise VoxlatchError(f"A code can have 1 to {MOST_USES} uses: give that, or no limit.")
        if by_receptionist and ends > time.time() + RECEPTION_DAYS * 86400:
            raise VoxlatchError(
                f"A receptionist's code lasts {RECEPTION_DAYS} days at most: "
                "give an earlier end, or ask a manager."
            )
        with self._database.change() as revision:
            if not (guest := self.find(name)):
                self._update(self._add(name, CODE_DIGITS, revision), visitor=True)
                guest = self.get(name)
            if not guest.visitor and (by_receptionist or not lend):
                # That code would stand in for their voice, at all of their doors.
                way = "ask a manager" if by_receptionist else "tick the box to lend them a code"
                raise VoxlatchError(f"{guest.name} is no visitor: give another name, or {way}.")
            live = guest.invited or (guest.visiting and not guest.used_up)
            if live and (by_receptionist or not replace):
                what = "an invitation" if guest.invited else "a visitor's code"
                way = "ask a manager to end it" if by_receptionist else "end it first"
                raise VoxlatchError(
                    f"{guest.name} has {what} that still works: give another name, "
                    f"or {way} (`host visitor NAME --replace`)."
                )
            with self._changing(guest, "Issued a visitor's code"):
                self._give_code(guest, ends, uses or 0, enrols=False)
                self._place(guest, at)
            return self.get(guest)

    def _place(self, guest: Customer, at: Sequence[UnitRecord]) -> None:
        if guest.visitor:  # one who comes again keeps nothing of their last visit's doors
            self.admit(guest, at, everywhere=not at)
        elif any(unit_id(unit) and unit.kind != "line" for unit in at):
            raise VoxlatchError(
                f"{guest.name} is a customer, whose own doors hold: name only telephone lines."
            )
        else:
            self._list("lent_lines", guest, at)

    def _give_code(self, guest: Customer, ends: int, uses: int, enrols: bool) -> None:
        if guest.suspended:
            raise VoxlatchError(
                f"{guest.name} is suspended: resume them first (`host change NAME --resume`)."
            )
        if guest.last_day and guest.last_day < times.today(self._config.zone()):
            raise VoxlatchError(
                f"The last day of {guest.name} has passed: change it (`host change NAME --until`)."
            )
        if guest.visitor_code:
            self.uninvite(guest)
        self._update(guest, "visitor", visitor_code=self._new_code(CODE_ONLY_DIGITS))
        self._update(guest, visitor_ends=ends, visitor_uses=uses, visitor_enrols=enrols)

    def invite_to_enrol(self, customer: Customer | str, until: date) -> Customer:
        """Give them a `visitor_code` that opens nothing, with which they enrol at a door.

        They have agreed to have their voice stored. It takes the place of any such code.
        """
        ends = times.seconds_ahead(until, self._config.zone())
        with self._changing(customer, "Issued an invitation") as customer:
            self._give_code(customer, ends, 0, enrols=True)
            self._update(customer, visitor=False)
            self._audit.note(self._audit.who, CONSENT, customer)
            return self.get(customer)

    def uninvite(self, customer: Customer | str) -> Done:
        """Cancel their visitor's code, or their invitation to enrol."""
        what = "invitation" if self.get(customer).visitor_enrols else "visitor's code"
        with self._changing(customer, f"Cancelled the {what}") as customer:
            self._update(customer, "withdrawal", visitor_code=None, visitor_ends=0, visitor_uses=0)
            self._list("lent_lines", customer, [])
            for reason in (USED_UP, LOCKED_OUT) if customer.visitor else (USED_UP,):
                self._forget_refusals(customer, reason)
        return Done(f"Cancelled the {what} of {customer.name}.", customer.id)
