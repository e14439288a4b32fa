"""The commands that exchange people with a spreadsheet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import VoxlatchError
from ..text import count
from .common import Json, SiteFolder, Yes, confirm, emit, open_site, say, tell, warn

if TYPE_CHECKING:
    from ..people import Change

File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV or XLSX.", show_default=False)]


def import_people(
    file: File,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MEANING=HEADING",
            help="What a column holds, or ignore; may be repeated. The site remembers it.",
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of a CSV file that is not UTF-8. It is remembered too."),
    ] = None,
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Add and change people from a spreadsheet.

    Its columns are name, or first-name and last-name, and any of group, card, from, until, doors
    and status. This shows what would change, and then changes all or nothing. New people wait for
    `host enroll NAME`. Nobody is removed.

    \b
    Examples:
      host import staff.xlsx
      host import staff.csv --encoding cp1252 --yes
      host import staff.xlsx --column until=Austritt --column ignore=Raum
    """
    from .. import people

    meanings = dict(map(_parse_column, column or []))
    with open_site() as store:
        try:
            plan = people.plan(store, file, meanings, encoding)
        except people.BadRowsError as error:
            for rows, cause in error.causes:
                warn(f"{rows}: {cause}")
            problems = count(len(error.causes), "problem")
            raise VoxlatchError(f"Nothing was imported: mend the {problems} above.") from error
        widened = sum(bool(change.widens) for change in plan.changes)
        if widened:
            say(f"This gives more access to {count(widened, 'customer')}:")
        for number, change in enumerate(plan.changes):
            if widened and number == widened:
                say("\nThe other changes:")
            _show(change)
        for note in plan.notes:
            warn(note)
        if plan.changes and not yes:
            more = f"; more access for {widened}" if widened else ""
            confirm(f"{plan.summary}{more}. Import them?")
        people.apply(store, plan)
        say(f"Imported: {plan.summary}.")
        if any(change.new for change in plan.changes):
            say("New people wait for `host enroll NAME`.")
        if plan.changes:
            tell(store)


def _parse_column(text: str) -> tuple[str, str]:
    meaning, _, heading = text.partition("=")
    if not heading:
        raise VoxlatchError(f'{text} names no column: write it as until="Leaving date".')
    return heading, "-".join(meaning.lower().replace("_", " ").split())


def _show(change: "Change") -> None:
    def plain(value: Any) -> Any:
        return value if value is None or isinstance(value, int) else str(value)

    before, after = ({c: plain(pair[n]) for c, pair in change.values.items()} for n in (0, 1))
    shown = [{c: "none" if v is None else v for c, v in side.items()} for side in (before, after)]
    details = (f"{c} {'' if change.new else f'{shown[0][c]} -> '}{shown[1][c]}" for c in after)
    action = "add" if change.new else "change"
    gains = f" ({', '.join(change.widens)})" if change.widens else ""
    emit(
        {
            "row": change.row,
            "name": change.name,
            "action": action,
            "before": before,
            "after": after,
            "widens": change.widens,
        },
        f"{action:7}{change.name}{': ' if after else ''}{', '.join(details)}{gains}",
    )


def export_people(
    file: File,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Replace what is there.")] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Write people, groups, cards, dates and doors to a spreadsheet.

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
