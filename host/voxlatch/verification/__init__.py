"""Scores recordings against an enrolled customer, here or on a unit."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from voxlatch_unit.dialogue.digits import AFTER_PHRASE
from voxlatch_unit.storage import voices

from .. import speech
from ..audio import Recording, as_samples, bands
from ..errors import VoxlatchError
from ..site import Customer, Site
from ..speech.digits import Digits, check_prompt

if TYPE_CHECKING:
    from ..link import Unit


def verifier(
    site: Site, customer: Customer | str, unit: "Unit | None" = None, digits: str | None = None
) -> Callable[[Recording], speech.Decision]:
    """Of their phrase, of their phrase and then three `digits`, or of five digits alone.

    A unit scores as its door would, with its strictness, its bandwidth and whatever it has learnt.
    """
    customer, parts = site.customers.get(customer), {"phrase"}
    if digits is not None:
        check_prompt(digits)
        parts = {"phrase", "digits"} if len(digits) == AFTER_PHRASE else {"digits"}
    if not customer.has_voice:
        raise VoxlatchError(f"{customer.name} has no voice enrolled: there is nothing to score.")
    if lacking := parts - customer.parts:
        advice = "see `host enroll --help`" if digits else "give --digits"
        raise VoxlatchError(f"{customer.name} has enrolled no {min(lacking)}: {advice}.")
    reference = site.voices.reference(customer.id) if "phrase" in parts else None
    digit_file = site.digits.digit_file(customer.id) if digits else b""
    if unit is None:
        return _here(site, reference, digit_file, digits)
    unit.check_firmware()
    record = site.units.of(unit)
    if customer not in site.units.customers(record):
        raise VoxlatchError(
            f"{record.name} does not admit {customer.name}: see `host change --help`."
        )
    if unasked := parts - site.config.asks(record):
        raise VoxlatchError(f"{record.name} asks for no {min(unasked)}: leave out --port.")
    held = unit.read(voices.path_of(customer.id))
    if digit_file not in held or (reference or b"") not in held:
        raise VoxlatchError(
            f"{record.name} lacks a good reference for {customer.name}: run `host sync`."
        )
    from ..link import listening

    def score(recording: Recording) -> speech.Decision:
        samples = as_samples(recording)
        heard = samples if unit.kind == "door" else bands.lower(samples)
        return listening.verify(unit, customer.id, heard, digits)

    return score


def _here(
    site: Site, reference: bytes | None, digit_file: bytes, digits: str | None
) -> Callable[[Recording], speech.Decision]:
    strictness = site.config.values()["strictness"]
    if reference and not digits:
        return partial(speech.verify, site.config.method(), reference, strictness=strictness)
    method = Digits()

    def score(said: Recording) -> speech.Decision:
        take = method.analyse(as_samples(said))
        return method.answer(digit_file, digits or "", [take], strictness, reference)[0]

    return score
