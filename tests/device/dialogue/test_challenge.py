"""What the door and the line have in common."""

from datetime import date, timedelta

import pytest

from voxlatch import audio
from voxlatch.verification import verifier


def outward(events):
    """All that an outsider sees, timed from the first prompt."""
    seen = [e for e in events if e["event"] in ("prompt", "decision", "hook", "relay")]
    times = [event["ms"] - seen[0]["ms"] for event in seen]
    return [event | {"ms": 0} for event in seen], times


def fail(rig, code, tries):
    return rig.visit(code, *[rig.impostor] * tries)


def test_the_customer_is_let_in_with_the_laptops_score(unit):
    events = unit.visit(unit.code, unit.genuine)
    assert events.decisions == [True]
    assert events.prompts[-2:] == ["speak", "accepted"]
    assert events.on_for("relay") == 5000
    assert ("accepted", "") in unit.log()
    [logged] = unit.site.log.events(kinds=["accepted"])
    heard = audio.read(unit.voices.genuine)
    if unit.kind == "door":  # this take is at full scale, and clips between its samples
        heard = audio.bands.split(audio.bands.join(heard))
    expected = verifier(unit.site, unit.customer)(heard)
    assert (logged.name, logged.score) == ("customer", expected.score)


def test_an_impostor_gets_three_tries(unit):
    events = fail(unit, unit.code, 3)
    assert events.decisions == [False] * 3
    assert events.prompts[-4:] == ["speak", "again", "again", "refused"]
    assert not events.of("relay")
    assert unit.log().count(("refused", "voice")) == 3


def test_the_customer_may_pass_at_the_third_try(unit):
    events = unit.visit(unit.code, unit.impostor, unit.impostor, unit.genuine)
    assert events.decisions == [False, False, True]


def test_evidence_is_carried_within_a_visit_and_not_beyond(door):
    door.visit(door.code, door.impostor, door.impostor, door.genuine)
    door.visit(door.code, door.genuine)
    door.log()
    first, *later = (e.threshold for e in door.site.log.events(kinds=["accepted", "refused"]))
    assert later == [first + 50, first + 100, first]


def test_a_wrong_code_fails_with_the_right_voice(unit):
    events = unit.visit(unit.wrong_code, *[unit.genuine] * 3)
    assert events.decisions == [False] * 3 and not events.of("relay")
    assert unit.log().count(("refused", "unknown-code")) == 3


def test_silence_ends_the_visit(unit):
    events = unit.visit(unit.code)
    assert events.decisions == [False] and events.prompts[-2:] == ["speak", "refused"]
    assert ("refused", "silence") in unit.log()


def test_a_valid_code_and_an_invalid_one_look_alike(unit):
    def attack(code):
        visits = [fail(unit, code, 3), fail(unit, code, 2), fail(unit, code, 0)]
        unit.play("wait 30")
        visits.append(fail(unit, code, 1))
        unit.play("wait 1000")
        return [outward(events) for events in visits]

    for (valid, valid_times), (invalid, invalid_times) in zip(
        attack(unit.code), attack(unit.wrong_code), strict=True
    ):
        assert valid == invalid
        assert valid_times == pytest.approx(invalid_times, abs=60)  # the simulator's step


def test_five_failures_bring_a_delay_that_a_power_cut_does_not_end(unit):
    fail(unit, unit.code, 3)
    assert fail(unit, unit.code, 2).decisions == [False, False]
    assert unit.visit(unit.code).prompts[-1] == "wait"
    unit.play("wait 20", "power-cut", "wait 1")
    assert unit.visit(unit.code).prompts[-1] == "wait"
    unit.play("wait 30")
    assert unit.admits(unit.code)
    assert fail(unit, unit.code, 3).decisions == [False] * 3  # the count began again


def test_a_power_cut_during_a_try_counts_it(door):
    for _ in range(5):
        door.play(*door.enter(door.code), "wait 2", "power-cut", "wait 1")
    assert door.visit(door.code).prompts == ["wait"]


def test_twenty_failures_lock_out_with_no_sign_until_a_technician_resumes(door):
    for _ in range(20):
        assert door.visit(door.code, "wait 930").prompts == ["speak", "refused"]
    events = door.visit(door.code, door.genuine)
    assert (events.decisions, events.prompts) == ([False], ["speak", "refused"])
    assert any("customer failed twenty" in warning for warning in door.sync().warnings)
    door.site.customers.pardon(door.customer)
    door.sync()
    assert door.admits(door.code)


def test_guessing_codes_slows_everybody_for_a_minute_at_most(door):
    prompts = [door.visit(f"{guess:010}").prompts for guess in range(14)]
    assert prompts[:10] == [["refused"]] * 10 and ["wait"] in prompts
    door.play("wait 60")
    assert door.admits(door.code)


def test_a_duress_code_always_alarms_and_opens_only_as_the_usual_code_would(unit):
    unit.site.customers.set_duress(unit.customer, True)
    duress = unit.site.customers.get("customer").duress_code
    unit.sync()
    usual, forced = (unit.visit(code, unit.genuine, "wait 31") for code in (unit.code, duress))
    assert outward(usual)[0] == outward(forced)[0] and forced.decisions == [True]
    assert (usual.switched("duress"), forced.switched("duress")) == ([], [True, False])
    assert not forced.of("alarm")

    assert fail(unit, duress, 3).decisions == [False] * 3
    unit.play("wait 31")
    fail(unit, unit.code, 2)
    delayed = unit.visit(duress)
    assert delayed.prompts[-1] == "wait" and delayed.switched("duress") == [True]
    assert unit.log().count(("duress", "")) == 3


def test_a_power_cut_does_not_lose_a_duress_alarm(door):
    door.site.customers.set_duress(door.customer, True)
    door.sync()
    door.visit(door.site.customers.get("customer").duress_code, "wait 2", "power-cut")
    assert ("duress", "") in door.log()


def test_a_suspended_customer_fails_like_an_impostor(door):
    door.site.customers.suspend(door.customer)
    door.sync()
    assert door.visit(door.code, *[door.genuine] * 3).decisions == [False] * 3
    assert ("refused", "suspended") in door.log()


def test_an_end_date_needs_the_unit_to_know_the_date(door):
    door.site.customers.set_last_day(door.customer, date.today() + timedelta(days=1))
    door.play("clock absent")
    assert any("no clock" in warning for warning in door.sync().warnings)
    assert door.admits(door.code)
    door.play("power-cut", "wait 1")
    assert not door.admits(door.code)
    assert ("refused", "no-date") in door.log()

    door.play("clock fitted")
    door.sync()
    assert not door.sync().warnings
    door.play("power-cut", "wait 1")
    assert door.admits(door.code)
    door.site.customers.set_last_day(door.customer, date.today() - timedelta(days=1))
    door.sync()
    assert not door.admits(door.code)
    assert ("refused", "expired") in door.log()


def test_a_ten_digit_code_alone_opens_under_the_same_limits(unit):
    code = unit.site.customers.enrol("no voice", None)[0].code
    unit.sync()
    events = unit.visit(code)
    assert events.switched("relay") == [True, False] and "speak" not in events.prompts
    assert not unit.visit(code[:6]).of("relay")
    wrong = f"{(int(code) + 1) % 10**10:010}"
    assert [unit.visit(wrong).prompts[-1] for _ in range(6)] == ["refused"] * 5 + ["wait"]
