"""Commands bring each change to the units in reach, and say which units lack it."""

import pytest

from tests.rig import SYNTHETIC, Rig, beside
from voxlatch import orders
from voxlatch.sim import Simulator
from voxlatch.site import Site
from voxlatch.sync import capacity


def status(host, name="front"):
    return next(r for r in host("status", "--json").records if r.get("unit") == name)


def code_of(outcome):
    return outcome.records[0]["code"]


def test_with_no_service_a_change_reaches_each_attached_unit_and_the_rest_are_named(front, host):
    with beside(front, "shed") as shed:
        codes = {name: code_of(host("enroll", name, "--code-only", "--json")) for name in "abc"}
        codes["v"] = code_of(host("visitor", "v", "--until", "2h", "--json"))
        assert all(front.opens(code) for code in codes.values())
        shed.play("unplug")
        for name, *command in (
            ("a", "remove", "a", "--yes"),
            ("b", "change", "b", "--suspend"),
            ("c", "change", "c", "--new-code"),
            ("v", "visitor", "v", "--cancel"),
        ):
            assert "In force at front.\nNOT YET at shed" in host(*command).out
            assert not front.opens(codes[name]) and shed.opens(codes[name])
        assert "STILL ADMITS, as before: b, c, v and 1 erased." in host("status").out
        shed.play("plug")
        assert "In force at front, shed." in host("holiday", "tomorrow").out
        assert not any(shed.opens(code) for code in codes.values())


def test_a_slip_promises_no_door_that_lacks_the_code(front, host, tmp_path):
    with beside(front, "shed") as shed:
        shed.play("unplug")
        told = host("visitor", "v", "--until", "2h", "--slip", tmp_path / "slip").out
    slip = (tmp_path / "slip").read_text()
    assert "Not yet at shed" in told
    assert "\nfront: any time\n" in slip and "Does not work yet at: shed" in slip


def test_a_lockdown_and_its_end_wait_for_a_unit_that_is_away(front, host):
    code = code_of(host("enroll", "a", "--code-only", "--json"))
    front.play("unplug")
    outcome = host("lockdown", "--all", "--by", "guard")
    assert outcome.is_error("not in force at front") and not outcome.out
    assert "front is NOT YET in lockdown" in host("status").out
    front.play("plug")
    assert host("open", "--port", "front").is_error("in lockdown") and not front.opens(code)
    assert ("lockdown", "guard") in front.log()

    front.play("unplug")
    said = host("status").out
    assert "IN LOCKDOWN" in said and "OUT OF REACH" in said and "up to date" not in said
    assert host("release", "--port", "front").is_error("not in force at front")
    assert status(host).items() >= {"lockdown": False, "order_waits": True}.items()
    front.play("plug")
    assert not front.opens(code)
    front.sync()
    assert front.opens(code) and status(host)["reachable"] and not status(host)["behind"]


def test_an_order_that_unlocks_is_never_delivered_late(front, host):
    front.play("unplug")
    for command in (["open"], ["hold", "--until", "1h"]):
        assert host(*command, "--port", "front").status == 2
    front.play("plug")
    front.sync()
    assert not [event for event in front.sim.events if event["event"] == "relay"]


def test_a_board_that_takes_a_units_place_takes_its_lockdown_and_its_orders(front, host):
    code = code_of(host("enroll", "a", "--code-only", "--json"))
    assert host("lockdown", "--all").status == 0
    front.play("unplug")
    with Simulator() as sim:
        new = Rig(front.site, sim, "door", SYNTHETIC)
        assert (
            "in lockdown" in host("install", "--port", sim.port, "--name", "front", "--replace").err
        )
        assert not new.opens(code)
        assert host("release", "--all").status == 0 and new.opens(code)


def test_an_erased_unit_is_locked_down_again_before_it_admits_anybody(front, host):
    code = code_of(host("enroll", "a", "--code-only", "--json"))
    host("lockdown", "--port", front.sim.port)
    front.play("erase on", "wait 6", "erase off")
    front.sync()
    assert not front.opens(code) and front.log()[-1] == ("refused", "lockdown")


def test_a_lockdown_that_the_site_never_ordered_ends_only_by_a_release(front, host):
    code = code_of(host("enroll", "a", "--code-only", "--json"))
    with front.connect() as unit:
        unit.request("lockdown", data=b"0.2.0")
    front.sync()
    assert status(host)["lockdown"] and not front.opens(code)
    with front.connect() as unit:
        orders.release(unit)
    front.sync()
    assert not status(host)["lockdown"] and front.opens(code)


def test_a_full_unit_is_not_behind_claims_nobody_left_out_and_builds_nothing_for_them(
    front, host, monkeypatch
):
    monkeypatch.setattr(capacity, "most_voices", lambda *_: 1)
    first = front.enrol("first")
    front.sync()
    extra, built = front.enrol("extra"), []
    front.site.database.run("DELETE FROM voices")
    learn = type(front.site.voices).learn
    monkeypatch.setattr(
        type(front.site.voices), "learn", lambda v, who, *a: built.append(who) or learn(v, who, *a)
    )
    assert host("sync", "--all").status == 2 and built == [first.id]
    assert status(host).items() >= {"behind": False, "left_out": 1}.items()
    report = front.site.doors.report(extra)
    assert not report.admitting and "no room" in report.refusing["front"]
    host("remove", "first", "--yes")
    assert front.site.doors.report(extra).admitting == ["front"] and front.admits(extra.code)


@pytest.mark.parametrize(
    ("setting", "why"), [("challenge=both", "no digits"), ("output=wiegand26", "no card")]
)
def test_a_door_is_not_claimed_for_somebody_who_lacks_what_it_asks_for(front, host, setting, why):
    customer = front.enrol()
    host("config", setting)
    report = front.site.doors.report(customer)
    assert not report.admitting and why in report.refusing["front"]


def test_somebody_is_shown_as_locked_out_until_they_are_forgiven(front, host):
    code = code_of(host("enroll", "a", "--code-only", "--json"))
    host("change", "a", "--suspend")
    front.play(*[f"keys {code}#", "wait 901"] * 20)
    front.site.customers.suspend("a", False)
    front.sync()
    assert host("list", "--json").records[0]["state"] == "locked out"
    assert not front.site.doors.report(front.site.customers.get("a")).admitting
    assert host("change", "a", "--resume", "--json").records[0]["state"] == "code only"
    assert front.opens(code)


def test_the_api_writes_one_audit_entry_for_each_change(tmp_path):
    with Site(tmp_path) as site:
        site.audit.who = "script"
        unit = site.units.register("01", "door")
        site.groups.set("staff", "always")
        site.customers.enrol("a", None, [unit], group="staff")
        site.customers.resume("a")
        site.config.set({"open_seconds": 8}, unit)
        site.doors.lock_down([unit])
        site.rekey()
        assert [(d.who, d.action, d.name) for d in reversed(site.audit.latest(99))] == [
            ("script", "Set the hours of staff to always", None),
            ("script", "Enrolled a code that opens by itself", "a"),
            ("script", "Resumed, and forgave failed tries", "a"),
            ("script", "Set open_seconds to 8 at door-1", None),
            ("script", "Locked down door-1", None),
            ("script", "Replaced every code and key", None),
        ]
