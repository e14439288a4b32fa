"""What `host evaluate` does with a corpus of digits."""

from typing import TYPE_CHECKING

from ..text import printable
from .common import emit, progress, say

if TYPE_CHECKING:
    from ..evaluation import Condition
    from ..evaluation.corpus import Corpus

_ROWS = (
    ("Impostors accepted", "false_accept", "impostor"),
    ("Customers refused", "false_reject", "genuine"),
    ("Own answer to another prompt accepted", "other_prompt", "other_prompt"),
    ("Own answer with one digit wrong accepted", "one_digit_off", "one_digit_off"),
    ("Own answer with two swapped accepted", "swapped", "swapped"),
    ("Own answer with one left out accepted", "omitted", "omitted"),
)


def evaluate_digits(
    corpus: "Corpus", takes: int, strictness: str, enrol: "Condition", test: "Condition"
) -> None:
    from ..evaluation.digits import measure
    from ..speech.digits import DigitEnroller

    for name, reason in corpus.skipped.items():
        say(printable(f"Left out {name}: {reason}"))
    with progress("Scoring answers") as advance:
        found = measure(corpus, DigitEnroller(), takes, strictness, enrol, test, advance)
    if found["left_out"]:
        say(printable(f"Left out, with too few good takes: {', '.join(found['left_out'])}"))
    lines = [
        f"Prompted digits, from {found['speakers']} speakers, at {strictness}. Tests: {test}.",
        f"{'Equal error rate':<42}{found['eer']:6.2f}%",
        *(f"{text:<42}{found[key]:6.2f}% of {found['trials'][kind]}" for text, key, kind in _ROWS),
    ]
    emit(found, "\n".join(lines))
