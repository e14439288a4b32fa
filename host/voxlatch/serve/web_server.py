"""The console's web server, which no silent connection holds up."""

import logging
import socket
import ssl
from typing import Any

from cheroot import wsgi
from cheroot.server import HTTPConnection
from cheroot.ssl.builtin import BuiltinSSLAdapter


class Tls(BuiltinSSLAdapter):
    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, Any]]:
        """With no handshake yet, since this runs in the one thread that accepts connections."""
        return self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False), {}


class _Connection(HTTPConnection):
    def communicate(self) -> bool:
        """Deal with what has arrived. True keeps the connection, until more does."""
        if not isinstance(self.socket, ssl.SSLSocket) or self.socket.version():
            return super().communicate()
        self.socket.setblocking(False)
        try:
            self.socket.do_handshake()
        except ssl.SSLWantReadError:
            pass
        except OSError:
            return False
        self.socket.settimeout(self.server.timeout)
        return True


class Server(wsgi.Server):
    ConnectionClass = _Connection

    def process_conn(self, conn: HTTPConnection) -> None:
        """A new connection waits among the idle ones, and takes a thread only once it speaks."""
        if conn.last_used is None:
            self.put_conn(conn)
        else:
            super().process_conn(conn)

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        logging.getLogger(__name__).log(
            level if traceback else logging.DEBUG, msg, exc_info=traceback
        )
