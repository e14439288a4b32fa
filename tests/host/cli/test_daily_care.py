import csv
import errno
import json
import subprocess
import sys
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from tests.conftest import sampled
from tests.rig import SYNTHETIC
from voxlatch.audio.diagnosis import diagnose, quality
from voxlatch.cli import COMMANDS
from voxlatch.errors import VoxlatchError
from voxlatch.link import Unit
from voxlatch.link.connection import Connection


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(host, command):
    assert f"  host {command}" in host(command, "--help").out.replace("&& host", " host")


def test_help_loads_nothing_heavy():
    script = "import sys, voxlatch.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "scipy", "matplotlib", "serial", "sqlite3"} & set(loaded)


def test_verify_gives_a_line_a_file_and_the_worst_status(host, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16000), 8000)
    host("enroll", "a", *SYNTHETIC.takes)
    files = [SYNTHETIC.genuine, SYNTHETIC.impostor, tmp_path / "silence.wav"]
    outcome = host("verify", "a", *files, "--json")
    genuine, impostor, silence = outcome.records
    assert genuine["score"] >= genuine["threshold"] > impostor["score"] and outcome.status == 1
    assert silence == {"file": str(files[2]), "accepted": False, "reason": "no speech"}
    assert host("verify", "a", files[0]).status == 0
    outcome = host("verify", "a", tmp_path / "none.wav", files[0], "--json")
    assert outcome.is_error("Cannot read") and outcome.records == [genuine]
    assert host("verify", "b", files[0]).is_error("Nobody called b")


def test_a_unit_is_not_tested_on_a_reference_that_it_lacks(rig, host):
    rig.sync()
    rig.enrol("a")
    assert host("verify", "a", SYNTHETIC.genuine, "--port", rig.sim.port).is_error("host sync")


