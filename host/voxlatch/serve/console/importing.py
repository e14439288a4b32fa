"""Importing a staff list: choosing the file, saying how it is read, and seeing its changes."""

import re
import secrets
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from flask import Blueprint, g, render_template, request, url_for
from werkzeug import Response

from ... import people
from ...errors import VoxlatchError
from ...people import lists, sheets
from ...people.columns import MEANINGS, Column
from .pages import changed, page, site

pages = Blueprint("importing", __name__)
_ENCODINGS = {
    lists.UTF_8: "UTF-8",
    "cp1252": "Western European (Windows)",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}
_CELLS_SHOWN, _BYTES_SHOWN = 2, 300


@dataclass
class Upload:
    name: Path
    data: bytes
    encoding: str | None = None
    meanings: dict[str, str] = field(default_factory=dict)
    # As it was last checked.
    key: str = ""
    columns: list[Column] = field(default_factory=list)
    plan: people.Plan | None = None


@page(pages, "/people/import")
def importing() -> str:
    return _page()


def _page() -> str:
    upload = g.get("upload")
    return render_template(
        "import.html",
        upload=upload,
        causes=getattr(g.get("error"), "causes", []),
        meanings=MEANINGS,
        previews=_previews(upload.data) if upload and sheets.needs_encoding(upload.data) else [],
        encoding=(upload and upload.encoding) or lists.usual_encoding(site()),
    )


def _previews(data: bytes) -> list[tuple[str, str, str]]:
    """Each encoding, with its name and how it shows the first words that it matters to."""
    cells = (cell[0] for cell in re.finditer(rb"[^,;\t\r\n]+", data))
    some = b", ".join(islice((cell for cell in cells if not cell.isascii()), _CELLS_SHOWN))
    usual = lists.usual_encoding(site())
    return [
        (encoding, words, some[:_BYTES_SHOWN].decode(encoding, "replace"))
        for encoding, words in (_ENCODINGS | {usual: _ENCODINGS.get(usual, usual)}).items()
    ]


@importing.action
def check() -> str:
    if not (file := request.files.get("file")):
        raise VoxlatchError("Choose a CSV or XLSX file first.")
    g.session.upload = Upload(Path(file.filename or "The file"), file.read())
    return _checked(g.session.upload)


@importing.action
def check_again() -> str:
    upload = _upload()
    for at, column in enumerate(upload.columns):
        if (meaning := request.form.get(f"column-{at}")) and (
            meaning != column.meaning or column.hidden
        ):
            upload.meanings[column.heading] = meaning
    encoding = request.form.get("encoding")
    if encoding and encoding != (upload.encoding or lists.usual_encoding(site())):
        upload.meanings.clear()  # the headings may now read otherwise
    upload.encoding = encoding
    return _checked(upload)


def _checked(upload: Upload) -> str:
    """An error is shown with the upload, so that it can be answered."""
    g.upload, upload.key, upload.columns, upload.plan = upload, secrets.token_hex(8), [], None
    source = lists.read(site(), upload.name, upload.data, upload.meanings, upload.encoding)
    upload.columns = source.table.columns
    upload.plan = people.plan_for(site(), source)
    return _page()


def _upload() -> Upload:
    upload = g.session.upload
    if not upload or request.form.get("key") != upload.key:  # another tab has checked a file since
        raise VoxlatchError("That preview is out of date: choose the file again.")
    return upload


@importing.action
def apply() -> Response:
    plan, g.session.upload = _upload().plan, None
    if not plan:
        raise VoxlatchError("That file has problems: choose it again.")
    people.apply(site(), plan)
    return changed(f"Imported: {plan.summary}.", url_for("people.everybody"))
