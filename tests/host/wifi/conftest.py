from contextlib import contextmanager

import pytest

from tests.host.serve.conftest import Served, until
from tests.proxy import Proxy
from tests.rig import rig_of
from voxlatch.install import install
from voxlatch.link import Wifi
from voxlatch.serve.running import serve

PASSWORD = "several Wi-Fi words"


class OnWifi(Served):
    """A door called front, whose cable is out, and which calls the service through a proxy."""

    def linked(self):
        until(lambda: self.status.link == "online")

    def relinked(self, calls):
        until(lambda: self.proxy.calls > calls)
        self.linked()

    def at_rest(self):
        """Its sync on connecting has ended."""
        self.synced()
        keeper = self.service._keeper(self.front)
        until(lambda: keeper._sync_at and not keeper._working and not keeper._nudged)


def join(rig, name, service):
    synced = install(rig.site, rig.sim.port, name=name, wifi=Wifi("Office", service, PASSWORD))
    rig.sim.do("unplug")
    return synced


@contextmanager
def on_wifi(folder, **options):
    with (
        rig_of(folder, board="pico2w", **options) as rig,
        serve(rig.site.folder, "127.0.0.1:0", units="127.0.0.1:0") as running,
        Proxy(running.service.hub.address[1]) as proxy,
    ):
        assert not join(rig, "front", proxy.address).warnings
        door = OnWifi(rig, running)
        door.proxy, door.hub = proxy, running.service.hub
        door.at_rest()
        yield door
        assert not [event for event in rig.sim.events if event["event"] == "crash"]


@pytest.fixture
def door(tmp_path):
    with on_wifi(tmp_path) as door:
        yield door
