"""MicroPython's own names, for modules that CPython runs too.

The compiler recognises the decorators and viper's casts by their spelling, so under MicroPython
these definitions change nothing. Viper refuses `-> None`: where there is no result, `-> object`.
"""

import sys
from array import array
from struct import calcsize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MICROPYTHON = sys.implementation.name == "micropython"
RADIO = True  # a board with none is given firmware without this name, or any `if` of it


def _unchanged(value: "Any") -> "Any":
    return value


class micropython:
    native = viper = staticmethod(_unchanged)


const = _unchanged


def view(kind: str, data: "Any") -> "Any":
    """The same bytes, to be read through a pointer. Viper needs no cast, and has none."""
    return data if MICROPYTHON else data.cast("B").cast(kind)


def zeros(kind: str, count: int) -> array:
    return array(kind, bytes(count * calcsize(kind)))


class _Slices:
    def __getitem__(self, which: slice) -> slice:
        return which


ALL = _Slices()[:]  # writing [:] in place would allocate, on some versions of MicroPython


if TYPE_CHECKING:  # each is both an annotation and a cast

    class ptr8:
        def __init__(self, buffer: object) -> None: ...
        def __getitem__(self, index: int) -> int: ...
        def __setitem__(self, index: int, value: int) -> None: ...

    ptr16 = ptr8
    ptr32 = ptr8
else:
    ptr8 = ptr16 = ptr32 = _unchanged

# Viper's integers are machine words, and its loads unsigned. On the 64-bit unix port,
# `word << SPARE_BITS >> SPARE_BITS` gives a 32-bit load its sign; 16 more do so anywhere for a
# 16-bit one. CPython's arrays give the sign themselves, and refuse a result that overflows.
SPARE_BITS = 32 if MICROPYTHON and sys.maxsize >> 32 else 0
