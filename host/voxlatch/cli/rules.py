"""The commands that say who may come when."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from .. import times
from ..errors import VoxlatchError
from .common import (
    At,
    Json,
    Name,
    SiteFolder,
    Slip,
    delivered,
    emit,
    emit_table,
    open_site,
    say,
    say_report,
    tell,
    warn,
    write_slip,
)

if TYPE_CHECKING:
    from ..site import Site


def group(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The group.")] = None,
    hours: Annotated[
        str | None, typer.Option("--hours", metavar="HOURS", help="Days and times, or always.")
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option("--at", metavar="UNIT", help="For this unit only; may be repeated."),
    ] = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Drop the group, or with --at its hours there.")
    ] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Show groups, or set a group's hours.

    A group is admitted only where it has hours, and on a holiday only in those given for hol.

    \b
    Examples:
      host group cleaners --hours "mon-fri 18:00-21:00, sat 22:00-02:00"
      host group cleaners --hours never --at vault
      host group
    """
    changing = hours is not None or remove
    if (changing and not name) or (at and not changing) or (hours is not None and remove):
        raise VoxlatchError("To change a group, give its name and either --hours or --remove.")
    with open_site() as store:
        places = [store.units.get(place) for place in at or []]
        done = None
        if name and remove:
            done = store.groups.remove(name, places)
            name = name if places else None
        elif name and hours is not None:
            done = store.groups.set(name, hours, places)
        _show_groups(store, name)
        if done:
            tell(store, done)


def _show_groups(site: "Site", name: str | None) -> None:
    wanted = name and site.groups.get(name)[1]
    members = Counter(customer.group for customer in site.customers.all())
    records = [
        {"group": group, "unit": unit, "hours": hours, "members": members[group]}
        | {"at": unit or ("the others" if len(by_unit) > 1 else "every unit")}
        for group, by_unit in site.groups.all().items()
        for unit, hours in (by_unit or {None: "never"}).items()
        if wanted in (None, group)
    ]
    if records:
        emit_table(records, ["group", "at", "hours", "members"])
    else:
        say("There are no groups, so everybody is admitted at any hour.")


def holiday(
    days: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DAY|FIRST..LAST]...", help="Dates, as YYYY-MM-DD."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Make them usual days.")] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Show or add holidays, when weekdays' hours do not apply.

    \b
    Examples:
      host holiday 2027-05-01 2027-12-24..2027-12-31
      host holiday 2027-05-01 --remove
    """
    if remove and not days:
        raise VoxlatchError("--remove needs to know which days: name them.")
    with open_site() as store:
        if days:
            zone = store.config.zone()
            store.groups.set_holidays(
                [d for text in days for d in times.parse_days(text, zone)], not remove
            )
        records = [{"holiday": str(day), "day": f"{day:%A}"} for day in store.groups.holidays()]
        emit_table(records, ["holiday", "day"])
        if days:
            tell(store)


def visitor(
    name: Name,
    until: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help='Such as 17:30, friday, 2h or "2027-03-01 12:00".'),
    ] = None,
    uses: Annotated[
        int | None, typer.Option(metavar="N", help="How often it opens each unit.")
    ] = None,
    at: At = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="End their code now.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="End a code or an invitation that they still have.")
    ] = False,
    slip: Slip = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Issue a code that opens by itself, and expires.

    For a visitor, or for a customer who has lost their voice, whose hours and units still hold.
    A telephone line takes it only if --at names that line.

    \b
    Examples:
      host visitor Courier --until 17:30 --uses 1 --at front
      host visitor NAME --until 7d
    """
    from ..slip import slip as slip_for
    from ..sync import capacity

    if cancel == bool(until):
        raise VoxlatchError("A visitor's code must expire: give --until WHEN, or --cancel alone.")
    with open_site() as store:
        if not until:
            done = store.customers.uninvite(name)
            emit({"name": name, "code": None}, done.text)
            tell(store, done)
            return
        zone, places = store.config.zone(), [store.units.get(place) for place in at or []]
        guest = store.customers.invite(name, times.parse_moment(until, zone), uses, places, replace)
        for warning in capacity.warnings(store, guest):
            warn(warning)
        units = [unit.name for unit in store.units.admitting(guest, visit=True)]
        lines = [
            f"The code for {guest.name} is {guest.visitor_code}. "
            f"It opens by itself until {times.shown(guest.visitor_ends, zone)}.",
            f"It is for {', '.join(units) or 'no unit yet'}.",
        ]
        if not guest.visitor:
            lines.insert(1, "They are a customer, so their own hours, dates and units hold for it.")
        ends = times.local(guest.visitor_ends, zone).isoformat()
        record = {"name": guest.name, "code": guest.visitor_code, "until": ends, "uses": uses}
        emit(record | {"units": units}, "\n".join(lines))
        say_report(delivered(store, guest, visit=True), new_code=True)
        if slip:
            write_slip(slip, slip_for(store, guest, visit=True))
