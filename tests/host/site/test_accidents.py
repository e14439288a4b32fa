"""Nobody gets access, or loses a code, by accident."""

import sys
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.rig import beside
from voxlatch import advice, slip
from voxlatch.errors import VoxlatchError

TOMORROW = datetime.now(UTC) + timedelta(days=1)


def test_a_new_person_with_no_group_is_shown_and_near_names_are_offered(site, host):
    site.groups.set("staff", "mon-fri 08:00-18:00")
    site.customers.add("Staff 01", group="staff")
    warned = host("enroll", "Staff 0", "--code-only").err
    assert "admitted at any hour: did you mean Staff 01?" in warned
    assert host("enroll", "Staff 01", "--code-only").err == ""
    assert host("enroll", "Owner", "--code-only", "--group", "none").err == ""


def test_at_a_terminal_that_is_confirmed_first(site, host, monkeypatch):
    site.groups.set("staff", "always")
    site.customers.add("Staff 01", group="staff")
    terminal = type("sys", (), {"stdin": type("stdin", (), {"isatty": lambda: True})})
    monkeypatch.setattr(sys.modules["voxlatch.cli.enroll"], "sys", terminal)
    refused = host("enroll", "Staff 0", "--code-only", typed="\n")
    assert refused.is_error("Nothing was changed") and "did you mean Staff 01?" in refused.err
    assert not site.customers.find("Staff 0")
    assert host("enroll", "Staff 0", "--code-only", typed="y\n").status == 0


def test_a_visitors_code_works_on_a_line_only_when_that_line_is_named(front, host):
    customers = front.site.customers
    with beside(front, "office", "line") as line:
        own = customers.enrol("hoarse", None)[0].code
        for name in ("courier", "hoarse"):
            [issued] = host("visitor", name, "--until", "2h", "--json").records
            assert issued["units"] == ["front"]
            assert front.opens(issued["code"]) and not line.opens(issued["code"])
            assert "telephone" not in slip.slip(front.site, customers.get(name), visit=True)
            named = host("visitor", name, "--until", "2h", "--at", "office", "--replace", "--json")
            assert line.opens(named.records[0]["code"])
        assert line.opens(own)


def test_a_visitor_who_comes_again_keeps_nothing_of_their_last_doors(site):
    front, _ = (site.units.register(board, "door") for board in "ab")
    site.customers.uninvite(site.customers.invite("Courier", TOMORROW, at=[front]))
    assert len(site.units.admitting(site.customers.invite("Courier", TOMORROW))) == 2


def test_a_code_or_an_invitation_that_still_works_is_replaced_only_when_that_is_asked(site, host):
    codes = [
        site.customers.invite("Courier", TOMORROW).visitor_code,
        site.customers.invite_to_enrol(
            site.customers.enrol("Starter", None)[0], TOMORROW
        ).visitor_code,
    ]
    for name in ("courier", "starter"):
        assert host("visitor", name, "--until", "2h").is_error("that still works")
    assert host("change", "Starter", "--new-code").status == 0
    assert [customer.visitor_code for customer in site.customers.all()] == codes
    assert host("visitor", "courier", "--until", "2h", "--replace").status == 0
    assert site.customers.get("Courier").visitor_code not in codes


def test_until_moves_the_end_of_a_visitors_code(front, host):
    code = host("visitor", "Guest", "--until", "2h", "--json").records[0]["code"]
    assert host("change", "Guest", "--until", "2090-06-30").status == 0
    front.play("clock 2090-06-29T12:00:00Z")
    assert front.opens(code)
    assert host("change", "Guest", "--until", "never").is_error("must expire")
    assert host("change", "Guest", "--until", "3h").status == 0
    assert front.site.customers.get("Guest").visitor_ends == pytest.approx(
        time.time() + 10800, abs=90
    )
    host("visitor", "Guest", "--cancel")
    assert host("change", "Guest", "--until", "tomorrow").is_error("was cancelled")


def test_somebody_suspended_gets_no_invitation_no_visitors_code_and_no_slip_for_one(site):
    customers = site.customers
    lent = customers.invite(customers.enrol("a", None)[0].name, TOMORROW)
    customers.suspend(lent)
    for attempt in (
        lambda: customers.invite("a", TOMORROW, replace=True),
        lambda: customers.invite_to_enrol("a", TOMORROW),
        lambda: slip.slip(site, customers.get("a"), visit=True),
    ):
        with pytest.raises(VoxlatchError, match="suspended"):
            attempt()
    assert customers.get("a").visitor_code == lent.visitor_code


def refuse(site, customer, reason, scores=(None,) * 3):
    """Log refusals of ten minutes ago, of somebody enrolled before that."""
    then = int(time.time()) - 600
    site.database.run("UPDATE customers SET enrolled = ?", then - 1)
    site.database.run("UPDATE revisions SET time = ?", then - 1)
    entry = {"date": then, "boot": 1, "uptime": 1, "event": "refused", "customer": customer.id}
    entries = [entry | {"reason": reason, "score": score, "threshold": 265} for score in scores]
    site.log.add(site.units.all()[0], entries, then, 0)


@pytest.fixture
def person(site):
    site.units.register("01", "door")
    return site.customers.enrol("a", None)[0]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ((199, 150, 230), "--more"),
        ((199, -600, 230, 199), "--more"),
        ((-900, -600, 20), "--new-code"),
        ((199, 199, 199, 199, -900, -600, -700), "--new-code"),
    ],
)
def test_strangers_tries_call_for_a_new_code_and_near_misses_for_takes(site, person, scores, words):
    refuse(site, person, "voice", scores)
    [found] = advice.often_refused(site)
    assert words in found.advice and ("host visitor" in found.advice) == (words == "--more")


def test_advice_goes_once_it_has_been_followed(site, person):
    customers = site.customers
    site.groups.set("staff", "never")
    for reason, cause, cure in (
        ("suspended", lambda: customers.suspend("a"), lambda: customers.resume("a")),
        ("no-card", lambda: None, lambda: customers.set_card("a", 1)),
        (
            "expired",
            lambda: customers.set_last_day("a", date(2020, 1, 1)),
            lambda: customers.set_last_day("a", None),
        ),
        (
            "out-of-hours",
            lambda: customers.set_terms("a", group="staff"),
            lambda: site.groups.set("staff", "always"),
        ),
        ("voice", lambda: None, lambda: customers.reissue("a")),
    ):
        site.database.run("DELETE FROM log")
        cause()
        refuse(site, person, reason)
        assert [found.reason for found in advice.often_refused(site)] == [reason]
        cure()
        assert advice.often_refused(site) == []
