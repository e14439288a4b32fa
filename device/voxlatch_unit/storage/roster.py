"""Who may come in. Codes are held only as tags under the unit's key."""

import struct

from ..compat import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Iterator  # noqa: UP035

    from ..mac import Mac

PATH = "roster"
MOST_CUSTOMERS = 250  # it is read into the buffer that holds a voice
CODE_DIGITS = 6
CODE_ONLY_DIGITS = 10  # for a customer who cannot use their voice

_ENTRY = "<8s8sIIiHH"
_ENTRY_SIZE = struct.calcsize(_ENTRY)
NO_TAG = bytes(8)
NO_CARD = -1

# An entry's flags. 0.1.0 takes any of them for a suspension, so it admits nobody by a rule that it
# does not know.
SUSPENDED, HAS_TERMS, VISITOR = 1, 2, 4  # terms are in the timetable
INVITED = 8  # the code opens nothing: it asks the host to enrol them
USES_SHIFT = 8  # the upper byte is how often the code may be used; 0: without limit


def tag(key: "Mac", code: str) -> bytes:
    return key.of(b"code", code.encode())[:8]


class Entry:
    def __init__(
        self,
        code_tag: bytes,
        duress_tag: bytes = NO_TAG,
        customer: int = 0,
        ends: int = 0,
        card: int = NO_CARD,
        pardons: int = 0,
        flags: int = 0,
    ) -> None:
        self.code_tag = code_tag
        self.duress_tag = duress_tag
        self.customer = customer  # 0: nobody has this code
        self.ends = ends  # Unix seconds; 0: never
        self.card = card
        self.pardons = pardons  # the site raises it to forgive the failed tries
        self.flags = flags

    def pack(self) -> bytes:
        return struct.pack(
            _ENTRY,
            self.code_tag,
            self.duress_tag,
            self.customer,
            self.ends,
            self.card,
            self.pardons,
            self.flags,
        )

    def uses(self) -> int:
        return self.flags >> USES_SHIFT

    def used_up(self, used: int) -> bool:
        return 0 < self.uses() <= used

    def account(self) -> str:
        """What failed tries are counted against: one for a code and its duress code."""
        return self.code_tag[:6].hex() + str(self.pardons)


def entries(roster: memoryview) -> "Iterator[Entry]":
    for offset in range(0, len(roster), _ENTRY_SIZE):
        yield Entry(*struct.unpack_from(_ENTRY, roster, offset))


def find(roster: memoryview, entered: bytes) -> Entry:
    """The entry with that tag, or one for nobody, which fails like any other."""
    found = Entry(entered)
    for entry in entries(roster):
        if entered in (entry.code_tag, entry.duress_tag):
            found = entry
    return found
