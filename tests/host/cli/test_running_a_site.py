"""Groups, visitors, orders and the operator, each at its edges. test_office.py has the usual."""

import stat
import time
from types import SimpleNamespace

import pytest

from tests.rig import SYNTHETIC, Events, rig_of
from voxlatch import orders
from voxlatch.link import ports


def ok(outcome):
    assert outcome.status == 0, outcome.err
    return outcome


def unlocked(rig):
    rig.play("wait 2")
    return [False, *Events(rig.sim.events).switched("relay")][-1]


def test_out_of_hours_looks_like_a_wrong_voice_and_locks_nobody_out(rig, host):
    ok(host("group", "early", "--hours", "mon 06:00-07:00"))
    code = rig.site.customers.enrol("a", SYNTHETIC.takes[:2], group="early")[0].code
    other = rig.enrol("b").code
    rig.configure(timezone="UTC")
    rig.play("clock 2091-03-26T12:00:00Z")
    late, wrong = (rig.visit(c, *[rig.impostor] * 3) for c in (code, other))
    assert (late.prompts, late.decisions) == (wrong.prompts, wrong.decisions)
    assert rig.log().count(("refused", "out-of-hours")) == 3

    long_code = rig.site.customers.enrol("c", None, group="early")[0].code
    rig.sync()
    rig.play("clock 2091-03-26T12:00:00Z", *[f"keys {long_code}#", "wait 901"] * 21)
    rig.play("clock 2091-04-02T06:30:00Z")
    assert rig.visit(long_code).decisions == [True]


def test_a_unit_that_does_not_know_the_time_admits_only_those_without_hours(rig, host):
    ok(host("group", "all day", "--hours", "daily hol 00:00-24:00"))
    ok(host("group", "free", "--hours", "always"))
    codes = [
        rig.site.customers.enrol(str(g), None, group=g)[0].code for g in ("all day", "free", None)
    ]
    rig.play("clock absent")
    assert "has no clock" in rig.sync().warnings[0] and rig.visit(codes[0]).decisions == [True]
    rig.play("power-cut", "wait 2")
    assert [rig.visit(code).decisions[0] for code in codes] == [False, True, True]
    assert ("refused", "no-date") in rig.log()


def test_where_a_group_is_admitted(site, host):
    units = [site.units.register(board, "door") for board in "abc"]
    ok(host("config", "--at", "door-3", "admit=listed"))
    ok(host("group", "Staff", "--hours", "always"))
    ok(host("group", "keys", "--hours", "always", "--at", "door-2", "--at", "door-3"))
    for name, *more in (("s", "--group", "staff"), ("k", "--group", "keys"), ("n",)):
        ok(host("enroll", name, "--code-only", *more))
    ok(host("enroll", "own", "--code-only", "--group", "keys", "--at", "door-2"))
    assert [
        [c.name for c in sorted(site.units.customers(u), key=lambda c: c.name)] for u in units
    ] == [
        ["n", "s"],
        ["k", "n", "own", "s"],
        ["k"],
    ]
    assert host("group", "staff", "--remove").is_error("still has members")
    assert host("enroll", "x", "--code-only", "--group", "staf").is_error("did you mean Staff")
    assert not site.customers.find("x")
    ok(host("change", "s", "--group", "none", "--rename", "Renamed person", "--from", "2090-01-02"))
    assert host("change", "renamed persn", "--suspend").is_error("did you mean Renamed person")
    assert host("change", "n", "--rename", "K").is_error("Somebody else")
    assert host("change", "renamed person", "--until", "2090-01-01").is_error("after their last")
    ok(host("group", "staff", "--remove"))
    assert {r["group"] for r in host("group", "--json").records} == {"keys"}


@pytest.mark.parametrize(
    "change",
    [
        ("group", "g", "--hours", "never"),
        ("holiday", "2090-01-01..2090-01-03"),
        ("config", "timezone=Asia/Tokyo"),
        ("change", "a", "--from", "2090-01-01"),
    ],
)
def test_a_change_of_rules_puts_units_behind_and_goes_first(rig, host, change):
    rig.site.groups.set("g", "mon 08:00-09:00")
    rig.site.customers.enrol("a", None, group="g")
    rig.sync()
    rig.play("unplug")
    assert "Not yet at door-1" in ok(host(*change)).out.replace("NOT YET", "Not yet")
    rig.play("plug")
    assert host("status", "--json").records[1]["behind"]
    assert rig.sync().sent[0] == "timetable" and rig.sync().sent == []


