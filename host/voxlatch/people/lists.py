"""Opens a staff list, with the encoding and the columns that the site has been told of."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import VoxlatchError, expect
from ..site import Site, preferences
from . import columns, sheets

UTF_8 = "utf-8"
_COLUMNS, _ENCODING = "staff list's columns", "staff list's encoding"


@dataclass(frozen=True)
class StaffList:
    path: Path
    table: sheets.Table
    told: dict[str, str]  # meanings, by the key of their headings
    encoding: str

    def remember(self, site: Site) -> None:
        preferences.remember(site.database, _COLUMNS, self.told)
        preferences.remember(site.database, _ENCODING, self.encoding)


def usual_encoding(site: Site) -> str:
    return preferences.recall(site.database, _ENCODING) or UTF_8


def read(
    site: Site, path: Path, data: bytes, meanings: Mapping[str, str], encoding: str | None
) -> StaffList:
    """`meanings` are by heading."""
    expect(meanings, Mapping, "The columns", "meanings by their headings")
    expect(encoding, str | None, "An encoding", "its name")
    told = preferences.recall(site.database, _COLUMNS) or {}
    for heading, meaning in meanings.items():
        if meaning not in columns.MEANINGS:
            raise VoxlatchError(
                f"A column cannot hold {meaning}: use one of {', '.join(columns.MEANINGS)}."
            )
        told[columns.key(heading)] = meaning
    if not encoding:
        encoding = usual_encoding(site)
        if encoding != UTF_8 and sheets.needs_encoding(data) and _is_utf_8(data):
            raise VoxlatchError(
                f"The last list was in {encoding}, which would garble {path} if it is UTF-8, as "
                "it seems: say which encoding it has (`host import --encoding utf-8`)."
            )
    table = sheets.read(path, data, encoding, told)
    present = {columns.key(column.heading) for column in table.columns}
    for heading, meaning in meanings.items():
        if meaning != columns.IGNORE and columns.key(heading) not in present:
            raise VoxlatchError(f"{path} has no column called {heading}: check its spelling.")
    return StaffList(path, table, told, encoding)


def _is_utf_8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
