import socket
import ssl
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
import urllib3

from voxlatch.serve.running import serve

PATIENCE_S = 5  # the server gives up on a silent connection after 10


@pytest.mark.parametrize("silent_after", ["connecting", "a byte", "the handshake", "plain HTTP"])
def test_silent_connections_hold_nobody_up(site, tls, silent_after, caplog):
    context = ssl.create_default_context(cafile=tls["certificate"])
    with serve(site.folder, "localhost:0", **tls) as running, ExitStack() as stack:
        place = "localhost", urlsplit(running.address).port
        for _ in range(20):  # more than it has threads
            silent = stack.enter_context(socket.create_connection(place, PATIENCE_S))
            if silent_after == "the handshake":
                stack.enter_context(context.wrap_socket(silent, server_hostname="localhost"))
            elif silent_after == "a byte":
                silent.sendall(b"\x16")
            elif silent_after == "plain HTTP":
                silent.sendall(b"GET /sign-in HTTP/1.1\r\n\r\n")
                with suppress(ConnectionError):
                    assert b"Sign in" not in silent.recv(9999)
        pool = stack.enter_context(urllib3.PoolManager(ssl_context=context, retries=False))
        answer = pool.request("GET", f"{running.address}/sign-in", timeout=PATIENCE_S)
        assert answer.status == 200
    assert not caplog.text
