"""The update protocol: the requests that every release serves, with or without its firmware.

A host of any later release relies on them, so a reply may gain a key, and nothing else may change.
"""

import sys

from .. import VERSION
from ..compat import TYPE_CHECKING
from ..drivers import system
from ..storage import flash, records
from .frames import DATA_LIMIT, PROTOCOL

if TYPE_CHECKING:
    from typing import BinaryIO, Callable  # noqa: UP035

    from .server import Call

LAST_REPLY_MS = 200  # for it to reach the host before a restart
_PAGE = 6  # files hashed for one request, which the door has to wait for


class Updates:
    """A file arrives in chunks. `take` puts it in its place, once it is whole."""

    def __init__(self, digest: "Callable[[str], bytes]", take: "Callable[[str], None]") -> None:
        self._digest = digest
        self._take = take
        self._file: BinaryIO | None = None
        self._received = 0
        self.restart_due = False
        self.leaving_for = ""  # "restart" or "repl"

    def handlers(self) -> dict:
        return {
            "digests": self._digests,
            "read": self._read,
            "write": self._write,
            "commit": self._commit,
            "remove": self._remove,
            "restart": self._leave,
            "repl": self._leave,
        }

    def describe(self, mode: str, kind: str, tag_label: bytes) -> dict:
        return {
            "mode": mode,
            "hardware": system.unique_id().hex(),
            "board": system.board(),
            "kind": kind,
            "firmware": VERSION,
            "protocol": PROTOCOL,
            "records": records.VERSIONS,
            "tag_label": tag_label.hex(),
            "runtime": sys.implementation.name,
            "runtime_version": ".".join(str(part) for part in sys.implementation.version[:3]),
            "mpy": getattr(sys.implementation, "_mpy", 0),
            "flash_free": system.flash_free(),
            "restart_due": self.restart_due,
        }

    def end_upload(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _digests(self, call: "Call") -> dict:
        """A page of the files in a folder, or the files named."""
        message = call.message
        first = message["first"]
        if "folder" in message:
            paths = flash.paths(message["folder"], first, _PAGE + 1)
        else:
            paths = message["paths"][first:]
        page = {
            path: None if flash.size(path) is None else self._digest(path).hex()
            for path in paths[:_PAGE]
        }
        return {"digests": page, "next": first + _PAGE if len(paths) > _PAGE else None}

    def _read(self, call: "Call") -> dict:
        with open(call.message["path"], "rb") as file:
            file.seek(call.message["offset"])
            return {"data": file.read(DATA_LIMIT)}

    def _write(self, call: "Call") -> dict:
        offset, data = call.message["offset"], call.message["data"]
        try:
            if offset == 0:
                self.end_upload()
                self._file, self._received = open(flash.INCOMING, "wb"), 0  # noqa: SIM115
            if self._file is None or offset != self._received:
                return {"error": "bad-request"}
            self._file.write(data)
        except OSError:
            try:
                self.end_upload()
            finally:
                flash.remove(flash.INCOMING)
            raise
        self._received += len(data)
        return {}

    def _commit(self, call: "Call") -> dict:
        self.end_upload()
        if flash.digest(flash.INCOMING).hex() != call.message["digest"]:
            return {"error": "flash-fault"}
        self._take(call.message["path"])
        return {}

    def _remove(self, call: "Call") -> dict:
        flash.remove(call.message["path"])
        return {}

    def _leave(self, call: "Call") -> dict:
        self.leaving_for = call.message["do"]
        return {}
