"""Finds the people whom the log shows to be often refused, and says what would help each."""

import statistics
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from . import times
from .site import Customer, Site
from .site.log import Event
from .text import count, some

DAYS = 30
_FEWEST_REFUSALS = 3
_SHARE = 1 / 4  # of their tries
# Under the threshold, with either method: most strangers' tries are further, and few of their own.
_FAR_BELOW = 500

_AGAIN = "enrol them again where they speak (`host enroll NAME --replace`)"
_NEW_CODE = "somebody else may have their code: give them another (`host change NAME --new-code`)"
_LACKING = ("missing", "damaged", "other-model", "not-ready", "flash-full")
_HELP = {
    "voice": "Their voice scores low: record more of it where they speak "
    "(`host enroll NAME --more`). For a cold, lend them a visitor's code (`host visitor NAME`)",
    "incomplete": "Their voice fits, but not the phrase: have them say it all, as they enrolled it",
    "wrong-digits": "Have them say the digits in order, in the language that they enrolled in",
    "no-answer": "They say their phrase and stop: have them go on to the digits they hear",
    "no-digits": "The unit asks for digits, and they have none: enrol those (`host enroll NAME`)",
    "silence": "The unit hears nothing: have them speak after the beep, nearer the microphone",
    "too short": "Have them say the whole phrase, with no long pause in it",
    "too long": "Have them say only the phrase, and look for noise at the unit",
    "wrong length": f"Have them say the phrase at the pace that they enrolled with, or {_AGAIN}",
    "new-code": "They press a key where they should speak: tell them to speak after the beep",
    "out-of-hours": "They come outside their group's hours (`host group`)",
    "not-yet": "They come before their first day (`host change NAME --from`)",
    "expired": "Their last day, or their visitor's code, has passed (`host change NAME --until`)",
    "used-up": "Their visitor's code is used up: issue another (`host visitor NAME`)",
    "suspended": "They are suspended: if that is over, resume them (`host change NAME --resume`)",
    "locked-out": "They are locked out: forgive their failures (`host change NAME --resume`)",
    "no-card": "The panel needs a number for them: give them one (`host change NAME --card N`)",
    "no-date": "The unit did not know the time: check its clock's battery, and sync (`host sync`)",
    **dict.fromkeys(_LACKING, "The unit lacks something that they need: sync it (`host sync`)"),
}


@dataclass(frozen=True)
class Struggling:
    name: str
    tries: int
    refused: int
    reason: str  # the commonest
    advice: str


def replayed(site: Site) -> dict[str, int]:
    """Whose code came with a recording in the last `DAYS`, and has not been changed since."""
    return site.log.replays(datetime.now(UTC) - timedelta(days=DAYS))


def on_replays(name: str, refusals: int) -> str:
    return f"A recording of {name} was refused {count(refusals, 'time')}, so {_NEW_CODE}."


def on_phrase_only(site: Site, customers: list[Customer]) -> str:
    """Nothing if there are none, or if no unit would ask them for digits."""
    names = [customer.name for customer in customers if customer.phrase_only]
    asked = [site.config.asks(unit) for unit in site.units.all()] or [site.config.asks()]
    if not (names and any("digits" in parts for parts in asked)):
        return ""
    return (
        f"Phrase only, so a recording may pass for them: {some(names)}. To add digits, "
        "run `host enroll NAME` at a unit, or invite them in the console."
    )


def narrowband(site: Site) -> list[str]:
    """Those whom a door admits, though their takes lack the upper band that it hears."""
    if site.config.method() != "default":
        return []
    doors = (unit for unit in site.units.all() if unit.kind == "door")
    admitted = {customer.name for door in doors for customer in site.units.customers(door)}
    return [name for name in site.voices.narrowband() if name in admitted]


def on_narrowband(names: list[str]) -> str:
    return (
        f"The takes of {some(names)} have a telephone's bandwidth. They work, but takes from a "
        "door would be refused less often (`host enroll NAME --replace --port DOOR`)."
    )


def often_refused(site: Site) -> list[Struggling]:
    """Over the last `DAYS`, of the refusals whose cause still stands. The worst come first."""
    since = datetime.now(UTC) - timedelta(days=DAYS)
    found = []
    for number, (_, accepted) in site.log.refusals(since, _FEWEST_REFUSALS, _SHARE).items():
        if not (customer := site.customers.with_id(number)):
            continue
        refusals = _standing_refusals(site, customer, since)
        tries = accepted + len(refusals)
        if len(refusals) >= max(_FEWEST_REFUSALS, _SHARE * tries):
            [(reason, _)] = Counter(event.reason for event in refusals).most_common(1)
            advice = _HELP[reason]
            if _are_strangers(refusals):
                advice = f"Voices far from theirs have tried it, so {_NEW_CODE}"
            found.append(Struggling(customer.name, tries, len(refusals), reason, advice + "."))
    return sorted(found, key=lambda person: (-person.refused, person.name))


def _are_strangers(refusals: list[Event]) -> bool:
    under = [
        event.threshold - event.score
        for event in refusals
        if event.reason == "voice" and event.score is not None and event.threshold is not None
    ]
    far = sum(margin >= _FAR_BELOW for margin in under)
    return far >= _FEWEST_REFUSALS or (far > 1 and statistics.median(under) >= _FAR_BELOW)


def _standing_refusals(site: Site, customer: Customer, since: datetime) -> list[Event]:
    """Those since their enrolment and their code, less any whose cause has been seen to."""
    state, database = customer.state(times.today(site.config.zone())), site.database
    mended = {
        "suspended": not customer.suspended,
        "locked-out": not customer.locked_out,
        "used-up": not customer.used_up,
        "expired": state != "ended",
        "not-yet": state != "not yet",
        "no-card": customer.card is not None,
        "no-digits": customer.has_digits,
    }
    sql = "SELECT reissued, revision FROM customers WHERE id = ?"
    reissued, revision = next(iter(database.run(sql, customer.id)), (0, 0))
    mended_at: dict[tuple[str, str], int] = {}
    for unit in site.units.all():
        mended_at[unit.name, "out-of-hours"] = database.time_of(max(revision, unit.changed))
        mended_at |= {(unit.name, reason): unit.synced_time or 0 for reason in _LACKING}
    since = max(since, datetime.fromtimestamp(max(customer.enrolled, reissued + 1), UTC))
    return [
        event
        for event in site.log.events(customer, kinds=["refused"], since=since)
        if event.reason in _HELP  # not a lockdown's
        and not mended.get(event.reason)
        and (
            not event.time or event.time.timestamp() >= mended_at.get((event.unit, event.reason), 0)
        )
    ]
