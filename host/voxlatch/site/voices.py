"""Customers' takes, and the references built from them."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from ..errors import BadTakesError
from .config import Config
from .database import Database

if TYPE_CHECKING:
    from ..audio import Recording, Samples
    from ..speech import Enrolment

T = TypeVar("T")
_OTHERS = 20  # the latest customers that an enrolment is compared with


class Voices:
    """Imports the signal processing only when it is used, so that listing stays quick."""

    def __init__(self, database: Database, config: Config) -> None:
        self._database = database
        self._config = config

    def model(self) -> bytes:
        """A short hash of the model in use."""
        from ..speech import model_file

        return hashlib.sha256(model_file(self._config.method())).digest()[:8]

    def takes(self, customer: int) -> list["Samples"]:
        from ..audio.bands import from_pcm

        sql = "SELECT samples, rate FROM takes WHERE customer = ? ORDER BY id"
        return [from_pcm(*row) for row in self._database.run(sql, customer)]

    def narrowband(self) -> list[str]:
        """The names of those whose takes are all at 8 kHz. A door hears more than they hold."""
        return self._database.column(
            """SELECT name FROM customers JOIN takes ON customer = customers.id
               GROUP BY customer HAVING max(rate) = 8000 ORDER BY name"""
        )

    def separate(self, recordings: Sequence["Recording"]) -> list["Samples"]:
        """The takes in those recordings."""
        from ..audio import as_takes
        from ..speech import split

        method = self._config.method()
        return [take for samples in as_takes(recordings) for take in split(method, samples)]

    def learn(
        self, customer: int, takes: Sequence["Samples"] | None, keep: Callable[["Enrolment"], T]
    ) -> T:
        """Build a reference from those takes, or else their own, and `keep` it in a transaction.

        Building is slow, so it holds no lock, and is done again if what it used has changed.
        """
        from ..speech import enrol

        latest = """SELECT customer FROM takes WHERE customer != ?
                    GROUP BY customer ORDER BY max(id) DESC LIMIT ?"""
        while True:
            with self._database.transaction("DEFERRED"):
                own = self.takes(customer) if takes is None else takes
                ids = self._database.column(latest, customer, _OTHERS)
                others = {other: self.takes(other) for other in ids}
                method, state = self._config.method(), self._state([customer, *others])
            enrolment = enrol(method, own, others)
            with self._database.transaction():
                if (method, state) == (self._config.method(), self._state([customer, *others])):
                    return keep(enrolment)

    def _state(self, customers: list[int]) -> list[bytes | None]:
        """Changes when any of them is removed or enrolled again."""
        sql = "SELECT enrolment FROM customers WHERE id = ?"
        return [self._database.value(sql, customer) for customer in customers]

    def reference(self, customer: int) -> bytes:
        """Built again from the takes if the model has changed."""

        def keep(enrolment: "Enrolment") -> bytes:
            self.store(customer, enrolment)
            return enrolment.reference

        sql = "SELECT reference FROM voices WHERE customer = ? AND model = ?"
        try:
            stored = self._database.value(sql, customer, self.model())
            return stored or self.learn(customer, None, keep)
        except BadTakesError as error:
            name = self._database.value("SELECT name FROM customers WHERE id = ?", customer)
            raise BadTakesError(
                f"The takes of {name or 'a removed customer'} do not suit this model, so they are "
                "refused: enrol them again (`host enroll NAME --replace`)."
            ) from error

    def influences(self, customer: int) -> list[int]:
        """The others whose takes shaped their reference."""
        return self._database.column("SELECT other FROM influences WHERE customer = ?", customer)

    def store_takes(self, customer: int, takes: Sequence["Samples"]) -> None:
        from ..audio.bands import to_pcm

        for sound, rate in map(to_pcm, takes):
            sql = "INSERT INTO takes (customer, samples, rate) VALUES (?, ?, ?)"
            self._database.run(sql, customer, sound.tobytes(), rate)

    def store(self, customer: int, enrolment: "Enrolment") -> None:
        run = self._database.run
        run("DELETE FROM voices WHERE customer = ?", customer)
        run("INSERT INTO voices VALUES (?, ?, ?)", customer, self.model(), enrolment.reference)
        for other in enrolment.used:
            run("INSERT INTO influences VALUES (?, ?)", customer, other)

    def erase(self, customer: int, revision: int) -> None:
        """Drop their takes, and every reference that those helped to shape."""
        run = self._database.run
        influenced = "SELECT customer FROM influences WHERE other = ?"
        holding = f"SELECT unit FROM holdings WHERE customer IN ({influenced})"
        run(f"UPDATE units SET changed = ? WHERE id IN ({holding})", revision, customer)
        run(f"DELETE FROM voices WHERE customer IN ({influenced})", customer)
        run("DELETE FROM voices WHERE customer = ?", customer)
        run("DELETE FROM takes WHERE customer = ?", customer)
