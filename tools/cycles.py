"""Count the speech kernels' cycles over one verification, beside the hot loops in C at -O3.

    python -m tools.cycles [METHOD] [--m33]

Needs arm-none-eabi-gcc. The bytecode around the kernels is not counted: `host bench` times all.
"""

import argparse
import subprocess
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from voxlatch import audio, speech
from voxlatch.speech.vectors import demo_take, widened
from voxlatch_unit import BLOCK, RATE
from voxlatch_unit.speech import (
    Model,
    Verifier,
    analyser,
    bands,
    endpointer,
    front_end,
    hot,
    matcher,
    network,
    upper_band,
)
from voxlatch_unit.speech.cepstrum import front_end as contours
from voxlatch_unit.speech.cepstrum import hot as cepstrum_hot
from voxlatch_unit.speech.cepstrum import matcher as cepstrum_matcher
from voxlatch_unit.speech.cepstrum import warp as cepstrum_warp

from . import armv8m
from .armv6m import Core

SOURCE = Path(hot.__file__).parent
_SHARED = "loops_thumb", "spectrum", "endpointer"
_BAND_SPLIT = "bands", "lifting_thumb"
KERNEL_MODULES = {
    "default": (*_SHARED, *_BAND_SPLIT, "pitch", "inputs", "network", "warp", "cues", "matcher"),
    "cepstrum": (*_SHARED, "cepstrum/loops_thumb", "cepstrum/contours", "cepstrum/warp"),
}
CALLERS = {
    "default": (bands, analyser, endpointer, front_end, network, upper_band, matcher),
    "cepstrum": (analyser, endpointer, contours, cepstrum_matcher, cepstrum_warp),
}
_SHARED_HOT = [name for name, value in vars(hot).items() if callable(value)]
HOT = {"default": [*_SHARED_HOT, "lift"], "cepstrum": _SHARED_HOT + cepstrum_hot.__all__}


def chip(method: str, model: type[Core] = Core) -> tuple[Core, list[str]]:
    """A core that holds the method's kernels as the chip has them, and their names."""
    core = model(aligned=["project"])
    sources = [SOURCE / f"{module}.py" for module in KERNEL_MODULES[method] + model.HOT_MODULES]
    return core, [name for source in sources for name in core.load(source)]


def compiled_c(model: type[Core], names: list[str], *options: str) -> Core:
    core = model(aligned=["project"])
    with tempfile.TemporaryDirectory() as folder:
        linked, code = Path(folder, "baseline.o"), Path(folder, "code")
        flags = ["-O3", f"-mcpu={model.C_PROCESSOR}", "-mthumb", "-ffreestanding"]
        flags += ["-ffunction-sections", "-mno-unaligned-access"]
        source = Path(__file__).with_name("baseline.c")
        subprocess.run(
            ["arm-none-eabi-gcc", *flags, *options, "-c", source, "-o", linked], check=True
        )
        for name in names:
            section = ["-O", "binary", "-j", f".text.{name}"]
            subprocess.run(["arm-none-eabi-objcopy", *section, linked, code], check=True)
            core.add(name, code.read_bytes())
    return core


@contextmanager
def running_on(method: str, core: Core, names: list[str]) -> Iterator[None]:
    """Have the firmware's classes call these kernels on the core."""
    with ExitStack() as stack:
        for module in CALLERS[method]:
            for name in set(names) & set(vars(module)):
                stack.enter_context(patch.object(module, name, partial(core.call, name)))
        yield


@dataclass(frozen=True)
class Run:
    """One verification of the demo's customer in both bands, with its kernels on a core."""

    core: Core
    verifier: Verifier
    blocks: int

    @property
    def share(self) -> float:
        """Of the core, over the time for which it listened."""
        return self.core.cycles.total() / self.core.CLOCK / (self.blocks * BLOCK / RATE)


def run(method: str, core: Core, names: list[str]) -> Run:
    *takes, test = (widened(demo_take(f"customer-{n}")) for n in range(1, 7))
    verifier = Verifier(Model(speech.model_file(method)))
    verifier.begin(speech.enrol(method, takes, {}).reference, b"", 1)
    splitter, lower = bands.Splitter(), array("h", bytes(2 * BLOCK))
    with running_on(method, core, names):
        for count, block in enumerate(audio.blocks(test), 1):
            splitter.fresh[:] = array("h", audio.bands.join(np.array(block[0])))
            splitter.split(lower)  # only to be counted
            if verifier.hear(*block):
                return Run(core, verifier, count)
    raise RuntimeError("There was no verdict.")


def race(method: str, model: type[Core] = Core) -> tuple[Run, dict[str, int]]:
    """Our run, and for each hot kernel in it the cycles of the better build of the C."""
    ours, names = run(method, *chip(method, model)), HOT[method]
    builds = (compiled_c(model, names, *flags) for flags in ([], ["-funroll-loops"]))
    rivals = [run(method, build, names) for build in builds]
    if any(rival.verifier.verdict().score != ours.verifier.verdict().score for rival in rivals):
        raise RuntimeError("The C baseline computes something else.")
    used = filter(ours.core.calls.get, names)
    return ours, {name: min(rival.core.cycles[name] for rival in rivals) for name in used}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", nargs="?", default="default", choices=speech.METHODS)
    parser.add_argument("--m33", action="store_true", help="on the RP2350's core")
    options = parser.parse_args()
    ours, best_c = race(options.method, armv8m.Core if options.m33 else Core)
    print(f"{'kernel':<18} {'calls':>6} {'cycles a call':>14} {'best C':>8} {'ratio':>6}")
    for name, cycles in ours.core.cycles.most_common():
        calls = ours.core.calls[name]
        line = f"{name:<18} {calls:>6} {cycles // calls:>14}"
        if name in best_c:
            line += f" {best_c[name] // calls:>8} {cycles / best_c[name]:>6.2f}"
        print(line)
    in_all = sum(ours.core.cycles[name] for name in best_c) / sum(best_c.values())
    print(f"The assembler takes {in_all:.2f} of the cycles of the C.")
    print(f"At {ours.core.CLOCK / 1e6:g} MHz, all the kernels take {ours.share:.1%} of the core.")


if __name__ == "__main__":
    main()
