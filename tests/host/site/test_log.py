"""Finding events, and what the log keeps of people who were removed."""

import time

import pytest

from voxlatch.errors import VoxlatchError
from voxlatch.site import backup, log


def visit(site, customer, seconds_from_now):
    """Collect an entry, which has no date if it has no time."""
    now = int(time.time())
    date = 0 if seconds_from_now is None else now + seconds_from_now
    entry = {"date": date, "boot": 1, "uptime": 1, "event": "accepted", "reason": ""}
    entry |= {"customer": customer.id, "score": 5}
    site.log.add(site.units.register("01", "door"), [entry], now + 200, 0)


@pytest.mark.parametrize("keep_log", [False, True])
def test_only_entries_that_may_follow_the_removal_are_flagged(site, keep_log):
    leaver, other = (site.customers.enrol(name, None)[0] for name in ("leaver", "other"))
    visit(site, leaver, -200)
    site.customers.remove(leaver, keep_log)
    for customer, seconds in [(leaver, -100), (other, 50), (leaver, 100), (leaver, None)]:
        visit(site, customer, seconds)
    name = "leaver" if keep_log else None
    assert [(e.name, e.score, e.after_removal) for e in site.log.events()] == [
        *[(name, None, False)] * 2,
        ("other", 5, False),
        *[(name, None, True)] * 2,
    ]


@pytest.mark.parametrize(("flags", "who"), [([], "somebody"), (["--keep-log"], "leaver")])
def test_the_sync_that_finds_a_leavers_entry_says_so_once(rig, host, flags, who):
    code = rig.site.customers.enrol("leaver", None)[0].code
    rig.sync()
    rig.play("unplug")
    assert host("remove", "leaver", "--yes", *flags).status == 0
    rig.play("plug", "wait 60")
    assert rig.visit(code).decisions == [True]
    [warning] = rig.sync().warnings
    assert who in warning and "after their removal, and accepted 1 time" in warning
    assert rig.sync().warnings == [] and rig.visit(code).decisions == [False]
    [record] = host("log", "--after-removal", "--json").records
    assert (record["event"], record["after_removal"]) == ("accepted", True)
    assert "after removal" in host("log").out


def test_a_kept_name_is_found_until_it_is_removed_again_even_from_a_backup(site, host, tmp_path):
    customer = site.customers.enrol("The Leaver", None)[0]
    visit(site, customer, -100)
    backup.backup(site, tmp_path / "enrolled", plain=True)
    assert "log keeps" in host("remove", "the leaver", "--keep-log", "--yes").out
    backup.backup(site, tmp_path / "kept", plain=True)
    host("restore", tmp_path / "enrolled", "--yes")
    assert customer.code.encode() not in site.database.path.read_bytes()
    assert host("log", "--name", "the leaver", "--json").records[0]["name"] == "The Leaver"

    assert host("remove", "the leaver", "--yes").status == 0
    for file in ("kept", "enrolled"):
        assert b"leaver" not in site.database.path.read_bytes().lower()
        assert host("restore", tmp_path / file, "--yes").status == 0
    assert host("log", "--name", "the leaver").is_error("Nobody called")


def test_part_of_a_name_finds_its_events_with_or_without_accents(site):
    for name in ("Zoë O’Neil", "Łukasz Bjørn", "Ann", "Anna", "Joanna Left"):
        visit(site, site.customers.enrol(name, None)[0], 0)
    site.customers.remove("Joanna Left", keep_log=True)
    for words, found in {
        "zoe": ["Zoë O’Neil"],
        "o'neil ZOË": ["Zoë O’Neil"],
        "lukasz bjorn": ["Łukasz Bjørn"],
        "ann": ["Ann"],
        "nna": ["Anna", "Joanna Left"],
    }.items():
        assert [event.name for event in site.log.events(search=words)] == found
    with pytest.raises(VoxlatchError, match="Nobody's name has % in it"):
        site.log.events(search="%")


@pytest.mark.parametrize("filters", [{}, {"last": 6, "skip": 1}, {"after": 2}, {"search": "x"}])
def test_reading_in_slices_gives_the_same_events(site, monkeypatch, filters):
    people = [site.customers.enrol(f"x{number}", None)[0] for number in range(9)]
    for customer, seconds in zip(people, (50, 0, 0, 0, 0, -70, 90, 0, -70), strict=True):
        visit(site, customer, seconds)
    whole = site.log.events(**filters)
    monkeypatch.setattr(log, "_SLICE", 3)
    assert site.log.events(**filters) == whole and len(whole) > 5
