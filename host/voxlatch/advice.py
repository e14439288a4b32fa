"""Finds the people whom the log shows to be often refused, and says what would help each."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from .site import Site
from .text import count

DAYS = 30
_FEWEST_REFUSALS = 3
_SHARE = 1 / 4  # of their tries

_AGAIN = "enrol them again where they speak, with `host enroll NAME --replace`"
_SYNC = "run `host sync`"
_HELP = {
    "voice": "Their voice scores low: add takes where they speak, with `host enroll NAME --more`. "
    "For a cold, `host visitor NAME` lends a code",
    "wrong-digits": "Have them say the five digits in order, in the language that they enrolled in",
    "no-digits": "The unit lacks their digits: add them with `host enroll NAME`, or sync",
    "silence": "The unit hears nothing: have them speak after the beep, nearer the microphone",
    "too short": "Have them say the whole phrase, with no long pause in it",
    "too long": "Have them say only the phrase, and look for noise at the unit",
    "wrong length": f"Have them say the phrase at the pace that they enrolled with, or {_AGAIN}",
    "new-code": "They press a key where they should speak: tell them to speak after the beep",
    "out-of-hours": "They come outside their group's hours: see `host group`",
    "not-yet": "They come before their first day: see `host change NAME --from`",
    "expired": "Their time has run out: see `host change NAME --until`, or `host visitor`",
    "used-up": "Their code is used up: give them another with `host visitor NAME`",
    "suspended": "They are suspended: if that is over, run `host change NAME --resume`",
    "locked-out": "They are locked out: run `host change NAME --resume`",
    "no-card": "The panel needs a number for them: run `host change NAME --card N`",
    "no-date": f"The unit does not know the time: {_SYNC}, and check its clock's battery",
    **dict.fromkeys(
        ("missing", "damaged", "other-model", "not-ready", "flash-full"),
        f"The unit lacks something that they need: {_SYNC}",
    ),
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


def on_replays(name: str, times: int) -> str:
    return (
        f"A recording of {name} was refused {count(times, 'time')}, so somebody else may have "
        "their code: give them another with `host change NAME --new-code`, and sync."
    )


def often_refused(site: Site) -> list[Struggling]:
    """Over the last `DAYS`, and since each was last enrolled. The worst come first."""
    since = datetime.now(UTC) - timedelta(days=DAYS)
    found = []
    for number, (reasons, accepted) in site.log.refusals(since, _FEWEST_REFUSALS, _SHARE).items():
        refusals = Counter({r: n for r, n in reasons.items() if r in _HELP})  # not a lockdown's
        tries = accepted + refusals.total()
        often = refusals.total() >= max(_FEWEST_REFUSALS, _SHARE * tries)
        if often and (customer := site.customers.with_id(number)):
            [(reason, _)] = refusals.most_common(1)
            advice = _HELP[reason] + "."
            found.append(Struggling(customer.name, tries, refusals.total(), reason, advice))
    return sorted(found, key=lambda person: (-person.refused, person.name))
