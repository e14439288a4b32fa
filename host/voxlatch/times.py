"""Days, moments and weekly hours as people type them, and a time zone as a unit needs it.

A zone of None is this computer's.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from voxlatch_unit.storage.timetable import DAY, HOLIDAY

from .errors import VoxlatchError, expect

Zone = tzinfo | None

MOST_SPANS = 16
ALWAYS = "always"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_NAMES = (*_WEEKDAYS, "holidays")
_DAY_SETS = {"daily": 0x7F, "weekdays": 0x1F, "weekend": 0x60, "weekends": 0x60}
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_CLOCK = r"(\d{1,2}):([0-5]\d)"
_FIRST_MINUTE, _LAST_MINUTE = (
    int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) // 60 for year in (2025, 2100)
)


def check_day(day: date) -> None:
    if not 2000 <= day.year <= 2099:  # a DS3231's
        raise VoxlatchError("A unit's clock knows the years 2000 to 2099: give such a date.")


def today(zone: Zone) -> date:
    return datetime.now(zone).date()


def midnight(day: date, zone: Zone) -> datetime:
    """The day's first moment."""
    return _fixed(datetime.combine(day, time(), zone))


def local(seconds: int, zone: Zone) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone)


def shown(seconds: int | None, zone: Zone) -> str | None:
    return f"{local(seconds, zone):%Y-%m-%d %H:%M}" if seconds else None


def _fixed(moment: datetime) -> datetime:
    return datetime.fromtimestamp(moment.timestamp(), UTC)


def _weekday(word: str) -> int | None:
    return next(
        (n for n, day in enumerate(_WEEKDAYS) if len(word) > 2 and day.startswith(word)), None
    )


def parse_day(text: str, zone: Zone, past: bool = False) -> date:
    """A weekday is the next such or, with `past`, the last. Either may be today."""
    word, now = text.strip().lower(), today(zone)
    if word in _NEAR_DAYS:
        return now + timedelta(days=_NEAR_DAYS[word])
    if (weekday := _weekday(word)) is not None:
        sign = -1 if past else 1
        return now + timedelta(days=sign * (sign * (weekday - now.weekday()) % 7))
    try:
        day = date.fromisoformat(word)
    except ValueError:
        raise VoxlatchError(
            f"{text} is not a clear date: write it as YYYY-MM-DD, today or a weekday."
        ) from None
    check_day(day)
    return day


def parse_days(text: str, zone: Zone) -> list[date]:
    """One day, or FIRST..LAST."""
    start, dots, end = text.partition("..")
    first, last = parse_day(start, zone), parse_day(end if dots else start, zone)
    if last < first:
        raise VoxlatchError(f"{text} runs backwards: put the first day first.")
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def parse_moment(text: str, zone: Zone, end: bool = True, past: bool = False) -> datetime:
    """A day alone stands for its `end` or its start, and a length of time counts from now."""
    words = text.strip().lower()
    if length := re.fullmatch(r"(\d{1,4}) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)", words):
        step = timedelta(**{_UNITS[length[2][0]]: int(length[1])})
        moment = datetime.now(UTC) + (-step if past else step)
        check_day(moment)
        return moment
    parts = re.fullmatch(r"(.*?)(?:(?:^| +|(?<=\d)t)(\d{1,2}:\d\d\S*))?", words, re.DOTALL)
    assert parts
    try:
        day = parse_day(parts[1] or ("today" if parts[2] else ""), zone, past)
        if not parts[2] or parts[2] == "24:00":
            return midnight(day + timedelta(days=end or bool(parts[2])), zone)
        clock = time.fromisoformat(re.sub(r"^(\d:)", r"0\1", parts[2]).upper())
    except (VoxlatchError, ValueError):
        raise VoxlatchError(
            f"{text} is not a clear time from 2000 to 2099: write it as YYYY-MM-DD, "
            '"YYYY-MM-DD 17:30", 17:30, tomorrow, friday or 2h.'
        ) from None
    return _fixed(datetime.combine(day, clock, clock.tzinfo or zone))


def seconds_ahead(moment: date, zone: Zone) -> int:
    """Unix seconds of an end that is still to come. A day ends at midnight."""
    expect(moment, date, "An end", "a date or a datetime")
    check_day(moment)
    if not isinstance(moment, datetime):
        moment = midnight(moment + timedelta(days=1), zone)
    seconds = int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp())
    if seconds <= datetime.now().timestamp():
        raise VoxlatchError(f"{shown(seconds, zone)} has passed: give a later time.")
    return seconds


