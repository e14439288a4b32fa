"""A whole door unit under libosdp's panel. With a panel connected, time runs by the wall."""

import osdp
import pytest
from osdp import commands

from tests.panel import KEY, STEADY_GREEN, panel_on, socket_wire, until
from tests.rig import Events

CARD = "1" + f"{0x166A37:024b}" + "0"


@pytest.fixture
def reader(door, host):
    door.site.customers.set_card(door.customer, 0x6A37)
    door.configure(output="osdp", facility=0x16, osdp_address=3)
    door.osdp = lambda *options: host("osdp", "--port", door.sim.port, *options)
    return door


def test_from_install_mode_to_a_card_and_the_panels_verdict(reader):
    sim = reader.sim
    assert sim.events[0]["osdp_port"] == sim.osdp_port
    assert "No panel" in reader.osdp().out
    assert reader.osdp("--install", "--json").records[0]["install_seconds"] == 300
    with socket_wire(sim.osdp_port) as wire, panel_on(wire, {3: KEY}) as panel:
        until(lambda: panel.statuses)
        assert "is in Secure Channel" in reader.osdp().out
        seen = len(sim.events)
        sim.do(f"keys {reader.code}#", reader.impostor, reader.genuine)
        assert until(lambda: panel.cards(3), 120) == [CARD]
        assert Events(sim.events[seen:]).decisions[0] is False
        panel.submit_command(3, STEADY_GREEN)
        panel.submit_command(3, commands.Buzzer(on_count=2, off_count=1, rep_count=2))
        until(lambda: len(Events(sim.events).of("beeper")) == 2)
        reader.play("tamper open", "tamper close")
        until(lambda: panel.statuses == [(0, 1), (0, 0), (1, 0), (0, 0)])
        events = Events(sim.events[seen:])
        assert events.decisions == [False, True] and not events.of("relay")
        assert events.switched("green") == [True] and not events.of("red")
        assert [beep["length_ms"] for beep in events.of("beeper")] == [200, 200]

        sim.do("power-cut")  # the key outlasts it
        until(lambda: panel.statuses[4:] == [(0, 1), (0, 0)])
        assert panel.cards(3) == [CARD]
    reasons = [reason for event, reason in reader.log() if event in ("osdp", "uncollected")]
    assert reasons == ["install-mode", "key-by-panel"]


def test_a_card_that_nobody_collects_is_logged_and_never_delivered(reader):
    [made] = reader.osdp("--key", "new", "--json").records
    assert reader.admits(reader.code)
    assert ("uncollected", "") in reader.log()
    keys, strict = {3: bytes.fromhex(made["key"])}, [osdp.LibFlag.EnforceSecure]
    with socket_wire(reader.sim.osdp_port) as wire, panel_on(wire, keys, strict) as panel:
        until(lambda: panel.statuses)
        panel.submit_command(3, commands.Buzzer(on_count=250))  # for ever, but a sync gets through
        until(lambda: reader.sim._world.voice.playing)
        assert reader.configure(open_seconds=2).sent == ["settings"]
    assert not panel.cards(3)


def test_install_mode_ends_by_itself_and_the_jumper_erases_the_key(reader):
    assert reader.osdp("--key", KEY.hex(" ").upper()).status == 0
    reader.osdp("--install")
    reader.play("wait 300")
    [bus] = reader.osdp("--json").records
    assert (bus["has_key"], bus["install_seconds"]) == (True, 0)
    reader.play("erase on", "wait 6", "erase off", "wait 2")
    reader.sync()
    assert not reader.osdp("--json").records[0]["has_key"]


def test_what_cannot_work_is_refused_by_name(rig, host):
    rig.sync()
    for options, words in [
        ((), "output=osdp"),
        (("--key", "12345"), "32 hexadecimal digits"),
        (("--key", b"0123456789:;<=>?".hex()), "default key"),
        (("--key", "new", "--install"), "one of them"),
    ]:
        assert host("osdp", "--port", rig.sim.port, *options).is_error(words)
    for settings, words in [
        ("osdp_address=127", "0 to 126"),
        ("osdp_baud=4800", "9600"),
        ("facility=256", "osdp_bits=34"),
        ("pin.wiegand_d0=1 pin.wiegand_d1=0", "GP0 and GP1"),
    ]:
        assert host("config", "output=osdp", *settings.split()).is_error(words)
