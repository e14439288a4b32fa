"""One person: their terms, their codes, and their enrolment."""

import io

from flask import Blueprint, abort, g, redirect, render_template, send_file, url_for
from werkzeug import Response

from ... import audio, enrolling, times
from ...audio.diagnosis import quality
from ...errors import VoxlatchError
from ...site import Customer, Done
from ...site.audit import CONSENT
from ..enrolment import QUIETEST_DB
from . import plot
from .doors import in_hours
from .forms import edited
from .pages import changed, chosen_units, done, field, page, service, site, unit_with
from .pages import number as whole_number
from .people import terms
from .slips import show_slip
from .wording import today

pages = Blueprint("person", __name__)
_RULE = "/people/<int(max=9999999999):number>"
_RECENT = 8
_LABELS = {"from": "the first day", "until": "the last day", "at": "the list of doors"}


def _customer(number: int) -> Customer:
    return site().customers.with_id(number) or abort(404)


def _details(customer: Customer) -> dict[str, str]:
    """What the form's fields hold."""
    last = customer.last_day
    if customer.visitor and customer.visitor_ends:
        last = times.local(customer.visitor_ends - 1, site().config.zone()).date()
    values = {
        "name": customer.name,
        "group": customer.group or "none",
        "card": customer.card,
        "from": customer.first_day,
        "until": last,
        "everywhere": "yes" * customer.everywhere,
        "at": ",".join(str(unit.id) for unit in site().units.listing(customer)),
    }
    return {name: "" if value is None else str(value) for name, value in values.items()}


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
        details=_details(customer),
        report=site().doors.report(customer),
        points=plot.scores(site(), customer),
        events=site().log.events(customer, last=_RECENT)[::-1],
        consent=next(iter(site().audit.latest(1, 0, customer, CONSENT)), None),
        offer=next((offer for offer in site().offers.all() if offer.customer == number), None),
        takes=[(digits, quality(take)) for digits, take in site().offers.takes(customer)],
        lacking=sorted(
            {
                part
                for unit in site().units.admitting(customer)
                for part in site().config.needs(unit)
            }
            - customer.parts
        ),
        add_digits=customer.phrase_only and site().units.invited_for(customer) == {"digits"},
        enrolment=service().enrolment(customer),
        next_week=in_hours(7 * 24),
    )


@person.action
def save(number: int) -> Response:
    customers, changes = site().customers, []
    with site().database.transaction():
        customer = _customer(number)
        fields = edited(_details(customer), lambda name: _LABELS.get(name, f"the {name}"))
        if "name" in fields:
            changes.append(customers.rename(customer, field("name")))
        if new_terms := terms(fields):
            changes.append(customers.set_terms(customer, **new_terms))
        if fields & {"at", "everywhere"}:
            at = chosen_units() if "at" in fields else site().units.listing(customer)
            everywhere = customer.everywhere != ("everywhere" in fields)
            changes.append(customers.admit(customer, at, everywhere))
    if not changes:
        return done("Nothing was changed.")
    warnings = [warning for change in changes for warning in change.warnings]
    return changed(Done(" ".join(change.text for change in changes), number, warnings))


@person.action
def suspend(number: int) -> Response:
    return changed(site().customers.suspend(_customer(number)))


@person.action
def resume(number: int) -> Response:
    return changed(site().customers.resume(_customer(number)))


@person.action
def forgive(number: int) -> Response:
    return changed(site().customers.pardon(_customer(number)))


@person.action
def remove(number: int) -> Response:
    change = site().customers.remove(_customer(number), keep_log=bool(field("keep_log")))
    return changed(change, url_for("people.everybody"))


def _enrolled(number: int) -> Customer:
    if not (customer := _customer(number)).enrolled:
        raise VoxlatchError(f"{customer.name} has no code yet: enrol them first.")
    return customer


@person.action
def show_code(number: int) -> Response:
    return show_slip(_enrolled(number), "code")


@person.action
def new_code(number: int) -> Response:
    change = site().customers.reissue(customer := _enrolled(number))
    return show_slip(customer, "code", [*change.warnings])


@person.action
def duress_code(number: int) -> Response:
    if not (customer := _enrolled(number)).duress_code:
        site().customers.set_duress(customer, True)
    return show_slip(customer, "duress code")


@person.action
def remove_duress_code(number: int) -> Response:
    return changed(site().customers.set_duress(_customer(number), False))


@person.action
def code_only(number: int) -> Response:
    known = _customer(number)
    enrolled = enrolling.enrol(site(), known, None, replace=bool(known.enrolled))
    return show_slip(known, "code", enrolled.warnings)


def _check_consent(customer: Customer) -> None:
    if not field("consent"):
        raise VoxlatchError(f"A voice is stored only with consent: ask {customer.name} first.")


@person.action
def enrol(number: int) -> Response:
    _check_consent(customer := _customer(number))
    if not field("unit"):
        raise VoxlatchError("No unit is online to record them: connect one.")
    service().enrol(unit_with(field("unit")), customer, g.session.name)
    return redirect(url_for("person.enrolment", number=number), 303)


@person.action
def invite(number: int) -> Response:
    _check_consent(customer := _customer(number))
    until = times.parse_moment(field("until"), site().config.zone())
    return show_slip(site().customers.invite_to_enrol(customer, until), "invitation")


@person.action
def uninvite(number: int) -> Response:
    return changed(site().customers.uninvite(_customer(number)))


@person.action
def approve(number: int) -> Response:
    enrolled = enrolling.approve(site(), _customer(number), whole_number(field("key"), "The offer"))
    return show_slip(enrolled.customer, "code", enrolled.warnings)


@person.action
def reject(number: int) -> Response:
    offered_at = whole_number(field("key"), "The offer")
    return done(enrolling.reject(site(), _customer(number), offered_at).text)


@page(pages, _RULE + "/takes/<int:index>")
def take(number: int, index: int) -> Response:
    """Serves a take, but only one that waits for approval."""
    takes = site().offers.takes(_customer(number))[index:] or abort(404)
    audio.write(file := io.BytesIO(), takes[0].samples)
    return send_file(io.BytesIO(file.getvalue()), "audio/wav")


@page(pages, _RULE + "/enrolment")
def enrolment(number: int) -> str:
    customer = _customer(number)
    running = service().enrolment(customer) or abort(404)
    return render_template("enrolment.html", person=customer, run=running, quietest=QUIETEST_DB)


@enrolment.action
def stop(number: int) -> Response:
    (service().enrolment(_customer(number)) or abort(404)).cancelled = True
    return done("It is stopping.")


enrolment.action(show_code)
