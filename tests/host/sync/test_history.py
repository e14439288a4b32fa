"""After a restore, what a unit knows to have been withdrawn stays withdrawn."""

import shutil
from datetime import date, timedelta

import pytest

from tests.rig import beside
from voxlatch.site import Customer
from voxlatch.sync import history

NEXT_WEEK = date.today() + timedelta(weeks=1)


@pytest.fixture
def other(host, tmp_path):
    """Runs commands on another computer."""
    return lambda *arguments: host(*arguments, site=tmp_path / "other")


def codes(host):
    records = host("list", "--codes", "--json").records
    return {record["name"]: record["code"] or record["visitor_code"] for record in records}


@pytest.mark.parametrize("way", ["restored", "copied"])
def test_a_forced_sync_keeps_each_withdrawal_and_names_everybody(front, host, other, tmp_path, way):
    site = front.site
    for name in ("Suspended", "Careless", "Steady"):
        site.customers.enrol(name, None)
    site.customers.invite("Courier", NEXT_WEEK)
    old = codes(host)
    host("backup", "--plain", tmp_path / "backup")
    if way == "copied":
        shutil.copytree(tmp_path / "site", tmp_path / "other")
    site.customers.suspend("Suspended")
    site.customers.reissue("Careless")
    site.customers.uninvite("Courier")
    site.customers.enrol("Zoë Newcomer", None)
    front.sync()
    assert b"Newcomer" not in (tmp_path / "unit/cpython/names").read_bytes()

    if way == "restored":
        other("restore", tmp_path / "backup")
        assert "whom it admits is not known" in other("status").out
    assert other("sync", "--port", "front").is_error("lacks (Zoë Newcomer), keep 3 withdrawals")
    forced = other("sync", "--port", "front", "--force", "--json")
    assert forced.records[0]["warnings"] == [
        "The code of Careless stays replaced: give them the new one (`host list --codes`).",
        "The visitor's code of Courier stays cancelled, as it was ended or changed since.",
        "Suspended stays suspended.",
        "The backup lacks Zoë Newcomer, who must be enrolled or invited again.",
    ]
    assert [name for name, code in old.items() if front.opens(code)] == ["Steady"]
    assert front.opens(codes(other)["Careless"])


def test_narrowed_doors_an_earlier_last_day_a_duress_code_and_a_lockdown_stay_too(
    front, host, other, tmp_path
):
    customers = front.site.customers
    with beside(front, "shed"):
        for name in ("moved", "leaving", "forced"):
            customers.enrol(name, None)
        customers.set_duress("forced", True)
        host("backup", "--plain", tmp_path / "backup")
        customers.admit("moved", [front.site.units.get("shed")])
        customers.set_last_day("leaving", NEXT_WEEK)
        customers.set_duress("forced", False)
        host("lockdown", "--port", "front")
        other("restore", tmp_path / "backup")
        assert other("sync", "--all", "--force").status == 0
    forced, leaving, moved = other("list", "--codes", "--json").records
    assert (moved["units"], leaving["until"], forced["duress_code"]) == (
        ["shed"],
        str(NEXT_WEEK),
        None,
    )
    assert not front.opens(forced["code"]) and "IN LOCKDOWN" in other("status").out


def test_what_the_restored_site_has_done_since_is_not_taken_for_a_withdrawal(
    front, host, other, tmp_path
):
    with beside(front, "shed") as shed:
        host("enroll", "careless", "--code-only")
        host("backup", "--plain", tmp_path / "backup")
        host("change", "careless", "--new-code")
        other("restore", tmp_path / "backup")
        other("enroll", "starter", "--code-only")
        other("visitor", "guest", "--until", "2h")
        assert "careless" in other("sync", "--port", "front", "--force").err
        handed_out = codes(other)
        assert other("sync", "--port", "shed", "--force").err == ""
        assert codes(other) == handed_out and all(map(shed.opens, handed_out.values()))


def test_new_codes_for_everybody_bring_back_no_visitor_and_no_door(front, host, other, tmp_path):
    host("visitor", "guest", "--until", "2h")
    host("enroll", "moved", "--code-only")
    host("backup", "--plain", tmp_path / "backup")
    front.site.customers.admit("moved", [])
    host("visitor", "guest", "--cancel")
    other("restore", tmp_path / "backup")
    rekeyed = other("rekey", "--yes")
    assert "NOT YET at front" in rekeyed.out and "--force" in rekeyed.err
    printed = codes(other)
    assert other("sync", "--all", "--force").status == 0
    assert not any(map(front.opens, printed.values()))


def test_a_release_that_waited_in_the_backup_ends_no_later_lockdown(front, host, other, tmp_path):
    front.site.doors.release(front.site.units.all())
    host("backup", "--plain", tmp_path / "backup")
    host("lockdown", "--all")
    other("restore", tmp_path / "backup")
    assert "in lockdown" in other("sync", "--all", "--force").err


def test_names_fit_one_block_and_the_newest_are_kept(front, tmp_path):
    site = front.site
    model = vars(site.customers.enrol("model", None)[0])
    people = [
        Customer(**model | {"id": n, "enrolled": n, "name": f"{hash((n, 1.5)) ** 3:x}"})
        for n in range(1, 501)
    ]
    with front.connect() as unit:
        unit.write_all({history.NAMES: (file := history.names_file(site, unit, people))})
        kept = history._names_in(site, unit)
    assert len(file) < 4096 and 50 < len(kept) < 500 and min(kept) == 501 - len(kept)
