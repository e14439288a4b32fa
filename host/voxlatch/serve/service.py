"""Runs a keeper thread for each port, and passes orders to them."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from ..errors import VoxlatchError
from ..link import lending, locate
from ..link.reaching import ports_in_reach
from ..site import Customer, Site, UnitRecord
from ..site.audit import CONSENT
from .enrolment import Enrolment
from .keeper import PATIENCE_S, Keeper, Status, Work

_SEARCH_S = 1.0

log = logging.getLogger(__name__)


class Service:
    """Holds every unit in reach, and those at `ports`, which it pairs if they are new."""

    def __init__(self, folder: Path | None, ports: Sequence[str] = ()) -> None:
        with Site(folder) as site:
            self.folder = site.folder
            # A unit given by its name is found anyway, whenever it is plugged in.
            self._named = [locate(site, port) for port in ports if not site.units.find(port)]
        self.stopping = threading.Event()
        self.outlets: dict[str, str] = {}  # MQTT and the webhook, each with its trouble, if any
        self._keepers: dict[str, Keeper] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(lending.sole_service(self.folder))
            stack.callback(self._stop_keepers)
            self._search()
            searcher = threading.Thread(target=self._keep_searching, daemon=True)
            searcher.start()
            stack.callback(searcher.join)
            stack.callback(self.stopping.set)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _stop_keepers(self) -> None:
        for keeper in self._keepers.values():
            keeper.stop()
        deadline = time.monotonic() + PATIENCE_S
        for keeper in self._keepers.values():
            keeper.thread.join(deadline - time.monotonic())

    def _keep_searching(self) -> None:
        while not self.stopping.wait(_SEARCH_S):
            try:
                self._search()
            except VoxlatchError as error:
                log.warning("%s", error)

    def _search(self) -> None:
        with Site(self.folder) as site:
            self._note_offline(site)
            # A link in /dev/serial may come to lead to another port.
            found = {lending.canonical(port): port for port in ports_in_reach(site)}
            named = {lending.canonical(port): port for port in self._named}
        ports = {*(found | named).values()}
        for port in self._keepers.keys() - ports:
            self._keepers[port].stop()
        self._keepers = {  # replaced whole, since other threads read it
            port: self._keepers.get(port) or Keeper(self.folder, port, port in named.values())
            for port in sorted(ports)
        }

    def _note_offline(self, site: Site) -> None:
        """For commands to read. A keeper notes that its unit is back."""
        for unit in site.units.all():
            if (status := self.status(unit)).link == "offline":
                site.doors.note(unit, offline=True, trouble=status.trouble)

    def _keeper(self, unit: UnitRecord) -> Keeper | None:
        own = [keeper for keeper in self._keepers.values() if keeper.unit_id == unit.id]
        own = own or [keeper for keeper in self._keepers.values() if keeper.port == unit.url]
        return max(own, key=lambda keeper: keeper.status.link != "offline", default=None)

    def status(self, unit: UnitRecord) -> Status:
        keeper = self._keeper(unit)
        return keeper.status if keeper else Status(trouble="It is not plugged into this computer.")

    def strangers(self, units: Iterable[UnitRecord]) -> dict[str, str]:
        """What is wrong at each port that has none of those units."""
        claimed = [self._keeper(unit) for unit in units]
        keepers = (keeper for keeper in self._keepers.values() if keeper not in claimed)
        return {k.port: k.status.trouble for k in keepers if k.status.trouble}

    def enrolment(self, customer: Customer) -> Enrolment | None:
        """Their latest at any unit."""
        everybodys = (keeper.enrolment for keeper in self._keepers.values())
        own = (e for e in everybodys if e and e.customer.id == customer.id)
        return max(own, key=lambda enrolment: enrolment.began, default=None)

    def fingerprint(self) -> int:
        """Changes whenever anything that the service knows does."""
        keepers = [
            (k.unit_id, k.status, k.enrolment and k.enrolment.progress)
            for k in self._keepers.values()
        ]
        return hash((*keepers, *self.outlets.copy().items()))

    def _online(self, unit: UnitRecord) -> Keeper:
        keeper, link = self._keeper(unit), self.status(unit).link
        if link == "lent":
            raise VoxlatchError(f"A `host` command is using {unit.name}: try again in a moment.")
        if not keeper or link == "offline":
            raise VoxlatchError(f"{unit.name} is offline: check its power and its cable.")
        return keeper

    def send(self, unit: UnitRecord, work: Work) -> Future[None]:
        return self._online(unit).order(work)

    def order(self, unit: UnitRecord, work: Work) -> None:
        done = self.send(unit, work)
        try:
            done.result(PATIENCE_S)
        except (TimeoutError, CancelledError):
            outcome = "nothing was done" if done.cancel() else "it has yet to confirm that"
            raise VoxlatchError(f"{unit.name} is busy, and {outcome}: look again.") from None

    def enrol(self, unit: UnitRecord, customer: Customer, by: str) -> None:
        """Begin to record somebody who has agreed to have their voice stored."""
        elsewhere = self.enrolment(customer)
        if elsewhere and not elsewhere.finished:
            raise VoxlatchError(f"{customer.name} is being enrolled already: wait for that.")
        if not self._online(unit).enrol(Enrolment(customer, by)):
            raise VoxlatchError(f"Somebody else is enrolling at {unit.name}: wait for them.")
        with Site(self.folder) as site:
            site.audit.note(by, CONSENT, customer)
