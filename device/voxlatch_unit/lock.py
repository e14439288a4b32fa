"""What the relay does: a pulse, standing unlocked, or nothing at all in a lockdown."""

from .compat import TYPE_CHECKING
from .storage import flash
from .storage.timetable import within
from .timing import Timer

if TYPE_CHECKING:
    from .drivers.relay import Relay
    from .storage.journal import Journal
    from .timing import Timekeeper

_RENEW_MS = 1000
_STANDING_MS = 9000  # just over the longest gap between renewals that the watchdog allows


class Lock:
    """Only a lockdown outlasts a restart: a unit never starts with its door open."""

    def __init__(
        self, relay: "Relay", settings: dict, time: "Timekeeper", journal: "Journal"
    ) -> None:
        self._relay = relay
        self._settings = settings
        self._time = time
        self._journal = journal
        self.locked_down = self._stored = flash.size(flash.LOCKDOWN) is not None
        self.barred = b""  # the ids of customers whom a roster on its way shuts out
        self.standing = False  # unlocked
        self.may_open = Timer()  # while it runs, a door that opens was not forced
        self.pulsing = Timer()
        self._renewed = Timer()
        self._forget()

    def _forget(self) -> None:
        self.admitted_at: int | None = None  # the minute that the unlocked hours follow from
        self._times: list[tuple[int, int]] = []
        self._hold_date = self._hold_uptime = 0

    def in_use(self) -> bool:
        """Whether this unit is set to work its relay."""
        if self._settings.get("kind") == "line":
            return self._settings["action"] == "relay"
        return self._settings["output"] == "relay"

    def allow_opening(self) -> None:
        self.may_open.start(1000 * self._settings["open_seconds"] + 500)

    def pulse(self) -> None:
        if not self.locked_down:
            self.allow_opening()
            if not self.standing:
                self._pulse(1000 * self._settings["open_seconds"])

    def _pulse(self, ms: int) -> None:
        self._relay.pulse(ms)
        self.pulsing.start(ms)

    def end_pulse(self) -> None:
        self.may_open.start(500)  # a door may bounce as it shuts
        if not self.standing:
            self._pulse(0)

    def unlock_during(self, times: list[tuple[int, int]], admitted_at: int) -> None:
        self._times, self.admitted_at = times, admitted_at

    def hold(self, date: int, seconds: int) -> None:
        """End at the date or after the duration, whichever is first, in case the clock is slow."""
        self._hold_date, self._hold_uptime = date, self._time.uptime() + seconds
        self._review()

    def set_lockdown(self, wanted: bool) -> None:
        """Begin or end one. Both lock the door until somebody is admitted, whatever the hour."""
        self.locked_down = wanted
        self.shut()

    def shut(self) -> None:
        self._forget()
        self._review()
        self._pulse(0)

    def store(self) -> bool:
        """Flash can be written only between visits. False if it is full."""
        try:
            if self.locked_down and not self._stored:
                flash.write(flash.LOCKDOWN, [])
            elif self._stored and not self.locked_down:
                flash.remove(flash.LOCKDOWN)
        except OSError:
            return False
        self._stored = self.locked_down
        return True

    def watch(self) -> None:
        if (self._times or self.standing) and not self._renewed.running():
            self._review()

    def _review(self) -> None:
        self._renewed.start(_RENEW_MS)
        date = self._time.date()
        held = self._time.uptime() < self._hold_uptime and (date or 0) < self._hold_date
        if not held:
            self._hold_uptime = 0
        due = held or (date is not None and within(self._times, date // 60))
        was, self.standing = self.standing, due and self.in_use() and not self.locked_down
        if self.standing:
            self._relay.pulse(_STANDING_MS)
        elif was:
            self.end_pulse()
        if self.standing != was:
            self._journal.note("unlocked" if self.standing else "locked")
