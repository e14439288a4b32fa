"""From recordings to a model file, by way of checkpoints that let a cut run carry on."""

import pickle
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from voxlatch.evaluation import Bench, Pipeline, Protocol, read_corpus
from voxlatch.speech.models import load, pack_model, settings

from . import calibration, phrases, voices
from .design import UNCALIBRATED, design
from .words import Scene, Stage

CHECKPOINTS = Path("build/checkpoints")
FOLDS = 2  # of the speakers of the sets that have phrases

_SHARES = {"commands": 0.65, "arabic": 0.2, "mandarin": 0.15}  # of the scenes
_FALSE_ACCEPTS = 0.98  # per cent, at `normal`
T = TypeVar("T")


@dataclass(frozen=True)
class Recipe:
    seed: int = 1980
    word_scenes: int = 9000
    steps: int = 28000
    phrase_scenes: int = 400
    sets: tuple[str, ...] = tuple(_SHARES)


class Trainer:
    """`kept` is a folder for checkpoints. Empty it when the code changes."""

    def __init__(self, speech: Path, kept: Path, recipe: Recipe) -> None:
        self.speech, self._kept, self._recipe = speech, kept, recipe
        kept.mkdir(parents=True, exist_ok=True)

    def speakers(self, name: str, folds: Collection[int]) -> list[str]:
        everyone = sorted({path.name for path in self.speech.glob(f"phrases/{name}/*/*")})
        return [who for number, who in enumerate(everyone) if number % FOLDS in folds]

    def model(self, folds: tuple[int, ...], without: Collection[int] = (), **changes: int) -> bytes:
        """Learnt from `commands` and these folds, less any cues, with any settings changed."""
        draft = self._draft(folds)
        draft = pack_model(settings(draft) | changes, load(draft).weights)
        values = settings(draft) | calibration.fit(self._trials(draft, folds), without)
        weights = load(draft).weights
        unset = pack_model(values, weights)
        name = "threshold", load(unset).checksum
        values["enrolment"]["threshold"] = self._checkpoint(name, lambda: self._threshold(unset))
        return pack_model(values, weights)

    def _trials(self, draft: bytes, folds: tuple[int, ...]) -> list[calibration.Trial]:
        def make() -> list[calibration.Trial]:
            found: list[calibration.Trial] = []
            for name in _SHARES:
                people, random = self._voices(name, folds), self._random("phrases", name, folds)
                for _ in range(self._recipe.phrase_scenes // len(_SHARES)):
                    found += calibration.trials(draft, phrases.scene(people, random))
            return found

        return self._checkpoint(("trials", load(draft).checksum, self._recipe.phrase_scenes), make)

    def _threshold(self, model: bytes) -> int:
        """The one number that real calls set. Their strangers come closer than any others."""
        bench, calls = Bench(1), read_corpus(self.speech / "phrases" / "calls")
        runs = [bench.run(calls, Pipeline("default", model), Protocol(n)) for n in (2, 3, 5)]
        impostors = [[t.score or 0 for t in run.trials if not t.genuine] for run in runs]
        return 1 + max(int(np.percentile(each, 100 - _FALSE_ACCEPTS)) for each in impostors)

    def _draft(self, folds: tuple[int, ...]) -> bytes:
        from . import network  # PyTorch is needed only here

        recipe = self._recipe

        def pools() -> list[network.Pool]:
            parts = {name: [(fold,) for fold in folds] for name in recipe.sets} | {"commands": [()]}
            return [
                (_SHARES[name], [s for part in parts[name] for s in self._scenes(name, part)])
                for name in recipe.sets
            ]

        name = "network", folds, recipe.sets, recipe.word_scenes, recipe.steps
        learnt = self._checkpoint(name, lambda: network.fit(pools(), recipe.steps, recipe.seed))
        values, weights = network.quantise(learnt, pools())
        return pack_model(design() | values | UNCALIBRATED, weights)

    def _voices(self, name: str, folds: Collection[int]) -> voices.Voices:
        others = self.speakers(name, set(range(FOLDS)) - set(folds))
        return voices.read(self.speech, name).without(others)

    def _random(self, *name: object) -> np.random.Generator:
        return np.random.default_rng([self._recipe.seed, zlib.crc32(repr(name).encode())])

    def _scenes(self, name: str, folds: tuple[int, ...]) -> list[Scene]:
        count = max(round(self._recipe.word_scenes * _SHARES[name] / (FOLDS if folds else 1)), 1)

        def make() -> list[Scene]:
            stage, random = Stage(self._voices(name, folds)), self._random("words", name, folds)
            return [stage.scene(random) for _ in range(count)]

        return self._checkpoint(("words", name, folds, count), make)

    def _checkpoint(self, name: tuple, make: Callable[[], T]) -> T:
        path = self._kept / f"{name[0]}-{zlib.crc32(repr((name, self._recipe.seed)).encode()):08x}"
        if not path.exists():
            print("Making", *name, flush=True)
            unfinished = path.with_suffix(".part")
            unfinished.write_bytes(pickle.dumps(make()))
            unfinished.replace(path)
        return pickle.loads(path.read_bytes())