class Span(NamedTuple):
    days: int  # a bit for each that it begins on: Monday to Sunday, then holidays
    start: int  # minutes from that day's midnight
    end: int


def parse_hours(text: str) -> list[Span]:
    """Days and then their times, as in "mon-fri 08:00-12:00 13:00-18:00, sat 22:00-02:00"."""
    expect(text, str, "Hours", "text")
    words = re.sub(r"\s*[-–—]\s*", "-", re.sub(r"[,;]", " ", text.lower())).split()
    if words == [ALWAYS]:
        return [Span(0xFF, 0, DAY)]
    if words == ["never"]:
        return []
    found: dict[tuple[int, int], int] = {}
    days, timed = 0, False
    for word in words:
        if not word[0].isdigit():
            days, timed = (0 if timed else days) | _days(word), False
        elif days:
            times, timed = _times(word), True
            found[times] = found.get(times, 0) | days
        else:
            break
    if not timed:
        raise VoxlatchError('Hours are days and then times: write them as "mon-fri 08:00-18:00".')
    if len(found) > MOST_SPANS:
        raise VoxlatchError(f"Hours have {MOST_SPANS} different times at most: join some.")
    return [Span(days, *times) for times, days in found.items()]


def by_day(text: str) -> list[str]:
    """The times of each of `DAY_NAMES`, as in "08:00-12:00 13:00-18:00"."""

    def clock(minutes: int) -> str:
        return "{:02}:{:02}".format(*divmod(minutes - DAY * (minutes > DAY), 60))

    spans = sorted(parse_hours(text), key=lambda span: span.start)
    return [
        " ".join(f"{clock(s.start)}-{clock(s.end)}" for s in spans if s.days >> day & 1)
        for day in range(len(DAY_NAMES))
    ]


def from_days(days: Sequence[str]) -> str:
    """The hours that `by_day` would take apart into those."""
    tidy: list[str] = []
    for name, text in zip(DAY_NAMES, days, strict=True):
        if re.search(r"[^\W\d]", text):
            raise VoxlatchError(f"{text} is no span of time: write it as 08:00-18:00.")
        tidy.append(text.strip() and by_day(f"{name} {text}")[len(tidy)])
    if {*tidy} == {"00:00-24:00"}:
        return ALWAYS
    parts = []
    for (text, _), run in groupby(range(len(tidy)), lambda day: (tidy[day], day == HOLIDAY)):
        first, *rest = (DAY_NAMES[day][:3] for day in run)
        parts += [f"{'-'.join([first, *rest[-1:]])} {text}"] * bool(text)
    return ", ".join(parts) or "never"


def _days(word: str) -> int:
    if word in _DAY_SETS:
        return _DAY_SETS[word]
    if word in ("hol", "holiday", "holidays"):
        return 1 << HOLIDAY
    start, dash, end = word.partition("-")
    first, last = _weekday(start), _weekday(end if dash else start)
    if first is None or last is None:
        raise VoxlatchError(f"{word} names no days: use mon to sun, mon-fri, daily or hol.")
    return sum(1 << (first + n) % 7 for n in range((last - first) % 7 + 1))


def _times(word: str) -> tuple[int, int]:
    if clocks := re.fullmatch(f"{_CLOCK}-{_CLOCK}", word):
        start, end = (60 * int(clocks[n]) + int(clocks[n + 1]) for n in (1, 3))
        if start < DAY and end <= DAY and start != end:
            return start, end if end > start else end + DAY
    raise VoxlatchError(
        f"{word} is no span of time: write it as 08:00-18:00, 22:00-02:00 or 00:00-24:00."
    )


def periods(zone: Zone) -> list[tuple[int, int, int]]:
    """The start, end and offset, in minutes, of each stretch with one offset until 2100.

    A table rather than a rule, since some zones change by the lunar calendar.
    """
    return (_known_periods if zone else _periods)(zone)


def _periods(zone: Zone) -> list[tuple[int, int, int]]:
    def offset(minute: int) -> int:
        return (local(60 * minute, zone).utcoffset() or timedelta()) // timedelta(minutes=1)

    found, start, current = [], 0, offset(_FIRST_MINUTE)
    for minute in range(_FIRST_MINUTE, _LAST_MINUTE, 6 * DAY):  # no offset lasts under a week
        if offset(minute) != current:
            stretch = range(minute - 6 * DAY, minute + 1)
            end = stretch[bisect(stretch, False, key=lambda m: offset(m) != current)]
            found.append((start, end, current))
            start, current = end, offset(end)
    return [*found, (start, _LAST_MINUTE + DAY, current)]


_known_periods = lru_cache(_periods)
