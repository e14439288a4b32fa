"""Visitors' codes, and invitations to enrol."""

import time
from collections.abc import Sequence
from datetime import date

from voxlatch_unit.storage.roster import CODE_ONLY_DIGITS

from ... import times
from ...errors import VoxlatchError, expect
from ..rows import SELECT_CUSTOMERS, Customer, UnitRecord
from .terms import Admission

MOST_USES = 255


class Invitations(Admission):
    def visitors(self) -> list[Customer]:
        """Visitors, and customers who have been lent a visitor's code. The last to end is first."""
        sql = f"""{SELECT_CUSTOMERS} WHERE visitor OR visitor_ends > ? AND NOT visitor_enrols
                  ORDER BY visitor_ends DESC"""
        return [Customer.of(row) for row in self._database.run(sql, time.time())]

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
