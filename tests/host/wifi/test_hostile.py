"""A network that misbehaves, a radio that hangs, and strangers at the service's port."""

import socket
from contextlib import ExitStack, suppress

import pytest

from tests.host.serve.conftest import until
from tests.host.wifi.conftest import PASSWORD, join
from tests.proxy import DOWN, UP
from tests.rig import Events, rig_of
from voxlatch import orders
from voxlatch.errors import VoxlatchError
from voxlatch.link import connect, hub, wifi
from voxlatch.sync import collect_log
from voxlatch_unit.link.wifi import tunnel


def open_door(door):
    door.service.order(door.front, lambda _, unit: orders.open_door(unit))


def orders_obeyed(door):
    with connect(door.site, "front") as unit:
        collect_log(door.site, unit)
    return len(door.logged("open"))


def hangs_up(peer):
    with suppress(ConnectionError):
        return peer.recv(1) == b""
    return True


def test_any_fault_ends_the_link_which_comes_back_and_no_order_is_obeyed_twice(door):
    hardware = door.front.hardware
    for way in (UP, DOWN):
        for fault in ("corrupt", "replay", "cut", "half_close"):
            before, link = orders_obeyed(door), door.hub.links[hardware]
            with connect(door.site, "front") as unit, suppress(VoxlatchError):
                door.proxy.spoil(way, fault)
                orders.open_door(unit)
            until(lambda old=link: door.hub.links.get(hardware, old) is not old)
            until(lambda: door.hub.is_linked(hardware))
            assert orders_obeyed(door) - before <= (way == UP or fault == "replay"), (way, fault)


def test_a_slow_network_serves_but_an_order_that_it_held_back_opens_nothing(door):
    door.proxy.delay |= {UP: 0.2, DOWN: 0.2}
    with connect(door.site, "front") as unit, pytest.raises(VoxlatchError, match="link was lost"):
        orders.open_door(unit)
        calls, door.proxy.delay[DOWN] = door.proxy.calls, 8
        orders.open_door(unit)
    door.proxy.delay |= {UP: 0, DOWN: 0}
    until(lambda: door.proxy.calls > calls and door.hub.is_linked(door.front.hardware))
    assert orders_obeyed(door) == 1


def test_a_recording_shows_no_frame_and_its_call_cannot_be_played_again(door):
    passed, link = door.proxy.passed, door.hub.links[door.front.hardware]
    heard = b"".join(passed[UP] + passed[DOWN])
    assert len(heard) > 5000 and b"~AQ" not in heard and PASSWORD.encode() not in heard
    with socket.create_connection(door.hub.address, 10) as stranger:
        assert stranger.recv(99) != passed[DOWN][0]
        stranger.sendall(passed[UP][0])
        assert hangs_up(stranger)
    assert door.hub.links[door.front.hardware] is link


def test_a_unit_says_no_more_to_a_service_that_replays_an_old_answer(door):
    challenge, answer, *records = door.proxy.passed[DOWN]
    with socket.create_server(("127.0.0.1", 0)) as impostor:
        door.proxy.target = impostor.getsockname()
        door.proxy.cut()
        with impostor.accept()[0] as unit:
            unit.sendall(challenge)
            assert len(unit.recv(999)) == tunnel.CALL_SIZE
            unit.sendall(answer + records[0])
            assert hangs_up(unit)


def test_strangers_take_bounded_room_and_the_door_is_worked_meanwhile(door, monkeypatch):
    monkeypatch.setattr(hub, "MOST_STRANGERS", 20)
    [label] = door.hub.callers
    with ExitStack() as stack:

        def stranger(source="127.0.0.3"):
            peer = stack.enter_context(socket.create_connection(door.hub.address, 10, (source, 0)))
            assert len(peer.recv(99)) == tunnel.CHALLENGE_SIZE
            return peer

        elsewhere = stranger("127.0.0.2")
        stalling = [stranger() for _ in range(60)]
        assert len(door.hub.strangers) == 20 and hangs_up(stalling[0])
        assert any(peer.address == "127.0.0.2" for peer in list(door.hub.strangers))
        for junk in (bytes(tunnel.CALL_SIZE), label + bytes(48), label + bytes(50_000), b"~" * 99):
            (peer := stranger()).sendall(junk)
            assert hangs_up(peer)
        open_door(door)
        monkeypatch.setattr(hub, "STRANGER_S", 0.1)
        assert hangs_up(elsewhere) and hangs_up(stalling[-1])


def test_the_relay_wants_its_token_and_a_key_speaks_only_for_its_own_board(door):
    port = int(wifi.relay_file(door.site.folder).read_text().split()[0])
    with socket.create_connection(("127.0.0.1", port), 10) as other_user:
        other_user.sendall(f"{'0' * 32} {door.front.hardware}\n".encode())
        assert hangs_up(other_user)
    door.site.database.run("UPDATE units SET hardware = 'other', url = 'wifi://other'")
    door.proxy.cut()
    until(lambda: door.hub.is_linked("other"))
    until(lambda: "Another board has the key" in door.status.trouble)


@pytest.mark.parametrize("state", ["down", "refusing", "hung", "flapping"])
def test_a_visit_drops_no_sample_and_is_no_slower_whatever_the_network_does(tmp_path, state):
    def visit(*meanwhile):
        lines = "wait 4", f"keys {code}#", "mark", *meanwhile, rig.genuine
        events = Events(rig.play(*lines))
        assert events.decisions == [True]
        return events.of("relay")[0]["ms"] - events.of("mark")[0]["ms"]

    with rig_of(tmp_path, board="pico2w") as rig, socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        code = rig.enrol().code
        rig.configure(adapt=False, open_seconds=1)
        alone = visit()
        join(rig, "front", f"127.0.0.1:{nobody.getsockname()[1]}")
        flaps = [f"after {n / 4} wifi {('hung', 'up', 'down')[n % 3]}" for n in range(12)]
        if state != "flapping":
            rig.sim.do(f"wifi {state}", "wait 40")
        assert visit(*flaps * (state == "flapping")) <= alone + 60  # the simulator's step
        rig.play("plug")
        with rig.connect() as unit:
            facts = unit.description
    told = {"down": "no-network", "refusing": "wrong-password", "hung": "radio-fault"}
    assert facts["dropped_samples"] == 0
    assert state == "flapping" or facts["wifi"]["state"] == told[state]


def test_a_radio_that_hangs_in_a_visit_spoils_nothing_and_is_started_again(door):
    code = door.rig.enrol().code
    door.at_rest()
    calls = door.proxy.calls
    assert door.rig.visit(code, "wifi hung", door.rig.genuine).decisions == [True]
    door.sim.do("wait 12", "wifi up", "wait 20")
    door.relinked(calls)
    with connect(door.site, "front") as unit:
        assert unit.description["dropped_samples"] == 0
