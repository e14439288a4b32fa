"""Working copies of a site, which take little memory, hold nobody up and leave nothing behind."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

from ..errors import VoxlatchError
from .database import Database, damaged

# The tables that are too large to copy at once. The log only grows, except that an erasure changes
# its customer's rows. Recordings change only along with their customer's revision.
_RECORDINGS = ("takes", "digit_takes")
_LARGE = ("log", *_RECORDINGS)
_ROWS_A_SLICE, _CUSTOMERS_A_SLICE = 5000, 10
_CACHE_KB = 16_000  # enough for the pages that the log's indexes are growing at


class Copy(Database):
    """Its errors name `path`, the file that it is a copy of."""

    def __init__(self, place: Path, file: IO[bytes], path: Path) -> None:
        super().__init__(place)
        self.file, self.path = file, path


@contextmanager
def blank(folder: Path, path: Path, attach_to: Database | None = None) -> Iterator[Copy]:
    """An empty copy of `path`, in a file that has no name, so that not even a kill leaves it.

    It is not encrypted, so `folder` must be on the site's disk. On Windows, where an open file
    keeps its name, the next erasure deletes what a kill has left.
    """
    with ExitStack() as stack:
        hidden = tempfile.mkdtemp(prefix=".voxlatch-", dir=folder)
        stack.callback(shutil.rmtree, hidden, ignore_errors=True)
        place = Path(hidden, "copy").absolute()
        file = stack.enter_context(place.open("x+b", buffering=0))
        copy = stack.enter_context(closing(Copy(place, file, path)))
        _without_journal(copy, "main")
        if attach_to:
            attach_to.run("ATTACH ? AS copy", str(place))
            stack.callback(attach_to.run, "DETACH copy")
            _without_journal(attach_to, "copy")
        if not os.path.samestat(os.fstat(file.fileno()), place.stat()):
            raise VoxlatchError("An erasure has deleted the working copy: try again.")
        shutil.rmtree(hidden, ignore_errors=True)
        yield copy


def _without_journal(database: Database, schema: str) -> None:
    for pragma in ("journal_mode = OFF", "synchronous = OFF", f"cache_size = -{_CACHE_KB}"):
        database.run(f"PRAGMA {schema}.{pragma}")


@contextmanager
def compacted(source: Database, folder: Path) -> Iterator[Copy]:
    """A copy of the rows alone, with no scrap of any that was deleted."""
    with _filled(source, folder, _copy_tables) as copy:
        yield copy


@contextmanager
def snapshot(path: Path) -> Iterator[Copy]:
    """Likewise, of a site that is in use, as it stands when the copy is finished.

    Whoever reads a site keeps writers waiting, so it is read in slices of some milliseconds.
    """
    with closing(Database(path)) as source:
        source.check()
        with _filled(source, path.parent, _copy_in_slices) as copy:
            yield copy


@contextmanager
def _filled(source: Database, folder: Path, fill: Callable[[Database], None]) -> Iterator[Copy]:
    source.run("PRAGMA foreign_keys = OFF")
    with blank(folder, source.path, attach_to=source) as copy:
        schema = "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
        for statement in source.column(schema):
            copy.run(statement)
        for pragma in ("application_id", "user_version"):
            copy.run(f"PRAGMA {pragma} = {source.value(f'PRAGMA {pragma}')}")
        fill(source)
        yield copy


def _copy_tables(source: Database, but: tuple[str, ...] = ()) -> None:
    # The table of sequence numbers comes last, since copying the others writes to it.
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name = 'sqlite_sequence'"
    for table in source.column(sql):
        if table not in but and not table.startswith("sqlite_stat"):
            _copy_table(source, table)


def _copy_table(source: Database, table: str) -> None:
    source.run(f'DELETE FROM copy."{table}"')
    source.run(f'INSERT INTO copy."{table}" SELECT * FROM main."{table}"')


def _copy_in_slices(site: Database) -> None:
    """Each slice catches up with the large tables, and the one that succeeds adds the others."""
    site.run("CREATE TEMP TABLE copied (customer INTEGER PRIMARY KEY, revision INTEGER)")
    token = site.revision()[1]
    waiting: list[int] = []
    while True:
        with site.transaction("DEFERRED"):
            if not site.has_revision(token) or _last_row(site, "main") < _last_row(site, "copy"):
                raise VoxlatchError("The site was restored meanwhile: back it up again.")
            token = site.revision()[1]
            for customer in waiting[-_CUSTOMERS_A_SLICE:]:
                _copy_recordings(site, customer)
            waiting = waiting[:-_CUSTOMERS_A_SLICE] or _changed_customers(site)
            _copy_more_log(site)
            if not waiting and _last_row(site, "main") == _last_row(site, "copy"):
                _copy_tables(site, but=_LARGE)
                _check_counts(site)
                return


def _last_row(site: Database, schema: str) -> int:
    return site.value(f"SELECT max(id) FROM {schema}.log") or 0


def _changed_customers(site: Database) -> list[int]:
    present = "SELECT id, revision FROM main.customers"
    return site.column(
        f"""SELECT id FROM ({present} EXCEPT SELECT * FROM copied)
            UNION SELECT customer FROM (SELECT * FROM copied EXCEPT {present})"""
    )


def _copy_recordings(site: Database, customer: int) -> None:
    for table in _RECORDINGS:
        site.run(f"DELETE FROM copy.{table} WHERE customer = ?", customer)
        sql = f"REPLACE INTO copy.{table} SELECT * FROM main.{table} WHERE customer = ?"
        site.run(sql, customer)
    site.run("DELETE FROM copied WHERE customer = ?", customer)
    site.run("INSERT INTO copied SELECT id, revision FROM main.customers WHERE id = ?", customer)


def _copy_more_log(site: Database) -> None:
    erased = "SELECT customer FROM (SELECT * FROM main.removed EXCEPT SELECT * FROM copy.removed)"
    site.run(
        f"""REPLACE INTO copy.log SELECT * FROM main.log
            WHERE id IN (SELECT id FROM copy.log WHERE customer IN ({erased}))"""
    )
    _copy_table(site, "removed")
    sql = "INSERT INTO copy.log SELECT * FROM main.log WHERE id > ? ORDER BY id LIMIT ?"
    site.run(sql, _last_row(site, "copy"), _ROWS_A_SLICE)


def _check_counts(site: Database) -> None:
    """Recordings were found through an index, which damage could have cost some of its entries."""
    for table in _RECORDINGS:
        sql = f"SELECT count(*) FROM {{}}.{table} NOT INDEXED"
        if site.value(sql.format("main")) != site.value(sql.format("copy")):
            raise damaged(site.path)
