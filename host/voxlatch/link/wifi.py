"""The port of a unit on Wi-Fi. The service holds its connection, and relays it over loopback."""

import socket
from contextlib import suppress
from pathlib import Path

from ..errors import VoxlatchError

SCHEME = "wifi://"
_WRITE_S = 5.0


class NotLinkedError(VoxlatchError):
    """The unit has no connection to the service just now."""


def port_of(hardware: str) -> str:
    return SCHEME + hardware


def is_wifi(port: str | None) -> bool:
    return bool(port and port.startswith(SCHEME))


def relay_file(folder: Path) -> Path:
    """Has the relay's port, and the token that it asks for. Only the site's owner reads it."""
    return folder / "locks" / "relay"


class Relayed:
    """Reads and writes as a serial port does."""

    def __init__(self, folder: Path, port: str) -> None:
        try:
            number, token = relay_file(folder).read_text().split()
            self._socket = socket.create_connection(("127.0.0.1", int(number)), _WRITE_S)
        except (OSError, ValueError):
            raise NotLinkedError(
                "The unit is on Wi-Fi, and no service awaits it: "
                "run `host serve --units HOST:PORT`, or plug the unit in."
            ) from None
        linked = False
        with suppress(OSError):
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.write(f"{token} {port.removeprefix(SCHEME)}\n".encode())
            linked = self._socket.recv(1) == b"\n"
        if not linked:
            self.close()
            raise NotLinkedError("The unit is not linked over Wi-Fi: check its power and network.")

    def write(self, data: bytes) -> None:
        self._socket.settimeout(_WRITE_S)
        self._socket.sendall(data)

    def wait(self, seconds: float) -> None:
        """Not with `select`, which cannot take the descriptors of a few hundred units."""
        self._socket.settimeout(seconds)
        with suppress(OSError):
            self._socket.recv(1, socket.MSG_PEEK)

    def read(self, most: int) -> bytes:
        self._socket.settimeout(0)
        try:
            data = self._socket.recv(most)
        except BlockingIOError:
            return b""
        if not data:
            raise ConnectionResetError
        return data

    def close(self) -> None:
        self._socket.close()
