"""Replays at a simulated unit, and the memory's way from unit to unit."""

import time
from contextlib import ExitStack

import pytest

from tests.rig import SYNTHETIC, Rig, read, real_voices, rig_of
from voxlatch import speech
from voxlatch.sim import Simulator
from voxlatch.sync import capacity, contents
from voxlatch.verification import verifier
from voxlatch_unit.storage import fingerprints, voices
from voxlatch_unit.storage.fingerprints import NEAR_MISS, PASSED, TAKE


@pytest.fixture
def guarded(program, tmp_path):
    """Gives a unit with one customer, and the settings that a new site has."""
    program("micropython")
    with ExitStack() as stack:

        def start(kind="door", voices=SYNTHETIC):
            rig = stack.enter_context(rig_of(tmp_path, kind, "micropython", voices, guard=True))
            rig.customer = rig.enrol()
            rig.code = rig.customer.code
            rig.sync()
            return rig

        yield start


def stored(rig):
    with rig.connect() as unit:
        return unit.read(voices.path_of(rig.customer.id))


def kinds(rig):
    return [fingerprint[0] for fingerprint in contents.fingerprints_in(stored(rig))]


def reasons(rig):
    return [reason for event, reason in rig.log() if event == "refused"]


def outward(events):
    """What somebody at the unit can tell, and when."""
    shown = [event for event in events if event["event"] in ("prompt", "decision", "hook")]
    start = events.of("speech")[0]["ms"]
    return [(e["event"], e.get("name")) for e in shown], [e["ms"] - start for e in shown]


@pytest.mark.parametrize("kind", ["door", "line"])
def test_a_recording_of_a_try_or_a_take_is_refused_and_teaches_nothing(guarded, kind, speech):
    rig = guarded(kind, real_voices(speech, 2))
    rig.configure(strictness="relaxed")  # so that the guard decides, and not the voice
    assert rig.admits(rig.code)
    rig.play("wait 10", "power-cut", "wait 2")
    before = stored(rig)
    visit = rig.visit(rig.code, rig.genuine, f"say {rig.voices.takes[0]}", rig.genuine)
    assert visit.decisions == [False] * 3 and not visit.of("relay")
    assert reasons(rig) == ["replay"] * 3 and stored(rig) == before
    assert rig.visit(rig.code, f"say {rig.voices.genuine.with_stem('08')}").decisions == [True]


def test_a_replay_is_refused_just_as_an_unknown_code_is(guarded):
    rig = guarded()
    tries = [f"say {rig.voices.takes[0]}"] * 3
    replay, unknown = (outward(rig.visit(code, *tries)) for code in (rig.code, "000000"))
    assert reasons(rig) == ["replay"] * 3 + ["unknown-code"] * 3
    assert replay[0] == unknown[0] and replay[1] == pytest.approx(unknown[1], abs=40)


def test_a_try_that_no_voice_could_pass_is_remembered_and_looks_no_different(guarded):
    rig = guarded()
    rig.site.customers.suspend(rig.customer)
    rig.sync()
    own, unknown = (outward(rig.visit(code, rig.genuine)) for code in (rig.code, "000000"))
    assert own[0] == unknown[0] and own[1] == pytest.approx(unknown[1], abs=40)
    assert reasons(rig)[0] == "suspended" and kinds(rig) == [TAKE] * 5 + [PASSED]
    rig.site.customers.resume(rig.customer)
    rig.sync()
    assert not rig.admits(rig.code) and reasons(rig)[0] == "replay"


def test_a_near_miss_is_remembered_within_the_visit_and_after_it(guarded, monkeypatch):
    rig = guarded()
    reference = rig.site.voices.reference(rig.customer.id)
    decision = speech.verify("default", reference, rig.voices.genuine)
    demanding = with_threshold(reference, decision.threshold, decision.score + 5)
    monkeypatch.setattr(rig.site.voices, "reference", lambda _: demanding)
    rig.sync()
    assert rig.visit(rig.code, rig.genuine, rig.genuine, rig.impostor).decisions == [False] * 3
    missed = speech.verify("default", demanding, rig.voices.genuine).reason or "voice"
    assert reasons(rig) == [missed, "replay", "voice"] and kinds(rig) == [TAKE] * 5 + [NEAR_MISS]
    monkeypatch.undo()
    rig.sync()
    assert not rig.admits(rig.code) and reasons(rig)[0] == "replay"


