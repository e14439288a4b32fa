"""A customer's file: the reference from the site, then what the unit has learnt since.

Each of the two records begins with the id of the enrolment that it belongs to. The fingerprints of
what has been heard come last. Their digits have another such file, with only the first record.
"""

from ..compat import TYPE_CHECKING
from . import fingerprints, flash, records

if TYPE_CHECKING:
    from typing import Iterator  # noqa: UP035

    from .records import Bytes

ENROLMENT_SIZE = 8
FILE_LIMIT = 8188  # of the two records: what two littlefs blocks hold


def path_of(customer: int) -> str:
    return f"voices/{customer:08x}"


def digits_path_of(customer: int) -> str:
    return path_of(customer) + "d"


class Voice:
    """A view of a customer's file. Raises RecordError unless the reference is intact."""

    def __init__(self, data: memoryview) -> None:
        body = records.unseal("reference", data)
        self.site_record = data[: records.extent(body)]
        self.enrolment = bytes(body[:ENROLMENT_SIZE])
        self.reference = body[ENROLMENT_SIZE:]
        self.adaptation = data[:0]
        try:
            learnt = records.unseal("adaptation", data[len(self.site_record) :])
        except records.RecordError:
            return  # nothing learnt, or damaged: the reference alone still serves
        if bytes(learnt[:ENROLMENT_SIZE]) == self.enrolment:
            self.adaptation = learnt[ENROLMENT_SIZE:]

    def adaptation_pieces(self, adaptation: "Bytes") -> list:
        return records.pieces("adaptation", self.enrolment, adaptation)

    def pieces(self, path: str, adaptation: "Bytes", fresh: list) -> "Iterator[Bytes]":
        """The file at `path`, with that adaptation, if any, and with fresh fingerprints."""
        yield self.site_record
        if adaptation:
            yield from self.adaptation_pieces(adaptation)
        yield from fingerprints.pieces(path, fresh)

    def save(self, path: str, adaptation: "Bytes", fresh: list) -> None:
        flash.write(path, self.pieces(path, adaptation, fresh))

    def bequeath(self, path: str) -> None:
        """An adaptation is kept when the threshold changes, but not after a new enrolment."""
        with open(path, "rb") as file:
            start = file.read(records.HEADER_SIZE + ENROLMENT_SIZE)
        if self.adaptation and start[records.HEADER_SIZE :] == self.enrolment:
            flash.write(path, self._inserted(path, records.stated_extent(start)))

    def _inserted(self, path: str, offset: int) -> "Iterator[Bytes]":
        with open(path, "rb") as file:
            while chunk := file.read(min(offset - file.tell(), fingerprints.SIZE)):
                yield chunk
        yield from self.adaptation_pieces(self.adaptation)
        yield from fingerprints.pieces(path, [])
