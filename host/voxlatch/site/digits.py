"""Customers' recordings of digits, and the digit files (ten digits' templates) built from them."""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..errors import BadTakesError
from .database import Database

if TYPE_CHECKING:
    from ..speech.digits import DigitFile, Said


class Digits:
    """Imports the signal processing only when it is used, so that listing stays quick."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def takes(self, customer: int) -> list["Said"]:
        from ..audio.bands import from_pcm
        from ..speech.digits import Said

        sql = "SELECT digits, samples, rate FROM digit_takes WHERE customer = ? ORDER BY id"
        rows = self._database.run(sql, customer)
        return [Said(digits, from_pcm(*sound)) for digits, *sound in rows]

    def learn(self, takes: Sequence["Said"]) -> "DigitFile":
        """Build the digit templates. It is slow, so call it outside a transaction."""
        from ..speech.digits import DigitEnroller

        return DigitEnroller().digit_file(takes)

    def digit_file(self, customer: int) -> bytes:
        """Built again from the takes if the model has changed."""
        sql = "SELECT book FROM digit_books WHERE customer = ? AND model = ?"
        if stored := self._database.value(sql, customer, _model()):
            return stored
        name_and_state = "SELECT name, revision FROM customers WHERE id = ?"
        with self._database.transaction("DEFERRED"):
            takes, before = self.takes(customer), self._database.run(name_and_state, customer)
        try:
            digit_file = self.learn(takes)
        except BadTakesError as error:
            raise BadTakesError(
                f"The digits of {before[0][0] if before else 'a removed customer'} do not suit "
                "this model, so they are refused: enrol them again (`host enroll NAME --replace`)."
            ) from error
        with self._database.transaction():
            if self._database.run(name_and_state, customer) == before:
                self._keep(customer, digit_file)
        return digit_file.data

    def store(self, customer: int, takes: Sequence["Said"], digit_file: "DigitFile") -> None:
        from ..audio.bands import to_pcm

        self.erase(customer)
        sql = "INSERT INTO digit_takes (customer, digits, samples, rate) VALUES (?, ?, ?, ?)"
        for digits, samples in takes:
            sound, rate = to_pcm(samples)
            self._database.run(sql, customer, digits, sound.tobytes(), rate)
        self._keep(customer, digit_file)

    def _keep(self, customer: int, digit_file: "DigitFile") -> None:
        sql = "INSERT OR REPLACE INTO digit_books VALUES (?, ?, ?)"
        self._database.run(sql, customer, _model(), digit_file.data)

    def erase(self, customer: int) -> None:
        self._database.run("DELETE FROM digit_takes WHERE customer = ?", customer)
        self._database.run("DELETE FROM digit_books WHERE customer = ?", customer)


def _model() -> bytes:
    """A short hash of all that a digit file depends on, but for the takes."""
    from ..speech import model_file
    from ..speech.digits import shipped_calibration

    return hashlib.sha256(model_file("default") + repr(shipped_calibration()).encode()).digest()[:8]
