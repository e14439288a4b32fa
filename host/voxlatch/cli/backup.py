import getpass
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..errors import VoxlatchError
from ..text import count, some
from .common import Json, SiteFolder, emit, open_site, options

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.", show_default=False)]
Overwrite = Annotated[bool, typer.Option("--yes", "-y", help="Replace what is there.")]


def _typed_passphrase(twice: bool) -> str | None:
    """Ask for it, unless the environment has one or the input is not a terminal."""
    from ..site.encryption import VARIABLE

    if os.environ.get(VARIABLE) or not sys.stdin.isatty():
        return None
    try:
        passphrase = getpass.getpass("The backup's passphrase: ")
        if twice and passphrase and getpass.getpass("And again: ") != passphrase:
            raise VoxlatchError("The two passphrases differ: run the command again.")
    except EOFError:
        return None
    return passphrase


def backup(
    file: File,
    plain: Annotated[bool, typer.Option("--plain", help="Do not encrypt it.")] = False,
    yes: Overwrite = False,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Copy the whole site to an encrypted file.

    It asks for a passphrase, unless VOXLATCH_PASSPHRASE holds one. The age tool opens it too.

    \b
    Example:
      host backup site.backup
    """
    from ..site import backup as backups

    with open_site() as store:
        backups.check_destination(store, file, yes)  # before anybody types
        backups.backup(store, file, yes, None if plain else _typed_passphrase(twice=True), plain)
    advice = (
        "It holds voices, codes and keys in the clear: keep it locked away."
        if plain
        else "Nothing opens it without its passphrase: keep that somewhere else."
    )
    emit({"file": str(file), "encrypted": not plain}, f"Wrote {file}. {advice}")


def restore(
    file: File, yes: Overwrite = False, site: SiteFolder = None, json: Json = False
) -> None:
    """Make the site what a backup holds.

    It asks for the passphrase of an encrypted one, unless VOXLATCH_PASSPHRASE holds it.

    \b
    Example:
      host restore site.backup
    """
    from ..site import backup as backups
    from ..site.encryption import is_encrypted

    passphrase = _typed_passphrase(twice=False) if file.is_file() and is_encrypted(file) else None
    restored = backups.restore(file, options.site, yes, passphrase)
    with open_site() as store:
        customers, units = len(store.customers.all()), len(store.units.all())
    lines = [f"Restored {count(customers, 'customer')} and {count(units, 'unit')}."]
    if restored.still_removed:
        lines.append(
            f"Left out {count(restored.still_removed, 'customer')} removed since the backup."
        )
    if restored.was_damaged:
        lines.append("The site was too damaged to say who was removed since: check `host list`.")
    if restored.lost:
        lines.append(f"The backup lacks {some(restored.lost)}, who must enrol again.")
    emit({"customers": customers, "units": units, **asdict(restored)}, "\n".join(lines))
