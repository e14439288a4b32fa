"""Prompts, digit files and answers, without a unit around them."""

import struct
from collections import Counter
from itertools import combinations, starmap

import numpy as np
import pytest

from tests import digits as real
from tests.voices import decision
from voxlatch import audio
from voxlatch.audio.words import joined
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.errors import BadTakesError
from voxlatch.speech.digits import DIGITS, DigitEnroller, Digits, Said
from voxlatch.sync import capacity
from voxlatch_unit.dialogue.digits import Prompts
from voxlatch_unit.speech import Verifier
from voxlatch_unit.speech.answer import PATIENCE, Answer, DigitFile
from voxlatch_unit.speech.evidence import CALIBRATION, Evidence
from voxlatch_unit.speech.inputs import CEPSTRA
from voxlatch_unit.speech.model import REFERENCE_HEADER
from voxlatch_unit.speech.reference import FIELDS, MOST_STATES
from voxlatch_unit.speech.upper_band import UPPER_WIDTH
from voxlatch_unit.storage import fingerprints, records, voices

PROMPTS = "40917", "62853", "13579", "80246"


def accepted(digit_file, digits, samples):
    method = Digits()
    return method.answer(digit_file, digits, [method.analyse(samples)])[0].accepted


def test_prompts_are_even_and_far_from_recent_ones(monkeypatch):
    monkeypatch.setattr("os.urandom", np.random.default_rng(0).bytes)
    prompts = Prompts()
    drawn = [prompts.draw(5) for _ in range(1000)]
    assert all(len(set(digits)) == len(digits) == 5 for digits in drawn)
    for place in zip(*drawn, strict=True):
        assert Counter(place).keys() == set(DIGITS) and max(Counter(place).values()) < 140
    for (m, first), (n, second) in combinations(enumerate(drawn[:400]), 2):
        assert n - m > 100 or sum(map(str.__ne__, first, second)) >= 2


def test_more_digits_are_others_and_short_prompts_do_not_soon_come_again(monkeypatch):
    monkeypatch.setattr("os.urandom", np.random.default_rng(0).bytes)
    prompts, drawn = Prompts(), [""]
    for number in range(1000):
        drawn.append(prompts.draw(3, drawn[-1] * (number % 2)))
        assert len(set(drawn[-1] + drawn[-2] * (number % 2))) == 3 + 3 * (number % 2)
        assert drawn[-1] not in drawn[-21:-1]
    assert len(set(drawn)) > 500


def test_a_digit_file_fits_two_blocks_with_the_longest_phrase_and_its_states_are_aligned(speech):
    file = records.seal("reference", bytes(voices.ENROLMENT_SIZE), real.digit_file(speech))
    before = struct.calcsize(CALIBRATION) + struct.calcsize(REFERENCE_HEADER + FIELDS)
    template = MOST_STATES * (Digits().design.features + UPPER_WIDTH) + CEPSTRA
    longest = records.seal("reference", bytes(voices.ENROLMENT_SIZE + before + template))
    assert capacity.blocks(len(file)) == 1
    assert capacity.blocks(len(file + longest) + fingerprints.TRAILER_SIZE) == 2
    assert (records.HEADER_SIZE + voices.ENROLMENT_SIZE + before) % 4 == 0  # or the chip faults


def heard_by_a_unit(digit_file, digits, samples, reference=None, adaptation=b""):
    verifier = Verifier(Digits().design)
    evidence = Evidence(digit_file, bool(reference))
    evidence.phrase_threshold = verifier.begin(reference, b"", 1)
    fetched = memoryview(bytearray(digit_file)), memoryview(adaptation)
    verifier.begin_answer(Answer(verifier.matcher, evidence, digits, lambda: fetched), 1, 0)
    verifier.listener.endpointer.patience = PATIENCE
    any(starmap(verifier.hear, audio.blocks(samples)))
    return verifier


@pytest.mark.parametrize(
    ("phrase", "digits", "said", "pause", "reason"),
    [
        (0, 0, "483", 0, None),
        (0, 0, "483", 1.0, None),
        (0, 0, "489", 0.2, "wrong-digits"),
        (0, 0, "", 0, "no-answer"),
        (0, 1, "483", 0.2, ""),
        (1, 1, "483", 0.2, ""),
    ],
)
def test_the_host_scores_a_phrase_and_digits_as_the_unit_does(
    speech, phrase, digits, said, pause, reason
):
    method, digit_file, reference = Digits(), real.digit_file(speech), real.reference(speech)
    samples = real.answer(speech, said, digits, pause=pause, after=real.phrase(speech, phrase))
    found = decision(heard_by_a_unit(digit_file, "483", samples, reference))
    assert [found] == method.answer(
        digit_file, "483", [method.analyse(samples)], reference=reference
    )
    assert (found.accepted, found.reason) == (reason is None, reason or "")


