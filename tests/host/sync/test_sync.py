import shutil
import time
from contextlib import suppress
from datetime import date

import pytest

from tests.conftest import sampled
from tests.rig import SYNTHETIC, Rig, read, rig_of
from voxlatch.errors import VoxlatchError
from voxlatch.install import install
from voxlatch.link import RefusedError, Unit
from voxlatch.sim import Simulator
from voxlatch.sync import capacity, contents
from voxlatch_unit.storage import records, voices


def flash(tmp_path, path):
    return tmp_path / "unit/cpython" / path


def behind(host):
    return {record["unit"]: record["behind"] for record in host("status", "--json").records[1:]}


def test_only_changes_are_sent(rig):
    rig.enrol("a")
    rig.sync()
    assert rig.sync().sent == []
    second = rig.enrol("b")
    assert rig.sync().sent == ["roster", voices.path_of(second.id)]
    rig.site.customers.reissue(second)
    assert rig.sync().sent == ["roster"]
    assert not rig.admits(second.code) and rig.admits(rig.site.customers.get("b").code)


def test_each_unit_has_its_own_customers_and_shows_when_it_is_behind(rig, host):
    with Simulator() as sim:
        vault = Rig(rig.site, sim, "door", SYNTHETIC)
        host("install", "--port", rig.sim.port, "--name", "front")
        host("install", "--port", sim.port, "--name", "vault")
        rig.play("unplug")
        vault.play("unplug")
        host("config", "--at", "vault", "admit=listed")
        vault.play("plug")
        assert behind(host) == {"front": False, "vault": True}
        everywhere = host("enroll", "a", *SYNTHETIC.takes, "--json").records[0]["code"]
        listed = host("enroll", "b", *SYNTHETIC.takes, "--port", sim.port, "--json").records[0][
            "code"
        ]
        assert behind(host) == {"front": True, "vault": False}
        rows = [(r["units"], r["behind"]) for r in host("list", "--json").records]
        assert rows == [(["front"], ["front"]), (["vault"], [])]
        rig.play("plug")
        rig.sync()
        assert [unit.admits(c) for unit in (rig, vault) for c in (everywhere, listed)] == [
            *(True, False),
            *(False, True),
        ]

        vault.play("unplug")
        removal = host("remove", "b", "--yes")
        assert "NOT YET at vault" in removal.out and "Backups" in removal.out
        vault.play("plug")
        assert behind(host) == {"front": False, "vault": True}
        assert len(vault.sync().removed) == 1 and not vault.admits(listed)
        assert behind(host) == {"front": False, "vault": False}
        rig.sync()
        assert {event.name for event in rig.site.log.events(kinds=["accepted"])} == {"a", None}


