"""Enrolling a customer's phrase, digits or code."""

import time
from collections.abc import Sequence, Set
from functools import partial
from typing import TYPE_CHECKING, Unpack

from voxlatch_unit.storage.roster import CODE_DIGITS, CODE_ONLY_DIGITS

from ...errors import VoxlatchError
from .. import names
from ..doors import UNSUITED
from ..rows import Customer, UnitRecord
from .invitations import Invitations
from .terms import Terms

if TYPE_CHECKING:
    from ...audio import Recording, Samples
    from ...speech import Enrolment
    from ...speech.digits import DigitFile, Said

MOST_TAKES = 20


def check_count(takes: int) -> None:
    if not 2 <= takes <= MOST_TAKES:
        raise VoxlatchError(
            f"Enrolment needs 2 to {MOST_TAKES} recordings of the phrase, and these hold {takes}: "
            "five is best, with a second's pause between any in one file."
        )


class Enrolling(Invitations):
    def known(self, name: Customer | str) -> Customer | None:
        """Whom an enrolment is for, unless they are new."""
        return self.get(name) if isinstance(name, Customer) else self.find(names.tidy(name))

    def check_name(
        self, name: Customer | str, replace: bool, parts: Set[str] = frozenset()
    ) -> None:
        """A new customer needs a new name, and one who enrols again needs their own.

        `parts` are what is to be enrolled. Adding digits to a phrase replaces nothing, nor does
        the reverse.
        """
        known = self.get(name) if replace else self.known(name)
        if known and known.enrolled and not replace:
            if known.has_voice and parts and not parts & known.parts:
                return
            raise VoxlatchError(
                f"{known.name} is already enrolled: give another name, "
                "or --replace to enrol the same person again."
            )

    def enrol(
        self,
        name: Customer | str,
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
        if only digits are given, and the reverse. One who is removed meanwhile stays removed.
        """
        return self.enrol_and_predict(name, takes, at, replace, digits, **terms)[:2]

    def enrol_and_predict(
        self,
        name: Customer | str,
        takes: Sequence["Recording"] | None,
        at: Sequence[UnitRecord] = (),
        replace: bool = False,
        digits: Sequence["Said"] | None = None,
        **terms: Unpack[Terms],
    ) -> tuple[Customer, list[str], float | None]:
        """Also gives the per cent of their tries in quiet that would be refused, if known."""
        from ...speech.clustering import require_one_voice, require_one_voice_of_digits

        parts = {part for part, said in (("phrase", takes), ("digits", digits)) if said is not None}
        known = self.known(name)
        name = known or name  # by id from here on, whatever becomes of the name
        self.check_name(name, replace, parts)
        learnt = None if digits is None else (digits, self._digits.learn(digits))
        if learnt:
            require_one_voice_of_digits(learnt[1])
        keep = partial(self._enrol, name, at, replace, parts, terms, learnt)
        if takes is None:
            return keep([], None)
        separate = self._voices.separate(takes)
        check_count(len(separate))
        require_one_voice(separate)
        return self._voices.learn(known.id if known else 0, separate, partial(keep, separate))

    def _enrol(
        self,
        name: Customer | str,
        at: Sequence[UnitRecord],
        replace: bool,
        parts: Set[str],
        terms: Terms,
        learnt: tuple[Sequence["Said"], "DigitFile"] | None,
        takes: Sequence["Samples"],
        enrolment: "Enrolment | None",
    ) -> tuple[Customer, list[str], float | None]:
        digits = CODE_DIGITS if parts else CODE_ONLY_DIGITS
        with self._database.change() as revision:
            self.check_name(name, replace, parts)
            customer = self.known(name)
            unchosen = self.unchosen_group(customer.name if customer else str(name), terms)
            warnings = [unchosen] if unchosen else []
            customer = customer or self._add(str(name), digits, revision)
            what = " and ".join(sorted(parts, reverse=True)) or "a code that opens by itself"
            with self._changing(customer, f"Enrolled {what}"):
                if "phrase" in parts or (customer.has_voice and not parts):
                    self._voices.erase(customer.id, revision)
                    self.reset_voice(customer)
                if enrolment:
                    warnings += self._keep_voice(customer, takes, enrolment)
                if learnt:
                    warnings += self._keep_digits(customer, *learnt)
                if not parts:
                    self._digits.erase(customer.id)
                    self._database.run("DELETE FROM fingerprints WHERE customer = ?", customer.id)
                warnings += self._admit_enrolled(customer, digits, at, terms)
            return self.get(customer), warnings, enrolment.rejects if enrolment else None

    def _admit_enrolled(
        self, customer: Customer, digits: int, at: Sequence[UnitRecord], terms: Terms
    ) -> list[str]:
        warnings = []
        if len(customer.code) != digits:
            self.reissue(customer, digits)
            if customer.enrolled:
                warnings.append(f"Their old code no longer works: the new one has {digits} digits.")
        if customer.visitor_code and (customer.visitor or customer.visitor_enrols):
            self.uninvite(customer)
        self._database.run("DELETE FROM offered_takes WHERE customer = ?", customer.id)
        marks = ["voice"] * (digits == CODE_DIGITS) + ["enrolment"] * (not customer.enrolled)
        self._update(customer, *marks, enrolled=int(time.time()), visitor=False)
        self._forget_refusals(customer, UNSUITED)
        if terms:
            self.set_terms(customer, **terms)
        if at:
            self.admit(customer, at)
        self.pardon(customer)
        return warnings

    def _keep_digits(
        self, customer: Customer, said: Sequence["Said"], digit_file: "DigitFile"
    ) -> list[str]:
        self._digits.store(customer.id, said, digit_file)
        return digit_file.warnings + [
            f"Take {sum(s.digits == said[n].digits for s in said[: n + 1])} of "
            f"{said[n].digits} was left out: {fault}."
            for n, fault in sorted(digit_file.left_out.items())
        ]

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
