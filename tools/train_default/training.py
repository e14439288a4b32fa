"""From recordings to a model file, by way of checkpoints that let a cut run carry on."""

import math
import pickle
import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from voxlatch.evaluation import Bench, Condition, Pipeline, Protocol, read_corpus
from voxlatch.evaluation.metrics import Trial
from voxlatch.speech.models import load, pack_model, settings

from . import calibration, phrases, sentences, voices, words
from .design import UNCALIBRATED, design
from .scenes import Scene

CHECKPOINTS = Path("build/checkpoints")
FOLDS = 2  # of the speakers of the sets that calibrate

_SHARES = {"commands": 0.55, "speechocean": 0.3, "an4": 0.15}  # of the network's steps
_CALIBRATING = ("arabic", "mandarin")  # the network never hears these
# False accepts in per cent, at `normal`. The aim leaves room for other people than these few.
_STATED, _AIMED = 0.98, 0.7
T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    seed: int = 1980
    scenes: int = 4000  # of each set, its share of this many, and twice that of single words
    steps: int = 16000
    phrase_scenes: int = 600


def of_one_sex(trials: Iterable[Trial]) -> list[Trial]:
    """Of `studio`, whose men have odd numbers."""
    return [t for t in trials if int(t.customer[1:]) % 2 == int(t.take.speaker[1:]) % 2]


class Trainer:
    """`kept` is a folder for checkpoints. Empty it when the code changes."""

    def __init__(self, corpus: Path, kept: Path, recipe: Recipe) -> None:
        self.corpus, self._kept, self._recipe = corpus, kept, recipe
        kept.mkdir(parents=True, exist_ok=True)

    def speakers(self, name: str, folds: Collection[int]) -> list[str]:
        everyone = sorted({path.name for path in self.corpus.glob(f"phrases/{name}/*/*")})
        return [who for number, who in enumerate(everyone) if number % FOLDS in folds]

    def model(self, folds: tuple[int, ...], without: Collection[int] = ()) -> bytes:
        """Calibrated on these folds, less any cues."""
        draft = self._draft()
        trials = [trial for fold in folds for trial in self._trials(draft, fold)]
        values, weights = settings(draft) | calibration.fit(trials, without), load(draft).weights
        unset = pack_model(values, weights)
        name = "threshold", load(unset).checksum
        values["enrolment"]["threshold"] = self._checkpoint(name, lambda: self._threshold(unset))
        return pack_model(values, weights)

    def _trials(self, draft: bytes, fold: int) -> list[calibration.Trial]:
        def make() -> list[calibration.Trial]:
            found: list[calibration.Trial] = []
            for name in _CALIBRATING:
                people, random = self._voices(name, [fold]), self._random("phrases", name, fold)
                for _ in range(self._recipe.phrase_scenes // len(_CALIBRATING) // FOLDS):
                    found += calibration.trials(draft, phrases.scene(people, random))
            return found

        name = "trials", load(draft).checksum, self._recipe.phrase_scenes, fold
        return self._checkpoint(name, make)

    def _threshold(self, model: bytes) -> int:
        """The one number that real doors and calls set: an offset that holds the stated rate."""
        bench, system, bounds = Bench(1), Pipeline("default", model), []
        studio, calls = (read_corpus(self.corpus / "phrases" / n) for n in ("studio", "calls"))

        def bound(trials: Iterable[Trial], per_cent: float) -> int:
            impostors = [trial.score or 0 for trial in trials if not trial.genuine]
            return 1 + int(np.percentile(impostors, 100 - per_cent, method="higher"))

        for takes in 2, 3, 5:
            bounds.append(bound(bench.run(calls, system, Protocol(takes)).trials, _STATED))
            for heard in Condition(), Condition(narrowband=True):
                run = bench.run(studio, system, Protocol(takes, rotate=True), heard, heard)
                bounds.append(bound(of_one_sex(run.trials), _STATED if takes < 5 else _AIMED))
        noise = Condition(noises=tuple(sorted(self.corpus.glob("noise/*.flac"))), snr_db=15)
        bounds.append(bound(bench.run(calls, system, test=noise).trials, _STATED))
        for room in sorted(self.corpus.glob("rooms/*.flac")):
            door = Condition(rooms=(room,), direct_db=6)
            run = bench.run(studio, system, Protocol(rotate=True), door, door)
            bounds.append(bound(of_one_sex(run.trials), _STATED))
        return max(bounds)

    def _draft(self) -> bytes:
        from . import network  # PyTorch is needed only here

        recipe = self._recipe

        def make() -> tuple[dict, bytes]:
            pools = [(share, self._scenes(name)) for name, share in _SHARES.items()]
            name = "network", recipe.scenes, recipe.steps
            learnt = self._checkpoint(name, lambda: network.fit(pools, recipe.steps, recipe.seed))
            return network.quantise(learnt, pools)

        values, weights = self._checkpoint(("weights", recipe.scenes, recipe.steps), make)
        return pack_model(design() | values | UNCALIBRATED, weights)

    def _voices(self, name: str, folds: Collection[int]) -> voices.Voices:
        others = self.speakers(name, set(range(FOLDS)) - set(folds))
        return voices.read(self.corpus, name).without(others)

    def _random(self, *name: object) -> np.random.Generator:
        return np.random.default_rng([self._recipe.seed, zlib.crc32(repr(name).encode())])

    def _scenes(self, name: str) -> list[Scene]:
        def make() -> list[Scene]:
            people, random = voices.read(self.corpus, name), self._random("scenes", name)
            stage = words.Stage(people) if people.words else sentences.Stage(people)
            count = self._recipe.scenes * _SHARES[name] * (2 if people.words else 1)
            return [stage.scene(random) for _ in range(math.ceil(count))]

        return self._checkpoint(("scenes", name, self._recipe.scenes), make)

    def _checkpoint(self, name: tuple, make: Callable[[], T]) -> T:
        path = self._kept / f"{name[0]}-{zlib.crc32(repr((name, self._recipe.seed)).encode()):08x}"
        if not path.exists():
            print("Making", *name, flush=True)
            unfinished = path.with_suffix(".part")
            unfinished.write_bytes(pickle.dumps(make()))
            unfinished.replace(path)
        return pickle.loads(path.read_bytes())
