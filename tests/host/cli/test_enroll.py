from itertools import cycle, islice

import numpy as np
import pytest
import soundfile

from tests.rig import ANSWER, DIGIT_ROUNDS, SYNTHETIC, rig_of
from voxlatch import audio
from voxlatch.enrolling import recording
from voxlatch.errors import VoxlatchError
from voxlatch.link import Unit, listening
from voxlatch.speech import FEW_REJECTS


def says(paths):
    return [f"say {path}" for path in paths]


def test_the_walk_through_asks_and_has_bad_takes_said_again(rig, host, tmp_path):
    take = audio.read(SYNTHETIC.takes[1]).astype(float)
    bad = {
        "clipped": np.clip(take * 40, -32768, 32767),
        "too short": take[:6000],
        "unlike the others": take[::-1],
        "too quiet": take / 400,
    }
    for name, samples in bad.items():
        soundfile.write(tmp_path / f"{name}.wav", samples.astype(np.int16), 8000)
    files = [tmp_path / f"{name}.wav" for name in bad]
    rig.sim.do(*says([*SYNTHETIC.takes[:2], *files, *SYNTHETIC.takes[2:]]), *DIGIT_ROUNDS, ANSWER)
    outcome = host("enroll", "--port", rig.sim.port, typed="顾客 one\ny\n")
    customer = rig.site.customers.get("顾客 one")
    assert "agree" in outcome.err and [f for f in bad if f not in outcome.out] == []
    assert "trial passed" in outcome.out and customer.code in outcome.out
    assert not customer.phrase_only and rig.visit(customer.code, ANSWER).decisions == [True]


@pytest.mark.parametrize("typed", ["a\nn\n", "a\n", ""])
def test_nobody_is_recorded_without_a_yes(rig, host, typed):
    assert host("enroll", "--port", rig.sim.port, typed=typed).status == 2
    assert not rig.site.customers.all()
    assert not any(event["event"] == "prompt" for event in rig.sim.events)


def test_a_caller_is_enrolled_over_the_line_in_under_two_minutes(host, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "_CALL_WAIT_S", 30)
    request, calls = Unit.request, []

    def call_once_the_unit_has_the_code(unit, name, *rest, **fields):
        reply = request(unit, name, *rest, **fields)
        if name == "answer" and not calls:
            calls.append(fields["code"])
            rig.sim.do("ring", f"tones {calls[0]}#", *says(SYNTHETIC.takes), *DIGIT_ROUNDS, ANSWER)
        return reply

    monkeypatch.setattr(Unit, "request", call_once_the_unit_has_the_code)
    with rig_of(tmp_path, "line") as rig:
        rig.sync()
        [enrolled] = host("enroll", "a", "--port", rig.sim.port, "--json").records
        began = [event["ms"] for event in rig.sim.events if event["event"] == "speech"]
        steps = np.diff(
            began
        )  # the median leaves out the host's work, which the unit's clock races
        assert 6 * np.median(steps[:4]) + 9 * np.median(steps[5:12]) < 120_000
        assert enrolled["trial"] and rig.visit(enrolled["code"], ANSWER).decisions == [True]


def test_the_code_is_given_even_if_flashing_fails(rig, host):
    rig.play("unplug 5000")
    outcome = host("enroll", "a", *SYNTHETIC.takes, "--port", rig.sim.port)
    assert outcome.is_error("disconnected")
    assert rig.site.customers.get("a").code in outcome.out and "host sync" in outcome.out


def test_a_unit_goes_on_guarding_its_door_when_the_laptop_sleeps_in_a_take(rig):
    code = rig.enrol().code
    rig.sync()
    asleep = []

    def fall_asleep_once(_):
        if not asleep:
            asleep.append(rig.play("suspend", "wait 20"))
            asleep.append(rig.admits(code))
            rig.sim.do("unplug", "resume")

    with rig.connect() as unit, pytest.raises(VoxlatchError, match="disconnected"):
        listening.listen(unit, "speak", fall_asleep_once)
    assert not asleep[0].of("boot") and asleep[1]


def test_one_recording_is_too_few(host):
    assert host("enroll", "a", SYNTHETIC.genuine).is_error("2 to 20 recordings")


def test_giving_up_a_voice_is_asked_about(site, host):
    host("enroll", "a", *SYNTHETIC.takes[:2])
    before = site.customers.get("a")
    command = "enroll", "a", "--replace", "--code-only"
    assert host(*command).is_error("--yes") and host(*command, typed="n\n").status == 2
    assert site.customers.get("a") == before and site.voices.takes(before.id)
    assert "old code no longer works" in host(*command, typed="y\n").err
    assert site.customers.get("a").code_only and host(*command).status == 0


