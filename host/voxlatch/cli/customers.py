"""The commands that look after customers."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import times
from ..errors import VoxlatchError
from ..text import count
from .common import (
    At,
    Card,
    From,
    Group,
    Json,
    Name,
    SiteFolder,
    Until,
    Yes,
    confirm,
    delivered,
    emit,
    emit_table,
    open_site,
    options,
    parse_terms,
    say,
    say_report,
    warn,
)

if TYPE_CHECKING:
    from ..site import Customer, Site


def list_customers(
    codes: Annotated[bool, typer.Option("--codes", help="Show their secret codes too.")] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """List the customers, their units, and the units that are behind.

    \b
    Examples:
      host list
      host list --json
    """
    with open_site() as store:
        if codes:
            store.audit.note(store.audit.who, "Was shown every code")
        _show(store, store.customers.all(), codes)


def _show(site: "Site", customers: list["Customer"], codes: bool) -> None:
    if not customers:
        say("Nobody is enrolled yet: see `host enroll --help`.")
        return
    from ..advice import on_phrase_only

    admitting, behind = site.doors.by_customer()
    zone = site.config.zone()
    records: list[dict[str, Any]] = [
        {
            "name": customer.name,
            **(_codes(customer) if codes else {}),
            "enrolled": f"{times.local(customer.enrolled, zone):%Y-%m-%d}"
            if customer.enrolled
            else None,
            "state": customer.state(times.today(zone)),
            "voice": "phrase only"
            if customer.phrase_only and not options.json
            else sorted(customer.parts),
            "group": customer.group,
            "from": customer.first_day and customer.first_day.isoformat(),
            "until": customer.last_day and customer.last_day.isoformat(),
            "visitor_until": _moment(customer.visitor_ends, zone) if customer.visiting else None,
            "card": customer.card,
            "units": admitting[customer.id],
            "behind": behind[customer.id],
        }
        for customer in customers
    ]
    used = [key for key in records[0] if any(record[key] not in (None, []) for record in records)]
    emit_table(records, used)
    if advice := on_phrase_only(site, customers):
        say(advice)


def _moment(seconds: int, zone: times.Zone) -> str | None:
    return times.local(seconds, zone).isoformat() if options.json else times.shown(seconds, zone)


def _codes(customer: "Customer") -> dict[str, str | None]:
    own = customer.code if customer.enrolled else None
    lent = customer.visitor_code if customer.visiting else None
    return {"code": own, "duress_code": own and customer.duress_code, "visitor_code": lent}


def _flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help, show_default=False)


def change(
    name: Name,
    at: At = None,
    everywhere: Annotated[
        bool, _flag("--everywhere", "Admit them at every unit that takes everyone.")
    ] = False,
    suspend: Annotated[
        bool | None, _flag("--suspend/--resume", "Resuming also forgives their failed tries.")
    ] = None,
    group: Group = None,
    first: From = None,
    until: Until = None,
    card: Card = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Their new name.")] = None,
    duress: Annotated[
        bool | None, _flag("--duress/--no-duress", "A second code that raises a silent alarm.")
    ] = None,
    new_code: Annotated[bool, _flag("--new-code", "Replace a lost code.")] = False,
    reset_voice: Annotated[
        bool, _flag("--reset-voice", "Have units forget what they learnt since enrolment.")
    ] = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Change a customer's name, group, units, code, card or dates, or suspend them.

    --at and --everywhere replace their whole list of units. For a visitor, --until moves the end of
    their code.

    \b
    Examples:
      host change NAME --new-code
      host change NAME --at front --at store --until 2027-06-30
      host change NAME --group cleaners --from 2027-02-01
      host change NAME --suspend
    """
    values = (suspend, duress, group, first, until, card, rename)
    if not any((at, everywhere, new_code, reset_voice)) and all(v is None for v in values):
        raise VoxlatchError("Nothing was asked for: `host change --help` lists what can change.")
    with open_site() as store:
        customers, changes = store.customers, []
        with store.database.transaction():
            customer = customers.get(name)
            if at or everywhere:
                places = [store.units.get(place) for place in at or []]
                changes.append(customers.admit(customer, places, everywhere))
            if suspend is not None:
                changes.append((customers.suspend if suspend else customers.resume)(customer))
            if terms := parse_terms(store, group, first, until, card, customer.visitor):
                changes.append(customers.set_terms(customer, **terms))
            if rename is not None:
                changes.append(customers.rename(customer, rename))
            if new_code:
                changes.append(customers.reissue(customer))
            if duress is not None:
                changes.append(customers.set_duress(customer, duress))
            if reset_voice:
                changes.append(customers.reset_voice(customer))
            customer = customers.get(customer)
        report = delivered(store, customer)
        _show(store, [customer], codes=new_code or bool(duress))
        for warning in (warning for done in changes for warning in done.warnings):
            say(warning)
        say_report(report)


def remove(
    name: Name,
    keep_log: Annotated[
        bool, _flag("--keep-log", "Keep their name in the log, until it is removed again.")
    ] = False,
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Erase a customer: their recordings, reference, code and name.

    \b
    Examples:
      host remove NAME
      host remove NAME --keep-log --yes
    """
    from ..site.customers.removal import BACKUPS_NOTE

    with open_site() as store:
        if store.customers.find(name) or not store.customers.former(name):
            name = store.customers.get(name).name
        if not yes:
            confirm(f"Erase {name}{', all but the log,' if keep_log else ''} for good?")
        done = store.customers.remove(name, keep_log)
        report = delivered(store, done)
    emit({"name": name, "units": report.still_open, "note": BACKUPS_NOTE}, done.text)
    say_report(report)


def rekey(yes: Yes = False, site: SiteFolder = None, json: Json = False) -> None:
    """Replace every code and pairing key.

    For when a laptop or a backup is lost. A unit that is away obeys the old ones meanwhile.

    \b
    Example:
      host restore site.backup && host rekey
    """
    with open_site() as store:
        if not yes:
            confirm(f"Give {count(len(store.customers.all()), 'customer')} new codes?")
        done = store.rekey()
        report = delivered(store, done)
        _show(store, store.customers.all(), codes=True)
    for warning in done.warnings:
        warn(warning)
    say_report(report)
    say(done.text)
