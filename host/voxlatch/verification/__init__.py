"""Scores recordings against an enrolled customer, here or on a unit."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from voxlatch_unit.storage import voices

from .. import speech
from ..audio import Recording, as_samples, bands
from ..errors import VoxlatchError
from ..site import Customer, Site
from ..speech.digits import Digits, check_prompt
from ..sync import contents

if TYPE_CHECKING:
    from ..link import Unit


def verifier(
    site: Site, customer: Customer | str, unit: "Unit | None" = None, digits: str | None = None
) -> Callable[[Recording], speech.Decision]:
    """Of their phrase, or of an answer to those `digits`.

    A unit scores as its door would, with its strictness, its bandwidth and whatever it has learnt.
    """
    customer, part = site.customers.get(customer), "phrase" if digits is None else "digits"
    if digits is not None:
        check_prompt(digits)
    if not customer.has_voice:
        raise VoxlatchError(f"{customer.name} has no voice enrolled: there is nothing to score.")
    if part not in customer.parts:
        advice = "see `host enroll --help`" if digits else "give --digits"
        raise VoxlatchError(f"{customer.name} has enrolled no {part}: {advice}.")
    if unit is None:
        return _here(site, customer, digits)
    unit.check_firmware()
    record = site.units.of(unit)
    if customer not in site.units.customers(record):
        raise VoxlatchError(
            f"{record.name} does not admit {customer.name}: see `host change --help`."
        )
    if part not in site.config.asks(record):
        raise VoxlatchError(f"{record.name} asks for no {part}: leave out --port.")
    if digits:
        path, wanted = voices.digits_path_of(customer.id), contents.digits_record(site, customer)
    else:
        path, wanted = voices.path_of(customer.id), contents.reference_record(site, customer)
    if not unit.read(path).startswith(wanted):
        raise VoxlatchError(
            f"{record.name} lacks a good reference for {customer.name}: run `host sync`."
        )

    def score(recording: Recording) -> speech.Decision:
        samples = as_samples(recording)
        return unit.verify(
            customer.id, samples if unit.kind == "door" else bands.lower(samples), digits
        )

    return score


def _here(
    site: Site, customer: Customer, digits: str | None
) -> Callable[[Recording], speech.Decision]:
    strictness = site.config.values()["strictness"]
    if not digits:
        reference = site.voices.reference(customer.id)
        return partial(speech.verify, site.config.method(), reference, strictness=strictness)
    method, book = Digits(), site.digits.book(customer.id)
    return lambda said: method.answer(book, digits, [method.analyse(as_samples(said))], strictness)[
        0
    ]
