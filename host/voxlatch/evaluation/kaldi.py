"""Trial lists, enrolment lists and score files, in Kaldi's forms, and VoxCeleb's pair lists."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote

from ..errors import VoxlatchError
from ..text import declared_encoding
from .corpus import Corpus, Take, label
from .metrics import Trial
from .protocol import FEWEST_TAKES, Claim, Plan, Protocol
from .result import Result

FILES = ("trials", "scores", "spk2utt")
NO_SCORE = -1e9
MOST_MEGABYTES = 200
_KINDS = ("nontarget", "target")

T = TypeVar("T")
Key = tuple[str, str]  # a model's id, and a take's


@dataclass(frozen=True)
class TrialList(Protocol):
    """In place of the protocol's own choice of trials."""

    name: str = ""
    enrolments: Mapping[str, list[Take]] = field(default_factory=dict)  # by model
    # The id that the list gives each model's test, and whether it is a target, in its order.
    lines: Mapping[tuple[str, Take], tuple[str, bool]] = field(default_factory=dict)
    pairs: bool = False

    def plan(self, corpus: Corpus) -> Plan:
        tests, claims = defaultdict(list), []
        for model, take in self.lines:
            tests[model].append(take)
        for model, own in tests.items():
            enrolment = self.enrolments[model]
            speakers = corpus.phrases.get(enrolment[0].phrase, {})
            others = {
                name: takes for name, takes in speakers.items() if name != enrolment[0].speaker
            }
            targets = frozenset(take for take in own if self.lines[model, take][1])
            claims.append(Claim(enrolment, own, others, model, targets))
        rule = f"The trials are listed in the file {self.name}."
        if self.pairs:
            rule += " A pair's first take enrols alone, which no threshold suits: go by the EER."
        return self._trained(Plan(claims, rule, {}))


def read_trials(path: Path, spk2utt: Path | None, corpus: Corpus, base: Protocol) -> TrialList:
    """Without `spk2utt`, a model is a speaker, who enrols with takes that the list leaves them."""
    speakers = {
        label(phrase, name): takes
        for phrase, everyone in corpus.phrases.items()
        for name, takes in everyone.items()
    }
    takes = _Index("take", ((t.name, t) for own in speakers.values() for t in own), _take_ids)
    rows = list(_lines(path, "MODEL TAKE target|nontarget, or 1|0 TAKE TAKE", 2, 3))
    if rows and _is_pair(rows[0][1]):
        if spk2utt or base.others:
            raise VoxlatchError(f"{path} lists pairs: leave out --spk2utt and --others.")
        return _read_pairs(path, rows, takes, base)
    folders = _Index("speaker", speakers.items(), _ids)
    listed = _enrolments(spk2utt, takes) if spk2utt else {}
    enrolments: dict[str, list[Take]] = {}
    lines: dict[tuple[str, Take], tuple[str, bool]] = {}
    for place, (model, test, *kind) in rows:
        if spk2utt and model not in listed:
            raise VoxlatchError(f"{place} has the model {model}: add it to {spk2utt}.")
        own = listed.get(model) or folders.find(model, place)
        take, enrolments[model] = takes.find(test, place), own
        if kind and kind[0].lower() not in _KINDS:
            raise VoxlatchError(f"{place} ends with {kind[0]}: write target or nontarget.")
        if (model, take) in lines:
            raise VoxlatchError(f"{place} repeats a trial: keep one of the two.")
        if spk2utt and take in own:
            raise VoxlatchError(f"{place} tests a take that {model} enrols with: remove one.")
        same = (take.phrase, take.speaker) == (own[0].phrase, own[0].speaker)
        lines[model, take] = test, kind[0].lower() == "target" if kind else same
    _check_kinds(path, [target for _, target in lines.values()])
    for model, own in enrolments.items():
        if not spk2utt:
            enrolments[model] = [t for t in own if (model, t) not in lines][: base.takes]
        if len(enrolments[model]) < FEWEST_TAKES:
            raise VoxlatchError(
                f"{model} has fewer than {FEWEST_TAKES} takes to enrol with: give it more."
            )
    return TrialList(base.takes, False, base.others, path.name, enrolments, lines)


def _is_pair(words: list[str]) -> bool:
    return len(words) == 3 and words[0] in ("0", "1") and words[2].lower() not in _KINDS


def _read_pairs(
    path: Path, rows: list[tuple[str, list[str]]], takes: "_Index[Take]", base: Protocol
) -> TrialList:
    """Each line is 1 for one speaker or 0 for two, the take that enrols, and the test."""
    pairs = []
    for place, (kind, *names) in rows:
        if not _is_pair([kind, *names]):
            raise VoxlatchError(f"{place} is not 1|0 TAKE TAKE, as the first is: mend it.")
        pairs.append((place, kind == "1", names, [takes.find(name, place) for name in names]))
    _check_kinds(path, [target for _, target, _, _ in pairs])
    # VoxCeleb's folders are SPEAKER/VIDEO/TAKE, and intervals must draw speakers and not videos.
    swap = all((one.phrase == other.phrase) == target for _, target, _, (one, other) in pairs)
    enrolments: dict[str, list[Take]] = {}
    lines: dict[tuple[str, Take], tuple[str, bool]] = {}
    for place, target, (model, test), found in pairs:
        first, second = (Take(t.speaker, t.phrase, t.path) if swap else t for t in found)
        enrolments[model] = [first] * FEWEST_TAKES
        if lines.setdefault((model, second), (test, target))[1] != target:
            raise VoxlatchError(f"{place} contradicts an earlier line: keep one of the two.")
    return TrialList(base.takes, False, False, path.name, enrolments, lines, True)


