"""The network's code on MicroPython's own lwIP and radio driver, on rp2040py's Pico W.

That board has no room for the rest of the firmware, so the link runs alone. It takes minutes.
"""

import asyncio
import base64
import io
import json
import os
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from tests.host.serve.conftest import until
from voxlatch import firmware
from voxlatch.firmware.boards import PICO_2_W
from voxlatch.link import Unit, Wifi, connection, hub, lending, wifi

PATIENCE = 1500
_NEEDED = "voxlatch_unit/__init__", "aes", "mac", "compat", "timing", "link__frames", "link__hpke"
_NEEDED += "link__server", "link__update", "link__wifi", "storage__flash", "storage__records"
_NEEDED += (
    "storage__pairing",
    *(f"drivers__{n}" for n in ("radio", "clock", "chip", "usb", "system")),
)

_MAIN = """
import gc, json, os, time
import link__update, storage__flash as flash, storage__pairing, timing
from link__wifi__network import Network

class Usb:
    talking, kept_waiting = timing.Timer(), timing.Timer()

def serve(call):
    name = call.message["do"]
    if name == "describe":
        facts = updates.describe("service", "door", paired.tag_label)
        return facts | {{"wifi": network.describe()}}
    if name == "stream":
        for part in range(30):
            call.send_part(bytes([part]) * 960)
        return {{}}
    return updates.handlers()[name](call)

paired = storage__pairing.Pairing()
paired.set({pairing!r})
flash.write_record("wifi", {settings!r})
updates = link__update.Updates(flash.digest, lambda path: os.rename(flash.INCOMING, path))
network = Network(paired, Usb, serve, lambda: 0, lambda: 0)
longest, began, linked = {{}}, time.ticks_ms(), 0
while not updates.leaving_for:
    state, before = network.describe()["state"], time.ticks_ms()
    network.poll(True)
    longest[state] = max(longest.get(state, 0), time.ticks_ms() - before)
    linked = linked or (state == "linked" and before - began)
    time.sleep_ms(1)
print(json.dumps({{"longest_ms": longest, "linked_ms": linked, "heap_at_start": heap}}))
"""


@pytest.fixture
def pico_w(monkeypatch):
    """Gives a way to run code there. Whatever address it calls is the hub's, and no UDP leaves."""
    if "VOXLATCH_UF2_PICO_W" not in os.environ:
        pytest.skip("set VOXLATCH_UF2_PICO_W to an RPI_PICO_W image to test on an emulated radio")
    from rp2040py.boards import BOARDS
    from rp2040py.device.mp_device import MicroPythonDevice
    from rp2040py.external.cyw43 import nat

    monkeypatch.setattr(nat.UdpRelay, "maybe_handle", lambda *_: True)
    connect = asyncio.open_connection
    monkeypatch.setattr(asyncio, "open_connection", lambda _, port: connect("127.0.0.1", port))
    board = replace(BOARDS["pico_w"], image=os.environ["VOXLATCH_UF2_PICO_W"])
    device = MicroPythonDevice(board=board)
    device.start_async(PATIENCE).result()
    yield lambda code: device.exec_async(code, PATIENCE)
    device.stop()


def test_it_joins_calls_serves_and_calls_again(pico_w, site, monkeypatch):
    def run(code):
        printed, error = pico_w(code).result()
        assert not error, error.decode()
        return printed.decode()

    run("import gc, os, binascii; gc.collect(); heap = gc.mem_free(); os.mkdir('voxlatch_unit')")
    archive = zipfile.ZipFile(io.BytesIO(firmware.modules("door", 0x1306, PICO_2_W)))
    for name in (name for name in archive.namelist() if name.startswith(_NEEDED)):
        text = base64.b64encode(archive.read(name))
        run(f"with open({name!r}, 'wb') as file: file.write(binascii.a2b_base64({text!r}))")
    hardware = run("import machine; print(machine.unique_id().hex())").strip()
    for name in ("STRANGER_S", "SILENCE_S"):  # the chip's time is slow
        monkeypatch.setattr(hub, name, PATIENCE)
    for name in ("GREETING_S", "_RESEND_S", "_REPLY_S"):
        monkeypatch.setattr(connection, name, PATIENCE)

    label, port = site.keys.new_label(), wifi.port_of(hardware)
    with lending.sole_service(site.folder), hub.Hub(site.folder, "127.0.0.1", 0, len) as service:
        service.admit({label: hardware}, site.keys.key_for)
        settings = Wifi("RP2040PY-GUEST", f"192.0.2.1:{service.address[1]}", "password").packed()
        ended = pico_w(_MAIN.format(pairing=label + site.keys.key_for(label), settings=settings))
        until(lambda: service.is_linked(hardware) or ended.done(), PATIENCE)
        assert not ended.done(), ended.result()
        with closing(Unit(site.keys, port, folder=site.folder)) as unit:
            assert unit.description["wifi"]["state"] == "linked"
            unit.write_all({"probe": bytes(range(256)) * 12})
            assert unit.read("probe") == bytes(range(256)) * 12
            parts = []
            unit._connection.request({"do": "stream"}, parts.append)
            assert [part["data"] for part in parts] == [bytes([n]) * 960 for n in range(30)]
        service._loop.call_soon_threadsafe(service.links[hardware].drop)
        until(lambda: not service.is_linked(hardware))
        until(lambda: service.is_linked(hardware), PATIENCE)
        with closing(Unit(site.keys, port, folder=site.folder)) as unit:
            unit.request("restart")
    printed, error = ended.result()
    assert not error
    print(json.loads(printed.splitlines()[-1]))
