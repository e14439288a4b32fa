"""The door that hears sound as it arrives."""

import time

import numpy as np
import pytest

from tests.conftest import slow
from tests.host.serve.conftest import until
from tests.voices import takes
from tools.fake_microphone import english
from voxlatch import audio, speech
from voxlatch.audio import bands, prompts
from voxlatch.enrolling.recording_digits import ROUNDS
from voxlatch.link import connect
from voxlatch.sim import live
from voxlatch.sim.live import LiveDoor
from voxlatch.speech import Decision
from voxlatch.speech.digits import Said
from voxlatch.sync import collect_log, sync
from voxlatch.verification.explaining import Answer, explained
from voxlatch_unit.rules import TRIES


@pytest.fixture
def visit(site, speech):
    """A door that is listening, the link to it, and a later take by its customer."""
    *enrolment, later = takes(speech, "studio", 1, 1)
    site.config.set({"challenge": "phrase", "adapt": "off"})
    customer = site.customers.enrol("Customer", enrolment)[0]
    with LiveDoor() as door, connect(site, door.port, pair=True) as unit:
        sync(site, unit)
        for key in f"{customer.code}#":
            door.press(key)
        until(lambda: door.turn)
        yield door, unit, later


@pytest.mark.parametrize("rate", [44100, 48000])
def test_late_and_uneven_pieces_get_the_score_of_the_whole_recording(site, visit, rate):
    door, unit, later = visit
    turn, reference = door.turn, site.voices.reference(site.customers.get("Customer").id)
    sound = audio.resample(bands.join(audio.padded(later)).astype(float), 16000, rate)
    cuts = np.sort(np.random.default_rng(rate).integers(0, len(sound), 60))
    for number, piece in enumerate(np.split(sound.astype(np.int16), cuts)):
        door.hear(turn.number, "one tab", piece, rate)
        door.hear(turn.number, "another", piece[::-1], rate)
        door.hear(turn.number - 1, "one tab", piece[::-1], rate)
        if number == 30:
            time.sleep(0.3)
            assert unit.describe()  # though its time stands still
    door.wait_for("relay", on=True)
    [logged] = until(lambda: [e for e in collect_log(site, unit) if e.event == "accepted"])
    assert speech.verify("default", reference, door.last_try[-1].samples()).score == logged.score
    assert abs(speech.verify("default", reference, later).score - logged.score) < 100
    played = {e["name"]: e["samples"] for e in door.news(0, 0)[1] if e["event"] == "sound"}
    assert turn.prompts[-1] == "speak" and turn.asks_phrase
    assert abs(len(played["speak"]) - len(prompts.shipped("speak"))) < 400


def test_with_nobody_there_the_visit_ends_in_silence(site, monkeypatch, request):
    monkeypatch.setattr(live, "_AWAITED_S", 0.1)
    door, unit, _ = request.getfixturevalue("visit")
    door.do("wait 10")
    door.wait_for("decision", accepted=False)
    assert until(lambda: [e for e in collect_log(site, unit) if e.reason == "silence"])
    assert not door.last_try


@slow
def test_the_picture_of_each_kind_of_try_ends_at_the_score_that_the_unit_logged(site, speech):
    own, friend = english(speech, "e01"), english(speech, "e02")
    site.config.set({"adapt": "off"})
    takes = [own.answer("phrase") for _ in range(5)]
    digits = [Said(said, own.answer(said)) for said in ROUNDS]
    customer = site.customers.enrol("Customer", takes, digits=digits)[0]

    def asked(turn):
        return "phrase " * turn.asks_phrase + turn.digits

    def spliced(turn):
        return np.concatenate(
            [own.answer("phrase")] * turn.asks_phrase + [friend.answer(turn.digits)]
        )

    tries = [
        lambda turn: own.answer(asked(turn)),
        lambda turn: friend.answer(asked(turn)),
        lambda turn: own.said[-1],
        spliced,
        lambda turn: own.answer("phrase" if turn.asks_phrase else turn.digits),
    ]
    with LiveDoor() as door, connect(site, door.port, pair=True) as unit:
        sync(site, unit)
        refused = 0  # the digits are random, so any try may go either way
        for number, answer in enumerate(tries):
            if refused % TRIES == 0:
                door.settle()
                for key in f"{customer.code}#":
                    door.press(key)
            logged = one_try(site, door, unit, answer)
            said = [Answer(turn.samples(), turn.digits, turn.asks_phrase) for turn in door.last_try]
            decision = Decision(logged.event == "accepted", logged.score, logged.threshold, "")
            drawn = explained(site, customer, said, decision, "")
            assert sum(drawn.shares.values()) == (logged.score or 0), (number, logged, drawn.shares)
            assert len(drawn.strips) == 2 or decision.accepted
            refused = 0 if decision.accepted else refused + 1


def one_try(site, door, unit, answer):
    """Answer each turn, until the unit logs a verdict."""
    before, answered = door.last_try, None
    while door.last_try is before:
        if (turn := door.turn) and turn is not answered and door.last_try is before:
            door.hear(turn.number, "a tab", np.pad(answer(answered := turn), (0, 32000)), 8000)
        time.sleep(0.02)
    return until(
        lambda: [e for e in collect_log(site, unit) if e.event in ("accepted", "refused")]
    )[-1]
