"""One person: their terms, their codes, and their enrolment."""

import io

import soundfile
from flask import Blueprint, abort, g, redirect, render_template, send_file, url_for
from werkzeug import Response

from voxlatch_unit import RATE

from ... import enrolling, slip, times
from ...audio.diagnosis import quality
from ...errors import VoxlatchError
from ...site import Customer
from ...site.audit import CONSENT
from ...sync import room
from ..enrolment import QUIETEST_DB
from . import plot
from .doors import in_hours
from .pages import chosen_units, done, field, note, page, service, site, unit_with
from .people import terms
from .wording import today

pages = Blueprint("person", __name__)
_RULE = "/people/<int(max=9999999999):number>"
_RECENT = 8


def _customer(number: int) -> Customer:
    return site().customers.with_id(number) or abort(404)


@page(pages, _RULE)
def person(number: int) -> str:
    customer, units = _customer(number), site().units.all()
    return render_template(
        "person.html",
        person=customer,
        state=customer.state(today()),
        groups=site().groups.names(),
        units=units,
        online=[unit for unit in units if service().status(unit).link == "online"],
        listed=[unit.id for unit in site().units.listing(customer)],
        admitting=[unit.name for unit in site().units.admitting(customer)],
        points=plot.scores(site(), customer),
        events=site().log.events(customer, last=_RECENT)[::-1],
        consent=next(iter(site().audit.latest(1, 0, customer, CONSENT)), None),
        offer=next((offer for offer in site().offers.all() if offer.customer == number), None),
        takes=[(digits, quality(take)) for digits, take in site().offers.takes(customer)],
        lacking=sorted(site().units.asked_of(customer) - customer.parts),
        enrolment=service().enrolment(customer),
        next_week=in_hours(7 * 24),
    )


@person.action
def save(number: int) -> Response:
    customers, old = site().customers, _customer(number)
    with site().database.transaction():
        places = site().units.listing(old), old.everywhere
        customers.rename(old, field("name"))
        customers.set_terms(old, **terms())
        customers.admit(old, chosen_units(), bool(field("everywhere")))
        new = customers.get(old)
        changes = ["the name"] * (new.name != old.name) + [
            f"the {term.replace('_', ' ')} to {'none' if value is None else value}"
            for term in ("group", "first_day", "last_day")
            if (value := getattr(new, term)) != getattr(old, term)
        ]
        changes += ["the card"] * (new.card != old.card)
        changes += ["the doors"] * ((site().units.listing(new), new.everywhere) != places)
        if changes:
            note(f"Changed {', '.join(changes)}", new)
    return done("Saved.")


@person.action
def suspend(number: int) -> Response:
    site().customers.suspend(customer := _customer(number))
    note("Suspended", customer)
    return done(f"{customer.name} is suspended.{_unreached(customer)}")


@person.action
def resume(number: int) -> Response:
    site().customers.resume(customer := _customer(number))
    note("Resumed, and forgave failed tries", customer)
    return done(f"{customer.name} is not suspended, and their failed tries are forgiven.")


@person.action
def remove(number: int) -> Response:
    note("Removed", customer := _customer(number))  # first, so that the removal erases the name
    site().customers.remove(customer, keep_log=bool(field("keep_log")))
    notice = f"Erased {customer.name}.{_unreached(customer)} Older backups still hold them."
    return done(notice, url_for("people.everybody"))


def _unreached(customer: Customer) -> str:
    holding = site().units.holding(customer.id)
    away = ", ".join(unit.name for unit in holding if service().status(unit).link == "offline")
    return f" They can still get in at {away}, until that is connected." if away else ""


def show_slip(customer: Customer, action: str, lines: list[str], back: str | None = None) -> str:
    """The only page that has a code."""
    note(action, customer)
    back = back or url_for("person.person", number=customer.id)
    warnings = g.get("warnings") or room.warnings(site(), customer)
    return render_template("slip.html", lines=lines, back=back, warnings=warnings)


