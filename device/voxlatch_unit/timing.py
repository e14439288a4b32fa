"""Times that survive the wrap of the millisecond ticks."""

from .compat import TYPE_CHECKING
from .drivers import clock

if TYPE_CHECKING:
    from .drivers.calendar import Calendar
    from .drivers.gpio import Contact

_HOUR_MS = 3_600_000


class Timer:
    """A countdown. Its owner polls it often, which ends it long before the ticks wrap."""

    def __init__(self) -> None:
        self._started = clock.now()
        self._ms = 0

    def start(self, ms: int) -> None:
        self._started = clock.now()
        self._ms = ms

    def stop(self) -> None:
        self._ms = 0

    def running(self) -> bool:
        if self._ms and clock.since(self._started) >= self._ms:
            self._ms = 0
        return self._ms > 0


class Hold:
    """A contact that must stay closed for a while."""

    def __init__(self, contact: "Contact", ms: int) -> None:
        self._contact = contact
        self._ms = ms
        self._timer = Timer()
        self._timer.start(ms)

    def complete(self, armed: bool) -> bool:
        if not (self._contact.active() and armed):
            self._timer.start(self._ms)
        return not self._timer.running()


class Timekeeper:
    """Seconds since boot, and the date if a DS3231 or a sync since boot has told it."""

    def __init__(self, calendar: "Calendar") -> None:
        self._calendar = calendar
        self._mark = clock.now()
        self._seconds_at_mark = 0
        self._booted_at: int | None = None

    def uptime(self) -> int:
        """The main loop calls this too, so that no wrap goes unseen."""
        elapsed = clock.since(self._mark)
        seconds = self._seconds_at_mark + elapsed // 1000
        if elapsed >= _HOUR_MS:
            self._mark, self._seconds_at_mark = clock.now(), seconds
        return seconds

    def date(self) -> int | None:
        """Unix seconds."""
        seconds = self._calendar.read()
        if seconds is None and self._booted_at is not None:
            return self._booted_at + self.uptime()
        return seconds

    def set_date(self, seconds: int) -> None:
        self._booted_at = seconds - self.uptime()
        self._calendar.set(seconds)