def with_threshold(reference, old, new):
    return reference.replace(*(n.to_bytes(4, "little", signed=True) for n in (old, new)), 1)


def test_what_one_unit_has_heard_reaches_the_others_and_outlives_a_new_voice(guarded, tmp_path):
    front = guarded()
    assert front.admits(front.code)
    learnt = stored(front)
    assert not front.sync().sent[1:] and stored(front) == learnt
    front.site.customers.enrol("customer", read(front.voices.takes[:4]), replace=True)
    with Simulator("door", tmp_path / "back", "micropython") as sim:
        back = Rig(front.site, sim, "door", front.voices)
        back.sync()
        visit = back.visit(front.code, back.genuine, f"say {front.voices.takes[4]}")
        assert not any(visit.decisions) and reasons(back)[:2] == ["replay"] * 2


def test_an_adaptation_stays_when_fingerprints_arrive(guarded):
    rig = guarded()
    assert rig.admits(rig.code)
    learnt = bytes(voices.Voice(memoryview(stored(rig))).adaptation)
    rig.site.fingerprints.add(rig.customer.id, [bytes([PASSED]) * fingerprints.SIZE])
    rig.sync()
    assert learnt and voices.Voice(memoryview(stored(rig))).adaptation == learnt
    assert kinds(rig) == [TAKE] * 5 + [PASSED] * 2 and not rig.sync().sent


def test_sync_and_status_ask_for_a_new_code_until_there_is_one(guarded, host):
    rig = guarded()
    rig.visit(rig.code, f"say {rig.voices.takes[0]}")
    [warning] = [text for text in rig.sync().warnings if "--new-code" in text]
    assert "A recording of customer was refused 1 time" in warning and warning in host("status").out
    rig.site.database.run("UPDATE log SET latest = latest - 1000")  # a simulator's clock runs ahead
    host("change", "customer", "--new-code")
    assert "A recording" not in host("status").out


def test_a_replay_from_before_the_new_code_asks_for_no_other(guarded):
    rig = guarded()
    rig.visit(rig.code, f"say {rig.voices.takes[0]}")
    rig.site.database.run("UPDATE customers SET reissued = ?", int(time.time()) + 1000)
    assert not [text for text in rig.sync().warnings if "--new-code" in text]
    assert "replay" in [event.reason for event in rig.site.log.events()]


def test_verify_scores_a_file_that_the_unit_has_heard(guarded):
    rig = guarded()
    assert rig.admits(rig.code)
    with rig.connect() as unit:
        assert verifier(rig.site, rig.customer, unit)(rig.voices.genuine).accepted
    assert kinds(rig) == [TAKE] * 5 + [PASSED]


def test_turned_off_it_holds_nothing_and_turned_on_again_it_has_forgotten_nothing(guarded):
    rig = guarded()
    assert rig.admits(rig.code)
    rig.configure(replay_guard="off")
    assert rig.admits(rig.code) and rig.admits(rig.code) and not kinds(rig)
    rig.configure(replay_guard="on")
    assert not rig.admits(rig.code)


@pytest.mark.parametrize("how", ["removed", "code-only"])
def test_fingerprints_go_with_the_voice(guarded, how):
    rig = guarded()
    assert rig.admits(rig.code)
    rig.sync()
    heard = contents.fingerprints_in(stored(rig))
    if how == "removed":
        rig.site.customers.remove("customer")
    else:
        rig.site.customers.enrol("customer", None, replace=True)
    rig.site.fingerprints.add(rig.customer.id, heard)  # as a sync that was under way would
    rig.sync()
    assert not stored(rig) and not rig.site.database.run("SELECT * FROM fingerprints")


def test_sync_says_when_a_unit_is_too_full_to_remember_much(guarded, monkeypatch):
    rig = guarded()
    monkeypatch.setattr(
        capacity, "shares", lambda *_: {rig.customer.id: capacity.Share(0, {"phrase"})}
    )
    assert any("remembers under eight tries of customer" in text for text in rig.sync().warnings)
    assert rig.admits(rig.code) and not kinds(rig) and not rig.sync().sent
