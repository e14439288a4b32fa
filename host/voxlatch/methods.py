"""The host's one list of verification methods. It imports nothing heavy, so help can read it.

Each has a model file, speech/NAME.model. The firmware's counterpart is in speech/verifier.py.
"""

from typing import NamedTuple


class Implementation(NamedTuple):
    package: str  # within voxlatch.speech
    fixed_point: str  # its two classes
    floats: str
    firmware: tuple[str, ...]  # the modules that a unit loads for it


IMPLEMENTATIONS = {
    "default": Implementation(
        "default", "Default", "DefaultInFloats", ("speech/front_end.py", "speech/matcher.py")
    ),
    "cepstrum": Implementation(
        "cepstrum", "Cepstrum", "CepstrumInFloats", ("speech/cepstrum/__init__.py",)
    ),
}
METHODS = tuple(IMPLEMENTATIONS)
