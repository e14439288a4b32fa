"""Importing a staff list."""

import tempfile
from pathlib import Path

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from ... import people
from ...errors import VoxlatchError
from ...text import count
from .pages import done, field, note, page, site

pages = Blueprint("importing", __name__)


@page(pages, "/people/import")
def importing() -> str:
    problems = getattr(g.get("error"), "problems", [])
    return render_template("import.html", plan=None, problems=problems)


@importing.action
def check() -> ResponseReturnValue:
    upload = request.files.get("file")
    if not upload:
        raise VoxlatchError("Choose a CSV or XLSX file first.")
    with tempfile.TemporaryDirectory() as folder:
        upload.save(path := Path(folder, "upload"))
        try:
            g.session.import_plan = plan = people.plan(site(), path)
        except VoxlatchError as error:
            error.args = (str(error).replace(str(path), upload.filename or "the file"),)
            raise
    return render_template("import.html", plan=plan, key=id(plan))


@importing.action
def apply() -> Response:
    plan, g.session.import_plan = g.session.import_plan, None
    if not plan or field("key") != str(id(plan)):  # another tab has checked a file since
        raise VoxlatchError("That preview is out of date: choose the file again.")
    new = sum(change.new for change in plan.changes)
    summary = f"{new} added and {len(plan.changes) - new} changed"
    with site().database.transaction():
        people.apply(site(), plan)
        note(f"Imported {count(len(plan.changes), 'row')}: {summary}")
    return done(f"Imported: {summary}.", url_for("people.everybody"))
