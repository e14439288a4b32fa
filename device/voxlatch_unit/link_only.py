"""What runs when the firmware cannot: the door stays locked, and the paired site can update it.

This and all that it imports travel as source, in an archive of their own, so they outlive a damaged
firmware and a MicroPython that reads other compiled modules.
"""

import os

import micropython

from .compat import RADIO
from .drivers import clock, system
from .drivers.gpio import Contact, Output
from .link import hpke, update  # noqa: F401  (so that it travels too)
from .link.server import Call, Server
from .settings import PINS
from .storage import flash, pairing
from .timing import Hold, Timer

_RETRY_MS = 300_000  # with no host at work: the fault may have passed


class LinkOnly:
    def __init__(self) -> None:
        Output(PINS["door"]["relay"])  # these two pins are the same on every unit
        self._jumper = Hold(Contact(PINS["door"]["erase"]), pairing.ERASE_HOLD_MS)
        self._watchdog = system.Watchdog()
        try:
            flash.prepare()
        except OSError:
            pass  # a full flash, which the host can mend
        self._pairing = pairing.Pairing()
        self._updates = update.Updates(flash.digest, lambda path: os.rename(flash.INCOMING, path))
        self._link = Server(self._pairing, self._pairing.set, self._serve)
        self._retry = Timer()
        if RADIO:
            from .link.wifi.network import Network

            feed = self._watchdog.feed
            self._network = Network(self._pairing, self._link, self._serve, lambda: None, feed)

    def _serve(self, call: Call) -> dict:
        self._retry.start(_RETRY_MS)
        name = call.message["do"]
        if name == "describe":
            facts = self._updates.describe("link-only", flash.read_kind(), self._pairing.tag_label)
            if RADIO:
                facts["wifi"] = self._network.describe()
            return facts
        handler = self._updates.handlers().get(name)
        return handler(call) if handler else {"error": "link-only"}

    def serve(self) -> None:
        updates = self._updates
        self._retry.start(_RETRY_MS)
        while self._retry.running() and not updates.leaving_for:
            self._watchdog.feed()
            self._link.poll(True)
            if RADIO:
                self._network.poll(True)
            if self._jumper.complete(self._pairing.state != pairing.UNPAIRED):
                pairing.erase(self._watchdog.feed)
                updates.leaving_for = "restart"
            clock.sleep(1 if self._link.talking.running() else 10)
        if RADIO:
            self._network.hang_up()
        clock.sleep(update.LAST_REPLY_MS)
        if updates.leaving_for != "repl":
            system.reset(forgive=bool(updates.leaving_for))
        self._watchdog.disable()


def run() -> None:
    LinkOnly().serve()
    micropython.kbd_intr(3)
