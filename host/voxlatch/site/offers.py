"""Takes that invited people have recorded by themselves. They admit nobody until approved."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import VoxlatchError
from .customers import Customers
from .database import Database
from .rows import Customer, UnitRecord

if TYPE_CHECKING:
    from ..speech.digits import Said


@dataclass(frozen=True)
class Offer:
    customer: int
    name: str
    unit: str
    time: int


class Offers:
    def __init__(self, database: Database, customers: Customers) -> None:
        self._database = database
        self._customers = customers

    def all(self) -> list[Offer]:
        rows = self._database.run(
            """SELECT customer, customers.name, units.name, time FROM offered_takes
               JOIN customers ON customers.id = customer JOIN units ON units.id = unit
               GROUP BY customer ORDER BY time"""
        )
        return [Offer(*row) for row in rows]

    def add(self, customer: Customer, unit: UnitRecord, takes: Sequence["Said"]) -> None:
        """This uses up the invitation that they began with. A take of the phrase has no digits."""
        from ..audio.bands import to_pcm

        with self._database.change():
            present = self._customers.get(customer)
            if present.visitor_code != customer.visitor_code:
                raise VoxlatchError("The invitation was cancelled meanwhile: invite them again.")
            self._customers.uninvite(customer)
            self.drop(customer)
            sql = """INSERT INTO offered_takes (customer, unit, time, samples, rate, digits)
                     VALUES (?, ?, ?, ?, ?, ?)"""
            now = int(time.time())
            for digits, samples in takes:
                sound, rate = to_pcm(samples)
                self._database.run(sql, customer.id, unit.id, now, sound.tobytes(), rate, digits)

    def takes(self, customer: Customer) -> list["Said"]:
        from ..audio.bands import from_pcm
        from ..speech.digits import Said

        sql = "SELECT digits, samples, rate FROM offered_takes WHERE customer = ? ORDER BY id"
        rows = self._database.run(sql, customer.id)
        return [Said(digits, from_pcm(*sound)) for digits, *sound in rows]

    def drop(self, customer: Customer) -> None:
        self._database.run("DELETE FROM offered_takes WHERE customer = ?", customer.id)
