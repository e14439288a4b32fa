"""The tunnel as a port, which the link's server uses as it does USB."""

from ...compat import TYPE_CHECKING
from ...drivers import clock
from ...timing import Timer
from ..frames import LINE_LIMIT
from .tunnel import NEWS, PING, WINDOW, Tunnel

if TYPE_CHECKING:
    from typing import Any

_SILENCE_MS = 20_000  # the service speaks every five seconds
_STALE_MS = 5000  # a door must not open late, however long the network held the order
_MOST_QUEUED = 32  # frames: a second of audio


class Port:
    """It sends only what the service has asked for, and what `announce` is told to.

    A send that finds lwIP out of memory blocks for ten seconds, even on a socket that should not.
    So frames wait here until the service has confirmed earlier ones.
    """

    def __init__(self) -> None:
        self._buffer = bytearray(LINE_LIMIT)
        self._heard = Timer()
        self.signal = 0
        self.in_visit = False  # when little is announced, so the answer to a ping says to look
        self.shut()

    def open(self, stream: "Any", tunnel: Tunnel) -> None:
        self.shut()
        self._stream = stream
        self.tunnel: Tunnel | None = tunnel
        self._heard.start(_SILENCE_MS)
        self.announce()

    def shut(self) -> None:
        """Closing the socket would use the radio, so that is left to its owner."""
        self.tunnel = None
        self.unread = b""
        self._pieces: list[bytes] = []
        self._queue: list[bytes] = []
        self._news = self._due = False

    def announce(self) -> None:
        self._news = self._due = True
        self.pump()

    def pump(self) -> None:
        if tunnel := self.tunnel:
            try:
                self._receive(tunnel)
                self._send(tunnel)
            except (OSError, ValueError, MemoryError):
                self.shut()

    def _receive(self, tunnel: Tunnel) -> None:
        count = self._stream.readinto(self._buffer)
        if count == 0 or not self._heard.running():
            raise OSError
        if count:
            for ticks, _, flags, data in tunnel.feed(bytes(self._buffer[:count])):
                if clock.since(ticks) > _STALE_MS:
                    raise OSError
                self._heard.start(_SILENCE_MS)
                self._due |= bool(flags & PING)
                self.unread += data

    def _send(self, tunnel: Tunnel) -> None:
        while (self._queue or self._due) and tunnel.unconfirmed() < WINDOW:
            data = self._queue.pop(0) if self._queue else b""
            news = self._news or (self.in_visit and not data)
            record = tunnel.seal(clock.now(), self.signal, NEWS * news, data)
            self._news = self._due = False
            if self._stream.send(record) < len(record):
                raise OSError

    def read_into(self, buffer: bytearray) -> int:
        count = min(len(buffer), len(self.unread))
        buffer[:count], self.unread = self.unread[:count], self.unread[count:]
        return count

    def write(self, data: bytes) -> bool:
        if not self.tunnel or len(self._queue) >= _MOST_QUEUED:
            return False
        self._pieces.append(data)
        if data.endswith(b"\n"):
            self._queue.append(b"".join(self._pieces))
            self._pieces.clear()
            self.pump()
        return True
