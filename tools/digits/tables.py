"""The measurements that docs/security.md gives."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from voxlatch import audio
from voxlatch.audio.words import joined
from voxlatch.evaluation import Condition
from voxlatch.evaluation.channels import to_samples
from voxlatch.evaluation.replays import Scenes
from voxlatch.speech import replay
from voxlatch.speech.digits import DIGITS, DigitEnroller
from voxlatch_unit.dialogue.digits import AFTER_PHRASE

from . import trials
from .scoring import Judge
from .trials import GENUINE, IMPOSTOR, ONE_OFF, OWN_DIGITS, PHRASE_ALONE, Visits

_VISITS = {"english": 20, "arabic": trials.VISITS, "mandarin": trials.VISITS}  # by each speaker
_HEARD, _SPLICED = 12, 40  # answers by each speaker
_ALONE = 50  # answers of five digits


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def combined(folder: Path) -> str:
    method, conditions, rows = DigitEnroller(), trials.conditions(folder), []
    judge = Judge(method, method.calibration)

    def cells(found: Visits) -> list[str]:
        tries = [[each] for visit in found[GENUINE] for each in visit]
        recorded = PHRASE_ALONE in found
        return [
            f"{judge.share(found[PHRASE_ALONE]):.2f}" if recorded else "",
            f"{judge.recorded(found):.2f}" if recorded else "",
            f"{judge.share(found[OWN_DIGITS]):.1f}",
            f"{judge.share(found[IMPOSTOR]):.2f}",
            f"{100 - judge.share(found[GENUINE]):.1f}",
            f"{judge.share(tries, (1).__eq__):.0f}",
            f"{judge.share(tries):.0f}",
        ]

    for name, count in _VISITS.items():
        people = {}
        for key, (enrol, test) in conditions.items():
            if enrol not in people:
                people[enrol] = [*trials.speakers(folder, name, method, enrol)]
            visits = trials.visits(people[enrol], method, test, count)
            rows.append([f"`{name}`, {key}", *cells(visits)])
    for key, condition in trials.doorways(folder).items():
        visits = trials.at_one_microphone(folder, method, condition)
        rows.append([f"`studio`, {key}", *cells(visits)])
    header = (
        *("Per cent", "A recording: alone", "with digits", "then the attacker's digits"),
        *("An impostor's visit", "Visits refused", "Pass at the first answer", "by the second"),
    )
    return _table(header, rows)


def alone(folder: Path) -> str:
    method = DigitEnroller()
    people = [*trials.speakers(folder, "english", method, Condition())]
    found, judge = trials.digits_alone(people, method, _ALONE), Judge(method, method.calibration)
    rates = (
        judge.share(found[IMPOSTOR]),
        100 - judge.share(found[GENUINE]),
        judge.share(found[ONE_OFF]),
    )
    header = (
        "Per cent of tries",
        "Impostors accepted",
        "Customers refused",
        "Accepted with one digit wrong",
    )
    return _table(header, [["`english`, quiet", *(f"{rate:.1f}" for rate in rates)]])


def splices(folder: Path) -> str:
    """Each `english` speaker's answers are known. Digits cut from those answer new prompts."""
    conditions, random = trials.conditions(folder), np.random.default_rng(0)
    scenes = Scenes(
        Condition(noises=conditions["15 dB"][1].noises, rooms=conditions["new room"][1].rooms)
    )
    plays = {"fresh": scenes.door, "as cut": lambda sound: sound, "from a phone": scenes.phone}
    found: dict[str, list[tuple[int, bool]]] = {name: [] for name in plays}

    def sound(takes: Iterable[Path]) -> np.ndarray:
        return joined([audio.read(take) for take in takes], random.uniform(0, 0.3, 2)).astype(float)

    for speaker in sorted((folder / "digits/english/0").iterdir()):
        takes = [sorted((folder / "digits/english" / d / speaker.name).iterdir()) for d in DIGITS]
        # Each digit's first four takes are heard once, beside different others.
        order = np.concatenate([random.permutation(10) for _ in range(4)])
        said = [takes[digit][n // 10] for n, digit in enumerate(order)]
        answers = [said[AFTER_PHRASE * n :][:AFTER_PHRASE] for n in range(_HEARD)]
        known = [replay.fingerprint(to_samples(sound(answer))) for answer in answers]
        for _ in range(_SPLICED):
            asked = random.permutation(10)[:AFTER_PHRASE]
            for name, play in plays.items():
                numbers = (
                    random.integers(4, len(takes[0]), 3)
                    if name == "fresh"
                    else random.integers(3, size=3)
                )
                chosen = [takes[digit][n] for digit, n in zip(asked, numbers, strict=True)]
                peaks = replay.peaks_of(to_samples(play(sound(chosen))))
                peaks.index()
                found[name].append(
                    (max(map(peaks.similarity, known)), any(map(peaks.copy_of, known)))
                )
    similarity, copies = np.transpose([*found.values()], (2, 0, 1))
    over = similarity > np.percentile(similarity[0], 99)
    rows = (
        [name, f"{100 * copies[n].mean():.0f}", f"{100 * over[n].mean():.0f}"]
        for n, name in enumerate(plays)
    )
    return _table(
        [f"Per cent of {over.shape[1]}", "At the guard's threshold", "At 1% of fresh"], rows
    )
