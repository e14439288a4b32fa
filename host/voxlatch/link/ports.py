"""Finds and opens serial ports, and turns their errors into advice."""

import errno
import ipaddress
import os
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import serial
from serial.tools import list_ports
from serial.urlhandler import protocol_socket

from ..errors import VoxlatchError, expect

_MICROPYTHON_ON_A_PICO = (0x2E8A, 0x0005)

if sys.platform == "win32":
    ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    ERRORS = (OSError, termios.error)  # pyserial lets the second through from a port that has gone


class _Socket(protocol_socket.Serial):
    def close(self) -> None:
        """Without the 0.3 s that pyserial then sleeps."""
        if self.is_open:
            self.is_open = False
            self._socket.close()  # type: ignore[attr-defined]


def attached() -> dict[str, str]:
    """Each Pico's port, with its board's id, which MicroPython gives as the USB serial number."""
    picos = [
        port for port in list_ports.comports() if (port.vid, port.pid) == _MICROPYTHON_ON_A_PICO
    ]
    return dict(sorted((port.device, (port.serial_number or "").lower()) for port in picos))


def choose(port: str | os.PathLike[str] | None) -> str:
    """The port named, or else that of the one Pico attached."""
    expect(port, str | os.PathLike | None, "A port", "its name")
    if port:
        return os.fspath(port)
    found = list(attached())
    if not found:
        raise VoxlatchError("No Pico with MicroPython is attached: plug one in, or give --port.")
    if len(found) > 1:
        raise VoxlatchError(f"Several Picos are attached ({', '.join(found)}): give --port.")
    return found[0]


def is_local(port: str) -> bool:
    """Whether it is a cable of this computer's, or a simulator on its loopback interface."""
    if "://" not in port:
        return True
    try:
        url = urlsplit(port)
        host = "127.0.0.1" if url.hostname == "localhost" else url.hostname or ""
        return url.scheme == "socket" and ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def open_port(port: str) -> serial.Serial:
    """Opened for this program alone, with reads that never wait."""
    opener: Callable[..., Any] = _Socket if port.startswith("socket://") else serial.serial_for_url
    try:
        return opener(port, 115200, timeout=0, write_timeout=5, exclusive=True)
    except (*ERRORS, ValueError) as error:
        raise VoxlatchError(_advice(port, error)) from error


def busy(port: str) -> str:
    return (
        f"Port {port} is busy: wait for the other program that is using it, "
        "such as `host sync`, or stop it if it is `host log --follow`."
    )


def _advice(port: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    # Windows gives no error number, and says "access is denied" of a port in use.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return busy(port)
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"You are not allowed to use {port}: "
            "join the group that owns it (often dialout) and log in again."
        )
    if "://" in port:
        return (
            f"There is no serial port at {port}: if `host sim` has been started again, "
            "give --port the new port that it printed."
        )
    return f"There is no serial port at {port}: check the cable and the port's name."
