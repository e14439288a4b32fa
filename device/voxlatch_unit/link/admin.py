"""Requests about the unit itself."""

from ..compat import TYPE_CHECKING
from ..drivers import system
from ..storage import journal, pairing
from .frames import DATA_LIMIT
from .server import Handover

if TYPE_CHECKING:
    from typing import Callable  # noqa: UP035

    from ..timing import Timekeeper
    from .server import Call

_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800  # what a DS3231 can hold


class Admin:
    def __init__(
        self,
        time: "Timekeeper",
        log: journal.Journal,
        facts: "Callable[[], dict]",
        state: "Callable[[], dict]",
    ) -> None:
        self._time = time
        self._log = log
        self._facts = facts
        self._handover = Handover()
        self._state = state  # cheap enough to be asked for several times a second

    def handlers(self) -> dict:
        return {
            "describe": self._describe,
            "set-date": self._set_date,
            "read-log": self._read_log,
            "public-key": self._public_key,
            "rekey": self._rekey,
        }

    def _now(self) -> dict:
        return self._state() | {"boot": self._log.boot, "uptime": self._time.uptime()}

    def _describe(self, call: "Call") -> dict:
        return self._facts() | self._now() | {"heap_free": system.heap_free()}

    def _set_date(self, call: "Call") -> dict:
        date = call.message["date"]
        if not _YEAR_2000 <= date < _YEAR_2100:
            return {"error": "bad-date"}
        self._time.set_date(date)
        return {}

    def _read_log(self, call: "Call") -> dict:
        log = self._log
        data, following = log.read(call.message["first"], DATA_LIMIT // journal.ENTRY_SIZE)
        return {"data": data, "next": following, "end": log.stored} | self._now()

    def _public_key(self, call: "Call") -> dict:
        return {"data": self._handover.public_key()}

    def _rekey(self, call: "Call") -> dict:
        """The session alone would not hide the new key from somebody who has the old one."""
        label_and_key = self._handover.take(call.message["data"])
        if not label_and_key:
            return {"error": "bad-request"}
        pairing.stage(label_and_key)
        return {}
