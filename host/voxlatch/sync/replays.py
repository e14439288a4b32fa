"""Takes the fingerprint of a try from the unit that heard it to the others, ahead of any sync."""

import io
from collections.abc import Callable
from contextlib import suppress

from voxlatch_unit.storage import fingerprints, voices

from ..link import RefusedError, Unit
from ..link.turns import GaveWayError
from ..site import Site
from ..site.log import Event
from . import contents
from .access import WATCH_S


class Spreader:
    """One unit's part in that. What it misses while the unit is away goes with the next sync."""

    def __init__(self, site: Site, unit: Unit) -> None:
        self.due: set[int] = set()  # customers' ids
        self._unit = unit
        self._mark = site.fingerprints.newest()
        self._settled: dict[int, int] = {}  # the mark up to which it has each one's
        self._during_sync: set[int] = set()

    def note(self, site: Site, event: Event) -> None:
        tried = event.event in ("accepted", "refused") and event.reason != "code-only"
        if tried and event.name and (customer := site.customers.find(event.name)):
            self.due.add(customer.id)

    def spread(self, site: Site, syncing: bool, pressed: Callable[[], bool]) -> None:
        """Stops if the unit is busy, or once `pressed` says that something may be more urgent."""
        if not syncing:  # which may have written a file that it had made earlier
            self.due |= self._during_sync
            self._during_sync.clear()
        if (newest := site.fingerprints.newest()) != self._mark:
            heard = site.fingerprints.heard_since(self._mark, site.units.of(self._unit).id)
            self.due |= {c for c, mark in heard.items() if mark > self._settled.get(c, 0)}
            self._mark, self._settled = newest, {}
        if self.due and not site.config.values(site.units.of(self._unit))["replay_guard"]:
            self.due.clear()

        def give_way(*_: int) -> None:
            if pressed():
                raise GaveWayError

        with suppress(GaveWayError):
            for customer in list(self.due):
                try:
                    with self._unit.turns.take(seconds=WATCH_S):
                        self._exchange(site, customer, give_way)
                except RefusedError as refusal:
                    if refusal.reason == "busy":
                        return
                self.due.discard(customer)
                self._during_sync |= {customer} if syncing else set()

    def _exchange(self, site: Site, customer: int, give_way: Callable[..., None]) -> None:
        give_way()
        path = voices.path_of(customer)
        held = self._unit.read(path)
        file, own = io.BytesIO(held), contents.fingerprints_in(held)
        room = fingerprints.seek_first(file)[1]
        site.fingerprints.add(customer, own)
        mark = site.fingerprints.newest()
        heard = site.fingerprints.for_unit(customer, room) if room else []
        if room and {*heard} - {*own}:
            ending = b"".join(heard) + fingerprints.trailer(len(heard), room)
            self._unit.write_all({path: held[: file.tell()] + ending}, give_way)
        self._settled[customer] = mark
