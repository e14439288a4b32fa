"""Backups: whole copies of the site's database, encrypted unless asked otherwise."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import VoxlatchError, as_path, file_errors
from ..text import some
from . import Site, checksums, copying, database_path, encryption
from .database import DamagedError, Database, create_if_missing, damaged

_BLOCK, _FLUSHED = 2**20, 2**24  # bytes
_FIRST_SECRET = "SELECT secret FROM secrets ORDER BY number LIMIT 1"  # all copies of a site have it


@dataclass(frozen=True)
class Restored:
    still_removed: int  # customers in the backup who were removed since
    lost: list[str]  # the names of those on the replaced site whom the backup lacks
    was_damaged: bool = False  # so badly that the replaced site's removals could not be read


def is_due(site: Site) -> bool:
    """Whether the site has changed since its last backup, or since it was made."""
    backed_up = site.database.value("SELECT max(revision) FROM backups") or 1
    return site.database.revision()[0] > backed_up


def last_time(site: Site) -> int | None:
    return site.database.value("SELECT max(time) FROM backups")


@file_errors()
def backup(
    site: Site,
    path: Path | str,
    overwrite: bool = False,
    passphrase: str | None = None,
    plain: bool = False,
) -> None:
    """Unless `plain`, it is encrypted under the passphrase, or else VOXLATCH_PASSPHRASE."""
    path = as_path(path)
    check_destination(site, path, overwrite)
    if not plain:
        passphrase = encryption.choose(passphrase, ", or give --plain if you encrypt it yourself")
    if path.exists():
        _check_same_site(site, path, passphrase)
    with streamed(site, None if plain else passphrase) as parts:
        _replace(path, parts)


@contextmanager
def streamed(site: Site, passphrase: str | None) -> Iterator[Iterator[bytes]]:
    """A backup's bytes, in parts. The site counts it as made only if the block ends well."""
    with file_errors(), copying.snapshot(site.database.path) as copy:
        made = copy.revision()[0], int(time.time())
        _record(Site(copy), site.audit.who, *made)
        checksums.add(copy)
        copy.file.seek(0)
        plain = iter(partial(copy.file.read, _BLOCK), b"")
        try:
            yield encryption.encrypt(copy.file, passphrase) if passphrase else plain
        except GeneratorExit:
            site.audit.note(site.audit.who, "Began a backup, and did not take all of it")
            raise
    _record(site, site.audit.who, *made)


def _record(site: Site, who: str, revision: int, when: int) -> None:
    with site.database.transaction():
        site.database.run("INSERT INTO backups VALUES (?, ?)", revision, when)
        site.audit.note(who, "Made a backup")


def check_destination(site: Site, path: Path, overwrite: bool) -> None:
    if path.is_dir() or (path.exists() and path.samefile(site.database.path)):
        raise VoxlatchError(f"{path} is a folder or the site itself: name a new file.")
    if not path.parent.is_dir():
        raise VoxlatchError(f"There is no folder {path.parent}: make it, or name another file.")
    if path.exists() and not overwrite:
        raise VoxlatchError(f"{path} exists: name a new file, or give --yes to overwrite it.")


def _check_same_site(site: Site, path: Path, passphrase: str | None) -> None:
    """A site whose file went missing is made anew, and must not replace its only backup."""
    try:
        with suppress(DamagedError), _opened(path, passphrase, site.folder) as old:
            ours = old.value(_FIRST_SECRET) == site.database.value(_FIRST_SECRET)
            if old.revision()[0] > 1 and not ours:
                raise VoxlatchError(
                    f"{path} is the backup of another site than {site.database.path.parent}: "
                    "check --site, restore that backup, or name a new file."
                )
    except encryption.PassphraseError as error:
        raise VoxlatchError(
            f"{path} is encrypted under another passphrase, so it may be another site's: "
            "give that passphrase, name a new file, or delete it."
        ) from error


