"""A Pico 2 W's CYW43439, and sockets that do not wait.

By the source of MicroPython and of its driver: powering the radio up blocks for about a second,
`join` and `signal` wait for its reply, and once it has hung each of those, and each packet that is
sent, waits a second more. `status` and reading a socket never wait.
"""

# The stubs are those of a Pico with no radio.
# mypy: disable-error-code="import-not-found, import-untyped, attr-defined"

import socket
from errno import EINPROGRESS

import machine
import network

from ..compat import TYPE_CHECKING
from . import chip, clock

if TYPE_CHECKING:
    from typing import Any, Callable  # noqa: UP035

JOINED, NO_NETWORK, WRONG_PASSWORD = 3, -2, -3  # any status below 0 is a failure
_REPLY_MS = 250  # it takes a few
_FAILED_STARTS = 0xC  # the loader's count, which has this start in it


class HungError(Exception):
    pass


def last_start_failed() -> bool:
    return machine.mem32[chip.WATCHDOG + _FAILED_STARTS] > 1


class Radio:
    def __init__(self, feed_watchdog: "Callable[[], None]") -> None:
        self._feed = feed_watchdog
        self._wlan = network.WLAN(network.STA_IF)
        self._powered = False
        network.hostname("voxlatch-" + machine.unique_id().hex())

    def join(self, name: str, password: str) -> None:
        """Begin to. `status` tells how it goes."""
        wlan = self._wlan
        if not self._powered:
            self._powered = True
            wlan.active(True)
        self.signal()  # one wait for a radio that has hung, and not one for each command
        wlan.config(pm=wlan.PM_NONE)  # or an order would wait for the radio to wake
        wlan.disconnect()
        wlan.connect(name, password)

    def status(self) -> int:
        return self._wlan.status() if self._powered else 0

    def addresses(self) -> tuple[str, str]:
        """Its own, and the name server's."""
        own, _, _, name_server = self._wlan.ifconfig()
        return own, name_server

    def signal(self) -> int:
        """In dBm. The driver hides a failure to answer, so only the time shows one."""
        self._feed()
        asked = clock.now()
        signal = self._wlan.status("rssi")
        self._feed()
        if clock.since(asked) > _REPLY_MS:
            raise HungError
        return signal if -128 < signal < 0 else 0

    def power_off(self) -> None:
        """This also stops lwIP from sending, which it does in an interrupt."""
        self._powered = False
        self._wlan.deinit()


def connect(address: str, port: int) -> "Any":
    """Begin to. Its `readinto` gives None until something has come."""
    stream = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
    try:
        stream.setblocking(False)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.connect((address, port))
    except OSError as error:
        if error.args[0] != EINPROGRESS:
            stream.close()
            raise
    return stream


def datagrams() -> "Any":
    asking = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    asking.setblocking(False)
    asking.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    return asking
