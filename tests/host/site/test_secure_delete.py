import random
import sqlite3
import time
from contextlib import closing
from unittest.mock import Mock

import pytest

from voxlatch.site import Site, secure_delete


def stirred(site):
    """Adds and deletes rows, which moves others. Gives the names that were deleted."""
    chance, run = random.Random(4), site.database.run
    names = [
        f"scrap-{chance.getrandbits(64):016x}-{'x' * chance.randrange(60)}" for _ in range(900)
    ]
    with site.database.transaction():
        for number, name in enumerate(names):
            run(
                """INSERT INTO customers (id, name, folded_name, code, enrolment, enrolled,
                                          revision) VALUES (?1, ?2, ?2, ?1, x'', 0, 1)""",
                *(chance.getrandbits(20) << 10 | number, name),
            )
    gone = chance.sample(names, 700)
    with site.database.transaction():
        for name in gone:
            run("DELETE FROM customers WHERE name = ?", name)
    return gone


def left(site, names):
    data = site.database.path.read_bytes()
    return [name for name in names if name[:22].encode() in data]


def test_remnants_go_and_all_else_stays_though_another_connection_has_cached_them(site):
    gone = stirred(site)
    if not left(site, gone):
        pytest.skip("this SQLite leaves no remnants")
    before = [*site.database.connection.iterdump()]
    with Site(site.folder) as other:
        other.database.secure_delete()
    assert [*site.database.connection.iterdump()] == before
    site.database.run("UPDATE customers SET pardons = 1")  # writes those pages again
    assert not left(site, gone) and site.database.value("PRAGMA integrity_check") == "ok"


def test_a_change_can_be_made_between_any_two_turns(site, monkeypatch):
    gone, turns = stirred(site), []

    def change(_):
        with closing(sqlite3.connect(site.database.path, timeout=0)) as other, other:
            turns.append(other.execute("UPDATE customers SET pardons = pardons + 1").rowcount)

    monkeypatch.setattr(secure_delete, "_PAGES_A_TURN", 8)
    monkeypatch.setattr(secure_delete, "time", Mock(wraps=time, sleep=change))
    secure_delete.wipe(site.database.path, 1)
    assert len(turns) > 5 and site.database.value("SELECT min(pardons) FROM customers") == len(
        turns
    )
    assert not left(site, gone) and site.database.value("PRAGMA integrity_check") == "ok"
