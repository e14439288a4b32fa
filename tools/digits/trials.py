"""Tries of a phrase and digits, by real speakers, heard as far as their cues."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from voxlatch import audio
from voxlatch.audio import Samples, bands
from voxlatch.audio.words import joined, trimmed
from voxlatch.errors import BadTakesError
from voxlatch.evaluation import Condition, pitch
from voxlatch.speech.default import Default
from voxlatch.speech.digits import DIGITS, Cues, DigitEnroller, Heard, Said
from voxlatch.speech.phrase import Floats
from voxlatch_unit import RATE
from voxlatch_unit.dialogue.digits import AFTER_PHRASE, ASKED
from voxlatch_unit.rules import TRIES
from voxlatch_unit.speech.answer import MOST_MARGIN
from voxlatch_unit.speech.evidence import WAIT

ARABIC_DIGITS = ("zero", "one", "two", "three", "six", "seven", "eight")
# A phrase, and ten words to stand for digits. Only `english` has any word in both.
SETS = {
    "arabic": ("record-options-rotate", "words", (*ARABIC_DIGITS, "no", "up", "yes")),
    "mandarin": (
        "zhongguo-beijing-shanghai",
        "words",
        ["02", "05", "07", "09", "10", "11", "12", "13", "14", "16"],
    ),
    "english": ("7-0-2-9-1", "digits", DIGITS),
}
GENUINE, IMPOSTOR, OWN_DIGITS = "genuine", "impostor", "own digits"
# A recording of the customer: with no digits, with others, or with others and then the right ones.
PHRASE_ALONE, ONE_OFF, OTHER_DIGITS, SECOND_RIGHT = "alone", "one off", "other", "second right"

VISITS = 5  # by each speaker of a set with many

_TAKES = 5
_USED_AS_DIGITS = 12  # `english` phrases up to this take are joined from its takes of digits
_ROOM_TONE = 3 * RATE // 8  # to cut from each end of a phrase
_LONGEST_PAUSE = 0.5  # seconds; every other answer has none
_IMPOSTORS = 5
_WOMENS_PITCH = 165  # Hz

read = cache(partial(audio.read, wideband=True))


class Try(NamedTuple):
    first: Heard
    more: list[Cues]


Visits = dict[str, list[list[Try]]]  # by kind


@dataclass(frozen=True)
class Speaker:
    woman: bool
    reference: bytes
    digit_file: bytes
    say: Callable[[str, bool, int], Samples]  # those digits, after the phrase or not, in a round


def conditions(speech: Path) -> dict[str, tuple[Condition, Condition]]:
    """Of the enrolment, and of the tries. Everybody shares the one room that they enrol in."""
    noise = Condition(noises=tuple(sorted((speech / "noise").iterdir())))
    room = Condition(rooms=tuple(sorted((speech / "rooms").iterdir())), direct_db=6)
    one_room = replace(room, rooms=room.rooms[:1])
    return {
        "quiet": (Condition(), Condition()),
        "15 dB": (Condition(), noise),
        "new room": (Condition(), room),
        "enrolled at 15 dB": (noise, noise),
        "enrolled in the room": (one_room, one_room),
    }


def doorways(speech: Path) -> dict[str, Condition]:
    """Where everybody at one microphone both enrols and tries."""
    rooms = sorted((speech / "rooms").iterdir())
    return {"quiet": Condition()} | {
        f"enrolled in the room: {room.stem}": Condition(rooms=(room,), direct_db=6)
        for room in rooms
    }


def _enrolled(
    method: DigitEnroller, takes: Sequence[Samples], said: Sequence[Said]
) -> tuple[bytes, bytes]:
    phrases = Default(method.model)
    wanted = "".join({digit for each in said for digit in each.digits})
    reference = phrases.enrol([phrases.analyse(take) for take in takes]).reference
    return reference, method.digit_file(said, wanted).data


def speakers(
    speech: Path, name: str, method: DigitEnroller, condition: Condition
) -> Iterator[Speaker]:
    """Each enrolled with five takes of the phrase, and up to five of a digit, never the last."""
    phrase, kind, words = SETS[name]
    for folder in sorted((speech / "phrases" / name / phrase).iterdir()):
        takes = sorted(folder.iterdir())
        later = takes[_USED_AS_DIGITS if kind == "digits" else _TAKES :]
        own = [sorted((speech / kind / name / word / folder.name).glob("*")) for word in words]
        used = [min(_TAKES, len(files) - 1) for files in own]
        if len(later) < TRIES or min(used) < 2:
            continue
        said = [
            Said(digit, condition.apply(joined([read(path)]), str(path.relative_to(speech))))
            for digit, files, count in zip(DIGITS, own, used, strict=True)
            for path in files[:count]
        ]
        heard = [condition.apply(read(path), folder.name + path.name) for path in takes[:_TAKES]]
        rest = [files[count:] for files, count in zip(own, used, strict=True)]
        with suppress(BadTakesError):
            yield Speaker(
                _woman(takes), *_enrolled(method, heard, said), partial(_say, later, rest)
            )


def _woman(takes: Sequence[Path]) -> bool:
    """The sets have no such labels, so this goes by pitch."""
    periods = np.concatenate([pitch.periods(bands.lower(read(t)).astype(float)) for t in takes[:3]])
    return bool(RATE / np.median(periods[periods > 0]) > _WOMENS_PITCH)


def _say(
    phrases: list[Path], words: list[list[Path]], digits: str, with_phrase: bool, number: int
) -> Samples:
    random = np.random.default_rng([number, int(digits)])
    parts = [read(phrases[number % len(phrases)])[_ROOM_TONE:-_ROOM_TONE]] * with_phrase
    parts += [read(words[int(d)][random.integers(len(words[int(d)]))]) for d in digits]
    return joined(parts, random.uniform(0, _LONGEST_PAUSE * (number % 2), len(parts) - 1))


class _Answers(NamedTuple):
    """The frames of somebody's two answers."""

    first: Floats
    digits_at: int  # in the first
    more: Floats


