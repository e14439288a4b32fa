"""Finds the phrase in a stream of levels, one for each block.

Nothing is settled as it arrives. Each block, the recent past is judged afresh against the noise
floor and the peak as they now stand, so what seemed speech at the time (a breath, or noise after
digital silence) drops out once the phrase itself has been heard.
"""

# mypy: disable-error-code="return"

from ..compat import const, micropython, ptr16, ptr32
from .analyser import zeros
from .model import Model

# Times, in blocks of 20 ms
REMEMBERED = const(256)
LONGEST = const(212)  # a phrase of 4 s, and its fringes
SHORTEST = const(36)  # anything shorter is a cough or a breath
_LEAST_SOUND = const(20)  # and so is anything with less sound in it
PAUSE = const(16)  # quiet after which the phrase may be over
GIVE_UP = const(50)  # and after which it is
_HELD = const(4)  # a sound must last this long to count: a click does not
_FRINGE = const(12)  # how far from strong sound the phrase's weak edges may lie
_FLOOR_TIME = const(50)  # the floor is the lowest level in this much sound
_EDGE = const(2)  # blocks next to digital silence are part empty, and say nothing of the floor

# Levels, in quarter decibels
_SILENT = const(4 * 15)  # an RMS under one count
_FAINTEST = const(4 * 30)
_UNKNOWN = const(4 * 200)

# The state is an array, since viper reads that far faster than attributes.
_NOW = const(0)  # blocks heard
_ORIGIN = const(1)  # the first that is not forgotten
_SOUNDING = const(2)  # blocks since digital silence
_NEXT_FLOOR = const(3)
_FLOOR = const(4)
_PEAK = const(5)
_WEAK = const(6)  # the threshold of weak sound
_START = const(7)
_END = const(8)
# The model's gates. Strong sound is surely speech; weak sound is, if near to strong.
_STRONG_OVER_FLOOR = const(9)
_STRONG_UNDER_PEAK = const(10)
_WEAK_OVER_FLOOR = const(11)
_WEAK_UNDER_PEAK = const(12)
_RECENT = const(13)  # the last _HELD levels
_FLOORS = const(_RECENT + _HELD)  # the last _FLOOR_TIME that could be the floor
_STATE_SIZE = const(_FLOORS + _FLOOR_TIME)
_RING = const(REMEMBERED - 1)


@micropython.viper
def _note(state: ptr32, held: ptr16, level: int) -> object:
    """Follow the floor and the peak. held[] has the lowest of each run of _HELD levels."""
    now = state[_NOW]
    state[_NOW] = now + 1
    state[_RECENT + (now & (_HELD - 1))] = level
    state[_SOUNDING] = state[_SOUNDING] + 1 if level > _SILENT else 0
    for i in range(_RECENT, _FLOORS):
        if state[i] < level:
            level = state[i]
    held[now & _RING] = level
    if level > state[_PEAK]:
        state[_PEAK] = level

    if state[_SOUNDING] > 2 * _EDGE:
        state[_FLOORS + state[_NEXT_FLOOR]] = state[_RECENT + ((now - _EDGE) & (_HELD - 1))]
        state[_NEXT_FLOOR] = (state[_NEXT_FLOOR] + 1) % _FLOOR_TIME
        floor = _UNKNOWN
        for i in range(_FLOORS, _STATE_SIZE):
            if state[i] < floor:
                floor = state[i]
        state[_FLOOR] = floor


