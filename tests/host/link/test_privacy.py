"""What a recording of the cable holds."""

import pytest

from tests.rig import read, recorded_cable
from voxlatch.errors import VoxlatchError
from voxlatch.link import RefusedError, ports
from voxlatch.link.connection import Connection
from voxlatch_unit.link import frames


def test_pairing_enrolment_and_a_new_key_show_no_key_voice_or_reference(rig, host):
    voices, keys = rig.voices, []
    with recorded_cable() as passed:
        rig.sim.do(*(f"say {path}" for path in (*voices.takes, voices.genuine)))
        assert host("enroll", "a", "--challenge", "phrase", "--port", rig.sim.port).status == 0
        assert host("verify", "a", voices.genuine, "--port", rig.sim.port).status == 0
        for _ in range(2):
            with rig.connect() as unit:
                keys.append(rig.site.keys.key_for(unit.label))
            rig.site.rekey()
            rig.sync()
    customer = rig.site.customers.get("a").id
    sounds = rig.site.voices.takes(customer)[0], read((voices.genuine,))[0]
    private = [*keys, rig.site.voices.reference(customer)[100:132], b'"do"']
    private += [sound[8000:8016].tobytes() for sound in sounds]
    heard = b"".join(frame.payload for frame in passed)
    assert len(set(keys)) == 2 and not any(secret in heard for secret in private)
    assert {frame.kind for frame in passed} == {1, 2, 8, 9, 10, 13, 14, 15}


def test_a_new_key_forgives_no_failed_try(rig):
    rig.sync()
    for _ in range(5):
        rig.visit("0" * 10)
    rig.site.rekey()
    rig.sync()
    assert rig.visit("0" * 10).prompts == ["wait"]


def test_frames_that_are_only_signed_serve_the_update_protocol_and_no_more(rig):
    rig.sync()
    connection = Connection(rig.sim.port)
    welcome = connection.greet()
    connection.begin(welcome, rig.site.keys.key_for(welcome.label), encrypted=False)
    assert connection.request({"do": "read", "path": "kind", "offset": 0})["data"] == b"door"
    with pytest.raises(RefusedError, match="bad-request"):
        connection.request({"do": "sample"})
    connection.close()


def test_a_unit_takes_no_key_in_the_clear(rig):
    connection = Connection(rig.sim.port)
    assert connection.greet(frames.Frame(frames.PAIR, 0, bytes(56))).state == 0
    connection.close()


@pytest.mark.parametrize("public_key", [b"short", bytes(32)])
def test_no_key_is_sealed_to_a_public_key_that_hides_nothing(rig, monkeypatch, public_key):
    monkeypatch.setattr(Connection, "public_key", lambda _: public_key)
    with pytest.raises(VoxlatchError, match="unusable key"):
        rig.sync()


def test_only_a_cable_or_loopback_is_local():
    local = (
        "/dev/ttyACM0",
        "COM3",
        "socket://127.0.0.1:7",
        "socket://localhost:7",
        "socket://[::1]:7",
    )
    hosts = "192.0.2.1", "0.0.0.0", "localhost.invalid", "127.0.0.1@192.0.2.1", "127.0.0.1.invalid"
    other = [f"socket://{host}:7" for host in (*hosts, "[", "")] + ["rfc2217://127.0.0.1:7"]
    assert all(map(ports.is_local, local)) and not any(map(ports.is_local, other))


@pytest.mark.parametrize("command", ["sync", "install"])
def test_what_poses_as_a_new_unit_across_a_network_is_sent_nothing(rig, host, monkeypatch, command):
    rig.site.customers.enrol("a", None)
    opened = ports.open_port
    monkeypatch.setattr(ports, "open_port", lambda _: opened(rig.sim.port))  # whatever is named
    with recorded_cable() as passed:
        assert host(command, "--port", "socket://door.invalid:7").is_error("could pose")
    assert {frame.kind for frame in passed} == {frames.HELLO, frames.WELCOME}
    assert not rig.site.units.all()
