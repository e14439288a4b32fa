"""Takes somebody's digits through a unit, which says five at a time as it does in a visit."""

from collections.abc import Callable

from voxlatch_unit.dialogue.digits import spoken
from voxlatch_unit.speech.answer import PATIENCE

from ..audio import Samples
from ..errors import VoxlatchError
from ..link import Unit, listening
from ..speech.digits import DigitEnroller, Said

# Each digit four times, in different places and beside different others.
ROUNDS = ("01234", "56789", "97531", "86420", "38605", "14927", "72048", "69153")
_TRIES = 3  # of one round
_MOST_REPEATED = 3  # rounds, that turn out to be unlike the others


class NoDigitsError(VoxlatchError):
    """The unit works, but has heard nothing that will do."""


def record_digits(
    unit: Unit, tell: Callable[[str], None], on_audio: Callable[[Samples], None]
) -> list[Said]:
    method = DigitEnroller()

    def record(digits: str, prompt: str) -> Said:
        for _ in range(_TRIES):
            recording = listening.listen(unit, prompt + spoken(digits), on_audio, PATIENCE)
            said, prompt = Said(digits, recording.samples), "repeat "
            if fault := method.fault(said):
                tell(f"  That was {fault}.")
            elif not (recording.heard and recording.whole):
                tell("  Some of the sound was lost.")
            else:
                return said
        raise NoDigitsError(
            f"{_TRIES} tries gave no good take of {digits}: say all five digits "
            "after the beep, or test the microphone (`host status`)."
        )

    tell("After each beep, repeat the digits in your own language, a little apart.")
    takes = []
    for number, digits in enumerate(ROUNDS):
        tell(f"Digits {number + 1} of {len(ROUNDS)}: {' '.join(digits)}")
        takes.append(record(digits, "" if number else "repeat "))
    for number, fault in sorted(method.digit_file(takes).left_out.items())[:_MOST_REPEATED]:
        tell(f"Once more, as that was {fault}: {' '.join(ROUNDS[number])}")
        takes[number] = record(ROUNDS[number], "repeat ")
    return takes