@pytest.mark.parametrize("damaged", sampled(["voice", "roster", "settings", "model"], 2))
def test_damage_locks_the_door_until_a_sync_repairs_it(rig, tmp_path, damaged):
    customer = rig.enrol()
    rig.sync()
    path = voices.path_of(customer.id) if damaged == "voice" else damaged
    data = bytearray(flash(tmp_path, path).read_bytes())
    data[len(data) // 2] ^= 1
    flash(tmp_path, path).write_bytes(data)
    rig.play("power-cut", "wait 1")
    assert not rig.admits(customer.code)
    assert rig.sync().sent == [path]
    assert {event.score for event in rig.site.log.events()} == {None}
    assert rig.admits(customer.code)


def test_what_a_unit_has_learnt_is_kept_until_a_reset_or_a_new_enrolment(rig, host, tmp_path):
    customer = rig.enrol()
    file = flash(tmp_path, voices.path_of(customer.id))

    def learn():
        rig.sync()
        enrolment = records.unseal("reference", file.read_bytes())[: voices.ENROLMENT_SIZE]
        file.write_bytes(file.read_bytes() + records.seal("adaptation", enrolment, b"learnt.."))

    def still_learnt():
        rig.sync()
        return file.read_bytes().endswith(b"learnt..")

    learn()
    host("change", "customer", "--new-code")
    host("rekey", "--yes")
    rig.site.database.run("UPDATE voices SET reference = CAST(reference || 'else' AS BLOB)")
    assert still_learnt()
    host("change", "customer", "--reset-voice")
    assert not still_learnt()
    learn()
    host("enroll", "customer", *SYNTHETIC.takes, "--replace")
    assert not still_learnt()


def test_another_site_is_refused_and_wipes_nothing(rig, host, tmp_path):
    code = rig.enrol().code
    rig.sync()
    for command in ("sync", "install", "status", "log", "repl", "enroll"):
        outcome = host(command, "--port", rig.sim.port, site=tmp_path / "empty")
        assert outcome.is_error("belongs to another site")
    assert rig.admits(code)


def test_an_old_backup_neither_drops_nor_brings_back_anybody_unasked(rig, host, tmp_path):
    removed = rig.enrol("removed")
    rig.sync()
    host("backup", "--plain", tmp_path / "backup")
    newer = rig.enrol("newer")
    host("remove", "removed", "--yes")
    rig.sync()

    old = tmp_path / "old"
    host("restore", tmp_path / "backup", site=old)
    for _ in range(5):  # more changes than it missed do not make it newer
        host("config", "open_seconds=4", site=old)
    refusal = host("sync", "--port", rig.sim.port, site=old)
    assert refusal.is_error("this copy lacks (newer), erase those removed since (removed)")
    assert rig.admits(newer.code)
    assert host("sync", "--port", rig.sim.port, "--force", site=old).status == 0
    assert not rig.admits(removed.code) and host("list", "--json", site=old).records == []


def test_a_unit_that_never_held_somebody_still_keeps_them_removed(rig, host, tmp_path):
    rig.sync()
    host("enroll", "a", "--code-only")
    host("backup", "--plain", tmp_path / "backup")
    host("remove", "a", "--yes")
    assert rig.sync().sent == []
    host("restore", tmp_path / "backup", site=tmp_path / "old")
    assert host("sync", "--port", rig.sim.port, site=tmp_path / "old").is_error("removed since (a)")


def test_an_alarm_is_told_by_the_next_sync_whoever_collected_it(rig):
    rig.sync()
    rig.play("tamper open", "tamper close")
    rig.log()
    assert "tamper (1)" in rig.sync().warnings[0] and not rig.sync().warnings


def test_a_unit_that_has_lost_its_kind_is_mended_by_install(rig, tmp_path):
    code = rig.enrol().code
    rig.sync()
    flash(tmp_path, "kind").unlink()
    rig.play("power-cut", "wait 1")
    install(rig.site, rig.sim.port)
    assert flash(tmp_path, "kind").read_text() == "door" and rig.admits(code)


def test_an_overfull_unit_still_takes_removals_suspensions_and_new_codes(tmp_path, program, host):
    program("micropython")
    with rig_of(tmp_path, runtime="micropython") as rig:
        with rig.site.database.transaction():
            people = [rig.site.customers.enrol(str(n), None)[0] for n in range(250)]
        rig.sync()
        assert "leaves out x" in host("enroll", "x", "--code-only").err
        rig.play("unplug")
        host("enroll", "y", "--code-only")
        host("remove", "0", "--yes")
        host("change", "1", "--suspend")
        host("change", "2", "--new-code")
        rig.play("plug", "tamper open", "tamper close")
        outcome = host("sync", "--port", rig.sim.port)
        assert outcome.is_error("250 customers at most") and "tamper (1)" in outcome.err
        codes = [person.code for person in (*people[:3], rig.site.customers.get("2"), people[-1])]
        assert [rig.visit(code).decisions[0] for code in codes] == [False] * 3 + [True] * 2
        assert behind(host) == {"door-1": False}
        reports = {name: rig.site.doors.report(rig.site.customers.get(name)) for name in "xy"}
        [left_out] = [name for name, report in reports.items() if not report.admitting]
        assert outcome.is_error(f"leaves out {left_out}:")
        assert reports[left_out].warnings == ["door-1 refuses them, as it has no room for them."]


def test_room_is_shown_as_voices_and_an_enrolment_warns_as_it_runs_out(rig, host, monkeypatch):
    rig.sync()
    assert host("status", "--json").records[1]["room"] >= 100
    monkeypatch.setattr(capacity, "most_voices", lambda *_: 2)
    first = rig.enrol("a")
    assert "room for 1 more voice," in host("status").out
    assert "room for 0 more voices" in host("enroll", "b", *SYNTHETIC.takes).err
    rig.sync()
    assert "leaves out c" in host("enroll", "c", *SYNTHETIC.takes).err
    assert host("enroll", "d", "--code-only").err == ""
    monkeypatch.setattr(capacity, "most_voices", lambda *_: 1)  # as a larger model may
    assert host("sync", "--port", rig.sim.port).is_error("leaves out c:")
    assert rig.admits(first.code) and rig.admits(rig.site.customers.get("b").code)


@pytest.mark.parametrize(
    "failing", sampled(["read-log", "set-date", "digests", "history", "remove"], 4)
)
def test_a_removal_and_a_new_code_arrive_whatever_else_fails(rig, monkeypatch, failing):
    gone, kept = rig.enrol("gone"), rig.site.customers.enrol("kept", None)[0]
    rig.sync()
    rig.site.customers.remove([gone.id])
    rig.site.customers.reissue(kept)
    request = Unit.request

    def faulty(unit, name, **fields):
        if failing == name or (name, fields.get("path")) == ("commit", failing):
            raise RefusedError("flash-fault")
        return request(unit, name, **fields)

    monkeypatch.setattr(Unit, "request", faulty)
    monkeypatch.setattr(Unit, "read_log", lambda unit, first: faulty(unit, "read-log", first=first))
    with pytest.raises(RefusedError):
        rig.sync()
    assert not rig.admits(gone.code) and rig.visit(kept.code).decisions == [False]
    assert rig.visit(rig.site.customers.get("kept").code).decisions == [True]


@pytest.mark.parametrize("change", ["key", "model"])
def test_nobody_is_refused_halfway_through_a_new_key_or_model(rig, monkeypatch, change):
    rig.enrol("a"), rig.enrol("b")
    rig.configure(adapt="off", open_seconds=1)
    if change == "key":
        rig.site.rekey()
    else:
        rig.site.config.set({"method": "cepstrum"})
    codes = [customer.code for customer in rig.site.customers.all()]
    request, admitted = Unit.request, []

    def with_visitors(unit, name, **fields):
        reply = request(unit, name, **fields)
        if name == "rekey" or (name == "commit" and fields["path"] not in ("history", "switch")):
            admitted.extend(rig.admits(code) for code in codes)
        return reply

    monkeypatch.setattr(Unit, "request", with_visitors)
    assert rig.sync().warnings == []
    assert len(admitted) >= 4 and all(admitted) and all(map(rig.admits, codes))
    with rig.connect() as unit:
        assert rig.site.keys.is_current(unit.label)


def test_with_no_room_for_two_models_the_new_one_still_arrives(rig, tmp_path):
    code = rig.enrol().code
    rig.sync()
    with rig.connect() as unit:
        flash(tmp_path, "filler").write_bytes(bytes(unit.description["flash_free"] - 20_000))
    assert "no room for two models" in rig.configure(method="cepstrum").warnings[0]
    assert rig.admits(code)


def test_a_unit_with_no_clock_knows_the_date_after_a_sync_that_restarts_it(rig):
    rig.play("clock absent")
    customer, _ = rig.site.customers.enrol("a", None)
    rig.site.customers.set_last_day(customer, date(2099, 1, 1))
    rig.sync()
    assert rig.visit(customer.code).decisions == [True]


def test_rekey_shuts_out_the_lost_laptop_and_its_codes(rig, host, tmp_path):
    old_code = rig.enrol().code
    rig.sync()
    shutil.copytree(tmp_path / "site", tmp_path / "lost")
    rig.play("unplug")
    [customer] = host("rekey", "--yes", "--json").records
    rig.play("plug")
    assert behind(host) == {"door-1": True}
    rig.sync()
    assert host("sync", "--port", rig.sim.port, site=tmp_path / "lost").is_error("another site")
    assert not rig.admits(old_code) and rig.admits(customer["code"])


def test_the_jumper_erases_and_unpairs_and_a_sync_restores(rig, host, tmp_path):
    code = rig.enrol().code
    rig.sync()
    rig.play("erase on", "wait 3", "erase off")
    assert rig.admits(code)
    rig.play("erase on", "wait 6", "erase off")
    kept = {path.name for path in flash(tmp_path, "").rglob("*") if path.is_file()}
    assert kept == {"main.py", "kind", "firmware.zip", "link.zip", "00000000"}
    assert not rig.admits(code)
    assert host("status", "--port", rig.sim.port).is_error("not paired")
    rig.sync()
    assert rig.admits(code)


def test_a_replacement_board_takes_over_a_units_customers_and_settings(rig, host):
    host("install", "--port", rig.sim.port, "--name", "front")
    host("config", "--at", "front", "open_seconds=2")
    code = host("enroll", "a", *SYNTHETIC.takes, "--at", "front", "--json").records[0]["code"]
    with Simulator() as sim:
        assert host("install", "--port", sim.port, "--name", "front").is_error("--replace")
        assert host("install", "--port", sim.port, "--name", "frnot", "--replace").is_error(
            "no unit"
        )
        host("config", "--at", "door-1", "admit=listed")
        replace = "install", "--port", sim.port, "--name", "front", "--replace"
        assert host(*replace).is_error("its own customers or settings")
        host("config", "--at", "door-1", "admit=")
        assert "old board" in host(*replace).err
        new = Rig(rig.site, sim, "door", SYNTHETIC)
        assert new.visit(code, new.genuine).on_for("relay") == 2000
    assert behind(host) == {"front": False}


def test_install_replaces_other_firmware_and_keeps_the_customers(rig, tmp_path):
    code = rig.enrol().code
    rig.sync()
    archive = flash(tmp_path, "firmware.zip")
    shipped = archive.read_bytes()
    archive.write_bytes(shipped + b"other")
    assert install(rig.site, rig.sim.port).sent == []
    assert archive.read_bytes() == shipped and rig.admits(code)


@pytest.mark.parametrize(("ours", "words"), [("0.0.1", "update Voxlatch"), ("99.0.0", "install")])
def test_a_unit_of_another_version_is_refused_by_name(rig, monkeypatch, ours, words):
    monkeypatch.setattr("voxlatch.link.unit.VERSION", ours)
    with pytest.raises(VoxlatchError, match=rf"firmware \d+\.\d+\.\d+.*{words}"):
        rig.sync()


@pytest.mark.parametrize("after_bytes", sampled([600, 2000, 3500], 2))
def test_a_cable_pulled_mid_flash_loses_nothing(rig, host, after_bytes):
    first = rig.enrol("a")
    rig.sync()
    second = rig.enrol("b")
    rig.play(f"unplug {after_bytes}")
    outcome = host("sync", "--port", rig.sim.port)
    assert outcome.is_error("was disconnected") and len(outcome.err.splitlines()) == 1
    assert behind(host) == {"door-1": True} and rig.admits(first.code)
    rig.play("plug")
    rig.sync()
    assert rig.admits(second.code)


def test_listing_a_unit_names_those_whom_it_shuts_out(rig, host):
    rig.enrol("a")
    rig.sync()
    assert "door-1 will no longer admit a." in host("config", "admit=listed").err
    assert host("config", "admit=").err == ""


def test_a_change_of_model_rebuilds_references_from_the_takes(rig):
    customer = rig.enrol()
    rig.sync()
    assert rig.configure(method="cepstrum").sent == ["model", voices.path_of(customer.id)]
    assert rig.admits(customer.code)


def test_takes_that_a_new_model_cannot_use_hold_up_nobody_else(rig):
    rig.site.config.set({"method": "cepstrum"})
    mixed, _ = rig.site.customers.enrol("mixed", read((SYNTHETIC.genuine, SYNTHETIC.impostor)))
    kept, gone = rig.enrol("kept"), rig.enrol("gone")
    rig.sync()
    rig.site.customers.remove([gone.id])
    [warning] = rig.configure(method="default").warnings
    assert warning.startswith("The takes of mixed do not suit this model")
    assert [rig.admits(customer.code) for customer in (kept, gone, mixed)] == [True, False, False]


def test_a_full_flash_is_told_and_the_unit_goes_on(tmp_path, program):
    program("micropython")
    with rig_of(tmp_path, runtime="micropython") as rig:
        first = rig.enrol("a")
        rig.sync()
        with rig.connect() as unit:
            filler = bytes(unit.description["flash_free"] - 100_000)
            unit.write_all({"filler": filler}, lambda done, total: None)
            with pytest.raises(VoxlatchError, match="flash is full"):
                unit.write_all({"more": bytes(200_000)}, lambda done, total: None)
        assert rig.admits(first.code)
        with rig.connect() as unit, pytest.raises(VoxlatchError, match="flash is full"):
            for number in range(100):
                unit.write_all({f"filler-{number}": bytes(4000)})
        rig.site.customers.remove([first.id])
        with suppress(VoxlatchError):
            rig.sync()
        with rig.connect() as unit:
            assert not contents.roster_ids(unit.read("roster"))


def test_log_times_are_corrected_where_the_boot_allows(rig):
    rig.play("clock absent", "exit-button", "power-cut", "wait 100", "exit-button", "wait 600")
    rig.sync()
    earlier_boot, this_boot = rig.site.log.events(kinds=["exit"])
    assert earlier_boot.time is None
    assert time.time() - this_boot.time.timestamp() == pytest.approx(600, abs=15)


def test_the_work_of_an_unchanged_sync_does_not_grow_with_the_site(rig, tmp_path):
    def steps():
        counted = []
        rig.site.database.connection.set_progress_handler(lambda: counted.append(1), 100)
        assert rig.sync().sent == []
        return len(counted)

    def enrol(numbers, unit):
        with rig.site.database.transaction():
            for number in numbers:
                rig.site.customers.enrol(str(number), None, [unit])

    here, elsewhere = rig.site.units.get(rig.sync().unit), rig.site.units.register("other", "door")
    enrol(range(50), here)
    enrol(range(50, 100), elsewhere)
    rig.sync()
    small = steps()
    enrol(range(100, 1000), elsewhere)
    assert steps() <= 1.2 * small
