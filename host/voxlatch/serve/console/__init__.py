"""The console: pages that are thin over the API, with no build step and nothing from elsewhere."""

import secrets

from flask import Blueprint, Flask, Response, g, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from ...errors import VoxlatchError
from ...people.sheets import MOST_BYTES
from ..service import Service
from ..sitting import Sittings
from . import (
    accounts,
    backups,
    desk,
    doors,
    first_run,
    groups,
    importing,
    log,
    people,
    person,
    settings,
    signing_in,
    slips,
    visitors,
    wording,
)
from .forms import Once
from .pages import HELPERS, fingerprint

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self)",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_ROOM_FOR_FIELDS = 100_000
_EXPLANATIONS = {
    404: "There is no such page. What it showed may have been removed.",
    413: f"That is too large: a file may have {MOST_BYTES // 1_000_000} MB at most.",
    500: "Voxlatch failed unexpectedly. What `host serve` printed says why: please report it.",
}


def create(service: Service, tls: bool, extra: Blueprint | None = None) -> tuple[Flask, str]:
    """The application, and a token that signs in once."""
    app = Flask(__name__)
    gate = signing_in.Gate(tls)
    app.extensions |= {"service": service, "gate": gate, "once": Once(), "slips": {}}
    app.extensions["sittings"] = Sittings()
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES + _ROOM_FOR_FIELDS
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals |= HELPERS | {"is_demo": bool(extra and extra.name == "demo")}
    app.jinja_env.globals |= first_run.HELPERS
    app.jinja_env.filters |= wording.FILTERS
    app.jinja_env.tests["verdict"] = lambda line: line.startswith(" ")  # of an enrolment's lines
    for module in (
        *(signing_in, doors, people, person, importing, visitors, groups, log),
        *(desk, slips, settings, accounts, backups),
    ):
        app.register_blueprint(module.pages)
    if extra:
        app.register_blueprint(extra)
    app.before_request(gate.check)
    app.before_request(_unchanged)
    app.after_request(_add_headers)
    app.teardown_request(_close_site)
    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(VoxlatchError, _explain)
    return app, gate.token


def _unchanged() -> Response | None:
    """Answer cheaply, since an open page polls for changes several times a second."""
    if g.session:
        seen = request.headers.get("X-Seen", "")
        # A page keeps its `once` as it is brought up to date, so that its forms stay the same.
        g.once = seen.partition(" ")[2] or secrets.token_urlsafe(12)
        streaming = request.form.get("do") == "sound"  # which is no page, and comes oftener still
        g.fingerprint = f"{0 if streaming else fingerprint()} {g.once}"
        if seen == g.fingerprint:
            return Response(status=204)
    return None


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _close_site(_: BaseException | None) -> None:
    if "site" in g:
        g.site.close()


def _explain(error: Exception) -> tuple[str, int]:
    status, title, text = 400, "That did not work", str(error)
    if isinstance(error, HTTPException):
        status = error.code or 500
        title, text = error.name.capitalize(), _EXPLANATIONS.get(status, error.description or "")
    return render_template("error.html", title=title, text=text), status
