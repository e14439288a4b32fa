"""Stands in for `network` and `socket`: real sockets, with the manners of lwIP's.

The network is the loopback interface, so a broadcast goes no further. Its name server is this
computer's own resolver. What blocks on the chip takes as long here.
"""

import errno
import sys

import protocol
import wire
from runtime import overlay
from wire import Outside

_MICROPYTHON = sys.implementation.name == "micropython"
_real = __import__("socket" if _MICROPYTHON else "_socket")
_TCP, _NO_DELAY = 6, 1
_POWER_UP_MS = _STALL_MS = 1000
_JOIN_MS = 500
_SIGNAL = -52
_NAME_PORTS = (53, 5353)


def _wifi() -> str:
    return protocol.WIFI[Outside.wifi]


def _block(ms: int) -> None:
    until = Outside.ms + ms
    while Outside.ms < until:
        wire.sleep_ms(until - Outside.ms)


def _use_radio() -> None:
    if _wifi() == "hung":
        _block(_STALL_MS)


class WLAN:
    """It joins any name, with any password."""

    PM_NONE = 0
    joined_at: int | None = None

    def __init__(self, interface: int) -> None:
        """There is one, so its state is the class's."""

    def active(self, on: bool) -> None:
        _block(_POWER_UP_MS)

    def config(self, pm: int) -> None:
        _use_radio()

    def connect(self, name: str, password: str) -> None:
        _use_radio()
        WLAN.joined_at = Outside.ms + _JOIN_MS

    def disconnect(self) -> None:
        _use_radio()
        WLAN.joined_at = None

    deinit = disconnect

    def status(self, what: str = "") -> int:
        if what:
            _use_radio()
            return _SIGNAL
        if WLAN.joined_at is None or Outside.ms < WLAN.joined_at:
            return 1
        return {"down": -2, "refusing": -3}.get(_wifi(), 3)

    def ifconfig(self) -> tuple:
        return "127.0.0.1", "255.0.0.0", "127.0.0.1", "127.0.0.1"


def _address(host: str, port: int) -> object:
    return _real.getaddrinfo(host, port, _real.AF_INET)[0][-1]


def _dotted(address: "bytes | tuple") -> str:
    return address[0] if isinstance(address, tuple) else ".".join(map(str, address[4:8]))


def _name_servers_reply(query: bytes) -> bytes:
    parts, at = [], 12
    while query[at]:
        parts.append(query[at + 1 : at + 1 + query[at]].decode())
        at += 1 + query[at]
    try:
        found = bytes(map(int, _dotted(_address(".".join(parts), 0)).split(".")))  # type: ignore[arg-type]
    except OSError:
        return query
    return query + b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + found


class Socket:
    """While one is open, the simulator keeps to real time."""

    _open = 0

    def __init__(self, family: int, kind: int) -> None:
        self._socket = _real.socket(family, kind)
        self.setblocking, self.setsockopt = self._socket.setblocking, self._socket.setsockopt
        self._reply = b""
        self._note(1)

    def _note(self, opened: int = 0) -> None:
        Socket._open += opened
        wire.tell(protocol.SOCKETS, Socket._open)

    def close(self) -> None:
        self._socket.close()
        self._note(-1)

    def connect(self, where: tuple) -> None:
        _use_radio()
        if _wifi() != "up":
            raise OSError(errno.EHOSTUNREACH)
        try:
            self._socket.connect(_address(*where))
        except OSError as error:
            if not _would_block(error):
                raise
        raise OSError(errno.EINPROGRESS)

    def send(self, data: bytes) -> int:
        _use_radio()
        self._note()
        return self._socket.send(data) if _wifi() == "up" else len(data)

    def readinto(self, buffer: memoryview) -> int | None:
        if _wifi() != "up":
            return None
        try:
            count = (self._socket.readinto if _MICROPYTHON else self._socket.recv_into)(buffer)
        except OSError as error:
            if not _would_block(error):
                raise
            return None
        if count:
            self._note()
        return count

    def sendto(self, data: bytes, where: tuple) -> None:
        _use_radio()
        if where[1] in _NAME_PORTS:
            self._reply = _name_servers_reply(data)
        elif _wifi() == "up":
            self._socket.sendto(data, _address("127.255.255.255", where[1]))

    def recvfrom(self, size: int) -> tuple:
        reply, self._reply = self._reply, b""
        if reply:
            return reply, ("127.0.0.1", _NAME_PORTS[0])
        reply, sender = self._socket.recvfrom(size)
        return reply, (_dotted(sender), 0)


def _would_block(error: OSError) -> bool:
    windows = 10035, 10057  # would block, and not connected yet
    return error.args[0] in (errno.EAGAIN, errno.EINPROGRESS) or error.args[0] in windows


def install() -> None:
    names = "AF_INET", "SOCK_STREAM", "SOCK_DGRAM", "SOL_SOCKET", "SO_BROADCAST"
    constants = {name: getattr(_real, name) for name in names}
    sys.modules["socket"] = None  # type: ignore[assignment]
    overlay("socket", socket=Socket, IPPROTO_TCP=_TCP, TCP_NODELAY=_NO_DELAY, **constants)
    overlay("network", WLAN=WLAN, STA_IF=0, hostname=lambda name: None)
