"""Strangers and accidents at the unit's port."""

import errno
import os
import random
import socket
import time

import pytest
import serial

from tests.rig import rig_of
from voxlatch.link import connect, ports
from voxlatch.link.connection import Connection
from voxlatch_unit.link import frames
from voxlatch_unit.link.frames import Frame


@pytest.fixture
def door(tmp_path, program):
    program("micropython")
    with rig_of(tmp_path, runtime="micropython") as rig:
        rig.code = rig.enrol().code
        rig.configure(adapt="off")
        yield rig


def answers(port, data, wanted):
    line, reader, found = ports.open_port(port), frames.Reader(), []
    with line:
        line.write(data)
        deadline = time.monotonic() + 30
        while len(found) < wanted and time.monotonic() < deadline:
            found += reader.feed(line.read(4096))
            time.sleep(0.002)
    return found


def test_an_unpaired_unit_opens_nothing(rig):
    assert rig.visit("000000").decisions == [False] and rig.visit("0" * 10).decisions == [False]
    assert not any(event["event"] == "relay" for event in rig.sim.events)


def test_recorded_traffic_is_no_use(door, monkeypatch):
    recorded = []
    transfer = Connection._transfer
    with monkeypatch.context() as tap:
        tap.setattr(
            Connection, "_transfer", lambda c, out: recorded.append(out) or transfer(c, out)
        )
        door.site.customers.pardon(door.site.customers.get("customer"))
        assert door.sync().sent == ["roster"]
    lines = b"".join(recorded)
    sent = frames.Reader().feed(lines)
    assert not any(door.code.encode() in frame.payload for frame in sent)
    door.site.customers.suspend(door.site.customers.get("customer"))
    door.sync()

    kinds = [frame.kind for frame in answers(door.sim.port, lines, len(sent))]
    assert len(kinds) == len(sent) and set(kinds) == {frames.WELCOME, frames.NO_SESSION}
    assert not door.admits(door.code)


def test_an_earlier_request_of_the_same_session_is_not_served_again(door):
    with door.connect() as unit:
        session, counter = unit._connection._session, unit._connection._counter
        unit.request("describe")
        unit._connection._transfer(session.seal(frames.REQUEST, counter, {"do": "repl"}).line())
        unit.request("describe")
    assert ("repl", "") not in door.log()


def test_a_paired_unit_cannot_be_paired_again(door):
    kinds = {frames.PAIR: 56, frames.ASK_KEY: 0, frames.SEALED_PAIR: 104, frames.HELLO: 16}
    offer = b"".join(Frame(kind, 0, bytes(size)).line() for kind, size in kinds.items())
    [welcome] = answers(door.sim.port, offer, 1)
    assert door.site.keys.knows(bytes(welcome.payload[33:]))


def test_garbage_neither_stalls_the_door_nor_moves_the_relay(door):
    chance = random.Random(3)
    garbage = b"\x03\x03\x04\r\x01AT+GCAP\r\n+++" * 100 + b"~" + b"/" * 100_000 + b"\n"
    garbage += b"".join(
        Frame(chance.randrange(17), chance.getrandbits(32), chance.randbytes(size)).line()
        for size in [0, 1, 15, 16, 17, 56, 1400] * 150
    )
    garbage += chance.randbytes(1_000_000)
    door.log()
    with serial.serial_for_url(door.sim.port) as line:  # which never reads the answers
        line.write(garbage[:50_000])
        door.sim.do(*door.enter(door.code), door.genuine)
        line.write(garbage[50_000:])
        assert door.sim.wait_for("decision")["accepted"]
        door.play("wait 120")
    assert [event["on"] for event in door.sim.events if event["event"] == "relay"] == [True, False]
    assert door.log() == [("accepted", "")]


def test_malformed_requests_from_the_site_crash_nothing(door):
    chance = random.Random(4)
    values = [None, -1, 0, 2**40, "", "voices", "nothing", "voices/0", [], [1], {}, 1.5]
    names = ["read-log", "digests", "read", "write", "commit", "verify", "set-date", "nonsense"]
    with door.connect() as unit:
        for _ in range(500):
            keys = ("first", "folder", "paths", "offset", "customer", "digest", "date")
            message = {key: chance.choice(values) for key in keys if chance.random() < 0.8}
            message["path"] = chance.choice(values[4:])  # on unix, a number is a descriptor
            message |= {"do": chance.choice(names), "data": chance.randbytes(chance.randrange(9))}
            unit._connection._request_once(message, print)
    assert not any(event["event"] == "crash" for event in door.sim.events)


def test_lost_and_damaged_frames_are_sent_again(rig, monkeypatch):
    chance = random.Random(5)
    transfer = Connection._transfer

    def spoil(data):
        return data[:9] + b"A" + data[9:] if data and chance.random() < 0.15 else data

    monkeypatch.setattr("voxlatch.link.connection._SIMULATOR_RESEND_S", 0.02)
    monkeypatch.setattr(Connection, "_transfer", lambda c, out: spoil(transfer(c, spoil(out))))
    code = rig.enrol().code
    rig.sync()
    assert rig.admits(code)


def test_a_request_waits_for_a_visit_to_end(rig):
    code = rig.enrol().code
    rig.sync()
    with connect(rig.site, rig.sim.port) as unit:
        rig.sim.do(f"keys {code}#", rig.genuine)
        rig.sim.wait_for("prompt", name="speak")
        unit.request("set-date", date=int(time.time()))
        assert rig.sim.wait_for("decision", timeout=0)["accepted"]


def test_a_simulator_that_has_gone_is_not_blamed_on_a_cable(host):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = f"socket://127.0.0.1:{closed.getsockname()[1]}"
        assert host("sync", "--port", port).is_error("`host sim` has been started again")


def test_a_missing_port_is_told(host, tmp_path):
    assert host("sync", "--port", tmp_path / "ttyACM9").is_error("no serial port")


def test_a_forbidden_port_is_told(host, monkeypatch):
    def forbid(*arguments, **options):
        raise serial.SerialException(errno.EACCES, "Permission denied")

    monkeypatch.setattr(serial, "serial_for_url", forbid)
    assert host("sync", "--port", "/dev/ttyACM0").is_error("not allowed")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_busy_port_and_a_silent_one_are_told(host, monkeypatch):
    monkeypatch.setattr("voxlatch.link.connection.GREETING_S", 0.1)
    ends = os.openpty()
    port = os.ttyname(ends[1])
    with ports.open_port(port):
        assert host("sync", "--port", port).is_error("is busy")
    assert host("sync", "--port", port).is_error("No Voxlatch unit answers")
    for end in ends:
        os.close(end)


def test_a_second_command_is_told_that_the_port_is_busy(rig, host):
    with rig.connect() as unit:
        assert host("sync", "--port", rig.sim.port).is_error("is busy")
        assert unit.request("describe")["kind"] == "door"


@pytest.mark.parametrize(("call", "words"), [("open", "no serial port"), ("read", "disconnected")])
def test_a_port_that_fails_in_termios_is_told(host, monkeypatch, call, words):
    termios = pytest.importorskip("termios")

    def fail(*_):
        raise termios.error(errno.EIO, "Input/output error")

    ends = os.openpty()
    monkeypatch.setattr(serial.Serial, call, fail)
    assert host("sync", "--port", os.ttyname(ends[1])).is_error(words)
    for end in ends:
        os.close(end)
