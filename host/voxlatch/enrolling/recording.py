"""Takes an enrolment's recordings through a unit, and asks again for bad ones."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from operator import itemgetter

from voxlatch_unit.dialogue.digits import AFTER_PHRASE, Prompts

from ..audio import Samples
from ..audio.diagnosis import quality
from ..errors import VoxlatchError
from ..link import Unit, listening
from ..site.customers import MOST_TAKES
from ..speech import FEW_REJECTS, Decision, predicted_rejects, take_fault
from ..speech.clustering import TwoVoicesError, require_one_voice

TAKES = 5
MORE_TAKES = 2  # that are added to an enrolment at least
_MOST_EXTRA = 3  # takes, to mend a poor one
_MOST_PHRASES = 3
_MOST_TRIES = 15
_MOST_SILENCES = 3
_TRIALS = 3
_CALL_WAIT_S = 300
_CODE_DIGITS = 8  # so that it is nobody's own

Tell = Callable[[str], None]


@contextmanager
def speaker(unit: Unit, tell: Tell) -> Iterator[None]:
    """Hold the unit for recording. On a line, first wait for the person to call.

    They key a one-time code, and other callers are served as ever.
    """
    try:
        if unit.description["kind"] == "line":
            code = f"{secrets.randbelow(10**_CODE_DIGITS):0{_CODE_DIGITS}}"
            tell(f"Call the unit within five minutes, and key the one-time code {code} and then #.")
            deadline = time.monotonic() + _CALL_WAIT_S
            while not unit.request("answer", code=code)["connected"]:
                if time.monotonic() > deadline:
                    raise VoxlatchError("Nobody keyed that code in five minutes: begin again.")
                time.sleep(0.2)
        yield
    finally:
        with suppress(VoxlatchError):  # the unit hangs up by itself if we cannot reach it
            unit.request("hang-up")


def record_takes(
    unit: Unit,
    method: str,
    tell: Tell,
    on_audio: Callable[[Samples], None],
    earlier: Sequence[Samples] = (),
) -> list[Samples]:
    """Five takes, or two beyond any `earlier`, and then more until few rejects are predicted.

    A phrase that stays poor is given up for another. The best takes are kept, also if the person
    stops answering.
    """
    record = partial(_record, unit, method, tell, on_audio)
    takes = record(list(earlier), max(TAKES, len(earlier) + MORE_TAKES), bool(earlier))
    most, phrases = min(len(takes) + _MOST_EXTRA, MOST_TAKES), 1
    tried = []
    with suppress(VoxlatchError):
        while (rejects := predicted_rejects(method, takes) or 0) > FEW_REJECTS:
            tried.append((rejects, takes))
            if len(takes) < most:
                tell(f"About {rejects:.0f}% of tries would be refused: one more take may help.")
                takes = record([*takes], len(takes) + 1, True)
            elif phrases < _MOST_PHRASES and not earlier:
                tell("This phrase comes out differently each time: choose another one.")
                takes, phrases = record([], TAKES, False), phrases + 1
            else:
                break
        else:
            return takes
    return min(tried, key=itemgetter(0))[1] if tried else takes


def _record(
    unit: Unit,
    method: str,
    tell: Tell,
    on_audio: Callable[[Samples], None],
    takes: list[Samples],
    wanted: int,
    trusted: bool,
) -> list[Samples]:
    """Add to the takes until there are enough. Unless `trusted`, the first may yet be dropped."""
    silences = unlike = 0
    prompt = "speak"
    for _ in range(_MOST_TRIES):
        tell(f"Take {len(takes) + 1} of {wanted}: say the phrase after the beep.")
        recording = listening.listen(unit, prompt, on_audio)
        prompt = "again"
        fault = take_fault(method, recording.samples, [])
        silences = silences + 1 if fault and not recording.heard else 0
        if silences == _MOST_SILENCES:
            raise VoxlatchError("The unit hears no phrase: test its microphone (`host status`).")
        if fault:
            tell(f"  That take was {fault}.")
        elif not (recording.heard and recording.whole):
            tell("  Some of the sound was lost.")
        elif fault := take_fault(method, recording.samples, takes):
            tell(f"  That take was {fault}.")
            unlike += 1
            if unlike > len(takes) and not trusted:
                tell("  The earlier ones may be the odd ones, so we begin again from this one.")
                takes, unlike, prompt = [recording.samples], 0, "speak"
        else:
            tell(f"  Good: {quality(recording.samples)}.")
            takes.append(recording.samples)
            unlike, prompt = 0, "speak"
            if len(takes) == wanted:
                try:
                    require_one_voice(takes)
                except TwoVoicesError as error:
                    if trusted:
                        raise
                    tell(f"  {error} We begin again.")
                    takes = []
                else:
                    return takes
    raise VoxlatchError(
        f"{_MOST_TRIES} tries gave no {wanted} good takes: "
        "find a quieter moment or an easier phrase, and enrol again."
    )


def try_out(unit: Unit, customer: int, tell: Tell, count: int = 0) -> Decision:
    """Let the person try, as often as a visit would. `count` is of the digits to ask for."""
    prompts = Prompts()
    for _ in range(_TRIALS):
        digits = prompts.draw(count) if count else None
        words = " ".join(digits) if digits else "the phrase once more"
        tell(f"Trial: say {'the phrase, and then ' * (count == AFTER_PHRASE)}{words}.")
        decision = listening.trial(unit, customer, digits)
        if decision.accepted or decision.reason == "silence":
            break
        tell("  Not accepted.")
    return decision
