"""Refuses requests from other sites' pages, and from whoever has not signed in."""

import ipaddress
import re
import secrets
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from ...errors import VoxlatchError
from ...site import names
from ...site.accounts import MANAGER, Account
from ...text import login
from .pages import here, site

SESSION_S = 12 * 3600
LINK_S = 3600
FREE_TRIES = {"name": 5, "address": 20}
_FIRST_DELAY_S, _LONGEST_DELAY_S = 30, 900
_FORGOTTEN_S = 86400
_REMEMBERED = 10_000
_SIGN_IN_BYTES = 10_000
_OPEN_TO_ALL = ("static", "signing_in.sign_in", "signing_in.enter")
_OWN_PAGE = re.compile(r"/(?!/)[\w/%.~?&=+-]{0,2000}", re.ASCII)  # which names no other host

pages = Blueprint("signing_in", __name__)


@dataclass
class Session:
    name: str
    role: str
    account: Account | None  # None for whoever started the service, and has its link
    ends: float = field(default_factory=lambda: time.time() + SESSION_S)
    csrf: str = field(default_factory=secrets.token_urlsafe)
    notices: list[str] = field(default_factory=list)
    upload: Any = None  # a staff list, until it is imported


class Tries:
    """A try counts as failed before it is checked, so that many at once gain nothing."""

    def __init__(self) -> None:
        self._failures: OrderedDict[tuple[str, str], tuple[int, float]] = OrderedDict()
        self._lock = threading.Lock()

    def charge(self, **who: str) -> float:
        """Count a try, unless they must wait first: then return the seconds to wait."""
        now, counts, waits = time.time(), {}, [0.0]
        with self._lock:
            for key in who.items():
                count, last = self._failures.get(key, (0, now))
                counts[key] = count if now < last + _FORGOTTEN_S else 0
                if (over := counts[key] - FREE_TRIES[key[0]]) >= 0:
                    waits.append(last + min(_FIRST_DELAY_S * 2**over, _LONGEST_DELAY_S) - now)
            if not max(waits):
                for key, count in counts.items():
                    self._failures[key] = count + 1, now
                    self._failures.move_to_end(key)
                    if len(self._failures) > _REMEMBERED:
                        self._failures.popitem(last=False)
        return max(waits)

    def forgive(self, name: str, address: str) -> None:
        """Forgive the address only this try, or one valid account could reset its guesses."""
        with self._lock:
            self._failures.pop(("name", name), None)
            count, last = self._failures.get(("address", address), (1, 0))
            self._failures["address", address] = count - 1, last


class Gate:
    def __init__(self, tls: bool) -> None:
        self.token = secrets.token_urlsafe()
        self.tries = Tries()
        self._links = {self.token: time.time() + LINK_S}
        self._tls = tls
        self._sessions: dict[str, Session] = {}

    @property
    def _cookie(self) -> str:
        """Browsers share cookies between the ports of a host."""
        return f"{'__Host-' * self._tls}voxlatch-{request.environ['SERVER_PORT']}"

    def check(self) -> ResponseReturnValue | None:
        """Before every request."""
        g.session, posting = None, request.method == "POST"
        # DNS rebinding shows in the name. With TLS, the certificate stops it.
        if not (self._tls or is_loopback(urlsplit(f"//{request.host}").hostname or "")):
            abort(400, "The console answers only to localhost: use the address that it printed.")
        ours = f"{request.scheme}://{request.host}"
        if posting and request.headers.get("Origin", ours) != ours:
            abort(403, "That came from another site's page, so nothing was done.")
        if request.endpoint in _OPEN_TO_ALL:
            request.max_content_length = _SIGN_IN_BYTES
            return None
        g.session = self._session()
        if not g.session:
            if "X-Seen" in request.headers:
                abort(401, "Sign in again.")
            returns = request.endpoint and request.blueprint != pages.name and here() != "/"
            return redirect(url_for("signing_in.sign_in", then=here() if returns else None), 303)
        if posting and not secrets.compare_digest(
            request.form.get("csrf", "").encode(), g.session.csrf.encode()
        ):
            abort(403, "That form is from an earlier visit, so nothing was done: load it again.")
        return None

    def _session(self) -> Session | None:
        """A removed account, a new password or a new role ends it at once."""
        session = self._sessions.get(request.cookies.get(self._cookie, ""))
        if not session or time.time() > session.ends:
            return None
        current = not session.account or site().accounts.find(session.name) == session.account
        return session if current else None

    def use_link(self, token: str) -> bool:
        return time.time() < self._links.pop(token, 0)

    def let_in(self, session: Session) -> Response:
        for old, other in self._sessions.copy().items():
            if time.time() > other.ends:
                self._sessions.pop(old, None)
        key = secrets.token_urlsafe()
        self._sessions[key] = session
        response = redirect(_page_wanted() or url_for("doors.doors"), 303)
        response.set_cookie(self._cookie, key, secure=self._tls, httponly=True, samesite="Lax")
        return response

    def let_out(self) -> Response:
        self._sessions.pop(request.cookies[self._cookie], None)
        response = redirect(url_for("signing_in.sign_in"), 303)
        response.delete_cookie(self._cookie, secure=self._tls)
        return response


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _gate() -> Gate:
    return current_app.extensions["gate"]


def _page_wanted() -> str | None:
    then = request.args.get("then", "")
    return then if _OWN_PAGE.fullmatch(then) else None


def _form(error: str = "", status: int = 200) -> ResponseReturnValue:
    return render_template("sign_in.html", error=error, then=_page_wanted()), status


def verified(name: str, password: str) -> Account:
    """The account, if that is its password and they have not tried too often."""
    known = site().accounts.find(name)
    # Guesses count against a password, so a new one starts with none.
    guessed_at = f"{names.fold(name)}\n{known and known.password_hash}"
    who = {"name": guessed_at, "address": request.remote_addr or ""}
    if wait := _gate().tries.charge(**who):
        raise TooManyTriesError(f"There were too many tries: wait {wait + 0.5:.0f} seconds.")
    if not (account := site().accounts.check(name, password)):
        if known:  # an unknown name may be a password
            site().audit.note(known.name, f"Gave a wrong password, from {who['address']}")
        raise VoxlatchError("That name and password do not match.")
    _gate().tries.forgive(**who)
    return account


class TooManyTriesError(VoxlatchError):
    pass


@pages.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return _form()
    try:
        account = verified(request.form.get("name", ""), request.form.get("password", ""))
    except VoxlatchError as error:
        return _form(str(error), 429 if isinstance(error, TooManyTriesError) else 403)
    site().audit.note(account.name, f"Signed in, from {request.remote_addr}")
    return _gate().let_in(Session(account.name, account.role, account))


@pages.get("/enter")
def enter() -> ResponseReturnValue:
    if request.method != "GET" or not _gate().use_link(request.args.get("token", "")):
        return _form("That link is used or has expired: sign in, or restart `host serve`.", 403)
    site().audit.note(login(), "Signed in with the service's link")
    return _gate().let_in(Session(login(), MANAGER, None))


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    return _gate().let_out()
