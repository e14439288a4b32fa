"""Runs a keeper thread for each port, and passes orders to them."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..errors import VoxlatchError
from ..link import lending, locate, wifi
from ..link import ports as serial_ports
from ..site import Customer, Site, UnitRecord, database_path
from ..site.audit import CONSENT
from ..site.sharing import SharedDatabase
from .enrolment import Enrolment
from .keeper import PATIENCE_S, Keeper, Shared, Status, Work
from .roll_call import RollCall

if TYPE_CHECKING:
    from ..link.hub import Hub

_SEARCH_S = 1.0
_WATCH_S = 0.05
_UNLINKED = Status(trouble="It is not linked over Wi-Fi: check its power and the network.")
_UNAWAITED = Status(trouble="It is on Wi-Fi: start `host serve` with --units.")

log = logging.getLogger(__name__)


class Service:
    """Holds every unit in reach, and those at `ports`, which it pairs if they are new.

    Units on Wi-Fi may call only at `units`, a host and a port. Without `picos` it leaves those
    that are plugged in to another site's service.
    """

    def __init__(
        self,
        folder: Path | None,
        ports: Sequence[str] = (),
        units: tuple[str, int] | None = None,
        picos: bool = True,
    ) -> None:
        with Site(folder) as site:
            self.folder = site.folder
            # A unit given by its name is found anyway, whenever it is plugged in.
            self._named = [locate(site, port) for port in ports if not site.units.find(port)]
        self.stopping = threading.Event()
        self.outlets: dict[str, str] = {}  # MQTT and the webhook, each with its trouble, if any
        self.hub: Hub | None = None
        self._listen, self._picos = units, picos
        self._keepers: dict[str, Keeper] = {}
        self._on_cables: list[Keeper] = []
        self._units: list[UnitRecord] = []
        self._read_at: int | None = None  # the site's version, when those were read
        self._watched_at: int | None = None
        self._news: object = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(lending.sole_service(self.folder))
            wifi.relay_file(self.folder).unlink(missing_ok=True)  # of one that was killed
            if self._listen:
                self.hub = stack.enter_context(self._open_hub(*self._listen))
            self._shared = Shared(SharedDatabase(database_path(self.folder)))
            stack.callback(self._shared.database.close)
            stack.callback(self._stop_keepers)
            self._roll_call = RollCall(self.status, self.hub)
            with Site(self.folder) as site:
                self._search(site)
            self._read_at = None  # each connection counts for itself
            for work, seconds in ((self._search, _SEARCH_S), (self._watch, _WATCH_S)):
                thread = threading.Thread(target=self._repeat, args=[work, seconds], daemon=True)
                thread.start()
                stack.callback(thread.join)
            stack.callback(self.stopping.set)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _open_hub(self, host: str, port: int) -> "Hub":
        from ..link.hub import Hub

        try:
            return Hub(self.folder, host, port, self._nudge)
        except OSError:
            raise VoxlatchError(
                f"Cannot listen on {host}:{port}, which is in use or no IPv4 address of this "
                "computer's: change --units."
            ) from None

    @property
    def units_address(self) -> str | None:
        return "{}:{}".format(*self.hub.address) if self.hub else None

    def _nudge(self, hardware: str) -> None:
        if keeper := self._keepers.get(wifi.port_of(hardware)):
            keeper.nudge()

    def _stop_keepers(self) -> None:
        for keeper in self._keepers.values():
            keeper.stop()
        deadline = time.monotonic() + PATIENCE_S
        for keeper in self._keepers.values():
            keeper.thread.join(deadline - time.monotonic())

    def _repeat(self, work: Callable[[Site], None], seconds: float) -> None:
        while not self.stopping.is_set():
            try:
                with Site(self.folder) as site:
                    while not self.stopping.wait(seconds):
                        work(site)
            except (VoxlatchError, OSError) as error:
                log.warning("%s", error)
                self._read_at = self._watched_at = None
                self.stopping.wait(_SEARCH_S)

    def _watch(self, site: Site) -> None:
        """One look for all the keepers, which could not each afford one."""
        if asked := lending.take_askings(self.folder):
            for port, keeper in self._keepers.items():
                if lending.name_of(port) in asked:
                    keeper.nudge()
        if (version := _version(site)) != self._watched_at:
            doubts = site.database.value("SELECT total(doubted) FROM units")
            news = site.database.revision(), doubts, site.fingerprints.newest()
            if news != self._news:
                for keeper in self._keepers.values():
                    keeper.wake()
            self._watched_at, self._news = version, news

    def _search(self, site: Site) -> None:
        if (version := _version(site)) != self._read_at:
            self._units, self._read_at = site.units.all(), version
            if self.hub:
                self.hub.admit(site.units.callers(), site.keys.key_for)
        # A link in /dev/serial may come to lead to another port.
        in_reach = [
            *(serial_ports.attached() if self._picos else ()),
            *(u.url for u in self._units if u.url),
        ]
        found = {lending.canonical(port): port for port in in_reach}
        named = {lending.canonical(port): port for port in self._named}
        plugged_in = {k.unit_id for k in self._on_cables if k.status.link != "offline"}
        # A unit takes one host at a time.
        spare = {u.url for u in self._units if wifi.is_wifi(u.url) and u.id in plugged_in}
        ports = {*(found | named).values()} - spare
        for port in self._keepers.keys() - ports:
            self._keepers[port].stop()
        fresh = ports - self._keepers.keys()
        self._keepers = {  # replaced whole, since other threads read it
            port: self._keepers.get(port) or Keeper(self._shared, port, port in named.values())
            for port in sorted(ports)
        }
        for port in filter(wifi.is_wifi, fresh):  # its unit may have called before it was listed
            self._keepers[port].nudge()
        self._on_cables = [keeper for keeper in self._keepers.values() if not keeper.on_wifi]
        if self._roll_call.take(site, self._units):
            self._read_at = None

    def _keeper(self, unit: UnitRecord) -> Keeper | None:
        own = [keeper for keeper in self._on_cables if keeper.unit_id == unit.id]
        at_url = self._keepers.get(unit.url or "")
        own = [at_url, *own] if at_url and (at_url.on_wifi or not own) else own
        return max(own, key=lambda keeper: keeper.status.link != "offline", default=None)

    def status(self, unit: UnitRecord) -> Status:
        keeper = self._keeper(unit)
        if not keeper:
            return Status(trouble="It is not plugged into this computer.")
        if keeper.on_wifi and not (self.hub and self.hub.is_linked(unit.hardware)):
            return _UNLINKED if self.hub else _UNAWAITED
        return keeper.status

    def strangers(self, units: Iterable[UnitRecord]) -> dict[str, str]:
        """What is wrong at each port that has none of those units."""
        units = list(units)
        claimed = {self._keeper(unit) for unit in units}
        on_wifi = {unit.id for unit in units if wifi.is_wifi(unit.url)}  # so it needs no cable
        keepers = (k for k in self._on_cables if k not in claimed and k.unit_id not in on_wifi)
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
            way = "the network" if wifi.is_wifi(unit.url) else "its cable"
            raise VoxlatchError(f"{unit.name} is offline: check its power and {way}.")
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


def _version(site: Site) -> int:
    """Changes when any other connection has written to the site."""
    return site.database.value("PRAGMA data_version")
