"""Imports and exports people, with their groups, cards and dates."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..errors import VoxlatchError, as_path
from ..site import Customer, Site, names
from ..site.customers import check_dates, parse_card
from ..text import count
from . import sheets

TERMS = {"group": "group", "card": "card", "from": "first_day", "until": "last_day"}  # by column
COLUMNS = ("name", *TERMS)

_MONTHS = "january february march april may june july august september october november december"
_MIDNIGHT = re.compile(r"[ t](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?am)$")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)[.日일]?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_THOUSANDS = re.compile(r"(\d\d?)[ ,.'’](\d{3})")
# An error value such as #N/A, a rule drawn in punctuation, or the label of a row of sums.
_NO_NAME = re.compile(r"#[A-ZÄÖÜ/0]+[!?]?|[!-/:-@\[-`{-~ ]+|(?i:(grand |sub)?totals?|summe):?")


@dataclass(frozen=True)
class Change:
    row: int
    name: str
    new: bool
    values: dict[str, tuple[Any, Any]]  # by column: before and after


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    unchanged: int = 0
    ignored: list[str] = field(default_factory=list)  # columns
    revision: bytes = b""  # of the site that it was made for


class BadRowsError(VoxlatchError):
    def __init__(self, path: Path, problems: list[tuple[int, str]]) -> None:
        row, cause = problems[0]
        super().__init__(
            f"Nothing was imported, as {path} has {count(len(problems), 'problem')}, "
            f"the first in row {row}. {cause}"
        )
        self.problems = problems  # each one's row and cause


def export(site: Site, path: Path | str) -> int:
    """Write everybody but visitors, without their codes. Gives how many."""
    people = [customer for customer in site.customers.all() if not customer.visitor]
    rows = ([customer.name, *(getattr(customer, t) for t in TERMS.values())] for customer in people)
    sheets.write(as_path(path), [COLUMNS, *rows])
    return len(people)


def plan(site: Site, path: Path | str) -> Plan:
    """What an import would change. An empty cell clears a value, and a missing column leaves it."""
    path = as_path(path)
    table = sheets.read(path, "name", COLUMNS)
    found = Plan(ignored=_other_columns(path, table.columns), revision=site.database.revision()[1])
    rows = {number: dict(zip(table.columns, values, strict=False)) for number, values in table.rows}
    day = partial(
        _day, day_first=_day_first(r.get(c) for r in rows.values() for c in ("from", "until"))
    )
    readers: dict[str, Callable[[Any], Any]] = {
        "group": cache(lambda value: site.groups.get(_text(value))[1]),
        "card": _card,
        "from": day,
        "until": day,
    }
    readers = {column: read for column, read in readers.items() if column in table.columns}
    people = {names.fold(customer.name): customer for customer in site.customers.all()}
    problems = [
        (number, "It has a cell with no heading: put a name with a comma in quotes.")
        for number, values in table.rows
        if any(value is not None for value in values[len(table.columns) :])
    ]
    seen: dict[str, int] = {}
    cards = {name: (0, customer.name, customer.card) for name, customer in people.items()}
    for number, row in rows.items():
        values, faults = _read(row, readers)
        problems += [(number, fault) for fault in faults]
        if faults:
            continue
        name = values.pop("name")
        key = names.fold(name)
        try:
            if seen.setdefault(key, number) != number:
                raise VoxlatchError(f"{name} is in row {seen[key]} too: give each their own name.")
            change = _change(number, name, people.get(key), values)
        except VoxlatchError as error:
            problems.append((number, str(error)))
            continue
        if "card" in values:
            cards[key] = number, name, values["card"]
        if change.new or change.values:
            found.changes.append(change)
        else:
            found.unchanged += 1
    if problems := problems + _shared_cards(cards.values()):
        raise BadRowsError(path, sorted(problems))
    return found


def apply(site: Site, planned: Plan) -> None:
    """All or nothing."""
    if not planned.changes:
        return
    customers = site.customers
    with site.database.transaction():
        if site.database.revision()[1] != planned.revision:
            raise VoxlatchError("The site changed meanwhile, so nothing was imported: try again.")
        for change in planned.changes:
            if "card" in change.values and not change.new:
                customers.set_card(change.name, None)  # first, as two people may swap theirs
        for change in planned.changes:
            customer = customers.add(change.name) if change.new else change.name
            customers.set_terms(
                customer, **{TERMS[c]: new for c, (_, new) in change.values.items()}
            )


def _other_columns(path: Path, columns: list[str]) -> list[str]:
    others = [column for column in columns if column and column not in COLUMNS]
    for column in COLUMNS:
        if columns.count(column) > 1:
            raise VoxlatchError(f"{path} has two columns called {column}: keep one.")
        # Ignoring a misspelt column could admit people at any time.
        alike = [other for other in others if column in other.replace("_", " ").split()]
        alike += difflib.get_close_matches(column, others, cutoff=0.75)
        if alike and column not in columns:
            raise VoxlatchError(
                f"{path} has a column {alike[0]}: call it {column}, or delete it if it is not that."
            )
    return others


def _read(
    row: dict[str, Any], readers: dict[str, Callable[[Any], Any]]
) -> tuple[dict[str, Any], list[str]]:
    values, faults = {}, []
    for column, read in {"name": _name, **readers}.items():
        value = row.get(column)
        try:
            values[column] = None if value is None and column != "name" else read(value)
        except VoxlatchError as error:
            faults.append(f"Column {column}: {error}")
    return values, faults


def _change(row: int, name: str, known: Customer | None, values: dict[str, Any]) -> Change:
    if known and known.visitor:
        raise VoxlatchError(f"{known.name} is a visitor: remove them first, or give another name.")
    before = {column: getattr(known, term, None) for column, term in TERMS.items()}
    after = before | values
    check_dates(after["from"], after["until"])
    differing = {c: (before[c], after[c]) for c in TERMS if before[c] != after[c]}
    return Change(row, known.name if known else name, not known, differing)


def _shared_cards(cards: Iterable[tuple[int, str, int | None]]) -> list[tuple[int, str]]:
    holders: dict[int, str] = {}
    return [
        (row, f"{holders[card]} has card {card} too: give another.")
        for row, name, card in sorted(cards, key=lambda holding: holding[0])
        if card is not None and holders.setdefault(card, name) != name
    ]


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _name(value: Any) -> str:
    if value is None:
        raise VoxlatchError("it is empty, though the row is not: give a name, or delete the row.")
    if isinstance(value, date | bool) or _NO_NAME.fullmatch(_text(value)):
        raise VoxlatchError(f"{value} is no name: mend the cell, or delete the row.")
    return names.tidy(_text(value))


def _card(value: Any) -> int:
    text = _text(value)
    if isinstance(value, str):
        text = re.sub(r"[.,]00?$", "", text)
        text = "".join(grouped.groups()) if (grouped := _THOUSANDS.fullmatch(text)) else text
    return parse_card(text)


def _plain(value: Any) -> str:
    return _MIDNIGHT.sub("", unicodedata.normalize("NFKC", _text(value)).lower())


def _day_first(values: Iterable[Any]) -> bool | None:
    """Whether the file's dates are like 31/12 or 12/31, if only one order fits them all."""
    orders = set()
    for parts in (_YEAR_LAST.fullmatch(_plain(value)) for value in {*values}):
        if parts and parts[2] != "." and (int(parts[1]) > 12) != (int(parts[3]) > 12):
            orders.add(int(parts[1]) > 12)
    return orders.pop() if len(orders) == 1 else None


def _day(value: Any, day_first: bool | None) -> date:
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    with suppress(ValueError):
        year, month, day = _year_month_day(_plain(value), day_first)
        return date(year + 2000 * (year < 100), month, day)
    raise VoxlatchError(f"{value} is not a date with no time of day: write it as YYYY-MM-DD.")


def _year_month_day(text: str, day_first: bool | None) -> Iterable[int]:
    if parts := _YEAR_FIRST.fullmatch(text):
        return (int(part) for part in parts.groups() if part)
    if parts := _YEAR_LAST.fullmatch(text):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        if parts[2] == ".":  # no locale writes the month first with dots
            day_first = True
        elif day_first is None and first != second:
            raise VoxlatchError(
                f"the file does not settle whether {text} has its day or its month first: "
                "write dates as YYYY-MM-DD."
            )
        return (year, second, first) if day_first else (year, first, second)
    words = re.findall(r"[^\W\d]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    [word] = (word for word in words if not word.isdigit())
    [month] = (n for n, name in enumerate(_MONTHS.split(), 1) if word[2:] and name.startswith(word))
    day, year = (int(word) for word in words if word.isdigit())
    return (day, month, year) if day > 31 else (year, month, day)
