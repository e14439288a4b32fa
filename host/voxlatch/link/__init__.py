"""The host's end of the serial link."""

from .connection import NotAUnitError, RefusedError
from .reaching import attached, connect, locate
from .unit import Unit

__all__ = ["NotAUnitError", "RefusedError", "Unit", "attached", "connect", "locate"]
