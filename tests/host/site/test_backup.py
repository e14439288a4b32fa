import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.rig import SYNTHETIC, read
from voxlatch.errors import VoxlatchError
from voxlatch.site import Site, backup


@pytest.fixture
def file(tmp_path):
    return tmp_path / "site #1 100%.backup"


def dump(folder):
    with Site(folder) as site:
        site.database.doubt_units()  # as a restore does
        lines = site.database.connection.iterdump()
        return [line for line in lines if "a backup'" not in line]  # the audit's, with their times


def test_a_backup_round_trips_everything(rig, host, file, tmp_path):
    code = rig.enrol().code
    rig.configure(**{"prompt.wait": SYNTHETIC.impostor})
    rig.visit(code, rig.genuine)
    rig.sync()
    assert host("backup", "--plain", file).status == 0
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert host("restore", file, site=tmp_path / "new").status == 0
    assert dump(tmp_path / "new") == dump(tmp_path / "site")
    assert host("restore", file, site=tmp_path / "new").is_error("not empty")
    assert (
        host("sync", "--port", rig.sim.port, "--json", site=tmp_path / "new").records[0]["sent"]
        == []
    )


def test_a_backup_is_due_after_any_change(host, file):
    def due():
        return host("status", "--json").records[0]["backup_due"]

    assert not due()
    host("enroll", "a", "--code-only")
    assert due()
    host("backup", "--plain", file)
    assert not due()
    host("change", "a", "--suspend")
    assert due()


def test_nothing_is_overwritten_unasked(host, file, tmp_path):
    host("enroll", "a", "--code-only")
    host("backup", "--plain", file)
    host("enroll", "b", "--code-only")
    assert host("backup", "--plain", file).is_error("--yes")
    assert host("backup", "--plain", tmp_path / "site/site.db", "--yes").is_error("the site itself")
    assert host("restore", file).is_error("not empty, and the backup lacks b")
    assert len(host("list", "--json").records) == 2
    assert host("restore", file, "--yes", "--json").records[0]["lost"] == ["b"]


def test_an_old_backup_does_not_bring_back_somebody_removed(host, file):
    for name in "ab":
        host("enroll", name, "--code-only")
    host("backup", "--plain", file)
    host("remove", "a", "--yes")
    assert host("restore", file, "--yes", "--json").records[0]["still_removed"] == 1
    assert [record["name"] for record in host("list", "--json").records] == ["b"]


@pytest.mark.parametrize("keep", [0, 10, 5000, -4096, -3000, -1])
def test_a_cut_backup_is_refused_and_the_site_stays(host, file, keep):
    host("enroll", "a", *SYNTHETIC.takes)
    host("backup", "--plain", file)
    file.write_bytes(file.read_bytes()[:keep])
    assert host("restore", file, "--yes").is_error("damaged")
    assert host("verify", "a", SYNTHETIC.genuine).status == 0


def test_a_backup_mends_a_damaged_site(host, file, tmp_path):
    host("enroll", "a", "--code-only")
    host("backup", "--plain", file)
    (tmp_path / "site/site.db").write_bytes(b"rubbish" * 1000)
    assert host("list").is_error("restore a good backup")
    assert host("restore", file, "--yes").status == 0
    assert host("list", "--json").records[0]["name"] == "a"


def test_a_changed_byte_of_a_voice_is_found(site, file, tmp_path):
    site.customers.enrol("a", read(SYNTHETIC.takes))
    backup.backup(site, str(file), plain=True)
    data = bytearray(file.read_bytes())
    data[data.index(read(SYNTHETIC.takes)[2][9000:9008].tobytes())] ^= 1
    file.write_bytes(data)
    with pytest.raises(VoxlatchError, match="damaged"):
        backup.restore(str(file), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_damage_to_the_seals_own_entry_is_found(site, file, tmp_path):
    backup.backup(site, file, plain=True)
    good = file.read_bytes()
    entry = good.index(b"tablesealseal")
    for at, bit in [(47, 8), (entry - 4, 1), (entry + 8, 1), (entry + 19, 128)]:
        file.write_bytes(good[:at] + bytes([good[at] ^ bit]) + good[at + 1 :])
        with pytest.raises(VoxlatchError, match="damaged"):
            backup.restore(file, tmp_path / "new")


def test_a_backup_copied_into_place_is_a_site_and_then_a_backup_again(host, file, tmp_path):
    host("backup", "--plain", file)
    shutil.copy(file, tmp_path / "site/site.db")
    host("enroll", "a", "--code-only")
    assert host("restore", tmp_path / "site/site.db", site=tmp_path / "new").status == 0


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: os.truncate(path, 0), "is empty"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + bytes(4096)), "damaged"),
        (os.remove, "backup of another site"),
    ],
)
def test_a_lost_site_never_replaces_its_good_backup(host, file, tmp_path, spoil, words):
    host("enroll", "a", "--code-only")
    host("backup", "--plain", file)
    good = file.read_bytes()
    spoil(tmp_path / "site/site.db")
    assert host("backup", "--plain", file, "--yes").is_error(words) and file.read_bytes() == good
    assert host("restore", file, "--yes").status == 0
    assert host("list", "--json").records[0]["name"] == "a"
    assert host("backup", "--plain", file, "--yes").status == 0


