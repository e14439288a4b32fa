"""Reads and writes tables as spreadsheets save them: CSV in any locale, and XLSX."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.utils import get_column_letter

from ..errors import VoxlatchError, file_errors
from ..text import cell, declared_encoding
from . import cells, columns, workbooks
from .columns import Column
from .workbooks import MOST_BYTES, MOST_COLUMNS, MOST_LINES, MOST_STATES, Sheet, Unclear, too_large

_XLSX_ROWS = 1 << 20
_ROWS_MEASURED = 1000  # for the columns' widths

_TITLE_ROWS = 20  # above the header
_SAMPLES = 3
_DELIMITERS = ";,\t|"  # a lone column is read with the first, so that a comma stays in its name
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: dict[int, list[Any]]  # numbered as the spreadsheet does; an empty cell is None
    hidden_rows: list[int]  # which are left out
    epoch: datetime


def needs_encoding(data: bytes) -> bool:
    """Whether it is text whose bytes could stand for different letters."""
    return not (data.isascii() or data.startswith((_ZIP, _OLD_EXCEL)) or declared_encoding(data))


def read(path: Path, data: bytes, encoding: str, told: Mapping[str, str]) -> Table:
    """The table in a file that holds `data`. `told` is as for `columns.meaning`."""
    if len(data) > MOST_BYTES:
        raise too_large(path)
    if data.startswith(_OLD_EXCEL):
        raise VoxlatchError(f"{path} is an old or encrypted workbook: save it as XLSX or CSV.")
    if not data.startswith(_ZIP):
        return _table(path, _csv(path, _decoded(path, data, encoding), told), told, is_csv=True)
    sheets = workbooks.read(path, data)
    named = [sheet for sheet in sheets if _header(sheet.rows, told)[0][0]]
    if len(named) > 1:
        raise VoxlatchError(f"Several sheets of {path} have a name column: keep only one.")
    return _table(path, [*named, *sheets, Sheet([])][0], told, is_csv=False)


def _decoded(path: Path, data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding := declared_encoding(data) or encoding)
    except LookupError:
        raise VoxlatchError(f"There is no encoding called {encoding}: try cp1252.") from None
    except UnicodeError as error:
        line = len(data[: getattr(error, "start", 0) + 1].splitlines())
        raise VoxlatchError(
            f"Line {line} of {path} is not in the encoding {encoding}: save it as CSV UTF-8 or "
            "XLSX, or give its encoding, which on Western Windows is cp1252 "
            "(`host import --encoding cp1252`)."
        ) from None
    if "\0" in text:
        raise VoxlatchError(f"{path} is not text in {encoding}: save it as CSV UTF-8 or XLSX.")
    return text


def _csv(path: Path, text: str, told: Mapping[str, str]) -> Sheet:
    def rows(delimiter: str, strict: bool = False) -> Any:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    reader = None
    try:
        reader = rows(max(_DELIMITERS, key=lambda d: _header(rows(d), told)[0]), strict=True)
        return Sheet(list(islice(reader, MOST_LINES + 1)))
    except csv.Error as error:
        where = f" by line {reader.line_num}" if reader else ""
        raise VoxlatchError(f"{path} has a fault{where} ({error}): check its quotes.") from None


def _header(rows: Iterable[Sequence[Any]], told: Mapping[str, str]) -> tuple[tuple[int, ...], int]:
    """How well the likeliest row fits, beginning with whether it has names, and its number."""

    def fit(row: Sequence[Any]) -> tuple[int, ...]:
        headings = [*filter(None, map(_heading, row[:MOST_COLUMNS]))]
        meanings = [columns.meaning(heading, told) for heading in headings]
        named, known = columns.holds_names(meanings), {*meanings} - {None, columns.IGNORE}
        return named, len(known), 0 if named else len(headings), len(row)

    fits = [(fit(row), number) for number, row in enumerate(islice(rows, _TITLE_ROWS), 1)]
    return max(fits, key=lambda pair: pair[0][:3], default=((0,), 0))


def _heading(value: Any) -> str:
    value = _value(value)
    return "" if value is None or isinstance(value, Unclear) else cells.text(value)[:200]


def _value(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return re.sub(r"^'(?=[=+@-])", "", " ".join(value.split())) or None  # as `cell` guards it


def _table(path: Path, sheet: Sheet, told: Mapping[str, str], is_csv: bool) -> Table:
    top = _header(sheet.rows, told)[1]
    header = [*map(_value, sheet.rows[top - 1])] if top else []
    rows, hidden = {}, []
    for number, row in enumerate(sheet.rows[top:], top + 1):
        values = [*map(_value, row)]
        while values and values[-1] is None:
            values.pop()
        if values and values + [None] * (len(header) - len(values)) != header:
            if number in sheet.hidden_rows:
                hidden.append(number)
            else:
                rows[number] = values
    # In a CSV file, a cell beyond the header has slipped sideways.
    width = len(header) if is_csv else max(map(len, [header, *rows.values()]))
    if len(rows) > MOST_STATES or len(sheet.rows) > MOST_LINES or width > MOST_COLUMNS:
        raise too_large(path)
    for values in (header, *rows.values()):
        values += [None] * (width - len(values))
    found = []
    for at, heading in enumerate(map(_heading, header)):
        filled = (row[at] for row in rows.values() if row[at] not in (None, Unclear.MERGED))
        shown = heading or f"column {get_column_letter(at + 1)}"
        samples = [*islice(filled, _SAMPLES)]
        found.append(
            Column(shown, columns.meaning(shown, told), samples, at in sheet.hidden_columns)
        )
    return Table(columns.settle(found, told), rows, hidden, sheet.epoch)


@file_errors()
def write(path: Path, rows: Iterable[Sequence[Any]]) -> int:
    """XLSX if the name says so, or else CSV. Text stays text, and a new file is its owner's.

    Returns the number of rows. They are written as they come, so any number fits in memory.
    """
    if path.suffix.lower() == ".xlsx":
        return _write_workbook(path, iter(rows))
    path.touch(mode=0o600)
    written = 0
    with path.open("w", newline="", encoding="utf-8-sig") as file:  # the mark is for Excel
        writer = csv.writer(file)
        for row in rows:
            writer.writerow([cell(v) if isinstance(v, str) else v for v in row])
            written += 1
    return written


def _write_workbook(path: Path, rows: Iterator[Sequence[Any]]) -> int:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    first = list(islice(rows, _ROWS_MEASURED))
    for number, column in enumerate(zip(*first, strict=True), 1):
        widest = max(len(str(value or "")) for value in column)
        sheet.column_dimensions[get_column_letter(number)].width = widest + 3

    def as_text(value: str) -> Cell:
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"  # or one that begins with = would be a formula
        return text

    written = 0
    for written, row in enumerate(chain(first, rows), 1):
        if written > _XLSX_ROWS:
            sheet.close()
            raise VoxlatchError(f"A workbook holds {_XLSX_ROWS:,} rows: name a .csv file.")
        sheet.append([as_text(value) if isinstance(value, str) else value for value in row])
    path.touch(mode=0o600)
    book.save(path)
    return written
