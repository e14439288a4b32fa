import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from voxlatch.errors import VoxlatchError
from voxlatch.site import Site, database
from voxlatch.site.backup import restore


def stored(folder):
    """The format and every statement that would rebuild the file, without migrating it."""
    with closing(sqlite3.connect(folder / "site.db")) as file:
        return file.execute("PRAGMA user_version").fetchone()[0], list(file.iterdump())


def edit(folder, sql, *rows):
    with closing(sqlite3.connect(folder / "site.db")) as file, file:
        file.executemany(sql, rows)


def shape(site):
    """Each table's columns, keys and indexes."""
    run = site.database.run
    pragmas = [("table_info", 0), ("foreign_key_list", 1), ("index_list", 1), ("index_info", 0)]
    return {
        name: [
            sorted(tuple(row)[skip:] for row in run(f"PRAGMA {what}({name})"))
            for what, skip in pragmas
        ]
        for name in site.database.column("SELECT name FROM sqlite_master")
    }


def test_a_migrated_site_has_the_shape_of_a_new_one(first_format, site):
    with Site(first_format) as migrated:
        assert shape(migrated) == shape(site)
        assert migrated.database.value("PRAGMA foreign_keys") == 1
    assert stored(first_format)[0] == database.FORMAT


def test_a_cut_at_any_write_leaves_the_old_site_which_then_migrates(first_format, cuts):
    old = stored(first_format)
    with cuts(first_format) as states:
        Site(first_format).close()
    new = stored(first_format)
    assert len(states) > 20 and old != new
    for state in states:
        assert stored(state) == old
        Site(state).close()
        assert stored(state) == new


def test_a_step_that_fails_undoes_those_before_it(first_format, monkeypatch):
    old = stored(first_format)
    monkeypatch.setattr(database, "STEPS", database.STEPS | {database.FORMAT: lambda _: 1 / 0})
    with pytest.raises(ZeroDivisionError):
        Site(first_format)
    assert stored(first_format) == old


def test_a_format_that_no_release_wrote_is_refused_unchanged(first_format):
    with closing(sqlite3.connect(first_format / "site.db")) as file:
        file.execute("PRAGMA user_version = 4")
    old = stored(first_format)
    with pytest.raises(VoxlatchError, match="no release wrote it"):
        Site(first_format)
    assert stored(first_format) == old


def test_commands_at_once_migrate_it_once(first_format):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: Site(first_format).close(), range(6)))
    assert stored(first_format)[0] == database.FORMAT


def test_an_old_backup_is_migrated_and_its_file_is_not(first_format, tmp_path):
    before = (first_format / "site.db").read_bytes()
    restore(first_format / "site.db", tmp_path / "restored")
    assert (first_format / "site.db").read_bytes() == before
    Site(first_format).close()
    edit(tmp_path / "restored", "DELETE FROM audit WHERE action = ?", ["Restored a backup"])
    assert stored(tmp_path / "restored") == stored(first_format)


def test_people_whose_names_now_match_are_all_kept_and_can_be_named(first_format):
    names = ["spea\u200bker", "speaker (2)", "\u200b", "lone\u00adly"]
    edit(
        first_format,
        """INSERT INTO customers (id, name, folded_name, code, enrolment, enrolled, revision)
           VALUES (?1, ?2, ?2, ?1, x'', 0, 1)""",
        *enumerate(names, 1),
    )
    with Site(first_format) as site:
        typed = ["speaker (3)", "speaker (2)", "(2)", "lonely"]
        assert [site.customers.get(name).id for name in typed] == [1, 2, 3, 4]
        assert site.customers.get("speaker").card == 7
