"""Whether a code may be used now. This touches nothing, so the host can ask it too."""

from .storage import roster
from .storage.timetable import ANY_TIME, Timetable, within

TRIES = 3  # in a visit
# These refusals are temporary and say nothing of the voice, so they do not count to a lockout.
PASSING = ("lockdown", "withdrawn", "not-yet", "out-of-hours")


def objection(
    entry: roster.Entry,
    timetable: Timetable,
    date: int | None,
    locked_out: bool = False,
    locked_down: bool = False,
    used: int = 0,
) -> str:
    """The log's reason to refuse that entry's code whatever the voice, or else nothing."""
    if not entry.customer:
        return "unknown-code"
    if entry.flags & roster.SUSPENDED:
        return "suspended"
    if locked_out:
        return "locked-out"
    if locked_down:
        return "lockdown"
    if entry.used_up(used):
        return "used-up"
    if not (entry.ends or entry.flags & roster.HAS_TERMS):
        return ""
    if date is None:
        return "no-date"
    if 0 < entry.ends <= date:
        return "expired"
    if entry.flags & roster.INVITED:
        return "invited"
    if not entry.flags & roster.HAS_TERMS:
        return ""
    terms = timetable.terms(entry.customer)
    if terms is None:
        return "missing"
    (starts, schedule), now = terms, date // 60
    if now < starts:
        return "not-yet"
    if schedule != ANY_TIME and not within(timetable.times(schedule, now), now):
        return "out-of-hours"
    return ""