def _replace(path: Path, parts: Iterable[bytes]) -> None:
    unfinished = path.with_name(path.name + ".unfinished")
    unfinished.unlink(missing_ok=True)
    unfinished.touch(mode=0o600, exist_ok=False)
    try:
        with unfinished.open("wb") as file:
            for part in parts:
                file.write(part)
                # A change to the site may have to wait for all that its disk has yet to write.
                if file.tell() % _FLUSHED < len(part):
                    os.fsync(file.fileno())
            file.flush()
            os.fsync(file.fileno())
        os.replace(unfinished, path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def _opened(path: Path, passphrase: str | None, folder: Path) -> Iterator[copying.Copy]:
    """A working copy of a backup, unless it is no site, too new, or cut short."""
    with copying.blank(folder, path) as copy:
        try:
            if encryption.is_encrypted(path):
                with open(copy.file.fileno(), "wb", closefd=False) as file:
                    file.writelines(encryption.decrypt(path, encryption.choose(passphrase)))
            else:
                with closing(Database(path)) as source, source.transaction("DEFERRED"):
                    source.check()
                    source.copy_to(copy)
            copy.check()
            if not all(isinstance(n, str) for n in copy.column("SELECT name FROM sqlite_master")):
                raise damaged(path)
        except (sqlite3.Error, UnicodeError) as error:  # as a damaged schema may give
            raise damaged(path) from error
        yield copy


@file_errors()
def restore(
    path: Path | str,
    folder: Path | str | None = None,
    overwrite: bool = False,
    passphrase: str | None = None,
) -> Restored:
    """Make the site what the backup holds."""
    path, target = as_path(path), database_path(folder)
    if not path.is_file():
        raise VoxlatchError(f"There is no backup at {path}: check the name.")
    near = next(parent for parent in target.absolute().parents if parent.is_dir())
    with _opened(path, passphrase, near) as copy, ExitStack() as stack:
        checksums.check(copy)
        copy.prepare()
        create_if_missing(target)
        # The site is written in place, and locked from before its removals are read, so another
        # command's change comes wholly before the restore or wholly after it.
        present = stack.enter_context(closing(Database(target)))
        locked = _lock(present)
        site = Site(copy)
        restored = _carry_over(present, site, overwrite)
        site.audit.note(site.audit.who, "Restored a backup")
        clean = stack.enter_context(copying.compacted(copy, target.parent))
        if not locked:
            present.close()
            os.truncate(target, 0)  # SQLite writes to no file that it cannot read
            present = stack.enter_context(closing(Database(target)))
        clean.copy_to(present)
    return restored


def _lock(database: Database) -> bool:
    """Keep other commands out until it is closed. False if not even its header can be read."""
    try:
        database.run("PRAGMA writable_schema = ON")  # reads what is left of a file cut short
        with database.transaction("EXCLUSIVE"):
            database.run("PRAGMA locking_mode = EXCLUSIVE")
    except DamagedError:
        return False
    with suppress(DamagedError):
        database.check()  # for a newer format
    return True


def _salvage(database: Database, table: str) -> list[dict[str, Any]] | None:
    """A table of the site being replaced, which may be damaged or of an older format."""
    with suppress(DamagedError, sqlite3.Error, UnicodeError):
        return [dict(row) for row in database.run(f"SELECT * FROM {table} ORDER BY 1")]
    return None


def _carry_over(present: Database, copy: Site, overwrite: bool) -> Restored:
    """Carry over the removals and keys of the site being replaced: a restore never undoes them."""
    if len(_salvage(present, "revisions") or []) == 1:
        return Restored(0, [])
    held = {customer.id for customer in copy.customers.all()}
    lost = sorted(c["name"] for c in _salvage(present, "customers") or [] if c["id"] not in held)
    if not overwrite:
        raise VoxlatchError(
            f"This site is not empty{f', and the backup lacks {some(lost)}' if lost else ''}: "
            "restore into another --site, or give --yes to replace it."
        )
    secrets = [row["secret"] for row in _salvage(present, "secrets") or []]
    if copy.database.value(_FIRST_SECRET) in secrets:
        for secret in secrets:
            copy.database.run("INSERT OR IGNORE INTO secrets (secret) VALUES (?)", secret)
    removals = _salvage(present, "removed")
    known = {tuple(row) for row in copy.database.run("SELECT customer, name FROM removed")}
    with copy.database.transaction():
        for removal in removals or []:
            customer, name = removal["customer"], removal.get("name")
            if (customer, name) not in known:
                copy.customers.erase(customer, removal.get("time", 0), name)
    return Restored(len(held) - len(copy.customers.all()), lost, removals is None)
