"""Reads names, cards, dates and the like, as spreadsheets and personnel systems write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from ..errors import VoxlatchError
from ..site import names
from ..site.customers import parse_card
from ..times import check_day

_NONE = re.compile(r"[-–—]+|n[/.]?a\.?|none|null|nil|\(blank\)", re.IGNORECASE)
_NO_END = re.compile(r"never|no end|open([- ]ended)?|permanent|indefinite|ongoing|present")
# An error value such as #N/A, or a rule drawn in punctuation.
_NO_NAME = re.compile(r"#[A-ZÄÖÜ/0]+[!?]?|[!-/:-@\[-`{-~ –—]+|(?i:n/a)")
_TOTAL = re.compile(
    r"((grand |sub-? ?)?totals?|summe|gesamt)( (staff|employees|people|headcount|count))?[\W\d]*",
    re.IGNORECASE,
)
_ACTIVE = re.compile(r"active|current|employed|enabled")
_INACTIVE = re.compile(
    r"suspended|inactive|disabled|left|leaver|former|ended|terminated|resigned|retired|(on )?leave"
)

_MONTHS = "january february march april may june july august september october november december"
_MIDNIGHT = re.compile(r"[ t](?:0?0:00(?::00(?:\.0+)?)?(?:z|\+00:00)?|12:00(?::00)? ?am)$")
_END_OF_DAY = re.compile(r"[ t]23:59(?::59(?:\.\d+)?)?$")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)[.日일]?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_SERIAL = re.compile(r"([2-7]\d{4}|2958465)(?:[.,]0+)?")  # from 1954, so that no year is one
_YEARS_AHEAD = 20  # that a year of two digits may be

_THOUSANDS = re.compile(r"(\d\d?)[ ,.'’](\d{3})")
_EXPONENT = re.compile(r"\d(?:[.,]\d{1,15})?e\+?0?\d", re.IGNORECASE)


def text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_none(value: Any) -> bool:
    return value is None or bool(_NONE.fullmatch(text(value)))


def is_total(value: Any) -> bool:
    """Whether it is the label of a row of sums."""
    return bool(_TOTAL.fullmatch(text(value)))


def name(value: Any) -> str:
    if isinstance(value, date | bool) or _NO_NAME.fullmatch(text(value)):
        raise VoxlatchError(f"{value} is no name: mend the cell, or delete the row.")
    return names.tidy(text(value))


def card(value: Any) -> int | None:
    if is_none(value):
        return None
    written = text(value)
    if _EXPONENT.fullmatch(written):
        number = Decimal(written.replace(",", "."))
        if number == int(number) and int(number.as_tuple().exponent) <= 0:  # no digit is left out
            return parse_card(str(int(number)))
        raise VoxlatchError(f"{written} may be rounded: save the column as whole numbers.")
    if isinstance(value, str):
        written = re.sub(r"[.,]00?$", "", written)
        if grouped := _THOUSANDS.fullmatch(written):
            written = "".join(grouped.groups())
    return parse_card(written)


def is_suspended(value: Any, heading: str) -> bool:
    """A yes or a no says nothing, unless the heading asks whether they are active."""
    word = _plain(value).rstrip(".")
    if re.search(r"\b(is)?a[ck]ti[vf]", heading.lower()):
        word = re.sub(r"^(yes|y|true|1)$", "active", re.sub(r"^(no|n|false|0)$", "left", word))
    if not (is_none(value) or _ACTIVE.fullmatch(word) or _INACTIVE.fullmatch(word)):
        raise VoxlatchError(f"{value} is no status: write active, suspended or left.")
    return bool(_INACTIVE.fullmatch(word))


class Days:
    """Reads the dates of one file, which between them may show whether days or months lead."""

    def __init__(self, values: Iterable[Any], epoch: datetime) -> None:
        self._epoch = epoch
        orders = set()
        for parts in (_YEAR_LAST.fullmatch(_plain(v, _END_OF_DAY)) for v in {*values}):
            if parts and parts[2] != "." and (int(parts[1]) > 12) != (int(parts[3]) > 12):
                orders.add(int(parts[1]) > 12)
        self._day_first = orders.pop() if len(orders) == 1 else None

    def first(self, value: Any) -> date | None:
        if is_none(value):
            return None
        day = self._day(value, _plain(value))
        if 1899 <= day.year < 2000:  # it has begun, and units know no such year
            return None
        check_day(day)
        return day

    def last(self, value: Any) -> date | None:
        if is_none(value) or _NO_END.fullmatch(written := _plain(value, _END_OF_DAY)):
            return None
        day = self._day(value, written)
        # Personnel systems write no end as 9999-12-31, 4712-12-31, 3000-01-01 and the like.
        if day.year == 9999 or (day.year >= 2999 and (day.month, day.day) in ((12, 31), (1, 1))):
            return None
        if day.year < 2000:
            raise VoxlatchError(
                f"{value} reads as {day}, which may stand for no end: write a day from 2000 on as "
                "YYYY-MM-DD, empty the cell, or delete the row."
            )
        check_day(day)
        return day

    def _day(self, value: Any, written: str) -> date:
        with suppress(ValueError, OverflowError):
            if serial := _SERIAL.fullmatch(written):
                return self._epoch.date() + timedelta(days=int(serial[1]))
            year, month, day = self._year_month_day(written)
            if year < 100 and not re.search(r"\d{4}", written):
                year += 2000 if 2000 + year <= date.today().year + _YEARS_AHEAD else 1900
            return date(year, month, day)
        raise VoxlatchError(f"{value} is not a date with no time of day: write it as YYYY-MM-DD.")

    def _year_month_day(self, written: str) -> Iterable[int]:
        if parts := _YEAR_FIRST.fullmatch(written):
            return (int(part) for part in parts.groups() if part)
        if parts := _YEAR_LAST.fullmatch(written):
            first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
            day_first = parts[2] == "." or self._day_first  # no locale leads with months and dots
            if day_first is None and first != second:
                raise VoxlatchError(
                    f"the file does not settle whether {written} has its day or its month first: "
                    "write dates as YYYY-MM-DD."
                )
            return (year, second, first) if day_first else (year, first, second)
        words = re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", written))
        [word] = (word for word in words if not word.isdigit())
        months = enumerate(_MONTHS.split(), 1)
        [month] = (number for number, name in months if word[2:] and name.startswith(word))
        day, year = (int(word) for word in words if word.isdigit())
        return (day, month, year) if day > 31 else (year, month, day)


def _plain(value: Any, needless: re.Pattern[str] = _MIDNIGHT) -> str:
    return needless.sub("", _MIDNIGHT.sub("", unicodedata.normalize("NFKC", text(value)).lower()))
