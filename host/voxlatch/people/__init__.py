"""Imports and exports people, with their groups, cards, dates and doors."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import VoxlatchError, as_path, file_errors
from ..site import Site
from ..site.customers import bulk
from ..site.customers.terms import Terms, narrows
from ..text import count
from . import lists, sheets
from .access import Access
from .columns import COLUMNS
from .planning import SUSPENDED, BadRowsError, Change, Plan, plan_for, values_of
from .workbooks import MOST_BYTES

__all__ = ["COLUMNS", "BadRowsError", "Change", "Plan", "apply", "export", "plan", "plan_for"]


def export(site: Site, path: Path | str) -> int:
    """Write everybody but visitors, without their codes. Gives how many."""
    access, rows = Access(site), []
    for customer in site.customers.all():
        if not customer.visitor:
            values = values_of(customer, access)
            rows.append([customer.name, *(values | {"doors": str(values["doors"])}).values()])
    sheets.write(as_path(path), [COLUMNS, *rows])
    return len(rows)


@file_errors()
def plan(
    site: Site,
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Plan:
    """What an import would change. An empty cell clears a value, and a missing column leaves it.

    `columns` says what headings mean, as in {"Austritt": "until"}.
    """
    path = as_path(path)
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    return plan_for(site, lists.read(site, path, data, columns or {}, encoding))


def apply(site: Site, planned: Plan) -> None:
    """All or nothing. The site remembers the list's columns and encoding."""
    bulk.prepare(site.database, map(_row, planned.changes))
    action = f"Imported a staff list: {planned.summary}"
    if widened := sum(bool(change.widens) for change in planned.changes):
        action += f", with more access for {count(widened, 'customer')}"
    with site.database.transaction():
        planned.source.remember(site)
        if not planned.changes:
            return
        if site.database.revision()[1] != planned.revision:
            raise VoxlatchError("The site changed meanwhile, so nothing was imported: try again.")
        with site.audit.change(action) as revision:
            bulk.store(site.database, revision)


def _row(change: Change) -> bulk.Row:
    known, after = change.known, change.after
    terms = Terms(group=after["group"], first_day=after["from"], last_day=after["until"])
    return bulk.Row(
        id=known.id if known else None,
        name=change.name,
        card=after["card"],
        first_day=after["from"],
        last_day=after["until"],
        group=after["group"],
        everywhere=after["doors"].everywhere,
        suspended=after["status"] == SUSPENDED,
        listed=after["doors"].listed if "doors" in change.values else None,
        withdraws=bool(known and ("status" in change.values or narrows(known, terms))),
    )
