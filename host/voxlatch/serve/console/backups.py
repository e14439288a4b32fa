"""Downloading a backup."""

from collections.abc import Generator

from flask import Blueprint, g, render_template
from werkzeug import Response

from ...errors import VoxlatchError
from ...site import Site, backup
from ...site.accounts import SHORTEST_PASSWORD
from .accounts import new_password
from .pages import page, site
from .wording import today

pages = Blueprint("backups", __name__)


@page(pages, "/settings/backup")
def backups() -> str:
    last, due = backup.last_time(site()), backup.is_due(site())
    return render_template("backup.html", last=last, due=due, least=SHORTEST_PASSWORD)


@backups.action
def back_up() -> Response:
    if len(passphrase := new_password()) < SHORTEST_PASSWORD:
        raise VoxlatchError(f"A passphrase has {SHORTEST_PASSWORD} characters or more: add a word.")
    folder, who = site().folder, g.session.name

    def parts() -> Generator[bytes, None, None]:
        with Site(folder) as own:  # the request's is closed before the answer is sent
            own.audit.who = who
            with backup.streamed(own, passphrase) as stream:
                yield b""
                yield from stream

    body = parts()
    next(body)  # makes the copy now, while a failure can still be shown
    disposition = {"Content-Disposition": f"attachment; filename=voxlatch-{today()}.backup"}
    return Response(body, headers=disposition, mimetype="application/octet-stream")