def test_a_customer_who_lost_their_voice_borrows_a_code(rig, host, tmp_path):
    own = rig.enrol("a").code
    lent = ok(host("visitor", "A", "--until", "7d", "--json", "--slip", tmp_path / "slip"))
    code = lent.records[0]["code"]
    slip = tmp_path / "slip"
    assert code in slip.read_text() and stat.S_IMODE(slip.stat().st_mode) == 0o600
    assert rig.sync().customers == 1 and rig.visit(code).decisions == [True] and rig.admits(own)
    for change, opens in (("--suspend", False), ("--resume", True), ("--new-code", False)):
        ok(host("change", "a", change))
        rig.sync()
        assert rig.visit(code).decisions == [opens]
    code = host("list", "--codes", "--json").records[0]["visitor_code"]
    assert rig.visit(code).decisions == [True]
    ok(host("visitor", "a", "--cancel"))
    rig.sync()
    assert rig.visit(code).decisions == [False]


def test_uses_outlast_syncs_and_damage(rig, host):
    code = host("visitor", "v", "--until", "2h", "--uses", 2, "--json").records[0]["code"]
    rig.sync()
    assert rig.visit(code).decisions == [True]
    with rig.connect() as unit:
        unit.write_all({"uses": b"damaged"})
    assert rig.visit(code).decisions == [False]
    again = host("visitor", "w", "--until", "2h", "--uses", 1, "--json").records[0]["code"]
    rig.sync()
    assert [rig.visit(c).decisions[0] for c in (code, again)] == [False, True]
    ok(host("change", "w", "--resume"))
    rig.sync()
    assert rig.visit(again).decisions == [False]
    for wrong, words in ((("2020-01-01",), "has passed"), (("2h", "--uses", 0), "1 to 255")):
        assert host("visitor", "x", "--until", *wrong).is_error(words)


def test_an_expired_visitor_puts_no_unit_behind_and_frees_their_place(rig, host, monkeypatch):
    ok(host("visitor", "v", "--until", "2h"))
    assert rig.sync().customers == 1
    later = SimpleNamespace(time=lambda: time.time() + 3 * 3600)
    for module in ("units", "rows"):
        monkeypatch.setattr(f"voxlatch.site.{module}.time", later)
    assert not host("status", "--json").records[1]["behind"]
    assert host("list", "--json").records[0]["state"] == "ended" and rig.sync().customers == 0


def test_open_and_hold(rig, host):
    rig.sync()
    rig.log()
    who = "Zoë at the desk, très occupée"
    ok(host("open", "--port", "door-1", "--by", who))
    assert not rig.play("door open", "door close").of("alarm") and not unlocked(rig)
    assert Events(rig.sim.events).switched("relay") == [True, False]
    assert rig.log() == [("open", who)]

    ok(host("hold", "--until", "5m", "--port", "door-1"))
    rig.play("clock 2020-01-01T00:00:00Z", "door open", "wait 200")  # a slow clock adds nothing
    assert unlocked(rig) and not Events(rig.sim.events).of("alarm")
    rig.play("wait 140")
    assert [event for event, _ in rig.log()] == ["hold", "unlocked", "locked", "propped"]
    assert Events(rig.sim.events).switched("relay") == [True, False] * 2

    for end in (lambda: ok(host("release", "--port", "door-1")), lambda: rig.play("power-cut")):
        ok(host("hold", "--until", "2h", "--port", "door-1"))
        assert unlocked(rig)
        end()
        assert not unlocked(rig)
    rig.play("clock 2091-01-01T00:00:00Z")
    assert host("hold", "--until", "2h", "--port", "door-1").is_error("unit's clock")
    rig.configure(output="wiegand26")
    assert host("open", "--port", "door-1").is_error("does not use its relay")


