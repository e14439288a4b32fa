"""Chooses the digits to ask for. Only units that ask for digits import this."""

import os

from ..compat import const
from ..speech.digits import ASKED

RECENT = const(100)  # prompts; they rule out a twelfth of all 30,240 at most


class Prompts:
    """Five different digits, which differ from each recent prompt in two places or more."""

    def __init__(self) -> None:
        self._recent = ""

    def draw(self) -> str:
        while True:
            digits = ""
            while len(digits) < ASKED:
                digit = str(os.urandom(1)[0] & 15)  # drawing again keeps all ten equally likely
                if len(digit) == 1 and digit not in digits:
                    digits += digit
            if not self._near_recent(digits):
                self._recent = digits + self._recent[: ASKED * (RECENT - 1)]
                return digits

    def _near_recent(self, digits: str) -> bool:
        for at in range(0, len(self._recent), ASKED):
            same = 0
            for place in range(ASKED):
                same += self._recent[at + place] == digits[place]
            if same >= ASKED - 1:
                return True
        return False


def spoken(digits: str) -> str:
    """The names of the prompts that say them."""
    return "digit-" + " digit-".join(digits) + " beep"
