"""Fits the terms of prompted digits to the default model, or measures them.

    python -m tools.digits SPEECH fit
    python -m tools.digits SPEECH table

`fit` writes speech/digits.json, from words of `arabic` and `mandarin` that are no digits. `table`
writes the rates into docs/security.md. Both are seeded.
"""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxlatch import speech
from voxlatch.evaluation import Condition
from voxlatch.evaluation.corpus import Corpus, Take
from voxlatch.evaluation.digits import (
    IMPOSTOR,
    OMITTED,
    ONE_OFF,
    OTHER_PROMPT,
    PAUSED,
    RUN_TOGETHER,
    SWAPPED,
    WRONG,
    enrolled,
    measure,
    trials,
)
from voxlatch.speech.digits import TERMS_FILE, Digits, Terms

PAGE = Path(__file__).parent.parent / "docs" / "security.md"
ARABIC_DIGITS = ("zero", "one", "two", "three", "six", "seven", "eight")
FITTED_ON = {
    "arabic": ("no", "ok", "yes", "up", "down", "open", "close", "send", "move", "right"),
    "mandarin": ("02", "04", "05", "06", "07", "08", "09", "10", "11", "13"),
}
# On each set: the aims of 1% for impostors and 5% for a wrong answer. These people
# have their own microphones, so strangers at one door come closer.
MOST_ACCEPTED = {
    IMPOSTOR: 0.01,
    OTHER_PROMPT: 0.001,
    ONE_OFF: 0.048,
    SWAPPED: 0.048,
    OMITTED: 0.048,
}
_SLACKS = range(60, -1, -1)
_COLUMNS = {
    "Impostors accepted": "false_accept",
    "Customers refused": "false_reject",
    "Own answer accepted: to another prompt": OTHER_PROMPT,
    "with one digit wrong": ONE_OFF,
    "with two neighbours swapped": SWAPPED,
    "with one left out": OMITTED,
}

Paths = list[tuple[int, float]]


def as_digits(folder: Path, words: Sequence[str]) -> Corpus:
    """Each word stands for a digit."""
    return Corpus(
        {
            str(digit): {
                own.name: [Take(word, own.name, path) for path in sorted(own.iterdir())]
                for own in sorted((folder / word).iterdir())
            }
            for digit, word in enumerate(words)
        },
        {},
    )


def fit(folder: Path) -> Terms:
    """The lowest threshold that keeps impostors out unaided, and then the widest slack."""
    method = Digits(terms=Terms(0, 0))  # neither shapes a book's rows
    found: dict[tuple[str, str], list[Paths]] = {}
    for name, words in FITTED_ON.items():
        speakers = enrolled(as_digits(folder / "words" / name, words), method)
        for kind, _, _, paths in trials(speakers, method, method.paths):
            found.setdefault((kind, name), []).append(paths)

    def holds(kind: str, threshold: int, slack: float) -> bool:
        def passes(paths: Paths) -> bool:
            return any(score >= threshold and shortfall <= slack for score, shortfall in paths)

        rates = (np.mean([*map(passes, found[kind, name])]) for name in FITTED_ON)
        return float(max(rates)) <= MOST_ACCEPTED[kind]

    threshold = method.design.lowest_pass - method.design.margins[0]  # or `relaxed` would not be
    while not holds(IMPOSTOR, threshold, np.inf):
        threshold += 5
    return Terms(threshold, next(s for s in _SLACKS if all(holds(k, threshold, s) for k in WRONG)))


def table(folder: Path) -> str:
    english = as_digits(folder / "digits/english", "0123456789")
    noise = Condition(noises=tuple(sorted((folder / "noise").iterdir())))
    room = Condition(rooms=tuple(sorted((folder / "rooms").iterdir())), direct_db=6)
    arabic = as_digits(folder / "words/arabic", ARABIC_DIGITS)
    rows = {
        "`english`, run together": measure(english, Digits(), manners=[RUN_TOGETHER]),
        "`english`, with pauses": measure(english, Digits(), manners=[PAUSED]),
        "`english`, half of each, in noise at 15 dB": measure(english, Digits(), test=noise),
        "`english`, half of each, in a new room": measure(english, Digits(), test=room),
        "`arabic`, run together": measure(arabic, Digits(), manners=[RUN_TOGETHER]),
        "`arabic`, with pauses": measure(arabic, Digits(), manners=[PAUSED]),
    }
    lines = [["% of tries", *_COLUMNS], ["---"] * (len(_COLUMNS) + 1)]
    lines += [
        [name, *(f"{row[key]:.2f}" for key in _COLUMNS.values())] for name, row in rows.items()
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    parser.add_argument("job", choices=("fit", "table"))
    arguments = parser.parse_args()
    if arguments.job == "fit":
        text = json.dumps(fit(arguments.speech)._asdict())
        Path(speech.__file__).with_name(TERMS_FILE).write_text(text + "\n")
    else:
        text = table(arguments.speech)
        marked = re.compile(r"(?<=<!-- digits -->\n\n).*?(?=\n\n<!-- end -->)", re.DOTALL)
        PAGE.write_text(marked.sub(text, PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
