"""Gathers a code from keys or tones."""

from ..storage.roster import CODE_ONLY_DIGITS
from ..timing import Timer

_NEXT_KEY_MS = 10_000


class CodeEntry:
    """`#` ends a code, `*` begins it again, and one left unfinished is forgotten."""

    def __init__(self) -> None:
        self.digits = ""
        self._next_key = Timer()

    def begin(self) -> None:
        self.digits = ""
        self._next_key.start(_NEXT_KEY_MS)

    def waiting(self) -> bool:
        if self._next_key.running():
            return True
        self.digits = ""
        return False

    def press(self, key: str) -> str:
        """The code, if this key completes one."""
        digits = self.digits
        self.begin()
        if key.isdigit():
            # Keep one digit more than the longest code, so that an overlong one never matches.
            self.digits = (digits + key)[: CODE_ONLY_DIGITS + 1]
        return digits if key == "#" else ""