@pytest.mark.parametrize(("keep", "back"), [(-1, False), (-4096, False), (50, True)])
def test_a_damaged_sites_removals_are_kept_or_it_says_not(host, file, tmp_path, keep, back):
    host("enroll", "a", "--code-only")
    host("backup", "--plain", file)
    host("remove", "a", "--yes")
    path = tmp_path / "site/site.db"
    path.write_bytes(path.read_bytes()[:keep])
    assert ("too damaged" in host("restore", file, "--yes").out) == back
    assert bool(host("list", "--json").records) == back


@pytest.mark.parametrize("moment", ["create_if_missing", "_lock", "_carry_over"])
def test_somebody_removed_during_a_restore_stays_removed(site, file, monkeypatch, moment):
    folder = site.database.path.parent
    site.customers.enrol("a", None)
    backup.backup(site, file, plain=True)
    step, removals = getattr(backup, moment), []

    def remove():
        with Site(folder) as other:
            other.customers.remove("a")

    def step_then_remove(*arguments):
        result = step(*arguments)
        removals.append(pool.submit(remove))
        wait(removals, timeout=0.2)
        return result

    monkeypatch.setattr(backup, moment, step_then_remove)
    with ThreadPoolExecutor(1) as pool:
        backup.restore(file, folder, overwrite=True)
        removals[0].result()
    assert site.customers.all() == []  # as seen by a command that was open all along
    assert not any('INTO "customers"' in line for line in dump(folder))


def test_a_restore_cut_at_any_write_leaves_the_site_and_no_copy_of_it(host, file, tmp_path, cuts):
    host("enroll", "the leaver", "--code-only")
    host("backup", "--plain", file)
    host("enroll", "b", "--code-only")
    before = dump(tmp_path / "site")
    with cuts(tmp_path / "site") as states:
        backup.restore(file, tmp_path / "site", overwrite=True)
    after = dump(tmp_path / "site")
    for state in states:
        assert dump(state) in (before, after)
    for state in states[::10]:
        with Site(state) as site:
            site.customers.remove("the leaver")
        assert os.listdir(state) == ["site.db"]
        assert b"the leaver" not in (state / "site.db").read_bytes()


def test_a_backup_that_is_cut_short_leaves_the_last_one(site, tmp_path, monkeypatch):
    file = tmp_path / "backups/nightly"
    file.parent.mkdir()
    backup.backup(site, file, plain=True)
    old, cut = file.read_bytes(), tmp_path / "cut"
    site.customers.enrol("a", None)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: shutil.copytree(file.parent, cut))
        backup.backup(site, file, overwrite=True, plain=True)
    assert (cut / "nightly").read_bytes() == old != file.read_bytes()
    backup.backup(site, cut / "nightly", overwrite=True, plain=True)
    assert os.listdir(cut) == ["nightly"]


def test_a_new_site_cut_at_any_write_is_made_again(tmp_path, cuts):
    with cuts(tmp_path / "site") as states:
        Site(tmp_path / "site").close()
    assert not any((state / "site.db").exists() for state in states)
    assert dump(states[-1])


def test_remove_erases_what_a_killed_restore_of_the_first_release_left(first_format, host):
    shutil.copytree(first_format, first_format.parent / "copy")
    (first_format.parent / "copy").rename(first_format / ".voxlatch-k3x_9a1z")
    assert host("remove", "dated", "--yes", site=first_format).status == 0
    assert os.listdir(first_format) == ["site.db"]


def test_a_backups_name_is_never_taken_for_a_uri(host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    host("enroll", "a", "--code-only")
    name = "a%20#b" if os.name == "nt" else "file:a%20?mode=memory"
    assert host("backup", "--plain", name).status == 0
    assert host("restore", name, "--json", site="new").records[0]["customers"] == 1
