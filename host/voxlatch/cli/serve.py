"""The service."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..serve import LISTEN
from .common import Json, SiteFolder, emit, options, warn

if TYPE_CHECKING:
    from ..serve.running import Running

Listen = Annotated[
    str, typer.Option(metavar="HOST:PORT", help="Where the console is. Port 0 takes a free one.")
]


def serve(
    listen: Listen = LISTEN,
    port: Annotated[
        list[str] | None,
        typer.Option("--port", metavar="PORT", help="One more unit's; may be repeated."),
    ] = None,
    units: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT", envvar="VOXLATCH_UNITS", help="Where units on Wi-Fi may call."
        ),
    ] = None,
    mqtt: Annotated[
        str | None, typer.Option(metavar="URL", envvar="VOXLATCH_MQTT", help="An MQTT 5 broker.")
    ] = None,
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", envvar="VOXLATCH_WEBHOOK", help="Gets each alarm.")
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Needed to serve other computers.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its key.")] = None,
    site: SiteFolder = None,
    json: Json = False,
) -> None:
    """Stay connected to the units, and serve a console to a browser.

    Collects events as they happen, and syncs each change. Other commands work meanwhile.

    \b
    Examples:
      host serve
      host serve --units 0.0.0.0:8471
      host serve --port socket://127.0.0.1:40123 --mqtt mqtt://localhost
      host serve --listen 0.0.0.0:8443 --tls-cert cert.pem --tls-key key.pem
    """
    from ..serve import running

    with (
        until_stopped(),
        running.serve(
            options.site, listen, port or [], tls_cert, tls_key, mqtt, webhook, units=units
        ) as service,
    ):
        announce_and_wait(service)


class _Warn(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).splitlines():
            warn(line)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C, or a service manager's signal, is how it is meant to end."""
    logger = logging.getLogger("voxlatch")
    logger.addHandler(_Warn())
    logger.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A terminal that closes, too, so that the demo erases its voices. `nohup` still holds.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def announce_and_wait(running: "Running") -> None:
    units = running.service.units_address
    emit(
        {"event": "ready", "url": running.url, "address": running.address, "units": units},
        f"Units on Wi-Fi may call {units}.\n"
        * bool(units)
        + f"The console is at {running.address}. Ctrl-C stops it.\n"
        f"This link signs in once, within the hour: {running.url}",
    )
    with suppress(KeyboardInterrupt):
        while not running.service.stopping.wait(
            1
        ):  # on Windows, Ctrl-C cannot interrupt a long wait
            pass
