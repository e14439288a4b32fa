"""The site's SQLite file: its format, its transactions, and its errors in plain words."""

import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..errors import VoxlatchError, file_errors
from . import secure_delete
from .migrations import FORMAT, STEPS

CHECKSUM_TABLE = "seal"  # a table that only a backup has, with a hash of the others
_APPLICATION = int.from_bytes(b"VxLt")
BUSY_S = 15.0
_UNRELEASED = "no release wrote it, so open it once with Voxlatch 0.2.0"


class DamagedError(VoxlatchError):
    """The file is not a site, or is damaged."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the SQLite errors that are not our own mistakes into advice."""
    try:
        yield
    except sqlite3.Error as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                advice = f"Another command is using {path}: try again when it has finished."
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                advice = f"The disk is full or failing, so {path} is unchanged: free some space."
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                advice = f"Cannot write to {path}: check that it and its folder are yours."
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise damaged(path) from error
            case _:
                raise
        raise VoxlatchError(advice) from error


def damaged(path: Path) -> DamagedError:
    return DamagedError(f"{path} is damaged or is not Voxlatch's: restore a good backup.")


class Database:
    """A bare connection to the file."""

    any_thread = False  # a subclass has them take turns

    def __init__(self, path: Path) -> None:
        self.path = path
        self._revision: int | None = None
        # Never a URI, which a Windows share cannot be, nor a name that could be taken for one.
        place = str(path.absolute())
        with explained(path):
            self.connection = sqlite3.connect(
                place, timeout=BUSY_S, isolation_level=None, check_same_thread=not self.any_thread
            )
        self.connection.row_factory = sqlite3.Row
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA temp_store = MEMORY")  # or VACUUM would leave a copy of the site behind

    def check(self) -> None:
        """Refuse a file that is not a site, is too new, or is truncated."""
        with self.transaction("DEFERRED"):
            application = self.value("PRAGMA application_id")
            size = self.path.stat().st_size
            if not size:
                raise DamagedError(
                    f"{self.path} is empty, so it is damaged: restore a good backup, or delete it."
                )
            # SQLite itself reads the missing part of a last page as zeros.
            pages, page_size = self.value("PRAGMA page_count"), self.value("PRAGMA page_size")
            if application != _APPLICATION or self._format() < 1 or size < pages * page_size:
                raise damaged(self.path)
            if self._format() not in (*STEPS, FORMAT):
                raise VoxlatchError(
                    f"{self.path} has site format {self._format()} and this Voxlatch reads "
                    f"{FORMAT}: {'update Voxlatch' if self._format() > FORMAT else _UNRELEASED}."
                )

    def _format(self) -> int:
        return self.value("PRAGMA user_version")

    def prepare(self) -> None:
        """Make a site or backup of any known format ready for use."""
        if self._format() < FORMAT or self.has_table(CHECKSUM_TABLE):
            with self.transaction():
                is_backup = self.has_table(CHECKSUM_TABLE)
                self.run(f"DROP TABLE IF EXISTS {CHECKSUM_TABLE}")
                for start, step in STEPS.items():
                    if start >= self._format():  # none, if another command was first
                        step(self.run)
                if self.run("PRAGMA foreign_key_check"):
                    raise damaged(self.path)
                self.run(f"PRAGMA user_version = {FORMAT}")
                if is_backup:
                    self.doubt_units()
        self.run("PRAGMA foreign_keys = ON")

    def doubt_units(self) -> None:
        """Another copy of the site may have synced them, and ordered a lockdown that must stay."""
        self.run(
            """UPDATE units SET doubted = ?, synced = 0, held_until = NULL,
                                obeyed = CASE WHEN lockdown THEN 0 ELSE ordered END""",
            self.revision()[0],
        )

    def has_table(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def copy_to(self, other: "Database") -> None:
        """Replace all that the other holds, in one transaction."""
        with explained(other.path):
            self.connection.backup(other.connection)

    def secure_delete(self) -> None:
        """Leave nothing that was deleted in the file, or in a copy left beside it."""
        for folder in self.path.parent.glob(".voxlatch-*/"):
            shutil.rmtree(folder, ignore_errors=True)
        # In a process of its own: closing the file here would drop all of this one's locks on it.
        command = [sys.executable, "-I", "-S", secure_delete.__file__, str(self.path), str(BUSY_S)]
        subprocess.run(command, check=True, capture_output=True)

    def close(self) -> None:
        self.connection.close()

    def run(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        with explained(self.path):
            return self.connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.run(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. One inside another is part of it. A DEFERRED one is for reading."""
        if self.connection.in_transaction:
            yield
            return
        self.run(f"BEGIN {kind}")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._revision = None
            self.connection.rollback()

    @contextmanager
    def change(self) -> Iterator[int]:
        """A transaction that makes units and backups out of date. Yields its revision."""
        with self.transaction():
            if self._revision is None:
                self.run(
                    "INSERT INTO revisions (token, time) VALUES (?, ?)",
                    secrets.token_bytes(16),
                    int(time.time()),
                )
                self._revision = self.revision()[0]
            yield self._revision

    def revision(self) -> tuple[int, bytes]:
        """The latest revision's number and token."""
        number, token = self.run("SELECT max(number), token FROM revisions")[0]
        return number, token

    def time_of(self, revision: int) -> int:
        return self.value("SELECT time FROM revisions WHERE number = ?", revision) or 0

    def has_revision(self, token: bytes) -> bool:
        return bool(self.value("SELECT 1 FROM revisions WHERE token = ?", token))


@file_errors()
def open_database(path: Path) -> Database:
    """The site in that file, which is made if there is none."""
    create_if_missing(path)
    database = Database(path)
    try:
        database.check()
        database.prepare()
    except BaseException:
        database.close()
        raise
    return database


def create_if_missing(path: Path) -> None:
    """A new site gets its name only when it is whole, so an empty file is always a damaged one."""
    if path.exists():
        return
    if path.parent.is_file():
        raise VoxlatchError(f"{path.parent} is a file, and a site is a folder: name a folder.")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="new-site-", dir=path.parent) as folder:
        new = Path(folder, path.name)
        new.touch(mode=0o600)
        with closing(Database(new)) as database, database.transaction():
            for statement in files(__package__).joinpath("schema.sql").read_text().split(";\n"):
                database.run(statement)
            database.run(f"PRAGMA application_id = {_APPLICATION}")
            database.run(f"PRAGMA user_version = {FORMAT}")
            with database.change():
                database.run("INSERT INTO secrets (secret) VALUES (?)", secrets.token_bytes(32))
        try:
            os.link(new, path)  # unlike a rename, this never replaces another command's new site
        except OSError:
            if not path.exists():  # the disk has no links, as FAT has none
                new.rename(path)
