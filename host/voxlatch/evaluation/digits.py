"""Measures prompted digits on a corpus that is laid out as DIGIT/SPEAKER/TAKE."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from voxlatch_unit.dialogue.digits import ASKED

from .. import audio
from ..audio.words import joined
from ..errors import BadTakesError, VoxlatchError
from ..speech.digits import DIGITS, DigitEnroller, Said
from ..speech.phrase import Take as Analysed
from .conditions import Condition
from .corpus import Corpus, Take
from .metrics import Scores, Trial

T = TypeVar("T")

GENUINE, IMPOSTOR = "genuine", "impostor"
WRONG = "other_prompt", "one_digit_off", "swapped", "omitted"  # the customer's own answers
OTHER_PROMPT, ONE_OFF, SWAPPED, OMITTED = WRONG
RUN_TOGETHER, PAUSED = 0.0, 0.6  # the longest pause between digits, in seconds
_ANSWERS = 600  # by all speakers together
_FEWEST_EACH = 10
_IMPOSTORS = 5  # for each answer
_OTHER_PROMPTS = 2
_CLEAR = Condition()


def holds_digits(corpus: Corpus) -> bool:
    """More digits than a prompt has, so that one can be wrong, and nothing else."""
    return len(corpus.phrases) > ASKED and corpus.phrases.keys() <= set(DIGITS)


@dataclass(frozen=True)
class Speaker:
    name: str
    digit_file: bytes
    later: dict[str, list[Take]]  # the takes of each digit that the digit file has not heard


def enrolled(
    corpus: Corpus, method: DigitEnroller, takes: int = 5, condition: Condition = _CLEAR
) -> list[Speaker]:
    """Each with the first takes of each digit, but never the last. Some may have too few."""
    speakers = []
    for name in sorted({name for said in corpus.phrases.values() for name in said}):
        own = {digit: said.get(name, []) for digit, said in corpus.phrases.items()}
        used = {digit: min(takes, len(files) - 1) for digit, files in own.items()}
        said = [Said(d, condition.hear(take)) for d in own for take in own[d][: used[d]]]
        with suppress(BadTakesError):
            digit_file = method.digit_file(said, "".join(own)).data
            speakers.append(Speaker(name, digit_file, {d: own[d][used[d] :] for d in own}))
    if len(speakers) < 2:
        raise VoxlatchError(
            "Digits are measured on two speakers or more, each with three good takes or more of "
            "every digit: record those."
        )
    return speakers


def trials(
    speakers: Sequence[Speaker],
    method: DigitEnroller,
    judge: Callable[[bytes, str, list[Analysed]], Iterable[T]],
    condition: Condition = _CLEAR,
    advance: Callable[[int, int], None] = lambda done, total: None,
    manners: Sequence[float] = (RUN_TOGETHER, PAUSED),
) -> Iterator[tuple[str, str, Take, T]]:
    """The kind, the customer, the answer's first take, and what `judge` makes of the answer.

    The prompts are answered in each of the `manners` by turns.
    """
    random, known = np.random.default_rng(0), list(speakers[0].later)
    count = max(_ANSWERS // len(speakers), _FEWEST_EACH)
    read = cache(audio.read)

    def draw() -> str:
        return "".join(random.permutation(known)[:ASKED])

    def say(speaker: Speaker, digits: str, number: int) -> tuple[Take, Analysed]:
        takes = [speaker.later[d][random.integers(len(speaker.later[d]))] for d in digits]
        pauses = random.uniform(0, manners[number % len(manners)], len(digits) - 1)
        sound = joined([read(take.path) for take in takes], pauses)
        return takes[0], method.analyse(condition.apply(sound, f"{speaker.name} {number}"))

    for number in range(count):
        advance(number, count)
        prompt = draw()
        answers = [say(speaker, prompt, number) for speaker in speakers]
        for at, customer in enumerate(speakers):
            others = random.permutation(np.delete(np.arange(len(speakers)), at))[:_IMPOSTORS]
            wrong = random.choice([digit for digit in known if digit not in prompt])
            changed, dropped = random.choice(list(prompt), 2)
            pair = prompt[random.integers(ASKED - 1) :][:2]
            own, short = answers[at], say(customer, prompt.replace(dropped, ""), number)
            impostors = [(IMPOSTOR, answers[other]) for other in others]
            asked = [
                (prompt, [(GENUINE, own), (OMITTED, short), *impostors]),
                (prompt.replace(changed, wrong), [(ONE_OFF, own)]),
                (prompt.replace(pair, pair[::-1]), [(SWAPPED, own)]),
            ]
            another = (draw() for _ in range(_OTHER_PROMPTS))
            asked += [(digits, [(OTHER_PROMPT, own)]) for digits in another if digits != prompt]
            for digits, tried in asked:
                found = judge(customer.digit_file, digits, [heard for _, (_, heard) in tried])
                for (kind, (first, _)), outcome in zip(tried, found, strict=True):
                    yield kind, customer.name, first, outcome


def measure(
    corpus: Corpus,
    method: DigitEnroller,
    takes: int = 5,
    strictness: str = "normal",
    enrol: Condition = _CLEAR,
    test: Condition = _CLEAR,
    advance: Callable[[int, int], None] = lambda done, total: None,
    manners: Sequence[float] = (RUN_TOGETHER, PAUSED),
) -> dict[str, Any]:
    """Rates in per cent, how many trials of each kind they are from, and who was left out."""
    speakers = enrolled(corpus, method, takes, enrol)
    by_kind: dict[str, list[Trial]] = {k: [] for k in (GENUINE, IMPOSTOR, *WRONG)}
    for kind, customer, take, decision in trials(
        speakers, method, partial(method.answer, strictness=strictness), test, advance, manners
    ):
        trial = Trial(customer, take, decision.accepted, decision.score, decision.threshold)
        by_kind[kind].append(trial)
    rates = vars(Scores(by_kind[GENUINE] + by_kind[IMPOSTOR]).rates()) | {
        kind: 100 * sum(trial.accepted for trial in by_kind[kind]) / len(by_kind[kind])
        for kind in WRONG
    }
    everybody = {name for said in corpus.phrases.values() for name in said}
    return {name: round(rate, 2) for name, rate in rates.items()} | {
        "trials": {kind: len(found) for kind, found in by_kind.items()},
        "speakers": len(speakers),
        "left_out": sorted(everybody - {speaker.name for speaker in speakers}),
    }
