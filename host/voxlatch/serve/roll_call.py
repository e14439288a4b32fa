"""What the service notes of its units by the second: who is away, and each one's signal."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..link import wifi
from ..site import Site, UnitRecord
from ..site.log import SILENT
from .keeper import Status

if TYPE_CHECKING:
    from ..link.hub import Hub

SILENT_S = 60.0
_SIGNAL_STEP = 6  # dB: it wanders by less


class RollCall:
    """For commands and the console to read. A keeper notes that its unit is back."""

    def __init__(self, status: Callable[[UnitRecord], Status], hub: "Hub | None") -> None:
        self._status, self._hub = status, hub
        self._there_at: dict[int, float] = {}  # by unit; or when the service first looked for it
        self._alarmed: set[int] = set()

    def take(self, site: Site, units: list[UnitRecord]) -> bool:
        """Says whether it wrote to the site."""
        notes = [(unit, note) for unit in units if (note := self._note(unit))]
        silent = [unit for unit in units if wifi.is_wifi(unit.url) and self._is_silent(unit)]
        if notes or silent:
            with site.database.transaction():
                for unit, note in notes:
                    site.doors.note(unit, **note)
                for unit in silent:
                    _raise_alarm(site, unit)
            self._alarmed |= {unit.id for unit in silent}
        return bool(notes or silent)

    def _note(self, unit: UnitRecord) -> dict[str, object]:
        status, note = self._status(unit), dict[str, object]()
        if status.link == "offline" and (unit.offline, unit.trouble) != (True, status.trouble):
            note |= {"offline": True, "trouble": status.trouble}
        if self._hub and (heard := self._hub.heard.get(unit.hardware)):
            if heard.time // 60 > (unit.collected_time or 0) // 60:
                note["collected_time"] = int(heard.time)
            if heard.signal and abs(heard.signal - (unit.signal or 0)) >= _SIGNAL_STEP:
                note["signal"] = heard.signal
        return note

    def _is_silent(self, unit: UnitRecord) -> bool:
        """True once for each silence. A unit that is on a cable for now is not silent."""
        now, status = time.time(), self._status(unit)
        heard = self._hub and self._hub.heard.get(unit.hardware)
        linked = self._hub and self._hub.is_linked(unit.hardware)
        if unit.id not in self._there_at or (status.link != "offline" and not linked):
            self._there_at[unit.id] = now
        if now < max(self._there_at[unit.id], heard.time if heard else 0) + SILENT_S:
            self._alarmed.discard(unit.id)
            return False
        return unit.id not in self._alarmed


def _raise_alarm(site: Site, unit: UnitRecord) -> None:
    now, unit = int(time.time()), site.units.with_id(unit.id) or unit
    entry = {"date": now, "boot": 0, "uptime": 0, "customer": 0, "score": None, "reason": ""}
    site.log.add(unit, [entry | {"event": SILENT}], now, unit.log_position)
