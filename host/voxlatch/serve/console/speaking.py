"""Carries sound between a page's microphone.js and a simulated door."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
from flask import request

from voxlatch_unit import RATE

from ...errors import VoxlatchError
from ...sim.live import LiveDoor, Turn
from ...sim.world import Event
from .pages import Page, field, number

_MOST_BYTES = 2_000_000  # of one request: 20 s at 48 kHz
_WAIT_S, _WAIT_IN_TURN_S = 0.25, 0.04  # for news; the next piece of sound waits so long too

# The door, if it is ready, and whether its work will ask for more speech.
Find = Callable[..., tuple[LiveDoor | None, bool]]


def carry_sound(page: Page, find: Find) -> None:
    @page.action
    def sound(**arguments: Any) -> dict[str, Any]:
        door, busy = find(**arguments)
        return {"busy": busy} | (_exchange(door) if door else {})


def _exchange(door: LiveDoor) -> dict[str, Any]:
    if piece := request.files.get("sound"):
        data = piece.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES or len(data) % 2:
            raise VoxlatchError("That is no piece of sound: load the page again.")
        turn, rate = number(field("turn"), "The turn"), number(field("rate"), "The rate")
        door.hear(turn, field("speaker"), np.frombuffer(data, "<i2"), rate)
    seen = number(field("seen"), "The count") if field("seen") else None
    seen, news, present = door.news(seen, _WAIT_IN_TURN_S if door.turn else _WAIT_S)
    judged = present if present and present.trouble is not None else door.last_turn
    return {
        "seen": seen,
        "news": list(map(_plain, news)),
        "turn": present and {"number": present.number, "say": _to_say(present)},
        "trouble": judged and judged.trouble,
    }


def _plain(event: Event) -> Event:
    if event["event"] != "sound":
        return event
    samples = base64.b64encode(event["samples"].astype("<i2").tobytes()).decode()
    return event | {"samples": samples, "rate": RATE}


def _to_say(turn: Turn) -> str:
    """The prompts in writing, for whoever cannot hear them."""
    digits = " ".join(turn.digits)
    if not digits:
        return "your phrase"
    return f"your phrase, then {digits}" if turn.asks_phrase else digits
