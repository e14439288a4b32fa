"""Retrain the shipped default model. Needs the `train` extra.

python -m tools.train_default CORPUS
"""

import argparse
from pathlib import Path

from voxlatch import speech

from .training import CHECKPOINTS, FOLDS, Recipe, Trainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="what `python -m tools.corpus` wrote")
    parser.add_argument("--checkpoints", type=Path, default=CHECKPOINTS, help="needs 4 GB")
    arguments = parser.parse_args()
    model = Trainer(arguments.corpus, arguments.checkpoints, Recipe()).model(tuple(range(FOLDS)))
    target = Path(speech.__file__).with_name("default.model")
    print(f"{target}: {target.write_bytes(model)} bytes")


if __name__ == "__main__":
    main()
