"""Erasing customers, and remembering that they were erased."""

import time
from collections.abc import Iterable
from subprocess import SubprocessError
from typing import Any

from ...errors import VoxlatchError, expect
from ...text import count, some
from .. import names
from ..rows import Customer, Done
from .register import Register

Whom = Customer | str | int
BACKUPS_NOTE = "Backups made before now still hold them, and are yours to delete."


class Removal(Register):
    def removed(self) -> list[int]:
        """The ids of those who were erased, oldest first."""
        return self._database.column("SELECT customer FROM removed ORDER BY number")

    def former(self, name: str) -> list[int]:
        """The ids of those who were removed, and whom the log still calls by that name."""
        sql = "SELECT customer FROM removed WHERE folded_name = ?"
        return self._database.column(sql, names.fold(name))

    def remove(self, whom: Whom | Iterable[Whom], keep_log: bool = False) -> Done:
        """Erase customers, given as themselves, by name or by id, and leave no trace in the file.

        With `keep_log`, the log still names them. Removing that name again erases it there too.
        """
        several = isinstance(whom, Iterable) and not isinstance(whom, str | bytes)
        with self._database.change():
            people: list[Any] = list(whom) if several else [whom]  # type: ignore[arg-type]
            found = dict(pair for one in people for pair in self._identify(one))
            only = next(iter(found)) if len(found) == 1 else None
            action = "Removed" if only else f"Removed {count(len(found), 'customer')}"
            self._audit.note(self._audit.who, action, only)  # first, so that it is erased too
            for number, name in found.items():
                self.erase(number, int(time.time()), name if keep_log else None)
        try:
            self._database.secure_delete()
        except (SubprocessError, OSError) as error:
            raise VoxlatchError(
                "They are removed, but the disk is full or the site busy, so remnants may stay in "
                "its file: when that is mended, run `host backup` and `host restore`."
            ) from error
        gone = {name for name in found.values() if name}
        lines = [f"Erased {some(gone) or 'nobody'} from the site."]
        if any(map(self.former, gone)):
            lines.append("The log keeps that name until it is removed again (`host remove NAME`).")
        return Done(" ".join([*lines, BACKUPS_NOTE]), only)

    def _identify(self, whom: Whom) -> list[tuple[int, str | None]]:
        """Ids, with the names that the site has for them. An id may come from another copy."""
        if isinstance(whom, str):
            if not self.find(whom) and (former := self.former(whom)):
                return [(number, whom) for number in former]
            whom = self.get(whom)
        number = whom.id if isinstance(whom, Customer) else whom
        expect(number, int, "A customer to remove", "a Customer, a name or an id")
        sql = """SELECT name FROM customers WHERE id = ?1
                 UNION SELECT name FROM removed WHERE customer = ?1"""
        return [(number, self._database.value(sql, number))]

    def erase(self, customer: int, when: int, kept_name: str | None) -> None:
        """Record a removal. A repeat keeps the first time, and cannot restore an erased name."""
        run = self._database.run
        with self._database.change() as revision:
            self._voices.erase(customer, revision)
            self._digits.erase(customer)
            run("DELETE FROM customers WHERE id = ?", customer)
            run(
                "INSERT OR IGNORE INTO removed VALUES (NULL, ?, ?, ?, ?)",
                *(customer, when, kept_name, kept_name and names.fold(kept_name)),
            )
            run("UPDATE log SET score = NULL, threshold = NULL WHERE customer = ?", customer)
            if not kept_name:
                run("UPDATE log SET customer = NULL WHERE customer = ?", customer)
                run("UPDATE audit SET customer = NULL WHERE customer = ?", customer)
                sql = "UPDATE removed SET name = NULL, folded_name = NULL WHERE customer = ?"
                run(sql, customer)