def test_change_sets_and_clears(host):
    for name in "ab":
        host("enroll", name, "--code-only")
    [row] = host("change", "a", "--card", 7, "--until", "2031-02-03", "--duress", "--json").records
    assert (row["card"], row["until"], len(row["duress_code"])) == (7, "2031-02-03", 10)
    assert host("change", "b", "--suspend", "--card", 7).is_error("a already has card 7")
    assert host("change", "b", "--until", "03/02/2031").is_error("YYYY-MM-DD")
    assert host("list", "--json").records[1]["state"] == "code only"
    [row] = host("change", "a", "--card", "none", "--until", "never", "--suspend", "--json").records
    assert (row["card"], row["until"], row["state"]) == (None, None, "suspended")
    assert "code" not in row


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["enroll", *SYNTHETIC.takes], "name before the recordings"),
        (["enroll", "two", "words"], "in quotes"),
        (["enroll", "b", "--code-only", "--replace"], "Nobody called b"),
        (["change", "a"], "Nothing was asked"),
        (["log", "--until", "9999-12-31"], "2000 to 2099"),
        (["log", "--csv", "site/site.db"], "no CSV file"),
        (["list", "--site", "site/site.db"], "a site is a folder"),
    ],
)
def test_a_slip_is_told_and_changes_nothing(host, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    host("enroll", "a", "--code-only")
    assert host(*arguments).is_error(words)
    assert [record["name"] for record in host("list", "--json").records] == ["a"]


def test_change_says_where_somebody_is_no_longer_admitted(site, host):
    for hardware in ("01", "02"):
        site.units.register(hardware, "door")
    host("config", "--at", "door-2", "admit=listed")
    host("enroll", "a", "--code-only")
    assert "door-1 will no longer admit a." in host("change", "a", "--at", "door-2").out
    [row] = host("change", "a", "--at", "door-2", "--everywhere", "--json").records
    assert row["units"] == ["door-1", "door-2"]


def test_remove_asks_first(host):
    host("enroll", "a", "--code-only")
    assert host("remove", "a").is_error("--yes") and host("remove", "a", typed="n\n").status == 2
    assert host("remove", "a", typed="y\n").status == 0 and not host("list", "--json").records


def test_the_log_is_filtered_and_names_stay_text(rig, host, tmp_path):
    names = ["=1+1", "[bold]b[/]"]
    codes = [rig.site.customers.enrol(name, None)[0].code for name in names]
    rig.sync()
    for code in [*codes, "0" * 10]:
        rig.visit(code)
    assert all(name in host("log", "--port", rig.sim.port).out for name in names)

    def events(*filters):
        return [record["event"] for record in host("log", "--json", *filters).records]

    assert events("--event", "accepted", "--event", "refused") == ["accepted"] * 2 + ["refused"]
    assert events("--name", "=1+1") == ["accepted"] and events("--last", 1) == ["refused"]
    assert events("--since", date.today() + timedelta(days=2)) == []
    assert events("--until", date.today() + timedelta(days=2)) == events("--at", "door-1")
    host("log", "--event", "accepted", "--csv", tmp_path / "log.csv")
    with open(tmp_path / "log.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["'=1+1", "[bold]b[/]"]


def test_follow_shows_a_verdict_as_it_is_given(rig, tmp_path):
    code = rig.enrol().code
    rig.sync()
    command = [sys.executable, "-m", "voxlatch", "--site", tmp_path / "site", "--json", "log"]
    command += ["--follow", "--event", "accepted", "--port", rig.sim.port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as following:
        try:
            assert b"Following" in following.stderr.readline()
            assert rig.admits(code)
            assert json.loads(following.stdout.readline())["name"] == "customer"
        finally:
            following.kill()
    assert rig.sync().sent == []  # a killed host leaves nothing in the way


def test_follow_waits_for_a_unit_that_goes_away_and_misses_nothing(rig, host, monkeypatch):
    code = rig.site.customers.enrol("a", None)[0].code
    rig.sync()

    def pull_the_cable():
        def broken(*_):
            monkeypatch.setattr(Connection, "_transfer", transfer)
            raise VoxlatchError("The unit was disconnected: plug it in.")

        transfer = Connection._transfer
        monkeypatch.setattr(Connection, "_transfer", broken)

    def stop():
        raise KeyboardInterrupt

    steps = iter([pull_the_cable, lambda: rig.visit(code), stop])  # one at each pause
    monkeypatch.setattr("voxlatch.following.time", SimpleNamespace(sleep=lambda _: next(steps)()))
    outcome = host("log", "--follow", "--port", rig.sim.port, "--event", "accepted", "--json")
    assert [record["name"] for record in outcome.records] == ["a"]
    assert "disconnected: waiting." in outcome.err and "Following door-1 again" in outcome.err


@pytest.mark.parametrize("follow", [[], ["--follow"]])
def test_a_newer_units_log_is_not_read(rig, host, monkeypatch, follow):
    rig.sync()
    request = Unit.request
    monkeypatch.setattr(Unit, "request", lambda *a, **k: request(*a, **k) | {"firmware": "99.0.0"})
    assert host("log", "--port", rig.sim.port, *follow).is_error("update Voxlatch")


@pytest.mark.parametrize(
    "fault", [MemoryError(), KeyError(1), EOFError(), OSError(errno.EPIPE, "")]
)
def test_no_fault_passes_for_a_rejection(host, monkeypatch, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr("voxlatch.site.Site", fail)
    with monkeypatch.context() as streams:  # Typer replaces them when a pipe closes
        streams.setattr(sys, "stdout", sys.stdout)
        streams.setattr(sys, "stderr", sys.stderr)
        outcome = host("verify", "a", SYNTHETIC.genuine)
    assert outcome.status == 2 and "Traceback" not in outcome.err


def test_status_tests_the_microphone(rig, host):
    rig.sync()
    healthy = host("status", "--port", rig.sim.port)
    assert healthy.status == 0 and "dBFS" in healthy.out and "more voices" in healthy.out
    rig.play("microphone dead")
    dead = host("status", "--port", rig.sim.port)
    assert dead.status == 1 and "sends no sound" in dead.out


@pytest.mark.parametrize("held", [0, 300])
def test_digital_silence_does_not_lower_a_takes_noise(held):
    hiss = np.random.default_rng(0).normal(0, 30, 4000)
    tone = 3000 * np.sqrt(2) * np.sin(np.arange(8000))
    take = np.concatenate([hiss, tone, np.full(8000, held)]).astype(np.int16)
    assert quality(take) in [f"1.0 s, at -21 dBFS, {db} dB above the noise" for db in (40, 41)]


def test_a_floating_data_wire_is_told_from_a_noisy_room():
    words = np.random.default_rng(0).integers(-32768, 32768, 8000).astype(np.int16)
    assert "garbage" in diagnose(words, "door").advice and not diagnose(words, "door").works
    assert "noisy" in diagnose(words // 16, "door").advice and diagnose(words // 16, "door").works


@pytest.mark.parametrize(("unit", "action"), sampled([("door", "relay"), ("line", "dial")], 2))
def test_the_demo_lets_in_the_customer_alone(host, tmp_path, unit, action):
    outcome = host("demo", "--unit", unit, "--json")
    events = [r.get("accepted", r["event"]) for r in outcome.records]
    assert [e for e in events if isinstance(e, bool)] == [True] + [False] * 5
    logged = [r["reason"] for r in outcome.records if r["event"] == "logged"]
    assert logged == [""] + ["voice"] * 4 + ["replay"]  # the fourth is the unheard recording
    assert action in events[: events.index(False)] and action not in events[events.index(False) :]
    assert outcome.status == 0 and not (tmp_path / "site").exists()
