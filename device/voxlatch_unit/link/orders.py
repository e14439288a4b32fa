"""Requests that work the door. Each order is logged with who asked."""

from ..compat import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

    from ..lock import Lock
    from ..storage.journal import Journal
    from .server import Call

BY_LIMIT = 48  # bytes


class Orders:
    def __init__(self, lock: "Lock", journal: "Journal", ready: "Callable[[], bool]") -> None:
        self._lock = lock
        self._journal = journal
        self._ready = ready
        self._noted = False  # the lockdown that the host is still asking for

    def handlers(self) -> dict:
        return {
            "open": self._open,
            "hold": self._open,
            "lockdown": self._lock_down,
            "release": self._release,
            "bar": self._bar,
        }

    def _note(self, call: "Call") -> None:
        self._journal.note(call.message["do"], reason=call.message["data"][:BY_LIMIT])

    def _open(self, call: "Call") -> dict:
        lock, message = self._lock, call.message
        if lock.locked_down or not lock.in_use():
            return {"error": "lockdown" if lock.locked_down else "no-relay"}
        if not self._ready():
            return {"error": "not-ready"}
        times = (message["date"], message["seconds"]) if message["do"] == "hold" else None
        self._note(call)
        if times:
            lock.hold(*times)
        else:
            lock.pulse()
        return {"error": "clock-ahead"} if times and not lock.standing else {}

    def _lock_down(self, call: "Call") -> dict:
        """It takes effect at once, even in a visit, but is confirmed only once it is stored."""
        if not self._noted:
            self._note(call)
        self._lock.set_lockdown(True)
        self._noted = not call.idle
        return self._store() if call.idle else {"error": "busy"}

    def _release(self, call: "Call") -> dict:
        self._noted = False
        self._note(call)
        self._lock.set_lockdown(False)
        return self._store()

    def _bar(self, call: "Call") -> dict:
        """A roster cannot be stored during a visit, so this stands in for it until it can."""
        self._lock.barred = bytes(call.message["data"])
        return {}

    def _store(self) -> dict:
        return {} if self._lock.store() else {"error": "full"}