@micropython.viper
def _locate(state: ptr32, held: ptr16) -> int:
    """Set the start and the end, which are equal if there is no speech. Returns the quiet since."""
    now = state[_NOW]
    strong = state[_FLOOR] + state[_STRONG_OVER_FLOOR]
    if strong < state[_PEAK] - state[_STRONG_UNDER_PEAK]:
        strong = state[_PEAK] - state[_STRONG_UNDER_PEAK]
    weak = state[_FLOOR] + state[_WEAK_OVER_FLOOR]
    if weak < state[_PEAK] - state[_WEAK_UNDER_PEAK]:
        weak = state[_PEAK] - state[_WEAK_UNDER_PEAK]
    state[_WEAK] = weak
    oldest = now - REMEMBERED + _HELD
    if oldest < state[_ORIGIN]:
        oldest = state[_ORIGIN]

    first = oldest if state[_PEAK] > strong and state[_PEAK] > _FAINTEST else now
    while first < now and held[first & _RING] <= strong:
        first += 1
    if first == now:
        state[_START] = oldest
        state[_END] = oldest
        return now - oldest
    last = now - 1
    while held[last & _RING] <= strong:
        last -= 1

    first = first - _FRINGE if first - _FRINGE > oldest else oldest
    while held[first & _RING] <= weak:
        first += 1
    last = last + _FRINGE if last + _FRINGE < now else now - 1
    while held[last & _RING] <= weak:
        last -= 1
    state[_START] = first - (_HELD - 1)
    state[_END] = last + 1
    return now - 1 - last


@micropython.viper
def _keep(held: ptr16, start: int, end: int, threshold: int, margin: int, kept: ptr16) -> int:
    """List the blocks within `margin` of sound, counting from `start`. Returns how many."""
    count = 0
    unlisted = start
    for at in range(start + _HELD - 1, end):
        if held[at & _RING] > threshold:
            if unlisted < at - (_HELD - 1) - margin:
                unlisted = at - (_HELD - 1) - margin
            while unlisted <= at + margin and unlisted < end:
                kept[count] = unlisted - start
                count += 1
                unlisted += 1
    return count


class Endpointer:
    """After hear(), `paused` says that a phrase from block `start` to before `end` may be over."""

    def __init__(self, model: Model) -> None:
        self._gates = model.gates
        self._overtime = model.overtime
        self.kept = zeros("H", LONGEST)
        self._held = zeros("H", REMEMBERED)
        self._state = zeros("i", _STATE_SIZE)
        self.begin()

    def begin(self) -> None:
        self.speaking = self.paused = self.finished = self._offered = False
        self.fault = "no speech"  # why there is no phrase, if there is none
        self.patience = GIVE_UP
        self._overrun = 0  # blocks since the sound grew too long
        for i in range(_STATE_SIZE):
            self._state[i] = _UNKNOWN if i == _FLOOR or i >= _FLOORS else 0
        for i, gate in enumerate(self._gates):
            self._state[_STRONG_OVER_FLOOR + i] = gate

    @property
    def start(self) -> int:
        return self._state[_START]

    @property
    def end(self) -> int:
        return self._state[_END]

    @property
    def floor(self) -> int:
        return self._state[_FLOOR]

    def hear(self, level: int) -> None:
        state, held = self._state, self._held
        _note(state, held, level)
        quiet = _locate(state, held)
        length = state[_END] - state[_START]
        self.speaking = length > 0
        self.paused = False
        if length > LONGEST or self._overrun:
            self.fault = "too long"
            self._overrun += 1
            overtime = self._overtime * self.patience // GIVE_UP  # who may pause may take longer
            self.finished = self._overrun > overtime or quiet >= self.patience
            return
        if quiet < PAUSE:
            self._offered = False
        elif length >= SHORTEST and not self._offered:
            self.paused = self._offered = self.keep(0) >= _LEAST_SOUND
        if quiet >= self.patience:
            if length and self._offered:
                self.finished = True
            elif length or not 0 < state[_SOUNDING] < _FLOOR_TIME:
                self._forget()  # but not a sound out of digital silence, which may be a word

    def keep(self, margin: int) -> int:
        """Put the phrase's blocks in `kept`, counting from `start`, and return how many.

        Of each pause within the phrase, only `margin` blocks at each side stay.
        """
        state = self._state
        return _keep(self._held, state[_START], state[_END], state[_WEAK], margin, self.kept)

    def _forget(self) -> None:
        """Drop all but the last moments, in which a phrase may be just beginning."""
        if self.speaking:
            self.fault = "too short"
        self.speaking = self._offered = False
        state = self._state
        state[_ORIGIN] = state[_NOW] - _FRINGE
        state[_PEAK] = 0
        for at in range(state[_ORIGIN], state[_NOW]):
            state[_PEAK] = max(state[_PEAK], self._held[at & _RING])
