"""A new owner's way from an empty site to an opened door, by what the first page prints."""

import html
import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.conftest import slow
from tests.host.serve.conftest import PASSWORD, Visitor, until
from voxlatch.serve import demo

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are run by a POSIX shell")


def commands(owner):
    found = re.findall('<code class="command">(.*?)</code>', owner.get("/").raw)
    return [html.unescape(command) for command in found]


def to_do(owner):
    return re.findall(r'<li class=""><strong>(.*?)</strong>', owner.get("/").raw)


@contextmanager
def terminal(command, folder, **more):
    """One in which no environment has been activated."""
    options = {"cwd": folder, "env": {"PATH": os.defpath, "HOME": str(folder), **more}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(f"exec {command}", shell=True, text=True, **options, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_the_printed_commands_lead_to_an_opened_door_and_then_a_backup(
    site, owner, tmp_path, monkeypatch
):
    monkeypatch.setenv("VIRTUAL_ENV", "of the terminal that runs the service")
    _, simulate, install, _ = commands(owner)
    with terminal(simulate, tmp_path) as sim:
        port = re.search(r" port=(socket://\S+)", sim.stdout.readline())[1]
        with terminal(install.replace("PORT", port), tmp_path) as installing:
            assert installing.wait(120) == 0
        assert to_do(owner)[0] == "Make your account"
        person = owner.post("/people", do="add", name="Owner").headers["Location"]
        assert "Enrol somebody" in to_do(owner)  # a name alone is not that
        assert "Code alone" in owner.get("/").text and "Code alone" in owner.get(person).text
        code = re.search(r'id="code">(\d+)', owner.post(person, do="code_only").raw)[1]
        until(lambda: not site.doors.is_behind(site.units.get("front")))
        typed = re.search("type <code>(.*?)</code>", owner.get("/").text)[1]
        print(typed.replace("CODE", code), file=sim.stdin, flush=True)
        assert next(line for line in sim.stdout if "relay" in line).endswith("on=True\n")
        until(lambda: to_do(owner) == ["Make your account", "Take a backup"])
    owner.post("/settings/backup", do="back_up", password=PASSWORD, again=PASSWORD)
    assert "Set up your site" not in owner.get("/").text and "Make an" in owner.get("/").text


def test_the_demo_takes_another_port_where_the_service_has_the_usual_one(running, monkeypatch):
    monkeypatch.setattr(demo, "LISTEN", taken := running.address.removeprefix("http://"))
    assert demo._free(taken) == "127.0.0.1:0" and demo._free("localhost:0") == "localhost:0"


def test_the_next_demo_erases_what_a_killed_one_left_and_not_a_running_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (killed := tmp_path / "voxlatch-demo-killed").mkdir()
    (killed / "site.db").touch()
    with demo._throw_away_folder() as first:
        (first / "site.db").touch()
        with demo._throw_away_folder():
            assert (first / "site.db").exists() and not killed.exists()
    assert not [*tmp_path.iterdir()]


@slow
def test_the_printed_demo_offers_to_enrol_and_leaves_nothing_when_its_terminal_closes(
    owner, tmp_path, monkeypatch
):
    monkeypatch.setenv("VIRTUAL_ENV", "of the terminal that runs the service")
    (scratch := Path(tmp_path, "scratch")).mkdir()
    command = f"{commands(owner)[-1]} --json --listen 127.0.0.1:0"
    with terminal(command, tmp_path, TMPDIR=str(scratch)) as running:
        ready = json.loads(running.stdout.readline())
        newcomer = Visitor(ready["address"])
        first = newcomer.get(ready["url"].removeprefix(ready["address"])).headers["Location"]
        assert "Enrol my voice" in newcomer.get(first).text and [*scratch.iterdir()]
        running.send_signal(signal.SIGHUP)
        assert running.wait(60) == 0 and not [*scratch.iterdir()]