def _answers(
    method: DigitEnroller, speaker: Speaker, condition: Condition, drawn: str, number: int
) -> _Answers:
    name = f"{zlib.crc32(speaker.digit_file)} {number}"
    first, more = (
        method.analyse(condition.apply(speaker.say(digits, with_phrase, number), name)).frames
        for digits, with_phrase in ((drawn[:AFTER_PHRASE], True), (drawn[AFTER_PHRASE:], False))
    )
    [(_, digits_at)] = method.handovers(speaker.reference, speaker.digit_file, [first])
    return _Answers(first, min(digits_at, len(first) - WAIT), more)


def _tries(
    method: DigitEnroller, customer: Speaker, drawn: str, own: _Answers, others: Sequence[_Answers]
) -> Iterator[tuple[str, int, Try]]:
    """The customer's try, and for each of the others theirs and one with the customer's phrase."""
    digit_file, asked, said = customer.digit_file, drawn[:AFTER_PHRASE], [own, *others]
    firsts = method.hear(customer.reference, digit_file, asked, [each.first for each in said])
    mores = method.paths(digit_file, drawn[AFTER_PHRASE:], [each.more for each in said])
    digits = method.paths(digit_file, asked, [each.first[each.digits_at :] for each in said])
    yield GENUINE, 0, Try(firsts[0], mores[0])
    for n in range(1, len(said)):
        yield IMPOSTOR, n, Try(firsts[n], mores[n])
        yield OWN_DIGITS, n, Try(firsts[0]._replace(paths=digits[n]), mores[n])


def _recordings(
    method: DigitEnroller,
    digit_file: bytes,
    drawn: str,
    own: _Answers,
    genuine: Try,
    random: Generator,
) -> Iterator[tuple[str, Try]]:
    """The customer's first answer, played to other prompts."""
    said, phrase, digits = (
        drawn[:AFTER_PHRASE],
        own.first[: own.digits_at],
        own.first[own.digits_at :],
    )

    def prompt(right: Collection[int]) -> str:
        """Six digits, of whose first three so many stand as in the recording."""
        while True:
            other = "".join(random.permutation(list(DIGITS)))
            if sum(a == b for a, b in zip(said, other, strict=False)) in right:
                return other[: 2 * AFTER_PHRASE]

    for kind, asked in ((ONE_OFF, prompt([2])), (OTHER_DIGITS, prompt([0, 1]))):
        [first], [more] = (
            method.paths(digit_file, part, [digits]) for part in (asked[:3], asked[3:])
        )
        yield kind, Try(genuine.first._replace(paths=first), more)
    yield SECOND_RIGHT, Try(genuine.first._replace(paths=first), genuine.first.paths)
    yield (
        PHRASE_ALONE,
        Try(genuine.first._replace(paths=[]), *method.paths(digit_file, asked[3:], [phrase])),
    )


