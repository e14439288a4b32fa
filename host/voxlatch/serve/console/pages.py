"""What every page shares. A page shows itself on GET, and its forms post back to it."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from flask import Blueprint, abort, current_app, g, redirect, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug import Response

from ...errors import VoxlatchError
from ...site import Customer, Done, Site, UnitRecord
from ...site.accounts import MANAGER
from ...sync.delivery import deliver
from ..service import Service
from ..sitting import Sittings
from .forms import Caution, begin_form, ticked, typed

PAGE_SIZE = 50
ALARMS_READER = "console"
_ALARMS_SHOWN = 5

View = Callable[..., ResponseReturnValue]


class Page:
    """A page. It and its actions are for managers, unless marked for `anybody` signed in."""

    def __init__(self, pages: Blueprint, rule: str, show: View, anybody: bool) -> None:
        self._views: dict[str | None, tuple[View, bool]] = {None: (show, anybody)}
        pages.add_url_rule(rule, show.__name__, self._serve, methods=["GET", "POST"])

    def action(self, view: View, anybody: bool = False) -> View:
        """Registers the handler for forms whose `do` field is the function's name."""
        self._views[view.__name__] = view, anybody
        return view

    def action_for_anybody(self, view: View) -> View:
        return self.action(view, anybody=True)

    def _run(self, name: str | None, arguments: dict[str, Any]) -> ResponseReturnValue:
        view, anybody = self._views.get(name) or abort(400, "The form asks for nothing known.")
        if not (anybody or is_manager()):
            abort(403, "Only a manager can do that.")
        return view(**arguments)

    def _serve(self, **arguments: Any) -> ResponseReturnValue:
        if request.method != "POST":
            return self._run(None, arguments)
        try:
            return current_app.extensions["once"].run(lambda: self._run(field("do"), arguments))
        except VoxlatchError as error:
            g.error = error
            response = current_app.make_response(self._run(None, arguments))
            response.status_code = 422
            return response


def page(pages: Blueprint, rule: str, anybody: bool = False) -> Callable[[View], Page]:
    return lambda show: Page(pages, rule, show, anybody)


def site() -> Site:
    if "site" not in g:
        g.site = Site(service().folder)
    if g.get("session"):
        g.site.audit.who = g.session.name
    return g.site


def service() -> Service:
    return current_app.extensions["service"]


def sittings() -> Sittings:
    return current_app.extensions["sittings"]


def is_manager() -> bool:
    return g.session.role == MANAGER


def fingerprint() -> str:
    database, log = site().database, site().log
    newest = log.newest(), database.revision(), database.value("SELECT max(id) FROM audit")
    confirmed = *site().units.all(), database.value("SELECT count(*) FROM refusals")
    under_way = service().fingerprint(), sittings().progress
    return str(hash((*under_way, log.mark(ALARMS_READER), *newest, *confirmed)))


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def number(text: str, what: str) -> int:
    if not (text.isdecimal() and len(text) < 12):
        raise VoxlatchError(f"{what} must be a whole number, and {text or 'nothing'} is not.")
    return int(text)


def skipped() -> int:
    """How many rows the pages before this one have."""
    return PAGE_SIZE * (max(1, number(request.args.get("page", "1"), "The page")) - 1)


def unit_with(text: str) -> UnitRecord:
    if not (unit := site().units.with_id(number(text, "The unit"))):
        raise VoxlatchError("That unit is no longer the site's: choose another.")
    return unit


def chosen_units() -> list[UnitRecord]:
    return [unit_with(text) for text in request.form.getlist("at")]


def note(action: str, customer: Customer | None = None) -> None:
    site().audit.note(g.session.name, action, customer)


def done(notice: str, then: str | None = None) -> Response:
    """Redirect, to this page unless another is given, and show the message there."""
    g.session.notices.append(notice)
    return redirect(then or here(), 303)


def changed(change: Done | str, then: str | None = None) -> Response:
    """The same for a change to the site, with which units have it and which do not."""
    change = Done(change) if isinstance(change, str) else change
    deliver(site(), change)
    report = site().doors.report(change)
    response = done(f"{change.text} {report.text}".strip(), then)
    caution(*change.warnings, *report.warnings)
    return response


def caution(*warnings: str) -> None:
    g.session.notices += map(Caution, warnings)


def download(name: str, write: Callable[[Path], object]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, name))
        data = io.BytesIO(Path(folder, name).read_bytes())
    return send_file(data, as_attachment=True, download_name=name)


# For the templates.


def here(**changes: Any) -> str:
    query = {key: value for key, value in (request.args.to_dict() | changes).items() if value}
    return quote(request.path) + (f"?{urlencode(query)}" if query else "")


def take_notices() -> list[tuple[str, str]]:
    """Each with its tone."""
    if "X-Seen" in request.headers:  # nobody reads that copy of the page
        return []
    notices, g.session.notices = g.session.notices, []
    return [(notice, "warn" if isinstance(notice, Caution) else "good") for notice in notices]


def new_alarms() -> list:
    """Newest first, with one more than is shown if there are more."""
    return site().log.unread_alarms(ALARMS_READER, _ALARMS_SHOWN + 1, "DESC")


_HELPERS: tuple[Callable, ...] = (
    here,
    begin_form,
    typed,
    ticked,
    take_notices,
    new_alarms,
    is_manager,
)
HELPERS = {helper.__name__: helper for helper in _HELPERS} | {"ALARMS_SHOWN": _ALARMS_SHOWN}
