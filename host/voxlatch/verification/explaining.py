"""Works out, for its picture, why a try got the verdict that it did. It decides nothing."""

from voxlatch_unit.speech.reference import Reference

from ..audio import Samples
from ..site import Customer, Site
from ..speech import Decision, method_of, model_file
from ..speech.default import Default
from ..speech.default.explaining import match
from .picture import Part, Try

_NOTES = {
    "": "",
    "voice": "The voice is too unlike the enrolled one.",
    "incomplete": "Part of the phrase is missing or changed.",
    "wrong length": "No part of it is like the whole phrase.",
    "no-answer": "That was the phrase, but the digits did not follow.",
    "wrong-digits": "Those are not the digits asked for.",
    "replay": "This very sound has been heard before.",
}


def explained(
    site: Site, customer: Customer | None, samples: Samples, decision: Decision, title: str
) -> Try:
    """The decision must be against their reference as it was enrolled."""
    reason = decision.reason or ("" if decision.accepted else "voice")
    note = _NOTES.get(reason, f"{reason.replace('-', ' ').capitalize()}.")
    method, parts = method_of(model_file(site.config.method())), []
    if customer and decision.score is not None and isinstance(method, Default):
        reference = Reference(method.design, site.voices.reference(customer.id), b"")
        enrolled = [method.analyse(take).frames for take in site.voices.takes(customer.id)]
        frames = method.analyse(samples).frames
        found = match(method.design, method.unpack(reference), frames, decision.score, enrolled)
        parts = [Part("The enrolled phrase", found)] if found else []
    shares = parts[0].match.shares if parts else {}
    return Try(
        title, note, decision.accepted, decision.score, decision.threshold, samples, parts, shares
    )