def test_every_take_in_a_file_is_enrolled_from_the_channel_named(site, host, tmp_path):
    own = np.concatenate([np.pad(audio.read(take), (0, 8000)) for take in SYNTHETIC.takes])
    call = tmp_path / "call.wav"
    other = np.resize(audio.read(SYNTHETIC.impostor), len(own))
    soundfile.write(call, np.column_stack([other, own // 2]), 8000)
    assert host("enroll", "a", call).is_error("--channel 1 or 2")
    outcome = host("enroll", "a", call, "--channel", 2)
    assert "holds 5 takes" in outcome.out and "takes they will be refused" not in outcome.err
    assert len(site.voices.takes(site.customers.get("a").id)) == 5
    statuses = [host("verify", "a", call, "--channel", n).status for n in (1, 2, 3)]
    assert statuses == [1, 0, 2]


def test_more_takes_join_the_kept_ones_and_a_strangers_are_refused(site, host):
    [first] = host("enroll", "a", *SYNTHETIC.takes[:2], "--json").records
    [second] = host("enroll", "a", "--more", SYNTHETIC.takes[2], "--json").records
    assert second["code"] == first["code"] and 0 < second["predicted_rejects"] < FEW_REJECTS
    assert host("enroll", "a", "--more", SYNTHETIC.impostor).is_error("unlike their enrolled")
    assert len(site.voices.takes(site.customers.get("a").id)) == 3
    host("enroll", "b", "--code-only")
    assert host("enroll", "b", "--more", SYNTHETIC.genuine).is_error("nothing to add to")


def test_more_takes_through_a_unit(rig, host):
    customer, _ = rig.site.customers.enrol("a", SYNTHETIC.takes[:3])
    rig.sim.do(*says([*[SYNTHETIC.impostor] * 4, *SYNTHETIC.takes[3:], SYNTHETIC.genuine]))
    outcome = host("enroll", "a", "--more", "--port", rig.sim.port)
    assert outcome.out.count("unlike the others") == 4 and "trial passed" in outcome.out
    assert len(rig.site.voices.takes(customer.id)) == 5


@pytest.mark.parametrize(
    ("predictions", "kept", "new_phrases"), [([30, 10], 6, 0), ([30, 30, 30, 30, 10], 5, 1)]
)
def test_a_poor_prediction_asks_for_more_takes_and_then_another_phrase(
    rig, host, monkeypatch, predictions, kept, new_phrases
):
    answers = iter(predictions)
    monkeypatch.setattr(recording, "predicted_rejects", lambda *_: next(answers))
    rig.sim.do(
        *says(islice(cycle([*SYNTHETIC.takes, SYNTHETIC.genuine]), 8 * new_phrases + kept + 1))
    )
    outcome = host("enroll", "a", "--challenge", "phrase", "--port", rig.sim.port)
    assert outcome.out.count("choose another one") == new_phrases and "trial passed" in outcome.out
    assert len(rig.site.voices.takes(rig.site.customers.get("a").id)) == kept


def test_five_takes_are_kept_if_no_more_come(rig, host, monkeypatch):
    monkeypatch.setattr(recording, "predicted_rejects", lambda *_: 30)
    monkeypatch.setattr(recording, "_MOST_SILENCES", 1)
    monkeypatch.setattr("voxlatch.enrolling.recording_digits._TRIES", 1)
    rig.sim.do(*says(SYNTHETIC.takes))
    [enrolled] = host("enroll", "a", "--port", rig.sim.port, "--json").records
    assert rig.admits(enrolled["code"]) and rig.site.customers.get("a").phrase_only


def test_a_guided_enrolment_begins_again_if_two_people_spoke(rig, host, speech):
    shown, own = (sorted(speech.glob(f"phrases/studio/kids/{who}/*")) for who in ("s01", "s07"))
    rig.site.config.set({"challenge": "phrase"})
    rig.sim.do(*says([*shown[:2], *own[:3], *own]))
    outcome = host("enroll", "a", "--port", rig.sim.port)
    assert "Takes 1 and 2 seem to be of one voice" in outcome.out
    assert len(rig.site.voices.takes(rig.site.customers.get("a").id)) == 5
    assert rig.visit(rig.site.customers.get("a").code, *says(shown[3:])).decisions == [False] * 3
