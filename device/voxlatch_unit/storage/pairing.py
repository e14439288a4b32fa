"""The key that ties a unit to its site."""

from ..compat import RADIO, TYPE_CHECKING
from ..mac import Mac
from . import flash
from .records import RecordError, pieces

if TYPE_CHECKING:
    from typing import Callable, Iterable  # noqa: UP035

PATH = "pairing"
LABEL_SIZE = 24  # public: it lets the site, and no other, work out the key
KEY_SIZE = 32
SIZE = LABEL_SIZE + KEY_SIZE
NAME_SIZE = 8  # a label is the name of a secret of the site, then a salt
SEALED = b"sealed"  # begins the salt, if that key never crosses the cable in the clear
UNPAIRED, PAIRED, DAMAGED = 0, 1, 2
ERASE_HOLD_MS = 5000

_SITE_FILES = "roster timetable settings model history names tries uses osdp"
_MARKS = (flash.LOCKDOWN, flash.FAULT, flash.LOGGED_FAULT)


class Pairing:
    def __init__(self) -> None:
        self.state = UNPAIRED
        self.label = (bytes(NAME_SIZE) + SEALED + bytes(LABEL_SIZE))[:LABEL_SIZE]
        self.key: Mac | None = None
        # Codes stay tagged with the first key, since failed tries are counted by their tags.
        self.tag_label = self.label
        self.tag_key: Mac | None = None
        try:
            self._take(bytes(flash.read_record(PATH)))
        except RecordError as error:
            # Damage must not hand the unit to the next site that asks.
            self.state = UNPAIRED if error.args[0] == "missing" else DAMAGED

    def set(self, label_and_key: bytes) -> None:
        flash.write_record(PATH, label_and_key)
        self._take(label_and_key)

    def _take(self, body: bytes) -> None:
        self.state = PAIRED
        self.label, self.key = body[:LABEL_SIZE], Mac(body[LABEL_SIZE:SIZE])
        self.tag_label, self.tag_key = body[-SIZE:-KEY_SIZE], Mac(body[-KEY_SIZE:])


def is_sealed(label: bytes) -> bool:
    return label[NAME_SIZE:].startswith(SEALED)


def stage(label_and_key: bytes) -> None:
    """A new key for the link, which the next switch brings into force."""
    flash.write(PATH + flash.STAGED, pieces(PATH, label_and_key, flash.read_record(PATH)[-SIZE:]))


def erase(feed_watchdog: "Callable[[], None]") -> None:
    """The pairing goes last, so no power cut leaves customers on a unit that anyone may pair."""

    def remove(paths: "Iterable[str]") -> None:
        for path in paths:
            feed_watchdog()
            flash.remove(path + flash.STAGED)
            flash.remove(path)

    remove(_SITE_FILES.split())
    remove(_MARKS)
    if RADIO:
        remove(["wifi"])
    for folder in flash.FOLDERS:
        while some := flash.paths(folder, 0, 16):
            remove(some)
    remove([PATH])
