"""What MQTT and the webhook share: a thread that goes on trying, and a message for each event."""

import logging
import threading
from typing import Any

from ..errors import VoxlatchError
from ..site import Site
from ..site.log import Event
from .service import Service

log = logging.getLogger(__name__)


class Outlet(threading.Thread):
    """Reads the site's log from a stored mark, so no outage or restart loses anything."""

    longest_wait_s: float

    def __init__(self, service: Service, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.service = service
        self._wait_s = 1.0
        with Site(service.folder) as site:
            site.log.add_reader(name)
        service.outlets[name] = ""

    def deliver(self, site: Site) -> None:
        """Until the service stops, or something fails."""
        raise NotImplementedError

    def note_working(self) -> None:
        if self.service.outlets[self.name]:
            log.info("%s works again.", self.name)
        self.service.outlets[self.name], self._wait_s = "", 1.0

    def run(self) -> None:
        while not self.service.stopping.is_set():
            try:
                with Site(self.service.folder) as site:
                    self.deliver(site)
            except Exception as error:
                trouble = f"{self.name} fails, and its events wait: {error}"
                if trouble != self.service.outlets[self.name]:
                    log.warning(
                        "%s", trouble, exc_info=not isinstance(error, OSError | VoxlatchError)
                    )
                self.service.outlets[self.name] = trouble
                self.service.stopping.wait(self._wait_s)
                self._wait_s = min(2 * self._wait_s, self.longest_wait_s)


def message(number: int, event: Event) -> dict[str, Any]:
    """An event's payload. If it has to be sent again, it keeps its `id`."""
    record = event.record()
    keys = ["time", "unit", "name", "reason"] + ["call"] * bool(event.call)
    return {"id": number} | {key: record[key] for key in keys}
