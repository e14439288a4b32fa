"""Groups of customers with their hours, and the holidays that those hours respect."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from .. import times
from ..errors import VoxlatchError, expect
from ..text import some, suggestion
from . import admission, names
from .audit import Audit
from .database import Database
from .rows import Done, UnitRecord, unit_id

# So that a unit's timetable fits the buffer that it reads it into.
MOST_GROUPS = 30
MOST_HOLIDAYS = 300


class Groups:
    def __init__(self, database: Database, audit: Audit) -> None:
        self._database = database
        self._audit = audit

    def all(self) -> dict[str, dict[str | None, str]]:
        """Each group's hours by the unit's name, or None for every unit."""
        found: dict[str, dict[str | None, str]] = {name: {} for name in self.names()}
        for group, unit, hours in self._database.run(
            """SELECT access_groups.name, units.name, hours FROM hours
               JOIN access_groups ON access_groups.id = group_id
               LEFT JOIN units ON units.id = unit ORDER BY units.name"""
        ):
            found[group][unit] = hours
        return found

    def names(self) -> list[str]:
        return self._database.column("SELECT name FROM access_groups ORDER BY folded_name")

    def sizes(self) -> dict[str, int]:
        sql = """SELECT name, (SELECT count(*) FROM customers WHERE group_id = access_groups.id)
                 FROM access_groups"""
        return {row[0]: row[1] for row in self._database.run(sql)}

    def get(self, name: str) -> tuple[int, str]:
        """The group's id, and its name as it was first written."""
        sql = "SELECT id, name FROM access_groups WHERE folded_name = ?"
        for number, proper in self._database.run(sql, names.fold(name)):
            return number, proper
        advice = suggestion(name, self.names(), "make it first (`host group NAME --hours`).")
        raise VoxlatchError(f"There is no group called {name}: {advice}")

    def hours_at(self, unit: UnitRecord) -> dict[str, str]:
        """Of each group that has any there."""
        sql = """SELECT name, hours FROM hours JOIN access_groups ON id = group_id
                 WHERE unit IN (0, ?) ORDER BY id, unit"""
        return {row["name"]: row["hours"] for row in self._database.run(sql, unit_id(unit))}

    def set(self, name: str, hours: str, at: Sequence[UnitRecord] = (), new: bool = False) -> Done:
        """Give a group those hours at those units, or else at all. With `new`, it must be new."""
        times.parse_hours(hours)
        places = _places(at)
        if names.fold(name) == "none":
            raise VoxlatchError("None stands for no group: give this one another name.")
        run, text = self._database.run, " ".join(hours.lower().split())
        action = f"Set the hours of {names.tidy(name)}{_where(at)} to {text}"
        with self._audit.change(action) as revision:
            if new and names.fold(name) in map(names.fold, self.names()):
                raise VoxlatchError(f"There is a group called {name} already: give another name.")
            sql = "INSERT OR IGNORE INTO access_groups VALUES (NULL, ?, ?)"
            run(sql, names.tidy(name), names.fold(name))
            if len(self.names()) > MOST_GROUPS:
                raise VoxlatchError(f"A site has {MOST_GROUPS} groups at most: remove one.")
            for place in places or [0]:
                run("REPLACE INTO hours VALUES (?, ?, ?)", self.get(name)[0], place, text)
                run("UPDATE units SET changed = ? WHERE ? IN (0, id)", revision, place)
        return Done(f"{action}.")

    def remove(self, name: str, at: Sequence[UnitRecord] = ()) -> Done:
        """Drop the group's own hours at those units or, with none, the group itself."""
        run, places, (number, name) = self._database.run, _places(at), self.get(name)
        action = f"Removed the hours of {name}{_where(at)}" if at else f"Removed the group {name}"
        with self._audit.change(action) as revision, admission.losses(self._database) as losses:
            members = self._database.column("SELECT name FROM customers WHERE group_id = ?", number)
            if members and not at:  # with no group, they would be admitted at any hour
                raise VoxlatchError(
                    f"{name} still has members ({some(members)}): "
                    "move them to another group (`host change NAME --group`)."
                )
            for place in places:
                run("DELETE FROM hours WHERE group_id = ? AND unit = ?", number, place)
                run("UPDATE units SET changed = ? WHERE id = ?", revision, place)
            if not at:
                run("DELETE FROM access_groups WHERE id = ?", number)
        return Done(f"{action}.", warnings=losses)

    def holidays(self) -> list[date]:
        days = self._database.column("SELECT day FROM holidays ORDER BY day")
        return [date.fromisoformat(day) for day in days]

    def set_holidays(self, days: Iterable[date], wanted: bool = True) -> Done:
        """Add those days, or take them away. Any that are over a week old are forgotten."""
        expect(days, Iterable, "The days", "a list of dates")
        texts = []
        for day in days:
            expect(day, date, "A holiday", "a date")
            times.check_day(day)
            texts.append(f"{day:%Y-%m-%d}")
        run = self._database.run
        action = f"{'Added' if wanted else 'Removed'} the holiday {some(texts)}"
        with self._audit.change(action) as revision:
            run("DELETE FROM holidays WHERE day < ?", str(date.today() - timedelta(weeks=1)))
            for text in texts:
                sql = "REPLACE INTO holidays VALUES (?)"
                run(sql if wanted else "DELETE FROM holidays WHERE day = ?", text)
            if len(self.holidays()) > MOST_HOLIDAYS:
                raise VoxlatchError(f"A site has {MOST_HOLIDAYS} holidays at most: give fewer.")
            run("UPDATE units SET changed = ?", revision)
        return Done(f"{action}.")


def _places(at: Sequence[UnitRecord]) -> list[int]:
    expect(at, Iterable, "The units", "a list")
    return [unit_id(unit) for unit in at]


def _where(at: Sequence[UnitRecord]) -> str:
    return f" at {some(unit.name for unit in at)}" if at else ""
