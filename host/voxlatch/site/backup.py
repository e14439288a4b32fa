"""Backups: whole copies of the site's database, encrypted unless asked otherwise.

A copy is worked on in memory, so a command that is killed leaves none hidden on the disk.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import VoxlatchError, as_path, file_errors
from ..text import some
from . import Site, database_path, encryption
from .database import SEAL, DamagedError, Database, create_if_missing, damaged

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
    with _sound_copy(site.database) as copy:
        if path.exists():
            _check_same_site(site, path, passphrase)
        note = "INSERT INTO backups VALUES (?, ?)", copy.revision()[0], int(time.time())
        copy.run(*note)
        copy.run(f"CREATE TABLE {SEAL} AS SELECT ? AS hash", _hash(copy))
        copy.scrub()
        data = copy.connection.serialize()
    _replace(path, encryption.encrypt(data, passphrase) if passphrase and not plain else data)
    site.database.run(*note)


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
        with suppress(DamagedError), _opened(path, passphrase) as old:
            old.check()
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


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(path.name + ".unfinished")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600, exist_ok=False)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _opened(path: Path, passphrase: str | None) -> Iterator[Database]:
    encrypted = encryption.is_encrypted(path)
    with closing(Database(path, in_memory=encrypted)) as database:
        if encrypted:
            data = encryption.decrypt(path, encryption.choose(passphrase))
            if not data:
                raise damaged(path)
            database.connection.deserialize(data)
        yield database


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
    with _opened(path, passphrase) as source, _sound_copy(source) as copy:
        copy.prepare()
        create_if_missing(target)
        # The site is written in place, and locked from before its removals are read, so another
        # command's change comes wholly before the restore or wholly after it.
        with closing(Database(target)) as present:
            locked = _lock(present)
            restored = _carry_over(present, Site(copy), overwrite)
            copy.scrub()
            if locked:
                copy.copy_to(present)
                return restored
        os.truncate(target, 0)  # SQLite writes to no file that it cannot read
        with closing(Database(target)) as present:
            copy.copy_to(present)
    return restored


@contextmanager
def _sound_copy(source: Database) -> Iterator[Database]:
    """A copy in memory, unless anything in it is damaged."""
    with closing(Database(source.path, in_memory=True)) as copy:
        with source.transaction("DEFERRED"):
            source.check()
            source.copy_to(copy)
        try:
            sound = copy.value("PRAGMA integrity_check(1)") == "ok"
            if sound and copy.has_table(SEAL):
                sound = copy.value(f"SELECT hash FROM {SEAL}") == _hash(copy)
        except (sqlite3.Error, UnicodeError):
            sound = False
        if not sound:
            raise damaged(source.path)
        yield copy


def _hash(database: Database) -> bytes:
    """Of every row, in any order. SQLite checks a file's structure, but not its values."""
    hashes = []
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != ?"
    for table in database.column(sql, SEAL):
        for row in database.connection.execute(f'SELECT * FROM "{table}"'):
            text = json.dumps([table, *row], default=lambda blob: hashlib.sha256(blob).hexdigest())
            hashes.append(hashlib.sha256(text.encode()).digest())
    return hashlib.sha256(b"".join(sorted(hashes))).digest()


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
