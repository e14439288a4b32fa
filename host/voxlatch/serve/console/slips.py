"""The only page that has a code. Loading it again shows the same code, and issues none."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Literal

from flask import Blueprint, abort, current_app, g, redirect, render_template, url_for
from werkzeug import Response

from ... import slip as texts
from ...errors import VoxlatchError
from ...site import Customer
from ...sync import capacity
from ...sync.delivery import deliver
from .pages import page, site

pages = Blueprint("slips", __name__)
_SHOWN_S = 900

Kind = Literal["code", "duress code", "visitor's code", "invitation"]


@dataclass(frozen=True)
class _Slip:
    session: str
    customer: int
    kind: Kind
    code: str | None = field(repr=False)
    back: str
    warnings: list[str]
    ends: float


def _code(customer: Customer, kind: Kind) -> str | None:
    own = {"code": customer.code, "duress code": customer.duress_code}
    return own.get(kind, customer.visitor_code)


def _lines(customer: Customer, kind: Kind) -> list[str]:
    if kind == "duress code":
        return texts.duress(customer)
    if kind == "invitation":
        return texts.invitation(site(), customer)
    return texts.usual(site(), customer, visit=kind != "code")


def show_slip(
    customer: Customer, kind: Kind, warnings: list[str] | None = None, back: str | None = None
) -> Response:
    """Go to a slip of that code of theirs, and note who saw it."""
    customer, slips = site().customers.get(customer), current_app.extensions["slips"]
    _lines(customer, kind)  # which may refuse
    site().audit.note(g.session.name, f"Was shown the {kind}", customer)
    deliver(site(), customer)
    for key, old in slips.copy().items():
        if old.ends < time.time():
            slips.pop(key, None)
    slips[key := secrets.token_urlsafe()] = _Slip(
        *(g.session.csrf, customer.id, kind, _code(customer, kind)),
        back or url_for("person.person", number=customer.id),
        warnings or capacity.warnings(site(), customer),
        time.time() + _SHOWN_S,
    )
    return redirect(url_for("slips.slip", key=key), 303)


@page(pages, "/slips/<key>", anybody=True)
def slip(key: str) -> str:
    shown = current_app.extensions["slips"].get(key)
    if not shown or shown.session != g.session.csrf or shown.ends < time.time():
        abort(404)
    customer = site().customers.with_id(shown.customer) or abort(404)
    try:
        if _code(customer, shown.kind) != shown.code:
            raise VoxlatchError(f"That {shown.kind} has since been replaced or cancelled.")
        report = site().doors.report(customer, visit=shown.kind in ("visitor's code", "invitation"))
        lines, warnings = _lines(customer, shown.kind), shown.warnings + report.warnings
    except VoxlatchError as error:
        lines, warnings = [], [str(error)]
    return render_template("slip.html", lines=lines, warnings=warnings, back=shown.back)
