"""Settings, accounts and backups."""

from flask import Blueprint, g, render_template, request
from werkzeug import Response

from ...errors import VoxlatchError
from ...site import UnitRecord, backup
from ...site.accounts import ROLES, SHORTEST_PASSWORD
from ...site.settings import ONE_UNIT, SETTINGS, WHOLE_SITE, as_typed
from .pages import done, download, field, note, page, site, unit_with
from .signing_in import verified
from .wording import today

pages = Blueprint("settings", __name__)
_SECTIONS = {("door", "line"): "Every unit", ("door",): "Doors", ("line",): "Telephone lines"}


def _unit() -> UnitRecord | None:
    return unit_with(request.args["at"]) if request.args.get("at") else None


def _shown(unit: UnitRecord | None) -> dict[str, str]:
    """What the form's fields hold. A unit's is empty where it follows the site."""
    values = site().config.values(unit)
    if not unit:
        return {name: as_typed(values[name]) for name in SETTINGS if name not in ONE_UNIT}
    own = site().config.own(unit)
    return {
        name: as_typed(values[name]) if name in own else ""
        for name, setting in SETTINGS.items()
        if unit.kind in setting.kinds and name not in WHOLE_SITE
    }


@page(pages, "/settings")
def settings() -> str:
    unit, inherited = _unit(), site().config.values()
    sections: dict[str, list] = {title: [] for title in _SECTIONS.values()}
    for name, value in _shown(unit).items():
        row = name, SETTINGS[name], value, as_typed(inherited[name])
        sections[_SECTIONS[SETTINGS[name].kinds]].append(row)
    return render_template("settings.html", unit=unit, units=site().units.all(), sections=sections)


@settings.action
def save() -> Response:
    unit = _unit()
    sent = {name: value for name, value in _shown(unit).items() if name in request.form}
    changed = {name: field(name) for name, value in sent.items() if field(name) != value}
    if changed:
        site().config.set(changed, unit)
        listed = ", ".join(f"{name} to {text or 'its default'}" for name, text in changed.items())
        note(f"Set {listed}{f' at {unit.name}' if unit else ''}")
    return done("Saved." if changed else "Nothing was changed.")


@page(pages, "/settings/accounts")
def accounts() -> str:
    everybody = site().accounts.all()
    return render_template(
        "accounts.html", accounts=everybody, roles=ROLES, least=SHORTEST_PASSWORD
    )


def _new_password() -> str:
    if request.form.get("password") != request.form.get("again"):
        raise VoxlatchError("The two differ: type them again.")
    return request.form.get("password", "")


@accounts.action
def add_account() -> Response:
    if known := site().accounts.find(field("name")):
        raise VoxlatchError(f"There is an account called {known.name}: give another name.")
    account = site().accounts.set(field("name"), field("role"), _new_password())
    note(f"Made the account {account.name}, as {account.role}")
    return done(f"{account.name} can now sign in.")


def _somebody_elses() -> str:
    """The account in the form, which must not be their own, so that one manager remains."""
    account = site().accounts.find(field("name"))
    if not account or account == g.session.account:
        raise VoxlatchError("That account is gone, or is your own: ask another manager.")
    return account.name


@accounts.action
def reset_account() -> Response:
    account = site().accounts.set(_somebody_elses(), field("role"), _new_password())
    note(f"Set the account {account.name}, as {account.role}")
    return done(f"{account.name} has a new password, and is signed out.")


@accounts.action
def remove_account() -> Response:
    site().accounts.remove(name := _somebody_elses())
    note(f"Removed the account {name}")
    return done(f"Removed {name}, who is signed out.")


@page(pages, "/password", anybody=True)
def password() -> str:
    return render_template("password.html", least=SHORTEST_PASSWORD)


@password.action_for_anybody
def change_password() -> Response:
    new, account = _new_password(), verified(g.session.name, request.form.get("old", ""))
    g.session.account = site().accounts.set(account.name, account.role, new)
    note("Changed their password")
    return done("Your password is changed, and you are signed out everywhere else.")


@page(pages, "/settings/backup")
def backups() -> str:
    last, due = backup.last_time(site()), backup.is_due(site())
    return render_template("backup.html", last=last, due=due, least=SHORTEST_PASSWORD)


@backups.action
def back_up() -> Response:
    if len(passphrase := _new_password()) < SHORTEST_PASSWORD:
        raise VoxlatchError(f"A passphrase has {SHORTEST_PASSWORD} characters or more: add a word.")
    note("Downloaded a backup")
    name = f"voxlatch-{today()}.backup"
    return download(name, lambda path: backup.backup(site(), path, passphrase=passphrase))
