"""What `host evaluate` costs. Processor time, since other work disturbs it less than the clock."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from voxlatch import audio
from voxlatch.evaluation import Corpus
from voxlatch.evaluation.result import Table
from voxlatch_unit import RATE

from .study import SETS, Study

COPIES = 10
# A small process in between, since Linux counts a parent's size in its child's peak.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss])
"""


class Cost(NamedTuple):
    trials: int
    seconds: int
    megabytes: int  # of the largest process


def evaluate(folder: Path, method: str = "default") -> Cost:
    command = [sys.executable, "-m", "voxlatch", "evaluate", str(folder), "--method", method]
    metered = [sys.executable, "-c", _METER, *command, "--json"]
    lines = subprocess.run(metered, check=True, capture_output=True).stdout.splitlines()
    summary, (seconds, kilobytes) = map(json.loads, lines)
    trials = summary["genuine_trials"] + summary["impostor_trials"]
    return Cost(trials, round(seconds), kilobytes // 1000)


def methods(study: Study) -> Table:
    rows: list[list[str | float]] = [
        [f"`{method}`", *(evaluate(study.speech / "phrases" / n, method).seconds for n in SETS)]
        for method in ("cepstrum", "pitch-gain")
    ]
    return Table("", ["", *SETS], rows)


def scaling(study: Study) -> Table:
    columns = []
    for name, corpus in study.sets.items():
        with tempfile.TemporaryDirectory() as folder:
            _copy(corpus, Path(folder))
            costs = evaluate(study.speech / "phrases" / name), evaluate(Path(folder))
        columns.append([f"{once:,} / {more:,}" for once, more in zip(*costs, strict=True)])
        print(name, *costs, flush=True)
    titles = "Trials", "Seconds", "MB, of the largest process"
    return Table("", ["Once / ten times", *SETS], list(zip(titles, *columns, strict=True)))


def _copy(corpus: Corpus, folder: Path) -> None:
    """Each copy is another phrase, and starts a sample later, since exact copies are left out."""
    for speakers in corpus.phrases.values():
        for take in (take for own in speakers.values() for take in own):
            samples = audio.read(take.path)
            for copy in range(COPIES):
                path = folder / f"{copy}-{take.name}"
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, np.pad(samples, (copy, 0), "edge"), RATE)
