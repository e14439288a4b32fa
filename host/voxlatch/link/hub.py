"""Takes the calls of units on Wi-Fi, and relays each one's link to whoever has its port.

One thread serves every connection and never waits for one, nor for the site. A caller is a stranger
until its first message proves its key, and until then it gets only a challenge.
"""

import asyncio
import hmac
import ipaddress
import secrets
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

from cryptography.exceptions import InvalidTag
from noise.connection import NoiseConnection

from voxlatch_unit.link.frames import LINE_LIMIT
from voxlatch_unit.link.wifi import noise, tunnel
from voxlatch_unit.mac import Mac
from voxlatch_unit.storage.pairing import LABEL_SIZE, NAME_SIZE

from . import wifi

MOST_STRANGERS = 512
STRANGER_S = 5.0
PING_S, SILENCE_S = 5.0, 15.0
_SWEEP_S = 1.0
_BACKLOG = 128  # and so many are accepted before the units have their turn
_MOST_UNSENT = 1 << 18  # bytes, for an end that does not read
_MOST_ASKED = 128  # bytes of a token and a board's id
_MOST_FILES = 10240  # macOS allows no more


@dataclass(frozen=True)
class Caller:
    hardware: str
    key: bytes


@dataclass(frozen=True)
class Heard:
    time: float
    signal: int  # dBm, or 0 if it is not known


class _Peer(asyncio.Protocol):
    def __init__(self, hub: "Hub") -> None:
        self.hub = hub
        self.opening = b""
        self.heard_at = time.monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.address = (transport.get_extra_info("peername") or [""])[0]
        self.hub.meet(self)

    def connection_lost(self, error: Exception | None) -> None:
        self.drop()

    def send(self, data: bytes) -> None:
        if self.transport.is_closing() or self.transport.get_write_buffer_size() > _MOST_UNSENT:
            self.drop()
        else:
            self.transport.write(data)

    def drop(self) -> None:
        self.hub.forget_stranger(self)
        self.transport.abort()


class _Link(_Peer):
    """A connection from the network."""

    hardware = ""
    borrower: "_Borrower | None" = None
    ticks: int | None = None  # the unit's, when it was last heard
    _tunnel: tunnel.Tunnel | None = None
    _pinged_at = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        random = secrets.token_bytes(tunnel.CHALLENGE_SIZE - len(tunnel.MAGIC))
        self._challenge = tunnel.MAGIC + random
        self.send(self._challenge)

    def data_received(self, data: bytes) -> None:
        try:
            if self._tunnel:
                self._take(self._tunnel, data)
            elif len(self.opening) + len(data) < tunnel.CALL_SIZE:
                self.opening += data
            else:
                self._answer(self.opening + data)
        except (ValueError, InvalidTag):
            self.drop()

    def _answer(self, call: bytes) -> None:
        self.opening = label = call[:LABEL_SIZE]
        caller = self.hub.callers.get(label)
        if not caller or len(call) != tunnel.CALL_SIZE:
            raise ValueError
        handshake = NoiseConnection.from_name(noise.PROTOCOL)
        handshake.set_as_responder()
        handshake.set_psks(tunnel.shared_key(Mac(caller.key)))
        handshake.set_prologue(self._challenge + label)
        handshake.start_handshake()
        handshake.read_message(call[LABEL_SIZE:])
        secret = secrets.token_bytes(noise.KEY_SIZE)
        answer = bytes(handshake.write_message(secret))
        self._tunnel = tunnel.Tunnel(secret, tunnel.SERVICE, tunnel.UNIT)
        self.hardware, self.heard_at = caller.hardware, time.monotonic()
        self.hub.welcome(self)
        self.send(answer)

    def _take(self, records: tunnel.Tunnel, data: bytes) -> None:
        for self.ticks, signal, flags, carried in records.feed(data):
            self.heard_at = time.monotonic()
            self.hub.heard[self.hardware] = Heard(time.time(), signal)
            if carried and self.borrower:
                self.borrower.send(carried)
            if flags & tunnel.NEWS:
                self.hub.on_news(self.hardware)
        if records.owed() >= tunnel.WINDOW - 1:
            self.carry(b"")

    def carry(self, data: bytes, flags: int = 0) -> None:
        """Each record has the time by the unit's own clock, so that it can refuse a late one."""
        assert self._tunnel and self.ticks is not None
        ticks = (self.ticks + int(1000 * (time.monotonic() - self.heard_at))) % tunnel.TICKS
        for start in range(0, len(data) or 1, LINE_LIMIT):
            self.send(self._tunnel.seal(ticks, 0, flags, data[start : start + LINE_LIMIT]))

    def sweep(self, now: float) -> None:
        caller = self.hub.callers.get(self.opening)
        if now > self.heard_at + SILENCE_S or not caller or caller.hardware != self.hardware:
            self.drop()
        elif self.ticks is not None and now > max(self.heard_at, self._pinged_at) + PING_S:
            self._pinged_at = now
            self.carry(b"", tunnel.PING)

    def drop(self) -> None:
        super().drop()
        if self.hub.links.get(self.hardware) is self:
            del self.hub.links[self.hardware]
            if self.borrower:
                self.borrower.transport.close()  # after the last reply
            self.hub.on_news(self.hardware)