def test_a_lockdown_bites_in_the_middle_of_a_try_and_yields_to_nothing_else(rig, host):
    code = rig.enrol().code
    rig.sync()
    with rig.connect() as unit:
        rig.sim.do(f"keys {code}#")
        rig.sim.wait_for("prompt", name="speak")
        unit._connection._request_once({"do": "lockdown", "data": b"guard"}, print)
        rig.sim.do(rig.genuine)
        orders.lock_down(unit, "guard")
    assert rig.log().count(("lockdown", "guard")) == 1
    for command in (["open"], ["hold", "--until", "1h"], ["selftest"]):
        assert host(*command, "--port", "door-1", typed="y\n").is_error("in lockdown")
    assert "in lockdown" in rig.sync().warnings[0] and not rig.admits(code)
    assert not Events(rig.sim.events).of("relay")
    assert "LOCKDOWN" in host("status", "--port", "door-1").out


def test_the_operator_gets_those_who_ask_or_are_refused_and_no_code_that_begins_with_0(
    tmp_path, host
):
    with rig_of(tmp_path, "line") as rig:
        rig.site.customers.enrol("a", None)
        rig.site.database.run("UPDATE customers SET code = '0123456789'")
        assert host("config", "operator=9", "transfer_to=9").is_error("could not tell")
        rig.configure(operator=9, action="relay")
        rig.log()
        for keys, reason in (
            ("0", "asked"),
            ("0#", "asked"),
            ("1" * 10 + "#", "refused"),
        ):
            call = rig.play("ring", f"tones {keys}")
            assert [e["digits"] for e in call.of("dial")] == ["9"] and not call.of("relay")
            assert True not in call.decisions and "accepted" not in call.prompts
            assert rig.log()[-1] == ("operator", reason)
        assert not rig.play("ring").of("dial")  # a dead call
        call = rig.visit("0123456789")
        assert call.switched("relay") == [True, False] and not call.of("dial")


def test_units_are_found_by_name_and_one_that_fails_stops_no_other(rig, host, monkeypatch):
    rig.sync()
    gone, _ = (rig.site.units.register(board, "door") for board in ("e661aa", "e661bb"))
    rig.site.units.name(gone, "back")
    pico = SimpleNamespace(vid=0x2E8A, pid=5, device="/no/such/port", serial_number="E661AA")
    monkeypatch.setattr(ports.list_ports, "comports", lambda: [pico])
    outcome = host("sync", "--all", "--json")
    assert outcome.is_error("failed at back") and "/no/such/port" in outcome.err
    assert [r["unit"] for r in outcome.records] == ["door-1"] and "they are: door-3" in outcome.err
    assert host("sync", "--port", "door-3").is_error("not attached")
    assert host("sync", "--port", "bakc").is_error("did you mean back")


def test_status_names_who_is_often_refused_and_the_log_says_how_fresh_it_is(rig, host):
    often, seldom = rig.enrol("often").code, rig.enrol("seldom").code
    rig.sync()
    rig.play("wait 5")
    rig.visit(often, *[rig.impostor] * 3)
    rig.visit(seldom, rig.impostor, rig.genuine)
    rig.sync()
    [person] = [r for r in host("status", "--json").records if "often_refused" in r]
    assert (person["name"], person["refused"], person["reason"]) == ("often", 3, "voice")
    log = ok(host("log", "--since", "yesterday", "--event", "refused", "--json"))
    assert [r["score"] < r["threshold"] for r in log.records] == [True] * 4
    assert "Last collected: door-1 20" in log.err
    assert not host("log", "--until", "yesterday", "--json").records


def test_a_guided_enrolment_rates_each_take_and_ends_with_a_slip(rig, host):
    rig.site.groups.set("staff", "mon-fri 08:00-18:00")
    rig.sim.do(*[f"say {take}" for take in SYNTHETIC.takes], rig.genuine)
    out = ok(
        host("enroll", "a", "--group", "staff", "--challenge", "phrase", "--port", rig.sim.port)
    ).out
    assert out.count("dB above the noise") == 5
    slip = out.split("-" * 48)[1]
    assert rig.site.customers.get("a").code in slip and "door-1: mon-fri 08:00-18:00" in slip
