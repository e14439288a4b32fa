from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import VoxlatchError
from .common import Json, SiteFolder, emit_table, open_site, tell

if TYPE_CHECKING:
    from ..site import Site, UnitRecord


def config(
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SETTING=VALUE]...", help="With no VALUE, back to the default."),
    ] = None,
    at: Annotated[
        str | None, typer.Option("--at", metavar="UNIT", help="For this unit, not the whole site.")
    ] = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Show or change settings.

    \b
    Examples:
      host config
      host config strictness=strict open_seconds=8
      host config --at front output=wiegand26 facility=22
      host config action=transfer transfer_to=201
      host config prompt.speak=speak.wav pin.green=28 pin.red=13
    """
    from ..site.config import proper_name

    texts = {}
    for assignment in assignments or []:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise VoxlatchError(
                f"Write {name}=VALUE with no spaces, or run `host config` alone to see the values."
            )
        texts[name] = text
    with open_site() as store:
        unit = store.units.get(at) if at else None
        done = store.config.set(texts, unit) if texts else None
        changed = [proper_name(name, unit) for name in texts]
        records = [row for row in _rows(store, unit) if not changed or row["setting"] in changed]
        emit_table(records, ["setting", "value", "values", "meaning"])
        if done:
            tell(store, done)


def _rows(site: "Site", unit: "UnitRecord | None") -> list[dict[str, Any]]:
    from ..site.config import names_for
    from ..site.settings import SETTINGS

    row: tuple[Any, str, str]
    values, rows = site.config.values(unit), {}
    for kind in [unit.kind] if unit else ["door", "line"]:
        pins = site.config.pins(kind, unit)
        for name in names_for(kind):
            if name.startswith("pin."):
                row = pins[name.removeprefix("pin.")], "a GPIO number", ""
            elif name.startswith("prompt."):
                row = "recorded" if name in values else "shipped", "a recording", ""
            else:
                value = values[name]
                shown = ("off", "on")[value] if isinstance(value, bool) else value
                row = shown, SETTINGS[name].values.description, SETTINGS[name].meaning
            rows[name] = dict(
                zip(("setting", "value", "values", "meaning"), (name, *row), strict=True)
            )
    return sorted(rows.values(), key=lambda row: row["setting"].rpartition(".")[0])
