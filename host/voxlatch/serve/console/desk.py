"""Enrolling somebody through the microphone of the manager's own computer."""

import json
from functools import partial
from importlib.resources import files
from pathlib import Path

from flask import Blueprint, abort, g, render_template
from werkzeug import Response

from ... import enrolling
from ...errors import VoxlatchError
from ...link import Unit
from ...sim.live import LiveDoor
from ...site import Customer, Site
from ...site.audit import CONSENT
from ..sitting import Sitting
from .pages import field, page, site, sittings
from .slips import show_slip
from .speaking import carry_sound

pages = Blueprint("desk", __name__)
_RULE = "/people/<int(max=9999999999):number>/desk"
_OF_THE_DIALOGUE = ("method", "challenge", "prompt.")
COST_FILE = "desk_cost.json"  # which `tools.other_microphone` measures


def _customer(number: int) -> Customer:
    return site().customers.with_id(number) or abort(404)


def _sitting(number: int) -> Sitting | None:
    return sittings().find(g.session.csrf, number)


@page(pages, _RULE)
def desk(number: int) -> str:
    return render_template(
        "desk.html",
        person=_customer(number),
        run=_sitting(number),
        cost=json.loads(files(__package__).joinpath(COST_FILE).read_text()),
    )


@desk.action
def begin(number: int) -> Response:
    customer, config = _customer(number), site().config
    if not field("consent"):
        raise VoxlatchError(f"A voice is stored only with consent: ask {customer.name} first.")
    site().audit.note(g.session.name, CONSENT, customer)
    settings = {n: value for n, value in config.values().items() if n.startswith(_OF_THE_DIALOGUE)}
    work = partial(_enrol, site().folder, customer, g.session.name)
    sittings().begin(g.session.csrf, number, lambda: Sitting(work, settings))
    return Response(status=204)


def _enrol(
    folder: Path, customer: Customer, by: str, own: Site, unit: Unit, progress: enrolling.Progress
) -> enrolling.Enrolled:
    with Site(folder) as real:
        real.audit.who = by
        parts = real.units.asked_of(customer) or real.config.asks()
        with enrolling.recorded(own, unit, parts, progress) as (takes, digits):
            progress.tell("Learning the voice…")
            customer = real.customers.get(customer)
            again = bool(customer.enrolled)
            return enrolling.enrol(real, customer, takes, replace=again, digits=digits)


@desk.action
def stop(number: int) -> Response:
    (_sitting(number) or abort(404)).cancel()
    return Response(status=204)


@desk.action
def show_code(number: int) -> Response:
    if not (customer := _customer(number)).enrolled:
        raise VoxlatchError(f"{customer.name} has no code yet: enrol them first.")
    return show_slip(customer, "code")


def _door(number: int) -> tuple[LiveDoor | None, bool]:
    sitting = _sitting(number)
    return (sitting.door, not sitting.finished) if sitting else (None, False)


carry_sound(desk, _door)