@pytest.mark.parametrize("lost", range(0, 2400, 400))
def test_an_answer_is_scored_to_its_end_however_early_its_last_digit_stops(speech, lost):
    method, digit_file = Digits(), real.digit_file(speech)
    words = [audio.read(real.files(speech, 0, digit)[6]) for digit in "59601"]
    samples = joined([*words[:-1], words[-1][: len(words[-1]) - lost]])
    verifier = heard_by_a_unit(digit_file, "59601", samples)
    assert not verifier.matcher.rising
    assert [decision(verifier)] == method.answer(digit_file, "59601", [method.analyse(samples)])


def test_digits_adapt_to_the_customer_and_never_to_a_stranger(speech):
    digit_file, model = real.digit_file(speech), Digits().design
    enrolled = DigitFile(model, memoryview(digit_file))
    said = real.answer(speech, "483", after=real.phrase(speech))
    verifier = heard_by_a_unit(digit_file, "483", said, real.reference(speech))
    adapted = bytes(verifier.adapt())
    moved = np.frombuffer(adapted, np.uint8) != np.frombuffer(enrolled.template, np.uint8)
    states = np.flatnonzero(moved[: 80 * model.features].reshape(80, -1).any(axis=1))
    assert set(states // 8) == {4, 8, 3} and verifier.answer.learnt
    # A digit file that has somehow become a stranger's passes them, but the enrolled one does not.
    theirs = bytearray(DigitFile(model, memoryview(real.digit_file(speech, 1))).template)
    stranger = heard_by_a_unit(digit_file, "40917", real.answer(speech, "40917", 1), None, theirs)
    assert stranger.verdict().accepted and not stranger.adapt()


@pytest.mark.parametrize(
    ("said", "speaker", "pause"),
    [
        ("40917", 0, 0),
        ("40917", 0, 1.1),
        ("40317", 0, 0.2),
        ("4017", 0, 0.2),
        ("40971", 0, 0),
        ("40917", 1, 0.2),
    ],
)
def test_the_host_scores_as_the_unit_does(speech, said, speaker, pause):
    method, digit_file = Digits(), real.digit_file(speech)
    samples = real.answer(speech, said, speaker, pause=pause)
    verifier = heard_by_a_unit(digit_file, "40917", samples)
    assert [decision(verifier)] == method.answer(digit_file, "40917", [method.analyse(samples)])
    assert decision(verifier).accepted == ((said, speaker) == ("40917", 0))


@pytest.mark.parametrize(
    "changed",
    [
        lambda digits: digits[::-1],
        lambda digits: digits[1] + digits[0] + digits[2:],
        lambda digits: digits[:3] + digits[4] + digits[3],
        lambda digits: digits[:2] + digits[3:],
        lambda digits: digits[:4],
        lambda digits: digits[1:],
        lambda digits: digits[0] * 5,
    ],
)
def test_the_order_matters_and_none_may_be_left_out(speech, changed):
    assert not any(
        accepted(real.digit_file(speech), p, real.answer(speech, changed(p))) for p in PROMPTS
    )


def test_few_good_answers_are_refused(speech):
    tries = [(p, speaker, take) for p in PROMPTS for speaker in (0, 1, 2) for take in (7, 8)]
    passed = [
        accepted(real.digit_file(speech, s), p, real.answer(speech, p, s, t, 0))
        for p, s, t in tries
    ]
    assert np.mean(passed) >= 0.9


@pytest.mark.parametrize("pause", [0, 0.3])
def test_a_digit_file_is_learnt_from_runs_of_digits_too(speech, pause):
    said = [Said(r, real.answer(speech, r, 0, n // 2, pause)) for n, r in enumerate(ROUNDS)]
    digit_file = DigitEnroller().digit_file(said)
    assert Counter("".join(ROUNDS)) == dict.fromkeys(DIGITS, 4) and not digit_file.left_out
    assert all(accepted(digit_file.data, p, real.answer(speech, p)) for p in PROMPTS)
    one_off = [
        accepted(digit_file.data, p.replace(digit, other), real.answer(speech, p))
        for p in PROMPTS
        for digit in p
        for other in sorted(set(DIGITS) - set(p))
    ]
    assert np.mean(one_off) <= 0.05


def test_takes_that_are_silent_or_misfiled_are_left_out(speech):
    takes = real.enrolment(speech)
    odd = [
        Said("3", np.zeros(4000, np.int16)),
        Said("4", takes[35].samples),
        Said("5", takes[0].samples[:0]),
    ]
    faults = DigitEnroller().digit_file(takes + odd).left_out
    assert faults == {50: "too quiet", 51: "unlike their other takes of 4", 52: "too quiet"}
    with pytest.raises(BadTakesError, match=r"digit 3 needs two good takes \(too quiet\)"):
        DigitEnroller().digit_file(takes[:16] + takes[20:] + odd)


def test_two_digits_that_sound_alike_are_pointed_out(speech):
    takes = real.enrolment(speech)
    assert not DigitEnroller().digit_file(takes).warnings
    [warning] = (
        DigitEnroller().digit_file(takes[:45] + [Said("9", s) for _, s in takes[5:10]]).warnings
    )
    assert "Their 1 and their 9 sound alike" in warning
