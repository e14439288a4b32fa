"""Hours and moments as typed, and the unit's reading of them against Python's own time zones."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import pytest

from voxlatch import times
from voxlatch.errors import VoxlatchError
from voxlatch.site.groups import MOST_GROUPS, MOST_HOLIDAYS
from voxlatch.sync import contents
from voxlatch_unit import rules
from voxlatch_unit.storage import records, roster, timetable, voices

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("mon-fri 08:00-18:00, sat 22:00-02:00", [(0x1F, 480, 1080), (0x20, 1320, 1560)]),
        ("Monday – Friday 8:00 - 18:00", [(0x1F, 480, 1080)]),
        ("mon, wed 08:00-12:00, 13:00-24:00; hol 08:00-12:00", [(0x85, 480, 720), (5, 780, 1440)]),
        ("fri-mon 23:00-00:00", [(0x71, 1380, 1440)]),
        ("never", []),
    ],
)
def test_hours(text, spans):
    assert times.parse_hours(text) == spans


@pytest.mark.parametrize(
    "text",
    ["", "mon", "08:00-18:00", "mon 8-18", "mon 08:00-08:00", "mon 08:00-25:00", "m 08:00-09:00",
     "mon 08:00-09:00, tue", "08:00-09:00 mon 10:00-11:00", "mon- 08:00-09:00"],
)  # fmt: skip
def test_unclear_hours_are_refused(text):
    with pytest.raises(VoxlatchError):
        times.parse_hours(text)


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-03-27", "2027-03-27 23:00"),
        ("2027-03-28", "2027-03-28 22:00"),
        ("2027-03-28 9:30", "2027-03-28 07:30"),
        ("2027-03-28T09:30:00Z", "2027-03-28 09:30"),
        ("2027-03-28T09:30+05:30", "2027-03-28 04:00"),
    ],
)
def test_a_moment_is_in_the_sites_zone_and_a_day_lasts_to_its_end(text, utc):
    assert times.parse_moment(text, PARIS) == datetime.fromisoformat(utc).replace(tzinfo=UTC)


def test_moments_near_now():
    now = datetime.now(PARIS)
    start = times.parse_moment("Yesterday", PARIS, end=False, past=True).astimezone(PARIS)
    assert (start.date(), start.hour) == (now.date() - timedelta(days=1), 0)
    assert abs(times.parse_moment("2h", PARIS) - now - timedelta(hours=2)) < timedelta(minutes=1)
    ahead, behind = (times.parse_day("fri", PARIS, past) - now.date() for past in (False, True))
    assert 0 <= ahead.days < 7 and -7 < behind.days <= 0
    assert (now + ahead).weekday() == (now + behind).weekday() == 4
    for text in ("", "03/04/2027", "25:00", "2101-01-01", "soon", "9999w"):
        with pytest.raises(VoxlatchError):
            times.parse_moment(text, PARIS)


def as_the_unit_holds_it(site):
    unit = site.units.register("board", "door")
    customers = site.units.customers(unit)
    file = contents.roster_file(site, unit, customers, bytes(32))
    hours = contents.timetable_file(site, unit, customers)
    assert max(len(file), len(hours)) <= voices.FILE_LIMIT
    entries = list(roster.entries(records.unseal("roster", file)))
    return entries, timetable.Timetable(records.unseal("timetable", hours))


@pytest.mark.parametrize(
    "name",
    [
        "Europe/Paris",
        "America/Santiago",
        "Australia/Lord_Howe",
        "Africa/Casablanca",
        "Asia/Kolkata",
    ],
)
def test_hours_follow_the_wall_clock_for_decades(site, name):
    zone, rng = ZoneInfo(name), random.Random(1)
    site.config.set({"timezone": name})
    site.groups.set("night", "mon-fri 08:00-18:00, sat 22:00-02:30, sun 02:45-03:15")
    site.customers.enrol("a", None, group="night")
    [entry], table = as_the_unit_holds_it(site)
    changes = [60 * start for start, _, _ in times.periods(zone)[1:60]]
    moments = [change + 300 * step for change in changes for step in range(-24, 24)]
    for seconds in moments + [rng.randrange(1_750_000_000, 4_100_000_000) for _ in range(1000)]:
        wall = datetime.fromtimestamp(seconds, zone)
        day, clock = wall.weekday(), f"{wall:%H:%M}"
        due = (
            (day < 5 and "08:00" <= clock < "18:00")
            or (day == 5 and clock >= "22:00")
            or (day == 6 and (clock < "02:30" or "02:45" <= clock < "03:15"))
        )
        assert rules.objection(entry, table, seconds) == ("" if due else "out-of-hours"), wall


def test_dates_holidays_and_an_unknown_time(site):
    site.config.set({"timezone": "asia/tokyo"})
    site.groups.set("g", "daily 20:00-02:00, hol 10:00-11:00")
    site.groups.set_holidays([date(2090, 5, 3)])
    site.customers.enrol(
        "a", None, group="g", first_day=date(2090, 5, 2), last_day=date(2090, 5, 4)
    )
    [entry], table = as_the_unit_holds_it(site)
    expected = {
        "01T23:59": "not-yet",
        "02T00:00": "",
        "02T10:30": "out-of-hours",
        "03T01:00": "",  # the evening before the holiday runs its course
        "03T10:30": "",
        "03T21:00": "out-of-hours",
        "04T01:00": "out-of-hours",
        "04T23:59": "",
        "05T00:00": "expired",
    }
    at = {t: int(datetime.fromisoformat(f"2090-05-{t}+09:00").timestamp()) for t in expected}
    assert {t: rules.objection(entry, table, at[t]) for t in expected} == expected
    assert rules.objection(entry, table, None) == "no-date"
    assert rules.objection(entry, timetable.Timetable(), at["02T00:00"]) == "missing"
    assert entry.flags, "0.1.0 must take them for suspended"


def test_the_largest_timetable_fits_the_units_buffer(site):
    busiest = ("Asia/Gaza", "Africa/Casablanca", "Europe/Paris")
    assert {*busiest} <= available_timezones()
    hours = "mon " + " ".join(f"{n}:00-{n}:30" for n in range(times.MOST_SPANS))
    with site.database.transaction():
        zone = max(busiest, key=lambda name: len(times.periods(ZoneInfo(name))))
        site.config.set({"timezone": zone, "unlocked": hours})
        for number in range(MOST_GROUPS):
            site.groups.set(str(number), hours)
        site.groups.set_holidays(date(2090, 1, 1) + timedelta(n) for n in range(MOST_HOLIDAYS))
        for number in range(roster.MOST_CUSTOMERS):
            site.customers.enrol(str(number), None, group="0")
    assert len(as_the_unit_holds_it(site)[0]) == roster.MOST_CUSTOMERS
    with pytest.raises(VoxlatchError, match="groups at most"):
        site.groups.set("another", hours)


@pytest.mark.parametrize(
    "hours",
    [
        "always",
        "never",
        "mon-fri 08:00-12:00 13:00-24:00, sat 22:00-02:00",
        "sun 09:00-10:00, hol 09:00-10:00",
    ],
)
def test_hours_come_back_from_a_week_of_days(hours):
    assert times.from_days(times.by_day(hours)) == hours
