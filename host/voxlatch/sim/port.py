"""The unit's USB port, or its RS-485 pair, as a socket on the loopback interface."""

import select
import socket


class Port:
    """One host at a time. As with USB, a reset or a pulled cable ends its connection."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._host: socket.socket | None = None
        self._received = bytearray()
        self._unsent = bytearray()
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self.bytes_read = self.hosts = self.socket_uses = 0  # so far
        self.pulled_after: float = float("inf")  # the cable is out once `bytes_read` gets here
        self.suspended = False  # the host sleeps with its port open
        self.wifi = "up"  # how the unit's other way to a host stands
        self.socket_used_at: int | None = None  # by its own time, while it has one open

    @property
    def connected(self) -> bool:
        return self._host is not None

    @property
    def asleep(self) -> bool:
        """To a unit with a supply of its own, a pulled cable looks like a suspended bus."""
        return self.suspended or self.bytes_read >= self.pulled_after

    def wait(self, seconds: float) -> bool:
        """Serve the socket for up to that long. True, at once, if there is input for the unit."""
        hosts = [self._host] if self._host and not self.suspended else []
        readable, writable, _ = select.select(
            [self._listener, *hosts],
            hosts if self._unsent else [],
            [],
            0 if self._has_input() else seconds,
        )
        try:
            if writable:
                del self._unsent[: writable[0].send(self._unsent)]
            if hosts and hosts[0] in readable:
                self._receive(hosts[0])
            elif readable:
                self._accept()
        except ConnectionError:
            self.disconnect()
        return self._has_input()

    def _has_input(self) -> bool:
        return bool(self._received) and not self.suspended

    def _receive(self, host: socket.socket) -> None:
        data = host.recv(4096)
        self._received += data
        if not data:
            self._hang_up()

    def _accept(self) -> None:
        host, _ = self._listener.accept()
        if self._host or self.bytes_read >= self.pulled_after:
            host.close()
            return
        host.setblocking(False)
        host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._host = host
        self.hosts += 1

    def read(self, limit: int) -> bytes:
        if self.suspended:
            return b""
        data = bytes(self._received[: int(max(0, min(limit, self.pulled_after - self.bytes_read)))])
        del self._received[: len(data)]
        self.bytes_read += len(data)
        if self.bytes_read >= self.pulled_after:
            self.disconnect()
        return data

    def pull(self, after_bytes: int) -> None:
        self.pulled_after = self.bytes_read + after_bytes
        if not after_bytes:  # a chip reads nothing from a bus that sleeps
            self.disconnect()

    def write(self, data: bytes) -> None:
        if self._host:
            self._unsent += data

    def _hang_up(self) -> None:
        if self._host:
            self._host.close()
        self._host = None
        self._unsent.clear()

    def disconnect(self) -> None:
        self._hang_up()
        self._received.clear()

    def close(self) -> None:
        self.disconnect()
        self._listener.close()