def visits(
    people: Sequence[Speaker], method: DigitEnroller, condition: Condition, count: int
) -> Visits:
    """So many by each speaker, and as many by five others of their sex. A recording has one try."""
    found: Visits = defaultdict(list)
    random = np.random.default_rng(0)
    for visit in range(count):
        tries: dict[tuple[str, int, int], list[Try]] = defaultdict(list)
        order = random.permutation(len(people))
        for number in range(TRIES * visit, TRIES * (visit + 1)):
            drawn = "".join(random.permutation(list(DIGITS)))[: 2 * AFTER_PHRASE]
            said = [_answers(method, each, condition, drawn, number) for each in people]
            for n, customer in enumerate(people):
                rivals = [said[m] for m in order if m != n and people[m].woman == customer.woman]
                for kind, m, each in _tries(method, customer, drawn, said[n], rivals[:_IMPOSTORS]):
                    tries[kind, n, m].append(each)
                genuine = tries[GENUINE, n, 0][-1]
                for kind, each in _recordings(
                    method, customer.digit_file, drawn, said[n], genuine, random
                ):
                    found[kind].append([each])
        _gather(found, tries)
    return found


def digits_alone(people: Sequence[Speaker], method: DigitEnroller, count: int) -> Visits:
    """So many answers of five digits by each: as their own, as others', and to a near prompt."""
    found: Visits = defaultdict(list)
    random = np.random.default_rng(0)
    for number in range(count):
        *drawn, other = random.permutation(list(DIGITS))[: ASKED + 1]
        asked = "".join(drawn)
        said = [method.analyse(each.say(asked, False, number)).frames for each in people]
        for n, customer in enumerate(people):
            rivals = [m for m in random.permutation(len(people)) if m != n][:_IMPOSTORS]
            near = asked.replace(random.choice(drawn), other)
            for kind, digits, who in (
                (GENUINE, asked, [n]),
                (IMPOSTOR, asked, rivals),
                (ONE_OFF, near, [n]),
            ):
                answers = method.hear(None, customer.digit_file, digits, [said[m] for m in who])
                found[kind] += [[Try(heard, [])] for heard in answers]
    return found


def at_one_microphone(speech: Path, method: DigitEnroller, condition: Condition) -> Visits:
    """`studio` has no digits, so one of its sentences is the phrase and the other stands for three.

    Each actor enrols with four takes, in three ways. A try uses the other two. Only the voice
    is judged: the words count as right.
    """
    folder, found = speech / "phrases/studio", defaultdict[str, list[list[Try]]](list)
    names = sorted(path.name for path in (folder / "kids").iterdir())
    for sentences in permutations(("kids", "dogs")):
        takes = [
            [_heard(folder / sentence / name, condition) for sentence in sentences]
            for name in names
        ]
        tries: dict[tuple[str, int, int], list[Try]] = defaultdict(list)
        for spare in range(0, 2 * TRIES, 2):
            people, said = [], []
            for number, (phrases, words) in enumerate(takes):
                kept = [n for n in range(len(phrases)) if n not in (spare, spare + 1)]
                own = _enrolled(
                    method, [phrases[n] for n in kept], [Said("012", words[n]) for n in kept]
                )
                say = partial(_recite, phrases[spare], words[spare : spare + 2])
                people.append(Speaker(bool(number % 2), *own, say))
                said.append(_answers(method, people[-1], Condition(), "012012", spare))
            for n, customer in enumerate(people):
                rivals = [said[m] for m in range(n % 2, len(people), 2) if m != n]
                for kind, m, each in _tries(method, customer, "012012", said[n], rivals):
                    first = each.first._replace(paths=_as_asked(each.first.paths))
                    tries[kind, n, m].append(Try(first, _as_asked(each.more)))
        _gather(found, tries)
    return found


def _heard(folder: Path, condition: Condition) -> list[Samples]:
    """Without the silence at each end, which a room's echo would hide."""
    takes = (joined([trimmed(read(path))]) for path in sorted(folder.iterdir()))
    return [condition.apply(take, f"{folder.name} {n}") for n, take in enumerate(takes)]


def _as_asked(paths: list[Cues]) -> list[Cues]:
    return [(voice, MOST_MARGIN, 0) for voice, _, _ in paths]


def _recite(phrase: Samples, words: list[Samples], _: str, with_phrase: bool, __: int) -> Samples:
    return joined([trimmed(phrase), trimmed(words[0])]) if with_phrase else words[1]


def _gather(found: Visits, tries: dict[tuple[str, int, int], list[Try]]) -> None:
    for (kind, _, _), made in tries.items():
        found[kind] += [[each] for each in made] if kind == OWN_DIGITS else [made]
