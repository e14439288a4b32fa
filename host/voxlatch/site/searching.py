"""Finding a name from a part of it, typed on any keyboard."""

import unicodedata
from collections.abc import Callable

from . import names

# Those that Unicode does not take apart into a plain letter and a mark.
_PLAIN = str.maketrans(
    dict(zip("øłđðħıŧ’‘ʼ`", "olddhit''''", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)


def matcher(words: str) -> Callable[[str], bool]:
    """Whether a folded name has each of the words in it, with or without their accents."""
    parts = _unaccented(names.fold(words)).split()
    return lambda name: all(part in _unaccented(name) for part in parts)


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    letters = (c for c in unicodedata.normalize("NFD", text) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(letters)).translate(_PLAIN)
