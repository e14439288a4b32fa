"""The whole job on a simulated unit, with synthetic voices, in a throw-away site."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import audio, digit_folders
from .link import connect
from .sim import Simulator
from .site import Site
from .speech.digits import Said
from .sync import collect_log, sync

VOICES = Path(__file__).with_name("demo_voices")
_NAME = "Demo customer"
_TAKES = 5
_CUSTOMER = f"answer {VOICES / 'customer-digits'} after {VOICES / 'customer-6.flac'}"
_IMPOSTOR = f"answer {VOICES / 'impostor-digits'} after {VOICES / 'impostor-1.flac'}"
_OWN_DIGITS = f"answer {VOICES / 'impostor-digits'}"
_UNHEARD, _HEARD = (f"say {VOICES / f'customer-{number}.flac'}" for number in (7, 6))
# A try that fails has two answers, and the code's fifth failure in a row ends a visit.
_VISITS = {
    "customer": ("They say their phrase, and then the digits.", [_CUSTOMER]),
    "impostor": ("They know the phrase, and say it all in their own voice.", [_IMPOSTOR] * 6),
    "eavesdropper": (
        "They play a recording of the phrase that no unit has heard, and say the digits\n"
        "  themselves. Then they try a recording of the customer's visit.",
        [_UNHEARD, _OWN_DIGITS, _HEARD, _OWN_DIGITS],
    ),
}
_REASONS = {"replay": " as a replay", "no-answer": " for lack of the digits"}

Step = tuple[dict[str, Any], str]  # for a program, and for a person


def enrolled_digits() -> list[Said]:
    """The customer's, but for the last take of each, with which they answer."""
    found = digit_folders.takes_in(VOICES / "customer-digits")
    return [Said(d, audio.read(file)) for d, files in found.items() for file in files[:-1]]


def demo(kind: str) -> Iterator[Step]:
    """Play the demo, and report each step."""
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site, Simulator(kind) as sim:
        yield (
            {"event": "ready", "port": sim.port},
            f"A simulated {kind} unit is running the firmware on {sim.port}.\n"
            "The voices are synthetic, so this shows the workings and not the accuracy.\n",
        )
        takes = [audio.read(VOICES / f"customer-{number}.flac") for number in range(1, _TAKES + 1)]
        customer, _ = site.customers.enrol(_NAME, takes, digits=enrolled_digits())
        yield (
            {"event": "enrolled", "name": customer.name, "code": customer.code},
            f"Enrolled a customer's phrase and digits. Their code is {customer.code}.",
        )
        if kind == "line":
            site.config.set({"action": "transfer", "transfer_to": "201"})
        with connect(site, sim.port, pair=True) as unit:
            sync(site, unit)
            yield {"event": "flashed"}, "Flashed the reference, and checked it by its hash."
            for who in _VISITS:
                yield from _visit(sim, kind, who, customer.code)
            yield {"event": "log"}, "\nThe unit's log:"
            for event in collect_log(site, unit):
                if event.event in ("accepted", "refused"):
                    score = "" if event.score is None else f", with a score of {event.score}"
                    yield (
                        {"event": "logged", "verdict": event.event, "score": event.score}
                        | {"reason": event.reason},
                        f"  {event.event}{_REASONS.get(event.reason, '')}{score}",
                    )


def _visit(sim: Simulator, kind: str, who: str, code: str) -> Iterator[Step]:
    arrives = "comes to the door" if kind == "door" else "calls"
    yield {"event": "visit", "who": who}, f"\nThe {who} {arrives}, and keys the customer's code."
    what, answers = _VISITS[who]
    yield {"event": "replay" if who == "eavesdropper" else "speaker"}, f"  {what}"
    script = [f"keys {code}#"] if kind == "door" else ["ring", f"tones {code}#"]
    seen = len(sim.events)
    for line in [*script, *answers, "wait 6"]:
        sim.do(line)
    sim.settle()
    for event in sim.events[seen:]:
        if text := _narrate(event):
            yield event, f"  {text}"


def _narrate(event: dict[str, Any]) -> str:
    match event:
        case {"event": "prompt", "name": name} if not name.startswith(("beep", "digit-")):
            return f"prompt: {name}"
        case {"event": "challenge", "digits": digits}:
            return f"digits: {' '.join(digits)}"
        case {"event": "decision", "accepted": accepted}:
            return "ACCEPTED" if accepted else "REJECTED"
        case {"event": "relay", "on": on}:
            return "the strike opens" if on else "the strike locks"
        case {"event": "hook", "off": off}:
            return "off hook" if off else "on hook"
        case {"event": "dial", "digits": digits}:
            return f"transfers the call to {digits}"
    return ""
