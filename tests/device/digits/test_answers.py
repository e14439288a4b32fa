"""Prompts, books and answers, without a unit around them."""

import struct
from collections import Counter
from itertools import combinations, starmap

import numpy as np
import pytest

from tests import digits as real
from tests.voices import decision
from voxlatch import audio
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.errors import BadTakesError
from voxlatch.speech.digits import DIGITS, Digits, Said
from voxlatch.sync import room
from voxlatch_unit.dialogue.digits import RECENT, Prompts
from voxlatch_unit.speech import Verifier
from voxlatch_unit.speech.digits import PATIENCE, SLACK, Answer
from voxlatch_unit.speech.model import REFERENCE_HEADER
from voxlatch_unit.speech.reference import FIELDS
from voxlatch_unit.storage import records, voices

pytestmark = pytest.mark.usefixtures("quick_products")

PROMPTS = "40917", "62853", "13579", "80246"


def accepted(book, digits, samples):
    method = Digits()
    return method.answer(book, digits, [method.analyse(samples)])[0].accepted


def test_prompts_are_even_and_far_from_recent_ones(monkeypatch):
    monkeypatch.setattr("os.urandom", np.random.default_rng(0).bytes)
    prompts = Prompts()
    drawn = [prompts.draw() for _ in range(1000)]
    assert all(len(set(digits)) == len(digits) == 5 for digits in drawn)
    for place in zip(*drawn, strict=True):
        assert Counter(place).keys() == set(DIGITS) and max(Counter(place).values()) < 140
    for (m, first), (n, second) in combinations(enumerate(drawn[:400]), 2):
        assert n - m > RECENT or sum(map(str.__ne__, first, second)) >= 2


def test_a_book_takes_one_block_and_its_rows_are_aligned(speech):
    file = records.seal("reference", bytes(voices.ENROLMENT_SIZE), real.book(speech))
    before = struct.calcsize(SLACK) + struct.calcsize(REFERENCE_HEADER + FIELDS)
    assert room.blocks(len(file)) == 1
    assert (records.HEADER_SIZE + voices.ENROLMENT_SIZE + before) % 4 == 0  # or the chip faults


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
    method, book = Digits(), real.book(speech)
    samples = real.answer(speech, said, speaker, pause=pause)
    buffer = memoryview(bytearray(book).ljust(voices.FILE_LIMIT))
    verifier = Verifier(method.design, buffer)
    answer = Answer(verifier, memoryview(bytearray(2048)).cast("H"))
    answer.begin(buffer[: len(book)], "40917", buffer, 1)
    verifier.listener.endpointer.patience = PATIENCE
    any(starmap(verifier.hear, audio.blocks(samples)))
    assert [decision(verifier)] == method.answer(book, "40917", [method.analyse(samples)])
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
    assert not any(accepted(real.book(speech), p, real.answer(speech, changed(p))) for p in PROMPTS)


def test_few_good_answers_are_refused(speech):
    tries = [(p, speaker, take) for p in PROMPTS for speaker in (0, 1, 2) for take in (7, 8)]
    passed = [
        accepted(real.book(speech, s), p, real.answer(speech, p, s, t, 0)) for p, s, t in tries
    ]
    assert np.mean(passed) >= 0.9


@pytest.mark.parametrize("pause", [0, 0.3])
def test_a_book_is_learnt_from_runs_of_digits_too(speech, pause):
    said = [Said(r, real.answer(speech, r, 0, n // 2, pause)) for n, r in enumerate(ROUNDS)]
    book = Digits().book(said)
    assert Counter("".join(ROUNDS)) == dict.fromkeys(DIGITS, 4) and not book.left_out
    assert all(accepted(book.data, p, real.answer(speech, p)) for p in PROMPTS)
    one_off = [
        accepted(book.data, p.replace(digit, other), real.answer(speech, p))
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
    faults = Digits().book(takes + odd).left_out
    assert faults == {50: "too quiet", 51: "unlike their other takes of 4", 52: "too quiet"}
    with pytest.raises(BadTakesError, match=r"digit 3 needs two good takes \(too quiet\)"):
        Digits().book(takes[:16] + takes[20:] + odd)


def test_two_digits_that_sound_alike_are_pointed_out(speech):
    takes = real.enrolment(speech)
    assert not Digits().book(takes).warnings
    [warning] = Digits().book(takes[:45] + [Said("9", s) for _, s in takes[5:10]]).warnings
    assert "Their 1 and their 9 sound alike" in warning
