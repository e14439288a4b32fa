"""Run by test_micropython.py. Verifies each recording named, and prints what happened as JSON."""

import gc
import json
import sys
from array import array

from voxlatch_unit.speech import Model, Verifier
from voxlatch_unit.speech.probe import Probe


def read(name):
    with open(name, "rb") as file:
        return file.read()


model, reference, *recordings = sys.argv[1:]
verifier = Verifier(Model(read(model)))
block, upper = array("h", bytes(320)), array("h", bytes(320))
for recording in recordings:
    probe = Probe(verifier)
    verifier.begin(memoryview(read(reference)), b"", 1)
    with open(recording, "rb") as file:
        while file.readinto(block) and file.readinto(upper) and not probe.hear(block, upper):
            pass

    verifier.begin(memoryview(read(reference)), b"", 1)
    with open(recording, "rb") as file:
        gc.collect()
        gc.disable()
        before = gc.mem_alloc()
        while file.readinto(block) and file.readinto(upper) and not verifier.hear(block, upper):
            pass
        allocated = gc.mem_alloc() - before
        gc.enable()
    results = probe.checksums | {"score": verifier.verdict().score}
    print(json.dumps([results, allocated, list(verifier.adapt() or b"")]))