def _enrolled(number: int) -> Customer:
    if not (customer := _customer(number)).enrolled:
        raise VoxlatchError(f"{customer.name} has no code yet: enrol them first.")
    return customer


@person.action
def show_code(number: int) -> str:
    customer = _enrolled(number)
    return show_slip(customer, "Was shown the code", slip.usual(site(), customer))


@person.action
def new_code(number: int) -> str:
    site().customers.reissue(_enrolled(number))
    customer = _customer(number)
    return show_slip(customer, "Issued a new code", slip.usual(site(), customer))


@person.action
def duress_code(number: int) -> str:
    action = "Was shown the" if _enrolled(number).duress_code else "Issued a"
    site().customers.set_duress(_customer(number), True)
    customer = _customer(number)
    return show_slip(customer, f"{action} duress code", slip.duress(customer))


@person.action
def code_only(number: int) -> str:
    known = _customer(number)
    enrolled = enrolling.enrol(site(), known.name, None, replace=bool(known.enrolled))
    g.warnings, customer = enrolled.warnings, enrolled.customer
    return show_slip(customer, "Issued a code that opens by itself", slip.usual(site(), customer))


def _check_consent(customer: Customer) -> None:
    if not field("consent"):
        raise VoxlatchError(f"A voice is stored only with consent: ask {customer.name} first.")


@person.action
def enrol(number: int) -> Response:
    _check_consent(customer := _customer(number))
    if not field("unit"):
        raise VoxlatchError("No unit is online to record them: connect one.")
    service().enrol(unit_with(field("unit")), customer, g.session.name)
    note(CONSENT, customer)
    return redirect(url_for("person.enrolment", number=number), 303)


@person.action
def invite(number: int) -> str:
    _check_consent(customer := _customer(number))
    until = times.parse_moment(field("until"), site().config.zone())
    with site().database.transaction():
        customer = site().customers.invite_to_enrol(customer, until)
        note(CONSENT, customer)
    return show_slip(customer, "Issued an invitation", slip.invitation(site(), customer))


@person.action
def uninvite(number: int) -> Response:
    site().customers.uninvite(customer := _customer(number))
    note("Cancelled the invitation", customer)
    return done("The invitation is cancelled.")


def _check_offer(customer: Customer) -> None:
    """Check that these are the takes that the manager listened to, and not newer ones."""
    if (customer.id, field("key")) not in [(o.customer, str(o.time)) for o in site().offers.all()]:
        raise VoxlatchError("Those takes have been dealt with or replaced: look again.")


@person.action
def approve(number: int) -> str:
    _check_offer(known := _customer(number))
    offered = site().offers.takes(known)
    takes = [said.samples for said in offered if not said.digits] or None
    digits = [said for said in offered if said.digits] or None
    again = bool(known.enrolled)
    enrolled = enrolling.enrol(site(), known.name, takes, replace=again, digits=digits)
    g.warnings, customer = enrolled.warnings, enrolled.customer
    action = "Approved the voice, and was shown the code"
    return show_slip(customer, action, slip.usual(site(), customer))


@person.action
def reject(number: int) -> Response:
    _check_offer(customer := _customer(number))
    site().offers.drop(customer)
    note("Rejected the voice", customer)
    return done("The takes are erased.")


@page(pages, _RULE + "/takes/<int:index>")
def take(number: int, index: int) -> Response:
    """Serves a take, but only one that waits for approval."""
    takes = site().offers.takes(_customer(number))[index:] or abort(404)
    soundfile.write(file := io.BytesIO(), takes[0].samples, RATE, format="WAV")
    return send_file(io.BytesIO(file.getvalue()), "audio/wav")


@page(pages, _RULE + "/enrolment")
def enrolment(number: int) -> str:
    customer = _customer(number)
    running = service().enrolment(customer) or abort(404)
    return render_template("enrolment.html", person=customer, run=running, quietest=QUIETEST_DB)


@enrolment.action
def stop(number: int) -> Response:
    (service().enrolment(_customer(number)) or abort(404)).cancelled = True
    return done("It stops after this take.")


enrolment.action(show_code)