def _check_kinds(path: Path, targets: list[bool]) -> None:
    if len(set(targets)) < 2:
        raise VoxlatchError(f"{path} needs both target and nontarget trials: add some.")


def _enrolments(path: Path, takes: "_Index[Take]") -> dict[str, list[Take]]:
    """A model's takes may stand on one line, or on several."""
    enrolments: dict[str, list[Take]] = defaultdict(list)
    for place, (model, *names) in _lines(path, "MODEL TAKE...", 2, math.inf):
        enrolments[model] += [takes.find(name, place) for name in names]
    return {model: list(dict.fromkeys(own)) for model, own in enrolments.items()}


def write(folder: Path, result: Result, protocol: Protocol) -> None:
    """A score is the margin over the customer's threshold, so that it can be pooled."""
    trials = _keyed(result, protocol)
    enrolments = {model: t.claim.enrolment for (model, _), t in trials.items() if t.claim}
    contents = (
        (f"{model} {test} {_KINDS[t.genuine]}" for (model, test), t in trials.items()),
        (f"{model} {test} {max(t.margin, NO_SCORE)}" for (model, test), t in trials.items()),
        (" ".join([model, *(_id(t.name) for t in own)]) for model, own in enrolments.items()),
    )
    folder.mkdir(exist_ok=True)
    for name, lines in zip(FILES, contents, strict=True):
        with (folder / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(line + "\n" for line in lines)


def read_scores(path: Path) -> dict[Key, float]:
    scores: dict[Key, float] = {}
    for place, (model, test, text) in _lines(path, "MODEL TAKE SCORE", 3, 3):
        try:
            score = float(text)
        except ValueError:
            score = math.nan
        if not score < math.inf:
            raise VoxlatchError(f"{place} ends with {text}: write a number, with a point.")
        if scores.setdefault((model, test), score) != score:
            raise VoxlatchError(f"{place} gives a trial a second score: keep one of the two.")
    return scores


def paired(
    result: Result, protocol: Protocol, scores: Mapping[Key, float]
) -> list[tuple[Trial, Trial]]:
    """Pair each trial with a copy that has the other run's score, where 0 or more passes."""
    pairs = []
    for key, trial in _keyed(result, protocol).items():
        if key in scores:
            score = scores[key] if scores[key] > NO_SCORE else None
            other = replace(trial, accepted=scores[key] >= 0, score=score, threshold=0)
            pairs.append((trial, other))
    if len({trial.genuine for trial, _ in pairs}) < 2:
        raise VoxlatchError(
            "The scores of --against are for other trials: make both runs on one folder or list."
        )
    return pairs


def _keyed(result: Result, protocol: Protocol) -> dict[Key, Trial]:
    """With a list's own ids and order, if there is one."""
    trials = {(trial.claim.model, trial.take): trial for trial in result.trials if trial.claim}
    if isinstance(protocol, TrialList):
        return {(key[0], test): trials[key] for key, (test, _) in protocol.lines.items()}
    # Kaldi may put its threshold among equal scores. With the targets first, that gains nothing.
    ordered = sorted(trials.items(), key=lambda item: not item[1].genuine)
    return {(_id(model), _id(take.name)): trial for (model, take), trial in ordered}


def _id(name: str) -> str:
    """One word, with %20 for a space."""
    return re.sub(r"[\s%\ud800-\udfff]", lambda m: quote(m[0], errors="surrogatepass"), name)


def _ids(name: str) -> list[str]:
    """The path, the path with hyphens as in Kaldi's VoxCeleb recipe, and its last part."""
    return [name, name.replace("/", "-"), name.rpartition("/")[2]]


def _take_ids(name: str) -> list[str]:
    return [*_ids(name), *_ids(name.removesuffix(Path(name).suffix))]


class _Index(Generic[T]):
    """Finds a thing by any of its ids that nothing else has."""

    def __init__(
        self, noun: str, things: Iterable[tuple[str, T]], ids: Callable[[str], list[str]]
    ) -> None:
        self._noun = noun
        self._things: dict[str, list[T]] = defaultdict(list)
        for name, thing in things:
            for each in set(ids(_id(name))):
                self._things[each].append(thing)

    def find(self, name: str, place: str) -> T:
        found = self._things.get(name) or self._things.get(name.replace("\\", "/"), [])
        if len(found) != 1:
            fault = f"more than one {self._noun}" if found else f"no usable {self._noun}"
            raise VoxlatchError(
                f"{place} has {name}, which is {fault}: give its path in the folder."
            )
        return found[0]


def _lines(path: Path, form: str, fewest: int, most: float) -> Iterator[tuple[str, list[str]]]:
    """Each line that is not empty: where it is, and its words."""
    with path.open("rb") as file:
        data = file.read(MOST_MEGABYTES * 10**6 + 1)
    if len(data) > MOST_MEGABYTES * 10**6:
        raise VoxlatchError(f"{path} is over {MOST_MEGABYTES} MB: split it.")
    for number, line in enumerate(_decoded(path, data).splitlines(), 1):
        if words := line.split():
            if not fewest <= len(words) <= most:
                raise VoxlatchError(f"Line {number} of {path} is not {form}: mend it.")
            yield f"Line {number} of {path}", words


def _decoded(path: Path, data: bytes) -> str:
    with suppress(UnicodeError):
        text = data.decode(declared_encoding(data) or "utf-8")
        if "\0" not in text:  # as UTF-16 with no byte-order mark has
            return text
    raise VoxlatchError(f"{path} is not UTF-8 text: save it as that.")