class _Borrower(_Peer):
    """A connection from this computer: a keeper's, or a command's. Locks have settled whose."""

    _link: _Link | None = None

    def data_received(self, data: bytes) -> None:
        if self._link:
            self._link.carry(data)
            return
        self.opening += data[:_MOST_ASKED]
        if b"\n" not in self.opening and len(self.opening) < _MOST_ASKED:
            return
        token, _, hardware = self.opening.strip().partition(b" ")
        link = self.hub.links.get(hardware.decode(errors="replace"))
        if not (hmac.compare_digest(token, self.hub.token) and link and link.ticks is not None):
            self.drop()
            return
        if link.borrower:
            link.borrower.drop()
        self._link, link.borrower = link, self
        self.hub.forget_stranger(self)
        self.send(b"\n")


class Hub:
    """Listens from its making, and serves while it is entered. `on_news` must not wait."""

    def __init__(self, folder: Path, host: str, port: int, on_news: Callable[[str], None]) -> None:
        self.callers: Mapping[bytes, Caller] = {}  # by label; replaced whole
        self.on_news = on_news  # with a board's id: it has linked, or gone, or has news
        self.heard: dict[str, Heard] = {}
        self.links: dict[str, _Link] = {}
        self.strangers: dict[_Peer, None] = {}  # oldest first
        self.token = secrets.token_hex(16).encode()
        self._folder = folder
        self._from: Counter[str] = Counter()  # strangers, by address
        _allow_many_files()
        with ExitStack() as stack:
            self._listener = stack.enter_context(socket.create_server((host, port)))
            self.address: tuple[str, int] = self._listener.getsockname()
            self._answering = stack.enter_context(_datagrams(self.address))
            self._hearing = [self._answering]
            if self.address[0] != "0.0.0.0":  # or, but on Windows, it would hear no broadcast
                local = ipaddress.ip_address(self.address[0]).is_loopback
                everybody = "127.255.255.255" if local else "255.255.255.255"
                with suppress(OSError):
                    self._hearing += [stack.enter_context(_datagrams((everybody, self.address[1])))]
            self._relay = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        file = wifi.relay_file(self._folder)
        file.unlink(missing_ok=True)
        file.touch(0o600)
        file.write_text(f"{self._relay.getsockname()[1]} {self.token.decode()}")
        self._resources.callback(file.unlink, missing_ok=True)
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._serve()])
        self._thread.daemon = True
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._loop.close()
        self._resources.close()

    def admit(self, boards: Mapping[bytes, str], key_for: Callable[[bytes], bytes]) -> None:
        """These boards, by the labels of their keys, may call. Any other's link ends."""
        keys = {label: caller.key for label, caller in self.callers.items()}
        self.callers = {
            label: Caller(hardware, keys.get(label) or key_for(label))
            for label, hardware in boards.items()
        }

    def is_linked(self, hardware: str) -> bool:
        link = self.links.get(hardware)
        return bool(link and link.ticks is not None)

    # Its own thread.

    async def _serve(self) -> None:
        loop = self._loop
        servers = [
            await loop.create_server(lambda: _Link(self), sock=self._listener, backlog=_BACKLOG),
            await loop.create_server(lambda: _Borrower(self), sock=self._relay, backlog=_BACKLOG),
        ]
        for hearing in self._hearing:
            loop.add_reader(hearing, self._answer_search, hearing)
        self._sweep()
        await self._stopping.wait()
        for server in servers:
            server.close()
        for _ in range(3):  # a connection takes the loop a few turns to open, and one to close
            for peer in (*self.strangers, *self.links.values()):
                peer.drop()
            await asyncio.sleep(0)

    def _sweep(self) -> None:
        self._loop.call_later(_SWEEP_S, self._sweep)
        now = time.monotonic()
        for stranger in [peer for peer in self.strangers if now > peer.heard_at + STRANGER_S]:
            stranger.drop()
        for link in list(self.links.values()):
            link.sweep(now)

    def _answer_search(self, hearing: socket.socket) -> None:
        """With no more than was sent, so it is of no use for flooding somebody else."""
        with suppress(OSError):
            query, sender = hearing.recvfrom(64)
            site = query.removeprefix(tunnel.SEARCH)
            ours = len(site) == NAME_SIZE and any(label.startswith(site) for label in self.callers)
            if ours and site != query:
                self._answering.sendto(query, sender)

    def meet(self, peer: _Peer) -> None:
        """A crowd loses its own oldest, so it cannot push out a unit at another address."""
        if len(self.strangers) >= MOST_STRANGERS:
            [(crowd, _)] = self._from.most_common(1)
            next(other for other in self.strangers if other.address == crowd).drop()
        self.strangers[peer] = None
        self._from[peer.address] += 1

    def forget_stranger(self, peer: _Peer) -> None:
        if peer in self.strangers:
            del self.strangers[peer]
            self._from[peer.address] -= 1
            if not self._from[peer.address]:
                del self._from[peer.address]

    def welcome(self, link: _Link) -> None:
        self.forget_stranger(link)
        if earlier := self.links.get(link.hardware):
            earlier.drop()
        self.links[link.hardware] = link


def _datagrams(address: tuple[str, int]) -> socket.socket:
    made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        made.bind(address)
    except OSError:
        made.close()
        raise
    made.setblocking(False)
    return made


def _allow_many_files() -> None:
    """A unit takes seven descriptors, and the usual limit is a thousand."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        allowed = _MOST_FILES if most == resource.RLIM_INFINITY else min(most, _MOST_FILES)
        if 0 <= now < allowed:
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
