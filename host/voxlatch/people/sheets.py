"""Reads and writes tables as spreadsheets save them: CSV in any locale, and XLSX."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import openpyxl
from openpyxl.utils import get_column_letter

from ..errors import VoxlatchError, file_errors
from ..text import cell

MOST_ROWS = 20_000
MOST_BYTES = 20_000_000  # of the file, and of a workbook unpacked
_MOST_COLUMNS = 100
_MOST_LINES = 5 * MOST_ROWS  # empty ones too
_TITLE_ROWS = 20  # above the header
_DELIMITERS = ";,\t|"  # a lone column is read with the first, so that a comma stays in its name
# A formula with no result would read as an empty cell. One whose result is empty text has t="str".
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Table:
    columns: list[str]  # in lower case; empty where the header is
    rows: list[tuple[int, list[Any]]]  # numbered as the spreadsheet does; an empty cell is None


@file_errors()
def read(path: Path, key: str, known: Collection[str]) -> Table:
    """The table whose header has the column `key`."""
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise _too_large(path)
    if data.startswith(_OLD_EXCEL):
        raise VoxlatchError(f"{path} is an old or encrypted workbook: save it as XLSX or CSV.")
    if data.startswith(_ZIP):
        tables = [t for sheet in _sheets(path, data) if (t := _table(path, sheet, key))]
        if len(tables) > 1:
            raise VoxlatchError(f"Several sheets of {path} have a {key} column: keep only one.")
    else:
        tables = list(_csv_table(path, data, key, known))
    if not tables:
        raise VoxlatchError(
            f"{path} has no column called {key}: give it a header row with {', '.join(known)}."
        )
    return tables[0]


def _too_large(path: Path) -> VoxlatchError:
    return VoxlatchError(f"{path} has over {MOST_ROWS:,} rows or 20 MB: split it.")


def _csv_table(path: Path, data: bytes, key: str, known: Collection[str]) -> Iterator[Table]:
    try:
        text = data.decode(chardet.detect(data)["encoding"] or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise VoxlatchError(f"{path} is not text: save it as CSV UTF-8 or XLSX.") from None

    def rows(delimiter: str, strict: bool = False) -> Any:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def fit(delimiter: str) -> int:
        top = islice(rows(delimiter), _TITLE_ROWS)
        return max((len({*map(_heading, row)} & {*known}) for row in top), default=0)

    reader = None
    try:
        reader = rows(max(_DELIMITERS, key=fit), strict=True)
        yield from filter(None, [_table(path, reader, key)])
    except csv.Error as error:
        where = f" by line {reader.line_num}" if reader else ""
        raise VoxlatchError(f"{path} has a fault{where} ({error}): check its quotes.") from None


def _sheets(path: Path, data: bytes) -> list[list[Sequence[Any]]]:
    """The values of each sheet that shows."""

    def load() -> list[list[Any]]:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in shown:
            sheet.reset_dimensions()  # some programs misstate them
        return [
            [row[:_MOST_COLUMNS] for row in islice(sheet.values, _MOST_LINES + 1)]
            for sheet in shown
        ]

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise _too_large(path)
            parts = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            if any(_UNCALCULATED.search(part) for part in parts):
                raise VoxlatchError(
                    f"{path} has formulas with no results: open it in a spreadsheet and save it."
                )
            return load()
    except VoxlatchError:
        raise
    except Exception as error:  # openpyxl has no exception of its own for a bad file
        raise VoxlatchError(f"{path} is no sound XLSX file: save it as XLSX or CSV.") from error


def _heading(value: Any) -> str:
    return str(_value(value) or "").lower().strip(":* ")


def _value(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return re.sub(r"^'(?=[=+@-])", "", " ".join(value.split())) or None  # as `cell` guards it


def _table(path: Path, rows: Iterable[Sequence[Any]], key: str) -> Table | None:
    numbered = enumerate(rows, 1)
    headers = ([*map(_heading, row)] for _, row in islice(numbered, _TITLE_ROWS))
    columns = next((header for header in headers if key in header), None)
    if not columns:
        return None
    table = Table(columns, [])
    for number, row in numbered:
        values = [*map(_value, row)]
        if any(value is not None for value in values) and [*map(_heading, row)] != columns:
            table.rows.append((number, values))
        if len(table.rows) > MOST_ROWS or number > _MOST_LINES:
            raise _too_large(path)
    return table


@file_errors()
def write(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    """XLSX if the name says so, or else CSV. Text stays text, and a new file is its owner's."""
    path.touch(mode=0o600)
    if path.suffix.lower() != ".xlsx":
        with path.open("w", newline="", encoding="utf-8-sig") as file:  # the mark is for Excel
            guarded = ([cell(v) if isinstance(v, str) else v for v in row] for row in rows)
            csv.writer(file).writerows(guarded)
        return
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    for row in rows:
        sheet.append(list(row))
    for column in sheet.columns:
        for place in column:
            if isinstance(place.value, str):
                place.data_type = "s"  # or one that begins with = would be a formula
        widest = max(len(str(place.value or "")) for place in column)
        sheet.column_dimensions[get_column_letter(column[0].column or 1)].width = widest + 3
    book.save(path)
