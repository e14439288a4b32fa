"""Starts the service, its outlets and its console, and stops them."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint

from ..errors import VoxlatchError
from . import LISTEN, console
from .console.signing_in import is_loopback
from .mqtt import Mqtt
from .outlet import Outlet
from .service import Service
from .web_server import Server, Tls
from .webhook import Webhook

_THREADS = 16
_MOST_HEADER_BYTES = 65536


@dataclass(frozen=True)
class Running:
    service: Service
    address: str  # the console's
    url: str  # signs in once


@contextmanager
def serve(
    folder: Path | None,
    listen: str = LISTEN,
    ports: Sequence[str] = (),
    certificate: Path | None = None,
    key: Path | None = None,
    mqtt: str | None = None,
    webhook: str | None = None,
    extra: Blueprint | None = None,
    units: str | None = None,
) -> Iterator[Running]:
    """Serves, in threads, while the block runs. `extra` has more pages, for a throw-away site.

    `units` is the address at which units on Wi-Fi may call.
    """
    host, port = _parse(listen)
    tls = _tls(certificate, key)
    if not (tls or is_loopback(host)):
        raise VoxlatchError(
            "The console opens doors, so other computers reach it only over TLS: "
            "give --tls-cert and --tls-key, or listen on 127.0.0.1."
        )
    service = Service(folder, ports, None if units is None else _parse(units), picos=not extra)
    app, token = console.create(service, bool(tls), extra)
    server = Server((host, port), app, _THREADS, server_name="Voxlatch")
    server.ssl_adapter, server.max_request_header_size = tls, _MOST_HEADER_BYTES
    outlets: list[Outlet] = [Mqtt(service, mqtt)] if mqtt else []
    outlets += [Webhook(service, webhook)] if webhook else []
    try:
        server.prepare()
    except OSError:
        raise VoxlatchError(
            f"Cannot listen on {listen}, which is in use or not this computer's: change --listen."
        ) from None
    try:
        with service:
            for thread in (*outlets, threading.Thread(target=server.serve, daemon=True)):
                thread.start()
            address = f"{'https' if tls else 'http'}://{_shown(host)}:{server.bind_addr[1]}"
            yield Running(service, address, f"{address}/enter?token={token}")
        for outlet in outlets:
            outlet.join(1)
    finally:
        server.stop()
        app.extensions["sittings"].close()


def _parse(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.hostname and parts.port is not None and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise VoxlatchError(f"{listen} is no address and port: write it as {LISTEN}.")


def _shown(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def _tls(certificate: Path | None, key: Path | None) -> Tls | None:
    if not certificate:
        if key:
            raise VoxlatchError("A key is no use without its certificate: give --tls-cert too.")
        return None
    try:
        return Tls(str(certificate), str(key or certificate))
    except OSError as error:
        raise VoxlatchError(
            f"Cannot use {certificate} and its key ({error.strerror}): give a pair, as PEM."
        ) from error
