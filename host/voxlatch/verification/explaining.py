"""Works out, for its picture, why a try got the verdict that it did. It decides nothing."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from voxlatch_unit.speech import evidence
from voxlatch_unit.speech.answer import DigitFile
from voxlatch_unit.speech.reference import Reference

from ..audio import Samples
from ..audio.words import joined
from ..site import Customer, Site
from ..speech import Decision, method_of, model_file
from ..speech.default import Default
from ..speech.default.explaining import START, match
from ..speech.digits import Calibration, Cues, Digits, Heard, Said
from ..speech.phrase import Floats
from .picture import Part, Strip, Try

_NOTES = {
    "": "",
    "voice": "The voice is too unlike the enrolled one.",
    "incomplete": "Part of the phrase is missing or changed.",
    "wrong length": "No part of it is like the whole phrase.",
    "wrong-digits": "Those are not the digits asked for.",
    "digits": "The digits are others, or in another voice.",
    "no-answer": "No digits followed the phrase.",
    "replay": "This very sound has been heard before.",
}
# One for each of the ratios in voxlatch_unit.speech.evidence.
_OF_DIGITS = ("Similarity of the digits", "Doubt that it is one voice", "Doubt about the words")
_PHRASE = "The enrolled phrase"
_USUAL_ROUNDS = 3

Shares = dict[str, int]


class Answer(NamedTuple):
    """What was said to one prompt."""

    samples: Samples
    digits: str = ""
    with_phrase: bool = True


def explained(
    site: Site, customer: Customer | None, answers: Sequence[Answer], decision: Decision, title: str
) -> Try:
    """The decision must be against their voice as it was enrolled, before any adaptation."""
    reason = decision.reason or ("" if decision.accepted else "voice")
    strips, shares = [Strip(answer.samples) for answer in answers], Shares()
    method = method_of(model_file(site.config.method()))
    if customer and decision.score is not None and isinstance(method, Default):
        if answers[0].digits and customer.has_digits:
            strips, shares = _with_digits(site, customer, answers, decision.score)
        elif part := _phrase(
            site, customer, method, method.analyse(answers[0].samples).frames, decision.score
        ):
            strips[0], shares = Strip(answers[0].samples, [part]), part.match.shares
    if reason == "voice" and min(shares, key=shares.__getitem__, default="") in _OF_DIGITS:
        reason = "digits"
    note = _NOTES.get(reason, f"{reason.replace('-', ' ').capitalize()}.")
    return Try(title, note, decision.accepted, decision.score, decision.threshold, strips, shares)


def _phrase(
    site: Site, customer: Customer, method: Default, frames: Floats, score: int
) -> Part | None:
    reference = Reference(method.design, site.voices.reference(customer.id), b"")
    enrolled = [method.analyse(take).frames for take in site.voices.takes(customer.id)]
    found = match(method.design, method.unpack(reference), frames, score, enrolled)
    return Part(found, {_PHRASE: range(reference.states)}) if found else None


def _with_digits(
    site: Site, customer: Customer, answers: Sequence[Answer], score: int
) -> tuple[list[Strip], Shares]:
    method, digit_file = Digits(), site.digits.digit_file(customer.id)
    reference = site.voices.reference(customer.id) if answers[0].with_phrase else None
    takes = [method.analyse(answer.samples) for answer in answers]
    references = [reference, None]
    heard = [
        method.hear(own, digit_file, answer.digits, [take.frames])[0]
        for own, answer, take in zip(references, answers, takes, strict=False)
    ]
    paths = _scored_paths(heard, digit_file, score)
    strips, phrase_shares = [], {}
    for own, answer, take, cues in zip(references, answers, takes, paths, strict=False):
        parts = []
        for name, template, numbers in method.stretches(own, digit_file, answer.digits, take):
            frames = take.frames[numbers]
            if name != "phrase" and cues:
                voice = cues[evidence.VOICE]
                if found := match(method.design, template, frames, voice, numbers=numbers):
                    opened = DigitFile(method.design, memoryview(digit_file))
                    parts.append(Part(found, _states_of(name, opened)))
            elif name == "phrase" and (
                part := _phrase(site, customer, method, frames, heard[0].phrase or 0)
            ):
                parts, phrase_shares = [part], part.match.shares
        strips.append(Strip(answer.samples, parts))
    if not any(paths):  # the unit never came to the digits
        return strips, phrase_shares
    usual = _usual_cues(method, digit_file, site.digits.takes(customer.id), answers[0].digits)
    return strips, _shares(
        heard[0], method.calibration, phrase_shares, [*filter(None, paths)], usual
    )


def _scored_paths(heard: Sequence[Heard], digit_file: bytes, score: int) -> list[Cues | None]:
    """For each answer, the path through its digits that made that score, or else the first's best.

    The unit asks for more digits even when it will not count them.
    """
    so_far, paths = heard[0].evidence(digit_file), list[Cues | None]()
    for answer in heard:
        by_score = {so_far.weigh(cues): cues for cues in reversed(answer.paths)}
        best = by_score[max(by_score)] if by_score else None
        paths.append(by_score.get(score, None if paths else best))
        so_far.go_on()
    return paths


def _states_of(digits: str, digit_file: DigitFile) -> dict[str, range]:
    ends = [0, *accumulate(len(digit_file.states(digit)) for digit in digits)]
    return {digit: range(*ends[n : n + 2]) for n, digit in enumerate(digits)}


def _usual_cues(
    method: Digits, digit_file: bytes, enrolled: Sequence[Said], asked: str
) -> Cues | None:
    """Of their own enrolled digits."""
    single = {said.digits: said.samples for said in enrolled if len(said.digits) == 1}
    rounds = [said for said in enrolled if len(said.digits) > 1][:_USUAL_ROUNDS]
    if single.keys() >= set(asked):
        rounds = [Said(asked, joined([single[digit] for digit in asked]))]
    each = (
        method.paths(digit_file, r.digits, [method.analyse(r.samples).frames])[0] for r in rounds
    )
    best = [max(paths) for paths in each if paths]
    return tuple(np.mean(best, axis=0).astype(int).tolist()) if best else None


def _shares(
    first: Heard,
    calibration: Calibration,
    of_phrase: Shares,
    paths: Sequence[Cues],
    usual: Cues | None,
) -> Shares:
    """From the unit's own Evidence, whose score is the least of several ratios.

    The cues move that against a stranger, each in turn. Then each other ratio may lower the score.
    """
    shares: Shares = {}

    def note(words: str, phrase: int | None, answers: Sequence[Cues], ratios: int) -> None:
        kept = [(form[:ratios] * len(form))[: len(form)] for form in calibration.ratios]
        so_far = first._replace(phrase=phrase).evidence(calibration._replace(ratios=kept).pack())
        for cues in answers:
            score = so_far.weigh(cues)
            so_far.go_on()
        shares[words] = score - sum(shares.values())

    sums = dict(zip(of_phrase, accumulate(of_phrase.values()), strict=True))
    for words, phrase in (sums or {START: 0}).items():
        note(words, phrase, [usual or path for path in paths], 1)
    for ratios, words in enumerate(_OF_DIGITS, 1):
        note(words, first.phrase, paths, ratios)
    return shares
