"""A network that misbehaves, between a unit and the service, on the loopback interface."""

import socket
import threading
import time
from collections import deque
from contextlib import suppress

UP, DOWN = "to the service", "to the unit"


class Proxy:
    def __init__(self, port):
        self.target = "127.0.0.1", port
        self.delay = {UP: 0.0, DOWN: 0.0}  # seconds, for each piece
        self.passed = {UP: [], DOWN: []}  # of the latest call
        self.calls = 0
        self._faults = {UP: deque(), DOWN: deque()}
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.cut()

    def spoil(self, way, fault):
        """The next piece that goes that way meets one of the faults below."""
        self._faults[way].append(getattr(self, "_" + fault))

    def cut(self):
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _corrupt(self, piece, sink):
        sink.sendall(piece[:-20] + bytes([piece[-20] ^ 1]) + piece[-19:])

    def _replay(self, piece, sink):
        sink.sendall(piece + piece)

    def _cut(self, piece, sink):
        sink.sendall(piece[: len(piece) // 2])
        self.cut()

    def _half_close(self, piece, sink):
        sink.shutdown(socket.SHUT_WR)

    def _accept(self):
        with suppress(OSError):
            while unit := self._listener.accept()[0]:
                try:
                    service = socket.create_connection(self.target)
                except OSError:
                    unit.close()
                    continue
                self._sockets += [unit, service]
                self.calls, self.passed = self.calls + 1, {UP: [], DOWN: []}
                for ends in ((UP, unit, service), (DOWN, service, unit)):
                    ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, way, source, sink):
        passed = self.passed[way]
        with suppress(OSError):
            while piece := source.recv(65536):
                passed.append(piece)
                time.sleep(self.delay[way])
                if self._faults[way]:
                    self._faults[way].popleft()(piece, sink)
                else:
                    sink.sendall(piece)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
