"""Who may sign in, and their passwords."""

from flask import Blueprint, g, render_template, request
from werkzeug import Response

from ...errors import VoxlatchError
from ...site.accounts import NO_MANAGER, ROLES, SHORTEST_PASSWORD
from .pages import done, field, page, site
from .signing_in import verified

pages = Blueprint("accounts", __name__)


@page(pages, "/settings/accounts")
def accounts() -> str:
    return render_template(
        "accounts.html",
        accounts=site().accounts.all(),
        last_manager=site().accounts.last_manager(),
        no_manager=NO_MANAGER,
        roles=ROLES,
        least=SHORTEST_PASSWORD,
    )


def new_password() -> str:
    if request.form.get("password") != request.form.get("again"):
        raise VoxlatchError("The two differ: type them again.")
    return request.form.get("password", "")


@accounts.action
def add_account() -> Response:
    account = site().accounts.add(field("name"), field("role"), new_password())
    return done(f"{account.name} can now sign in.")


def _somebody_elses() -> str:
    """The account in the form. Their own password is changed only by giving the present one."""
    account = site().accounts.get(field("name"))
    if account == g.session.account:
        raise VoxlatchError("That account is your own: ask another manager.")
    return account.name


@accounts.action
def reset_account() -> Response:
    account = site().accounts.set(_somebody_elses(), field("role"), new_password())
    return done(f"{account.name} has a new password, and is signed out.")


@accounts.action
def remove_account() -> Response:
    site().accounts.remove(name := _somebody_elses())
    return done(f"Removed {name}, who is signed out.")


@page(pages, "/password", anybody=True)
def password() -> str:
    return render_template("password.html", least=SHORTEST_PASSWORD)


@password.action_for_anybody
def change_password() -> Response:
    new, account = new_password(), verified(g.session.name, request.form.get("old", ""))
    g.session.account = site().accounts.change_password(account, new)
    return done("Your password is changed, and you are signed out everywhere else.")
