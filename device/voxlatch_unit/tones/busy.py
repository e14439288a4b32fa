"""Detects a hang-up, on lines that signal it only with a busy, congestion or dial tone.

The cadences differ by country, so it does not match them. It adds up bursts of one pure tone that
follow each other closely, until there is more of it than a voice, a call-waiting beep or one
ring of a ringing tone would give. ITU-T E.180 allows 340 to 500 Hz, in bursts of 100 ms or more.
"""

from array import array

from ..compat import const, micropython, ptr16
from .spectrum import SPAN, power, probe_at, taper

# Each probe passes a pure tone within 15 Hz of it.
_PROBES = array("H", [probe_at(hz) for hz in (350, 380, 410, 440, 467, 490, 620)])
_350 = const(0)
_380 = const(1)
_410 = const(2)
_440 = const(3)
_467 = const(4)
_490 = const(5)
_620 = const(6)
_PURE = const(82)  # per cent of the sound
_NO_TONE = const(-2)

# It shares the core with the verifier, so it looks at every second block: these are in 40 ms.
_SHORTEST_BURST = const(2)
_LONGEST_GAP = const(22)
_ENOUGH = const(30)
_ENOUGH_BURSTS = const(6)


@micropython.viper
def _tone_in(block: object, window: object, probes: ptr16) -> int:
    """The probe nearest a lone tone, or North America's 350 + 440 (dial) or 480 + 620 (busy)."""
    enough = int(taper(block, window, 0)) * _PURE // 100
    if not enough:
        return _NO_TONE
    lower, upper = int(power(window, probes[_380])), int(power(window, probes[_467]))
    if lower + upper < enough >> 2:  # between them, these two hear something of every such tone
        return _NO_TONE
    tone = best = 0
    for probe in range(_620):
        strength = int(power(window, probes[probe]))
        if strength > best:
            tone, best = probe, strength
    if best > enough:
        return tone
    other = _620 if tone > _440 else _350
    tone = _490 if tone > _440 else _440
    first, second = int(power(window, probes[tone])), int(power(window, probes[other]))
    pair = first + second > enough and first < 4 * second and second < 4 * first
    return tone if pair else _NO_TONE


class BusyTone:
    def __init__(self) -> None:
        self._window = bytearray(SPAN)
        self.reset()

    def reset(self) -> None:
        self._tone = _NO_TONE
        self._burst = self._bursts = self._gap = self._total = 0
        self._looking = self._certain = False

    def hear(self, block: "array[int]") -> bool:
        """True from the block that makes it certain until the next reset."""
        self._looking = not self._looking
        if self._looking and not self._certain:
            self._count(_tone_in(block, self._window, _PROBES))
            # Change step now and then, or every look could fall in a trough of a 25 Hz beat.
            self._looking = self._gap % 8 != 7
        return self._certain

    def suspected(self) -> bool:
        """Whether the latest sound may be the start of a hang-up tone."""
        return self._bursts > 0

    def _count(self, tone: int) -> None:
        if tone == _NO_TONE or abs(tone - self._tone) > 1:
            self._burst = 0
        if not self._bursts:
            self._tone = tone  # the first burst sets the pitch for the rest
        if tone != _NO_TONE and abs(tone - self._tone) <= 1:
            self._burst += 1
        self._gap = 0 if self._burst >= _SHORTEST_BURST else self._gap + 1
        if self._burst == _SHORTEST_BURST:
            self._bursts += 1
            self._total += _SHORTEST_BURST
        elif self._burst > _SHORTEST_BURST:
            self._total += 1
        elif self._gap > _LONGEST_GAP + _SHORTEST_BURST:
            self._bursts = self._total = 0
        # An unbroken tone counts only at a dial tone's pitch.
        long = self._total >= _ENOUGH and (self._bursts > 1 or _410 <= self._tone <= _440)
        self._certain = long or self._bursts >= _ENOUGH_BURSTS
