"""The commands that exchange people with a spreadsheet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import VoxlatchError
from ..text import count
from .common import Json, SiteFolder, Yes, confirm, emit, open_site, say, say_when_sent, warn

if TYPE_CHECKING:
    from ..people import Change

File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV or XLSX.", show_default=False)]


def import_people(
    file: File, yes: Yes = False, site: SiteFolder = None, json: Json = False
) -> None:
    """Add and change people from a spreadsheet.

    Its columns are name, and any of group, card, from and until. This shows what would change, and
    then changes all or nothing. New people wait for `host enroll NAME`. Nobody is removed.

    \b
    Examples:
      host import staff.xlsx
      host import staff.csv --yes
    """
    from .. import people

    with open_site() as store:
        try:
            plan = people.plan(store, file)
        except people.BadRowsError as error:
            for row, cause in error.problems:
                warn(f"Row {row}: {cause}")
            problems = count(len(error.problems), "problem")
            raise VoxlatchError(f"Nothing was imported: mend the {problems} above.") from error
        if plan.ignored:
            warn(f"These columns are not used: {', '.join(plan.ignored)}.")
        for change in plan.changes:
            _show(change)
        new = sum(change.new for change in plan.changes)
        summary = f"{new} new, {len(plan.changes) - new} changed, {plan.unchanged} unchanged"
        if plan.changes and not yes:
            confirm(f"{summary}. Import them?")
        people.apply(store, plan)
        say(f"Imported: {summary}.")
        if new:
            say("New people wait for `host enroll NAME`.")
        if plan.changes:
            say_when_sent(store)


def _show(change: "Change") -> None:
    def plain(value: Any) -> Any:
        return value if value is None or isinstance(value, int) else str(value)

    before, after = ({c: plain(pair[n]) for c, pair in change.values.items()} for n in (0, 1))
    shown = [{c: "none" if v is None else v for c, v in side.items()} for side in (before, after)]
    details = (f"{c} {'' if change.new else f'{shown[0][c]} -> '}{shown[1][c]}" for c in after)
    action = "add" if change.new else "change"
    emit(
        {
            "row": change.row,
            "name": change.name,
            "action": action,
            "before": before,
            "after": after,
        },
        f"{action:7}{change.name}{': ' if after else ''}{', '.join(details)}",
    )


def export_people(
    file: File,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Replace what is there.")] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Write people, groups, cards and dates to a spreadsheet.

    \b
    Example:
      host export staff.xlsx
    """
    from .. import people

    if file.suffix.lower() not in (".csv", ".xlsx"):
        raise VoxlatchError(f"{file} names no format: end it in .csv or .xlsx.")
    if file.exists() and not yes:
        raise VoxlatchError(f"{file} exists: name a new file, or give --yes to overwrite it.")
    with open_site() as store:
        written = people.export(store, file)
    emit({"file": str(file), "people": written}, f"Wrote {count(written, 'row')} to {file}.")
