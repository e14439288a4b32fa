"""The console's accounts."""

import getpass
import sys
from typing import Annotated, Literal

import typer

from ..errors import VoxlatchError
from .common import Json, SiteFolder, Yes, confirm, emit_table, open_site, say, warn


def account(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", show_default=False)] = None,
    role: Annotated[
        Literal["manager", "receptionist"] | None,
        typer.Option(help="A receptionist can only open doors and add visitors."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the account.")] = False,
    yes: Yes = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """List the console's accounts, make one, or give one a new password.

    It asks for the password, or reads a line of standard input.

    \b
    Examples:
      host account
      host account NAME --role receptionist
      host account NAME --remove
    """
    from ..site.accounts import NO_MANAGER, RECEPTIONIST

    if not name and (role or remove):
        raise VoxlatchError("That needs to know which account: give its name.")
    with open_site() as store:
        known = store.accounts.find(name) if name else None
        if known and known == store.accounts.last_manager() and (remove or role == RECEPTIONIST):
            warn(f"{known.name} is the last manager. {NO_MANAGER}")
            if sys.stdin.isatty() and not yes:
                confirm("Go ahead?")
        if name and remove:
            store.accounts.remove(name)
        elif name:
            if not (wanted := role or (known and known.role)):
                raise VoxlatchError("A new account needs --role manager or --role receptionist.")
            store.accounts.set(name, wanted, _password())
        records = [{"account": a.name, "role": a.role} for a in store.accounts.all()]
    if records:
        emit_table(records, ["account", "role"])
    else:
        say("There are no accounts: `host serve` prints a link that signs in without one.")


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("The password: ")
    if getpass.getpass("And again: ") != password:
        raise VoxlatchError("The two passwords differ: run the command again.")
    return password
