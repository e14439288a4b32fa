"""The bounded log: numbered entries, in files of one flash block each."""

import os
import struct
from binascii import crc32

from ..compat import TYPE_CHECKING
from . import flash

if TYPE_CHECKING:
    from ..timing import Timekeeper
    from .records import Bytes

FORMAT = 2  # an entry of this format begins its reason with a threshold, and one of 1 has none

# Entries hold the position in this list, so new events go at its end.
EVENTS = (
    "boot",
    "crash",
    "accepted",
    "refused",
    "locked-out",
    "duress",
    "adapted",
    "exit",
    "forced",
    "propped",
    "closed",
    "tamper",
    "call",
    "hang-up",
    "transfer",
    "paired",
    "repl",
    "restart",
    "selftest",
    "open",
    "hold",
    "lockdown",
    "release",
    "unlocked",
    "locked",
    "operator",
    "invited",
    "osdp",
    "uncollected",
)
FIELDS = ("format", "event", "sequence", "boot", "uptime", "date", "customer", "score", "reason")
_ENTRY = "<BBIIIIIi12s"  # then the low half of its CRC-32
ENTRY_SIZE = 40
_REASON_SIZE = 12
_NO_SCORE = -(1 << 31)
CONTINUED = _NO_SCORE + 1  # the score of an entry that only goes on with the last one's reason
PER_FILE = 4096 // ENTRY_SIZE
FILES = 16
_WAITING_LIMIT = 32


def unpack(data: "Bytes") -> list[dict]:
    """The entries in the data, less any that are damaged."""
    entries = []
    for start in range(0, len(data) - ENTRY_SIZE + 1, ENTRY_SIZE):
        packed = bytes(data[start : start + ENTRY_SIZE])
        if packed == _checked(packed[:-2]):
            entry = dict(zip(FIELDS, struct.unpack_from(_ENTRY, packed)))
            reason, entry["threshold"] = entry["reason"], None
            if entry["format"] == 2:
                reason, entry["threshold"] = reason[4:], struct.unpack_from("<i", reason)[0]
            entry["reason"] = reason.rstrip(b"\0")
            if entry["score"] == _NO_SCORE:
                entry["score"] = None
            entries.append(entry)
    return entries


def _checked(packed: bytes) -> bytes:
    return packed + struct.pack("<H", crc32(packed) & 0xFFFF)


def _path_of(sequence: int) -> str:
    return f"log/{sequence // PER_FILE:08x}"


class Journal:
    """Entries wait in memory until `store`, since a flash write would stall the audio."""

    def __init__(self, time: "Timekeeper") -> None:
        self._time = time
        self._waiting: list[bytes] = []
        self.stored = 0  # the number of the next entry to reach flash
        self.boot = 1
        self.last_event = -1  # before this boot
        for path in flash.paths("log")[-2:]:
            data = flash.read(path)
            self.stored = int(path[4:], 16) * PER_FILE + len(data) // ENTRY_SIZE
            for entry in unpack(data[-4 * ENTRY_SIZE :]):
                self.boot = entry["boot"] + 1
                self.last_event = entry["event"]

    def note(
        self,
        event: str,
        customer: int = 0,
        score: int | None = None,
        reason: str | bytes = "",
        threshold: int | None = None,
    ) -> None:
        if len(self._waiting) == _WAITING_LIMIT:
            return
        text = reason.encode() if isinstance(reason, str) else reason
        if threshold is not None:
            text = struct.pack("<i", threshold) + text
        packed = struct.pack(
            _ENTRY,
            1 if threshold is None else 2,
            EVENTS.index(event),
            self.stored + len(self._waiting),
            self.boot,
            self._time.uptime(),
            self._time.date() or 0,
            customer,
            _NO_SCORE if score is None else score,
            text[:_REASON_SIZE],
        )
        self._waiting.append(_checked(packed))
        if len(text) > _REASON_SIZE:
            self.note(event, 0, CONTINUED, text[_REASON_SIZE:])

    def note_boot(self, cause: str) -> None:
        """A deliberate reset works through the watchdog too, so only the log tells a hang."""
        meant = self.last_event in (-1, EVENTS.index("restart"), EVENTS.index("repl"))
        if flash.size(flash.FAULT) is not None:
            meant = True
            self.note("crash", reason=bytes(flash.read(flash.FAULT)).split(b":")[0].decode())
            try:
                os.rename(flash.FAULT, flash.LOGGED_FAULT)
            except OSError:
                pass  # the flash is full, so the next boot logs it
        if cause == "watchdog" and meant:
            cause = "restart"
        self.note("boot", reason="trial" if flash.on_trial else cause)

    def store(self) -> None:
        """Write what waits. A full flash loses it, rather than stopping the unit."""
        try:
            while self._waiting:
                if self.stored % PER_FILE == 0:
                    for path in flash.paths("log")[: 1 - FILES]:
                        flash.remove(path)
                batch = self._waiting[: PER_FILE - self.stored % PER_FILE]
                with open(_path_of(self.stored), "ab") as file:
                    file.write(b"".join(batch))
                self.stored += len(batch)
                del self._waiting[: len(batch)]
        except OSError:
            self._waiting.clear()

    def read(self, first: int, most: int) -> tuple[bytes, int]:
        """Entries from number `first`, or the oldest kept, and the number to ask for next."""
        first = max(first, ((self.stored - 1) // PER_FILE - FILES + 1) * PER_FILE)
        count = min(most, self.stored - first, PER_FILE - first % PER_FILE)
        if count <= 0:
            return b"", self.stored
        if flash.size(_path_of(first)) is None:
            return b"", first + count
        with open(_path_of(first), "rb") as file:
            file.seek(first % PER_FILE * ENTRY_SIZE)
            return file.read(count * ENTRY_SIZE), first + count
