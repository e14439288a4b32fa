"""Chooses the digits to ask for. Only units that ask for digits import this."""

import os

from ..compat import const

ASKED = const(5)  # on their own
AFTER_PHRASE = const(3)  # and as many again, if that answer does not pass
_RECENT = const(100)  # prompts of five; they rule out a twelfth of all 30,240 at most
_RECENT_SHORT = const(20)  # of three; they rule out themselves, of 720


class Prompts:
    """Different digits, of which fewer than four, and not all, stand as in any recent prompt."""

    def __init__(self) -> None:
        self._recent = ""

    def draw(self, count: int, but: str = "") -> str:
        while True:
            drawn = ""
            while len(drawn) < count:
                digit = str(os.urandom(1)[0] & 15)  # drawing again keeps all equally likely
                if len(digit) == 1 and digit not in drawn + but:
                    drawn += digit
            if not self._near_recent(drawn):
                kept = _RECENT if count == ASKED else _RECENT_SHORT
                self._recent = (drawn + "   ")[:ASKED] + self._recent[: ASKED * (kept - 1)]
                return drawn

    def _near_recent(self, drawn: str) -> bool:
        for at in range(0, len(self._recent), ASKED):
            same = 0
            for place, digit in enumerate(drawn):
                same += self._recent[at + place] == digit
            if same >= min(len(drawn), ASKED - 1):
                return True
        return False


def asking(drawn: str, with_phrase: bool = True) -> str:
    """The names of the prompts that ask for them. Only three can follow the phrase."""
    return ("phrase-then " if with_phrase and len(drawn) < ASKED else "repeat ") + spoken(drawn)


def spoken(drawn: str) -> str:
    """The names of the prompts that say them."""
    return "digit-" + " digit-".join(drawn) + " beep"
