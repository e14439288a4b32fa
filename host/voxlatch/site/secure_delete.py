"""Zeroes the unused middle of each page of a site's file: `python secure_delete.py FILE SECONDS`.

SQLite's secure_delete misses the copies that moving rows leaves there. VACUUM would drop them too,
but locks a large site for many seconds, in which nobody's access could be taken away. This holds
the lock for a few milliseconds at a time. It follows sqlite.org/fileformat.html, section 1.6.
"""

import os
import sqlite3
import struct
import sys
import time
from contextlib import closing
from typing import BinaryIO

# By a page's first byte. Any other kind of page begins with a page's number, and so with 0 or 1.
_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
_MOST_PAGES = 2 << 24  # beyond which that no longer holds
_LOCK_BYTE = 1 << 30  # its page is never used, and on Windows cannot be read
_PAGES_A_TURN = 2048


def _wipe_page(file: BinaryIO, offset: int, size: int) -> bool:
    """Whether there was anything between its cells' pointers and the cells."""
    file.seek(offset)
    page = file.read(size)
    if page[0] not in _HEADER_SIZES:
        return False
    cells, end = struct.unpack_from(">HH", page, 3)
    start = _HEADER_SIZES[page[0]] + 2 * cells
    gap = page[start : end or size]
    if end > size or gap == bytes(len(gap)):
        return False
    file.seek(offset + start)
    file.write(bytes(len(gap)))
    return True


def wipe(path: str, busy_s: float) -> None:
    with (
        open(path, "r+b", buffering=0) as file,
        closing(sqlite3.connect(path, busy_s, isolation_level=None)) as database,
    ):

        def pragma(name: str) -> int:
            return database.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("page_count") >= _MOST_PAGES:
            database.execute("VACUUM")
            return
        first = 1  # page 0 holds only the schema
        while first < pragma("page_count"):
            database.execute("BEGIN IMMEDIATE")
            began, size = time.monotonic(), pragma("page_size")
            pages = range(first, min(first + _PAGES_A_TURN, pragma("page_count")))
            if sum(_wipe_page(file, n * size, size) for n in pages if n * size != _LOCK_BYTE):
                os.fsync(file.fileno())
                # Any write makes the others drop their cached pages, which still have the remnants.
                database.execute(f"PRAGMA user_version = {pragma('user_version')}")
            database.execute("COMMIT")
            first = pages.stop
            time.sleep(time.monotonic() - began)  # SQLite keeps no queue for its lock


if __name__ == "__main__":
    wipe(sys.argv[1], float(sys.argv[2]))
