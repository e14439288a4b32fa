"""The whole product on an emulated Pico 2. Each test takes minutes."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from tests.firmwares import at_start, changed, shipping
from tests.host.sim.test_chip import laptop_scores, last_sound_ms, logged_scores, measure, succeeds
from tests.host.sim.test_chip_bus import move_to_chip
from tests.panel import STEADY_GREEN, panel_on, socket_wire, until
from tests.rig import Rig, real_voices
from voxlatch import osdp
from voxlatch.sim import Simulator

PATIENCE = 120


@pytest.fixture
def blank(speech, site):
    """Gives a blank Pico 2, wired as that kind of unit."""
    needed = [os.environ.get(name) for name in ("VOXLATCH_UF2_PICO2", "VOXLATCH_RP2350JS")]
    if not all(needed):
        pytest.skip("set VOXLATCH_UF2_PICO2 and VOXLATCH_RP2350JS to test on an emulated Pico 2")
    from tools.rp2350 import Pico2

    voices = real_voices(speech)
    voices = replace(voices, genuine=voices.genuine.with_stem("08"))  # as on the Pico
    with ExitStack() as stack:

        def start(kind, state=None):
            sim = stack.enter_context(Pico2(kind, *map(Path, needed), state))
            return Rig(site, sim, kind, voices)

        yield start


def test_a_door_from_a_blank_board_to_an_update(blank, host, tmp_path, capsys):
    rig = blank("door")
    sim, voices, port = rig.sim, rig.voices, ("--port", rig.sim.port)
    succeeds(host("config", "open_seconds=1", "adapt=off"))
    succeeds(host("install", *port))
    sim.do(*(f"say {path}" for path in (*voices.takes, voices.takes[0])))
    [enrolled] = succeeds(
        host("enroll", "customer", "--challenge", "phrase", *port, "--json")
    ).records
    on_laptop = laptop_scores(rig.site, voices.impostor, voices.genuine)
    visit = rig.visit(enrolled["code"], rig.impostor, rig.genuine)
    assert visit.decisions == [False, True] and visit.on_for("relay") in (1000, 1001)
    spoke_until = visit.of("speech")[1]["ms"] + last_sound_ms(voices.genuine)
    drawn = sim.board.random_draws
    with rig.connect() as unit:
        assert logged_scores(unit, rig) == on_laptop
    assert sim.board.random_draws > drawn  # for the session's nonce
    with capsys.disabled():
        print(f"\nlast sound to relay: {visit.of('relay')[0]['ms'] - spoke_until} ms", end="")
    timings = measure(rig, host)
    with capsys.disabled():
        print(timings)

    with shipping(changed(tmp_path / "bad", at_start("1 // 0"))):
        assert host("install", *port).is_error("ZeroDivisionError: divide by zero, at app.py line")
    with shipping(changed(tmp_path / "good", at_start("pass"))):
        succeeds(host("install", *port))


def test_a_line_from_a_blank_board_to_a_transferred_call(blank, host, capsys):
    rig = blank("line")
    port = "--port", rig.sim.port
    succeeds(host("config", "action=transfer", "transfer_to=201"))
    succeeds(host("install", *port, "--unit", "line"))
    [enrolled] = succeeds(host("enroll", "customer", *rig.voices.takes, *port, "--json")).records
    call = rig.visit(enrolled["code"], rig.impostor, rig.genuine)
    assert call.prompts == ["enter-code", "speak", "again", "accepted"]
    assert [event["digits"] for event in call.of("dial")] == ["201"]
    timings = measure(rig, host)
    with capsys.disabled():
        print(timings)


def test_a_reader_gives_its_panel_a_card(blank, site, speech, tmp_path, capsys):
    state = tmp_path / "unit"
    state.mkdir()
    (state / "unique-id").write_text(bytes(8).hex())  # as rp2350js has it
    with Simulator("door", state, "micropython", board="pico2") as sim:
        rig = Rig(site, sim, "door", real_voices(speech))
        customer = rig.enrol()
        site.customers.set_card(customer, 0x6A37)
        rig.configure(output="osdp", osdp_bits=34, facility=0xBEEF)
    move_to_chip(state, board="pico2")
    rig = blank("door", state)
    with rig.connect() as unit:
        osdp.start_install_mode(unit)
        with socket_wire(rig.sim.osdp_port, PATIENCE) as wire, panel_on(wire) as panel:
            until(lambda: panel.statuses, PATIENCE)
            rig.sim.do(f"keys {customer.code}#", rig.genuine)
            assert until(panel.cards, PATIENCE) == ["1" + f"{0xBEEF6A37:032b}" + "0"]
            panel.submit_command(0, STEADY_GREEN)
            rig.sim.wait_for("green", PATIENCE, on=True)
            assert osdp.state(unit).secure
        with capsys.disabled():
            print(f"\nreader's heap: {unit.request('describe')['heap_free']} bytes")
