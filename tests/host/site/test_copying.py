"""A backup of a site that is large, or changing."""

import os
import random
import tracemalloc
from contextlib import closing

import pytest

from tests.firmwares import Release
from tests.host.site.test_backup import dump
from voxlatch.errors import VoxlatchError
from voxlatch.site import Site, backup, copying, database, encryption


def log(site, customer, events):
    entry = {"date": 1, "boot": 1, "uptime": 1, "event": "accepted", "reason": "", "score": 5}
    unit = site.units.register("01", "door")
    site.log.add(unit, [entry | {"customer": customer.id}] * events, 1, 0)


def record(site, name, size=100):
    """Takes in place of any that they had, with ids that may be those of deleted ones."""
    with site.database.transaction():
        customer = site.customers.find(name) or site.customers.enrol(name, None)[0]
        site.customers.reset_voice(customer)
        site.database.run("DELETE FROM takes WHERE customer = ?", customer.id)
        sql = "INSERT INTO takes (customer, samples) VALUES (?, ?)"
        site.database.run(sql, customer.id, os.urandom(size))
    log(site, customer, 4)


def between_slices(monkeypatch, act):
    """`act` fails at once if the backup has kept any lock."""
    transaction = database.Database.transaction

    def act_first(self, kind="IMMEDIATE"):
        if kind == "DEFERRED" and self.value("SELECT 1 FROM temp.sqlite_master"):
            act()
        return transaction(self, kind)

    monkeypatch.setattr(database.Database, "transaction", act_first)
    monkeypatch.setattr(copying, "_ROWS_A_SLICE", 6)
    monkeypatch.setattr(copying, "_CUSTOMERS_A_SLICE", 2)


@pytest.mark.parametrize("seed", range(3))
def test_changes_go_on_during_a_backup_which_has_them_all(site, monkeypatch, seed):
    chance, changes = random.Random(seed), []
    site.database.run("PRAGMA busy_timeout = 0")
    for name in "abcdefgh":
        record(site, name)

    def change():
        name, kept = chance.choice("abcdefghi"), chance.random() < 0.5
        changes.append(name)
        if chance.random() < 0.4 and (site.customers.find(name) or site.customers.former(name)):
            site.customers.remove(name, keep_log=kept)
        else:
            record(site, name)

    between_slices(monkeypatch, change)
    with copying.snapshot(site.database.path) as copy:
        assert [*copy.connection.iterdump()] == [*site.database.connection.iterdump()]
        assert os.name == "nt" or os.listdir(site.folder) == ["site.db"]
    assert len(changes) > 5


def test_a_backup_never_mixes_a_site_with_the_one_restored_over_it(site, monkeypatch, tmp_path):
    record(site, "a")
    backup.backup(site, tmp_path / "old", plain=True)
    record(site, "b")
    with closing(database.Database(tmp_path / "old")) as old:
        between_slices(monkeypatch, lambda: old.copy_to(site.database))
        with pytest.raises(VoxlatchError, match="restored meanwhile"):
            backup.backup(site, tmp_path / "new", plain=True)


def test_neither_way_holds_the_site_in_memory(site, tmp_path, monkeypatch):
    monkeypatch.setattr(encryption, "WORK", 2)
    for number in range(20):
        record(site, str(number), 1_000_000)
    tracemalloc.start()
    try:
        backup.backup(site, tmp_path / "backup", passphrase="words")
        backup.restore(tmp_path / "backup", tmp_path / "new", passphrase="words")
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()
    assert dump(tmp_path / "new") == dump(site.folder)


def test_a_backup_counts_only_once_all_of_it_is_taken(site):
    record(site, "a")
    with pytest.raises(VoxlatchError), backup.streamed(site, None) as parts:
        next(parts)
        raise OSError
    assert backup.is_due(site) and not backup.last_time(site)


def test_a_backup_by_the_second_release_restores_and_its_seal_is_checked(tmp_path):
    old, file = Release("0.2.0", tmp_path / "code"), tmp_path / "backup"
    script = f"""if True:
        from voxlatch.site import Site, backup
        site = Site({str(tmp_path / "old")!r})
        site.customers.enrol("Ada Lovelace", None)
        backup.backup(site, {str(file)!r}, plain=True)"""
    assert old.python("-c", script).stderr == ""
    backup.restore(file, tmp_path / "new")
    with Site(tmp_path / "new") as site:
        assert site.customers.find("Ada Lovelace")
    file.write_bytes(file.read_bytes().replace(b"Lovelace", b"Lovelack"))
    with pytest.raises(VoxlatchError, match="damaged"):
        backup.restore(file, tmp_path / "other")
