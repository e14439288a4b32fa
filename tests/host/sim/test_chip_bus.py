"""OSDP and the link's cryptography on the emulated chip, under libosdp's panel. It is slow."""

import subprocess
from pathlib import Path

from osdp import commands

from tests.panel import KEY, STEADY_GREEN, panel_on, socket_wire, until
from tests.rig import Events, real_voices, rig_of
from voxlatch import firmware, osdp
from voxlatch.firmware.boards import BOARDS
from voxlatch.link import connection
from voxlatch.sim import standin
from voxlatch.sync import collect_log, sync
from voxlatch.verification import verifier

PATIENCE = 3000
CHIPS = {"pico": (0x1306, 2 << 20), "pico2": (0x1F06, 4 << 20)}  # its `_mpy`, and its flash


def move_to_chip(state, kind="door", board="pico"):
    """The flash that unix MicroPython has filled, with the chip's firmware: it saves an install."""
    mpy, size = CHIPS[board]
    folder, files = state / "micropython", firmware.files(kind, mpy, BOARDS[board])
    for name, content in files.items():
        (folder / name).write_bytes(content)
    copy = f"import sys; sys.path.append({str(Path(standin.__file__).parent)!r}); import flash; "
    copy += f"flash.mount_image('littlefs.img', {list(files)})"
    subprocess.run(["micropython", "-c", copy], cwd=folder, check=True)
    (state / "pico.img").write_bytes((folder / "littlefs.img").read_bytes().rjust(size, b"\xff"))


def test_a_reader_answers_in_time_through_a_visit_a_sync_and_a_new_key(
    uf2, speech, tmp_path, monkeypatch
):
    monkeypatch.setattr(connection, "_REPLY_S", PATIENCE)
    with rig_of(tmp_path, runtime="micropython", voices=real_voices(speech)) as rig:
        customer = rig.enrol()
        rig.site.customers.set_card(customer, 0x6A37)
        rig.configure(output="osdp", osdp_bits=34, facility=0xBEEF)
        rig.log()
    move_to_chip(tmp_path / "unit")
    with rig_of(tmp_path, firmware=uf2, voices=rig.voices) as rig, rig.connect() as unit:
        sim = rig.sim
        osdp.start_install_mode(unit)
        with socket_wire(sim.osdp_port, PATIENCE) as wire, panel_on(wire) as panel:
            until(lambda: panel.statuses, PATIENCE)
            sim.do(f"keys {customer.code}#", rig.genuine)
            assert until(panel.cards, PATIENCE) == ["1" + f"{0xBEEF6A37:032b}" + "0"]
            panel.submit_command(0, STEADY_GREEN)
            panel.submit_command(0, commands.Buzzer(on_count=1, rep_count=1))
            sim.wait_for("green", PATIENCE, on=True)
            sim.wait_for("beeper", PATIENCE)
            scores = [e.score for e in collect_log(rig.site, unit) if e.event == "accepted"]
            assert scores == [verifier(rig.site, customer)(rig.voices.genuine).score]

            rig.enrol("another")
            assert sync(rig.site, unit).sent
            facts = unit.request("describe")
            began = sim._world.now
            unit.stage_key()
            print(f"a new key: {sim._world.now - began} ms; heap: {facts['heap_free']} bytes")
            assert osdp.state(unit).secure and len(panel.statuses) == 2  # so in the one session
        assert unit.read("osdp").endswith(KEY)
    replies = [event["after_ms"] for event in Events(sim.events).of("osdp-reply")]
    print(f"replies, each the slowest so far: {replies} ms")
    assert replies[-1] < 200 and facts["dropped_samples"] == 0 and facts["heap_free"] >= 25_000
