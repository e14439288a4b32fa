"""A backup's hash of itself. SQLite checks a file's structure, but not its values."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from .copying import Copy
from .database import CHECKSUM_TABLE, damaged

_HEADER = 100  # bytes, with counters that SQLite changes at every write
_BLOCK = 2**20


def add(copy: Copy) -> None:
    """Nothing may be written to it afterwards."""
    _check_structure(copy)
    copy.run(f"CREATE TABLE {CHECKSUM_TABLE} (pages BLOB)")
    copy.run(f"INSERT INTO {CHECKSUM_TABLE} VALUES (?)", _hash_of_pages(copy))


def check(copy: Copy) -> None:
    """Refuse a backup of any format, or a site, in which anything is damaged."""
    try:
        rows = (
            copy.run(f"SELECT * FROM {CHECKSUM_TABLE}") if copy.has_table(CHECKSUM_TABLE) else None
        )
        if rows and rows[0].keys() == ["pages"]:
            sound = rows[0][0] == _hash_of_pages(copy)
        else:
            _check_structure(copy)
            sound = rows is None or [*map(tuple, rows)] == [(_hash_of_rows(copy),)]
    except (sqlite3.Error, UnicodeError):
        sound = False
    if not sound:
        raise damaged(copy.path)


def _check_structure(copy: Copy) -> None:
    if copy.value("PRAGMA integrity_check(1)") != "ok":
        raise damaged(copy.path)


def _hash_of_pages(copy: Copy) -> bytes:
    """Of the format's number, and of the file without its header and the checksum's own page."""
    size = copy.value("PRAGMA page_size")
    own = copy.value("SELECT rootpage FROM sqlite_master WHERE name = ?", CHECKSUM_TABLE) * size
    digest = hashlib.sha256(b"%d" % copy.value("PRAGMA user_version"))
    for start, end in (_HEADER, own - size), (own, copy.value("PRAGMA page_count") * size):
        copy.file.seek(start)
        for at in range(start, end, _BLOCK):
            digest.update(copy.file.read(min(_BLOCK, end - at)))
    return digest.digest()


def _hash_of_rows(copy: Copy) -> bytes:
    """The checksum of format 7: a hash of every row's hash, in the order of those."""

    def hashes() -> Iterator[tuple[bytes]]:
        encode = json.JSONEncoder(default=lambda blob: hashlib.sha256(blob).hexdigest()).encode
        sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != ?"
        for table in copy.column(sql, CHECKSUM_TABLE):
            for row in copy.connection.execute(f'SELECT * FROM "{table}"'):
                yield (hashlib.sha256(encode([table, *row]).encode()).digest(),)

    digest = hashlib.sha256()
    with closing(sqlite3.connect("")) as sorter:  # which spills into a temporary file
        sorter.execute("CREATE TABLE hashes (hash BLOB)")
        sorter.executemany("INSERT INTO hashes VALUES (?)", hashes())
        for (row_hash,) in sorter.execute("SELECT hash FROM hashes ORDER BY hash"):
            digest.update(row_hash)
    return digest.digest()
