"""The whole job on a simulated unit, with synthetic voices, in a throw-away site."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import audio
from .link import connect
from .sim import Simulator
from .site import Site
from .sync import collect_log, sync

VOICES = Path(__file__).with_name("demo_voices")
_NAME = "Demo customer"
_VISITS = {
    "customer": ["customer-6"],
    "impostor": ["impostor-1"] * 3,
    "eavesdropper": ["customer-6"] * 2,  # the code's fifth failure in a row ends the visit
}

Step = tuple[dict[str, Any], str]  # for a program, and for a person


def demo(kind: str) -> Iterator[Step]:
    """Play the demo, and report each step."""
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site, Simulator(kind) as sim:
        yield (
            {"event": "ready", "port": sim.port},
            f"A simulated {kind} unit is running the firmware on {sim.port}.\n"
            "The voices are synthetic, so this shows the workings and not the accuracy.\n",
        )
        takes = [audio.read(VOICES / f"customer-{number}.flac") for number in range(1, 6)]
        customer, _ = site.customers.enrol(_NAME, takes)
        yield (
            {"event": "enrolled", "name": customer.name, "code": customer.code},
            f"Enrolled a customer from {len(takes)} takes. Their code is {customer.code}.",
        )
        if kind == "line":
            site.config.set({"action": "transfer", "transfer_to": "201"})
        with connect(site, sim.port, pair=True) as unit:
            sync(site, unit)
            yield {"event": "flashed"}, "Flashed the reference, and checked it by its hash."
            for who, recordings in _VISITS.items():
                yield from _visit(sim, kind, who, customer.code, recordings)
            yield {"event": "log"}, "\nThe unit's log:"
            for event in collect_log(site, unit):
                if event.score is not None:
                    why = " as a replay" if event.reason == "replay" else ""
                    yield (
                        {"event": "logged", "verdict": event.event, "score": event.score}
                        | {"reason": event.reason},
                        f"  {event.event}{why}, with a score of {event.score}",
                    )


def _visit(sim: Simulator, kind: str, who: str, code: str, recordings: list[str]) -> Iterator[Step]:
    arrives = "comes to the door" if kind == "door" else "calls"
    yield {"event": "visit", "who": who}, f"\nThe {who} {arrives}, and keys the customer's code."
    if who == "eavesdropper":
        yield {"event": "replay"}, "  They play a recording of what the customer has just said."
    script = [f"keys {code}#"] if kind == "door" else ["ring", f"tones {code}#"]
    seen = len(sim.events)
    for line in script + [f"say {VOICES / name}.flac" for name in recordings] + ["wait 6"]:
        sim.do(line)
    sim.settle()
    for event in sim.events[seen:]:
        if text := _narrate(event):
            yield event, f"  {text}"


def _narrate(event: dict[str, Any]) -> str:
    match event:
        case {"event": "prompt", "name": name} if name != "beep":
            return f"prompt: {name}"
        case {"event": "decision", "accepted": accepted}:
            return "ACCEPTED" if accepted else "REJECTED"
        case {"event": "relay", "on": on}:
            return "the strike opens" if on else "the strike locks"
        case {"event": "hook", "off": off}:
            return "off hook" if off else "on hook"
        case {"event": "dial", "digits": digits}:
            return f"transfers the call to {digits}"
    return ""
