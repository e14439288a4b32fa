"""What the paired site may ask of a unit."""

import gc

from ..compat import TYPE_CHECKING
from ..dialogue.common import Abandoned

if TYPE_CHECKING:
    from typing import Any

    from .server import Call

# These leave the flash and the audio alone during a visit, so they need not wait for its end.
_AT_ANY_TIME = ("describe", "read-log", "open", "hold", "lockdown", "bar")


class Requests:
    def __init__(self, *parts: "Any") -> None:
        """Each part's `handlers()` gives the requests that it serves, by name."""
        self._handlers: dict = {}
        for part in parts:
            self._handlers.update(part.handlers())

    def serve(self, call: "Call") -> dict:
        name = call.message["do"]
        if name not in self._handlers:
            return {"error": "unknown-request"}
        if name not in _AT_ANY_TIME:
            if not call.idle:
                return {"error": "busy"}
            gc.collect()  # or what it makes lands among garbage, and breaks up the free heap
        try:
            return self._handlers[name](call)
        except Abandoned as error:
            return {"error": error.args[0]}
