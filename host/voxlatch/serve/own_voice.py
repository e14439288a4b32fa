"""The demo's first page: a newcomer enrols at a simulated door, and tries it."""

import threading
from dataclasses import replace

from flask import Blueprint, g, render_template
from markupsafe import Markup
from werkzeug import Response

from voxlatch_unit.drivers import KEYS

from ..errors import VoxlatchError
from ..sim.live import LiveDoor
from ..site import Customer
from ..site.log import Event
from ..speech import Decision
from ..verification import picture
from ..verification.explaining import Answer, explained
from .console.pages import changed, field, page, service, site
from .console.speaking import carry_sound
from .enrolment import Enrolment

RULE, DOOR = "/voice", "Your door"
# It does not adapt, so that the site's reference is the one that each picture should show.
SETTINGS = {"admit": "listed", "adapt": "off"}
_NAME = "You"


def add_page(pages: Blueprint, door: LiveDoor) -> None:
    pictures = _Pictures(door)

    @page(pages, RULE)
    def own_voice() -> str:
        you, unit = site().customers.find(_NAME), site().units.get(DOOR)
        tries = site().log.events(unit=unit, kinds=["accepted", "refused"], last=1)
        last = tries[0] if tries and you and you.has_voice else None
        return render_template(
            "own_voice.html",
            you=you,
            run=_enrolment(),
            keys=KEYS,
            unit=unit,
            status=service().status(unit),
            last=last,
            picture=last and pictures.of(last, you if last.name == _NAME else None),
        )

    @own_voice.action
    def enrol() -> Response:
        you = site().customers.find(_NAME) or site().customers.add(_NAME, group=None)
        service().enrol(site().units.get(DOOR), you, g.session.name)
        pictures.forget()
        return Response(status=204)

    @own_voice.action
    def stop() -> Response:
        if running := _enrolment():
            running.cancelled = True
        return Response(status=204)

    @own_voice.action
    def press() -> Response:
        if len(field("key")) != 1 or field("key") not in KEYS:
            raise VoxlatchError("The keypad has no such key.")
        if not _enrolling():
            door.press(field("key"))
        return Response(status=204)

    @own_voice.action
    def forgive() -> Response:
        return changed(site().customers.pardon(_NAME))

    @own_voice.action
    def erase() -> Response:
        pictures.forget()
        change = site().customers.remove(site().customers.get(_NAME))
        return changed(replace(change, text="Your voice is erased."))

    carry_sound(own_voice, lambda: (door, _enrolling()))


def _enrolment() -> Enrolment | None:
    you = site().customers.find(_NAME)
    return service().enrolment(you) if you else None


def _enrolling() -> bool:
    return bool((running := _enrolment()) and not running.finished)


class _Pictures:
    """Keeps that of the last try, since its page is drawn again at every change."""

    def __init__(self, door: LiveDoor) -> None:
        self._door = door
        self._lock = threading.Lock()
        self._last: tuple[object, Markup] = None, Markup()

    def of(self, event: Event, customer: Customer | None) -> Markup:
        """The verdict, the score and the threshold are the unit's own, from its log."""
        with self._lock:
            turns = self._door.last_try
            key = event, [turn.number for turn in turns]
            if not turns or event.reason == "new-code":
                return Markup()
            if key != self._last[0]:
                accepted = event.event == "accepted"
                decision = Decision(accepted, event.score, event.threshold or 0, event.reason)
                title = f"The try at {event.time:%H:%M:%S}" if event.time else "The last try"
                answers = [Answer(t.samples(), t.digits, t.asks_phrase) for t in turns]
                drawn = explained(site(), customer, answers, decision, title)
                self._last = key, Markup(picture.svg([drawn]))
            return self._last[1]

    def forget(self) -> None:
        with self._lock:
            self._door.forget()
            self._last = None, Markup()
