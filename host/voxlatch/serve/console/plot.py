"""Places a customer's scores, and the threshold that each was held to, on a plot."""

from dataclasses import dataclass

from ...site import Customer, Site
from ...site.log import Event

_TRIES = 60
_MARGIN = 8  # percent


@dataclass(frozen=True)
class Point:
    event: Event
    x: float  # percent from the left
    y: float  # and from the top
    threshold_y: float
    half_step: float


def scores(site: Site, customer: Customer) -> list[Point]:
    """Their latest tries, oldest first."""
    events = site.log.events(customer, kinds=["accepted", "refused"], last=_TRIES)
    tries = [
        (event, event.score, event.threshold)
        for event in events
        if event.score is not None and event.threshold is not None
        if event.reason in ("", "voice")  # other tries were not scored against their voice
    ]
    values = [value for _, *pair in tries for value in pair]
    low, high = min(values, default=0), max(values, default=0)

    def y(value: int) -> float:
        return round(_MARGIN + (100 - 2 * _MARGIN) * (high - value) / (high - low or 1), 1)

    half = 50 / (len(tries) or 1)
    return [
        Point(event, round((2 * n + 1) * half, 2), y(score), y(threshold), round(half, 2))
        for n, (event, score, threshold) in enumerate(tries)
    ]
