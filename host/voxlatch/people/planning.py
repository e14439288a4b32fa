"""Works out what a staff list would change."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from ..errors import VoxlatchError
from ..site import Customer, Site, names
from ..site.customers import check_dates
from ..text import count, some, suggestion
from . import cells, columns
from .access import Access, Doors
from .columns import COLUMNS, FIRST_NAME, IGNORE, LAST_NAME
from .lists import StaffList
from .workbooks import Unclear

ACTIVE, SUSPENDED = "active", "suspended"
_NAMES = (FIRST_NAME, "name", LAST_NAME)
_NEW: dict[str, Any] = dict.fromkeys(COLUMNS[1:]) | {"doors": Doors(True), "status": ACTIVE}

Problem = tuple[int, str]  # a row, and the cause


@dataclass(frozen=True)
class Change:
    row: int
    name: str
    known: Customer | None
    values: dict[str, tuple[Any, Any]]  # those that change, by column: before and after
    after: dict[str, Any]  # all of them
    widens: list[str]  # what they gain

    @property
    def new(self) -> bool:
        return not self.known


@dataclass
class Plan:
    source: StaffList
    revision: bytes  # of the site that it was made for
    changes: list[Change] = field(default_factory=list)  # those that widen access come first
    unchanged: int = 0
    ignored: list[str] = field(default_factory=list)  # columns
    notes: list[str] = field(default_factory=list)  # on all that it passes over, those included

    @property
    def summary(self) -> str:
        new = sum(change.new for change in self.changes)
        return f"{new} new, {len(self.changes) - new} changed, {self.unchanged} unchanged"


class BadRowsError(VoxlatchError):
    def __init__(self, path: Path, problems: list[Problem]) -> None:
        self.problems = problems
        rows: dict[str, list[int]] = {}
        for row, cause in problems:
            rows.setdefault(cause, []).append(row)
        self.causes = [(_rows(numbers), cause) for cause, numbers in rows.items()]  # each once
        super().__init__(
            f"Nothing was imported, as {path} has {count(len(self.causes), 'problem')}, "
            f"the first in row {problems[0][0]}. {problems[0][1]}"
        )


def values_of(customer: Customer, access: Access) -> dict[str, Any]:
    return {
        "group": customer.group,
        "card": customer.card,
        "from": customer.first_day,
        "until": customer.last_day,
        "doors": access.doors_of(customer.id, customer.everywhere),
        "status": SUSPENDED if customer.suspended else ACTIVE,
    }


def plan_for(site: Site, source: StaffList) -> Plan:
    columns.check(source.path, source.table.columns, source.told)
    planner = _Planner(site, source)
    for number, row in source.table.rows.items():
        planner.take(number, row)
    return planner.finish()


class _Planner:
    def __init__(self, site: Site, source: StaffList) -> None:
        self._plan, self._table = Plan(source, site.database.revision()[1]), source.table
        self._access = Access(site)
        self._groups = {names.fold(group): group for group in site.groups.names()}
        self._people = {names.fold(customer.name): customer for customer in site.customers.all()}
        self._cards = {key: (0, known.name, known.card) for key, known in self._people.items()}
        self._places = {
            column.meaning: at
            for at, column in enumerate(self._table.columns)
            if column.meaning and column.meaning != IGNORE
        }
        self._readers = self._make_readers()
        self._seen: dict[str, int] = {}
        self._problems: list[Problem] = []
        self._totals: list[int] = []
        self._still_suspended: list[str] = []

    def _make_readers(self) -> dict[str, Callable[[Any], Any]]:
        dated = [self._places[column] for column in ("from", "until") if column in self._places]
        days = cells.Days(
            (row[at] for row in self._table.rows.values() for at in dated), self._table.epoch
        )
        readers: dict[str, Callable[[Any], Any]] = {
            **dict.fromkeys(_NAMES, lambda value: None if value is None else cells.name(value)),
            "group": cache(self._group),
            "card": cells.card,
            "from": cache(days.first),
            "until": cache(days.last),
            "doors": cache(self._access.read_doors),
        }
        if "status" in self._places:
            heading = self._table.columns[self._places["status"]].heading
            readers["status"] = partial(cells.is_suspended, heading=heading)
        return readers

    def _group(self, value: Any) -> str | None:
        name = "" if value is None else cells.text(value)
        if names.fold(name) in self._groups or cells.is_none(value):
            return self._groups.get(names.fold(name))
        meant = suggestion(name, self._groups.values(), "")
        raise VoxlatchError(
            f"There is no group called {name}: {meant and meant + ' If not, '}make the group first "
            f"(`host group {shlex.quote(name)} --hours HOURS`)."
        )

    def take(self, number: int, row: list[Any]) -> None:
        if self._is_total(row):
            self._totals.append(number)
            return
        values, faults = {}, []
        for meaning, at in self._places.items():
            try:
                if isinstance(row[at], Unclear):
                    raise VoxlatchError(row[at].value)
                values[meaning] = self._readers[meaning](row[at])
            except VoxlatchError as error:
                faults.append(f"Column {self._table.columns[at].heading}: {error}")
        if len(row) > len(self._table.columns):
            faults.append("It has a cell with no heading: put a name with a comma in quotes.")
        try:
            if not faults:
                self._take_person(number, self._whole_name(values), values)
        except VoxlatchError as error:
            faults.append(str(error))
        self._problems += [(number, fault) for fault in faults]

    def _is_total(self, row: list[Any]) -> bool:
        """Its label stands first or for the name, and it names nobody."""
        label = next(value for value in row if value is not None)
        named = [row[self._places[part]] for part in _NAMES if part in self._places]
        words = [value for value in named if isinstance(value, str) and not value.isdigit()]
        return all(
            cells.is_total(word) and names.fold(word) not in self._people
            for word in words or [cells.text(label)]
        )

    def _whole_name(self, values: dict[str, Any]) -> str:
        """Beside a first or a last name, a column called name has the other, or else both."""
        first, name, last = (values.pop(part, None) for part in _NAMES)
        if not (name or ("name" not in self._places and (first or last))):
            at = self._places.get("name", self._places.get(LAST_NAME, 0))
            raise VoxlatchError(
                f"Column {self._table.columns[at].heading}: it is empty, though the row is not: "
                "give a name, or delete the row."
            )
        if name and (part := first or last):
            words = set(names.fold(name).replace(",", " ").split())
            if words > set(names.fold(part).split()):
                return name
        return names.tidy(" ".join(filter(None, (first, name, last))))

    def _take_person(self, number: int, name: str, values: dict[str, Any]) -> None:
        key = names.fold(name)
        if self._seen.setdefault(key, number) != number:
            raise VoxlatchError(f"{name} is in row {self._seen[key]} too: rename one of them.")
        known = self._people.get(key)
        if known and known.visitor:
            raise VoxlatchError(f"{known.name} is a visitor: remove them, or give another name.")
        before = values_of(known, self._access) if known else _NEW
        # A personnel system does not know why a manager has suspended somebody.
        if values.pop("status", False):
            values["status"] = SUSPENDED
        elif "status" in self._places and before["status"] == SUSPENDED:
            self._still_suspended.append(name)
        after = before | values
        check_dates(after["from"], after["until"])
        if "card" in values:
            self._cards[key] = number, name, values["card"]
        differing = {c: (before[c], after[c]) for c in before if before[c] != after[c]}
        if not known:
            self._plan.changes.append(Change(number, name, None, differing, after, []))
        elif differing:
            gains = self._access.gains(before, after)
            self._plan.changes.append(Change(number, known.name, known, differing, after, gains))
        else:
            self._plan.unchanged += 1

    def finish(self) -> Plan:
        plan = self._plan
        if problems := self._problems + _shared_cards(self._cards.values()):
            raise BadRowsError(plan.source.path, sorted(problems))
        plan.changes.sort(key=lambda change: not change.widens)
        plan.ignored = [c.heading for c in self._table.columns if c.meaning == IGNORE and c.samples]
        hourless = [c.name for c in plan.changes if c.new and self._groups and not c.after["group"]]
        notes = {
            "These columns are not used: {}.": ", ".join(plan.ignored),
            "Left out, as hidden or filtered: {}.": _rows(self._table.hidden_rows).lower(),
            "Left out, as a total: {}.": _rows(self._totals).lower(),
            "An import ends no suspension, so these stay suspended: {}.": some(
                self._still_suspended
            ),
            "New and in no group, so admitted at any hour once enrolled: {}.": some(hourless),
        }
        plan.notes = [note.format(which) for note, which in notes.items() if which]
        return plan


def _shared_cards(cards: Iterable[tuple[int, str, int | None]]) -> list[Problem]:
    holders: dict[int, str] = {}
    return [
        (row, f"{holders[card]} has card {card} too: give another.")
        for row, name, card in sorted(cards, key=lambda holding: holding[0])
        if card is not None and holders.setdefault(card, name) != name
    ]


def _rows(numbers: list[int]) -> str:
    """As "Row 4", or "Rows 2-41, 50"."""
    if len(numbers) < 2:
        return "".join(f"Row {number}" for number in numbers)
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:8])
    return f"Rows {shown}" + (f" and {sum(map(len, runs[8:]))} more" if runs[8:] else "")
