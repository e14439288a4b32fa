"""Reads an XLSX workbook as it shows: merged, hidden and struck out."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import WINDOWS_EPOCH

from ..errors import VoxlatchError

MOST_STATES = 20_000
MOST_LINES = 5 * MOST_STATES  # empty ones too
MOST_COLUMNS = 100
MOST_BYTES = 20_000_000  # of the file, and of a workbook unpacked
# A formula with no result would read as an empty cell. One whose result is empty text has t="str".
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class Unclear(Enum):
    """Stands for a cell that has no plain value, and says why."""

    MERGED = "it is merged with the cell on its left: unmerge them, or delete the row."
    STRUCK = "it is struck through: delete it, or take the line off."


@dataclass
class Sheet:
    rows: Sequence[Sequence[Any]]
    hidden_rows: set[int] = field(default_factory=set)  # from 1, as a spreadsheet numbers them
    hidden_columns: set[int] = field(default_factory=set)  # from 0
    epoch: datetime = WINDOWS_EPOCH  # of a date that shows as a number


def too_large(path: Path) -> VoxlatchError:
    return VoxlatchError(
        f"{path} has over {MOST_STATES:,} rows, {MOST_COLUMNS} columns or 20 MB: split it."
    )


def read(path: Path, data: bytes) -> list[Sheet]:
    """Each sheet that shows."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise too_large(path)
            # Read in any other way, a huge merged range would be made cell by cell.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            shown: list[Any] = [page for page in book.worksheets if page.sheet_state == "visible"]
            return [_sheet(path, page, archive.read(page._worksheet_path)) for page in shown]
    except VoxlatchError:
        raise
    except Exception as error:  # openpyxl has no exception of its own for a bad file
        raise VoxlatchError(f"{path} is no sound XLSX file: save it as XLSX or CSV.") from error


def _sheet(path: Path, page: Any, xml: bytes) -> Sheet:
    if _UNCALCULATED.search(xml):
        raise VoxlatchError(
            f"{path} has formulas with no results: open it in a spreadsheet and save it."
        )
    page.reset_dimensions()  # some programs misstate them
    rows = []
    for cells in islice(page.rows, MOST_LINES + 1):
        if any(cell.value is not None for cell in cells[MOST_COLUMNS:]):
            raise too_large(path)
        rows.append([_shown(cell) for cell in cells[:MOST_COLUMNS]])
    sheet, number, merged = Sheet(rows, epoch=page.parent.epoch), 0, 0
    for _, element in iterparse(io.BytesIO(xml)):
        tag, given = element.tag.rpartition("}")[2], element.attrib
        hidden = given.get("hidden") in ("1", "true")
        if tag == "row":
            number = int(given.get("r", number + 1))
            if hidden or float(given.get("ht", 1)) == 0:
                sheet.hidden_rows.add(number)
            element.clear()
        elif tag == "col" and (hidden or float(given.get("width", 1)) == 0):
            last = min(int(given["max"]), MOST_COLUMNS)
            sheet.hidden_columns.update(range(int(given["min"]) - 1, last))
        elif tag == "mergeCell":
            merged += _spread(rows, given["ref"])
            if merged > MOST_STATES * MOST_COLUMNS:
                raise too_large(path)
    return sheet


def _shown(cell: Any) -> Any:
    return Unclear.STRUCK if cell.value is not None and cell.font.strike else cell.value


def _spread(rows: list[list[Any]], area: str) -> int:
    """Give a merged cell's value to each of its rows. Returns how many cells that took."""
    left, top, right, bottom = (bound or 1 for bound in range_boundaries(area))
    right, covered = min(right, MOST_COLUMNS), rows[top - 1 : bottom]
    value = covered[0][left - 1] if covered and left <= len(covered[0]) else None
    cells = [value, *[None if value is None else Unclear.MERGED] * (right - left)]
    for row in covered if left <= right else ():
        row += [None] * (right - len(row))
        row[left - 1 : right] = cells
    return len(covered) * len(cells)
