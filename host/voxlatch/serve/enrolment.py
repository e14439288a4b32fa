"""An enrolment at a unit, which the console watches while the unit's keeper runs it."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from .. import enrolling
from ..audio import Samples
from ..audio.diagnosis import level_db
from ..errors import VoxlatchError
from ..link import Unit
from ..site import Customer, Site
from ..speech.digits import Said

QUIETEST_DB = -70


@dataclass
class Enrolment:
    customer: Customer
    by: str | None  # None: they came with an invitation
    said: list[str] = field(default_factory=list)  # each instruction and each take's verdict
    level_db: int = QUIETEST_DB
    cancelled: bool = False
    finished: bool = False
    enrolled: enrolling.Enrolled | None = None
    error: str = ""
    began: float = field(default_factory=time.monotonic)

    @property
    def progress(self) -> tuple:
        return self.began, len(self.said), self.level_db, self.finished

    def run(self, site: Site, unit: Unit) -> None:
        try:
            if self.by:
                self._guided(site, unit, self.by)
            else:
                self._alone(site, unit)
        except (VoxlatchError, enrolling.StoppedError) as error:
            self.error = str(error)
        except Exception:
            self.error = "Voxlatch failed unexpectedly. What `host serve` printed says why."
            raise
        finally:
            self.finished = True

    def _guided(self, site: Site, unit: Unit, by: str) -> None:
        customer, site.audit.who = site.customers.get(self.customer), by
        progress = enrolling.Progress(self._tell, hear=self._hear, advance=self._go_on)
        try:
            self.enrolled = enrolling.enrol_through(
                site, customer, unit, replace=bool(customer.enrolled), progress=progress
            )
        except enrolling.NotCarriedError as error:
            self.enrolled = error.enrolled
            raise

    def _alone(self, site: Site, unit: Unit) -> None:
        record, verdict, site.audit.who = site.units.of(unit), "refused", "Invitation"
        parts = site.units.invited_for(self.customer)
        progress = enrolling.Progress(self._tell, hear=self._hear)
        try:
            with enrolling.recorded(site, unit, parts, progress) as (takes, digits):
                said = [Said("", take) for take in takes or ()] + (digits or [])
                site.offers.add(self.customer, record, said)
            verdict = "accepted"
        finally:
            outcome = "Recorded a voice" if verdict == "accepted" else "Failed to record a voice"
            site.audit.note(site.audit.who, f"{outcome} at {record.name}", self.customer)
            with suppress(VoxlatchError):
                unit.request("say", prompt=verdict)

    def _go_on(self, *_: object) -> None:
        if self.cancelled:
            raise enrolling.StoppedError("The enrolment was stopped.")

    def _tell(self, text: str) -> None:
        self._go_on()
        self.said.append(text)
        self.level_db = QUIETEST_DB

    def _hear(self, samples: Samples) -> None:
        self._go_on()
        # It falls slowly, as a meter's needle does, since the page looks only now and then.
        self.level_db = max(QUIETEST_DB, self.level_db - 2, round(level_db(samples)))
