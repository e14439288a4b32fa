"""The host's end of the link, over USB or Wi-Fi."""

from .connection import NotAUnitError, RefusedError
from .joining import Wifi
from .reaching import attached, connect, locate
from .unit import Unit

__all__ = ["NotAUnitError", "RefusedError", "Unit", "Wifi", "attached", "connect", "locate"]
