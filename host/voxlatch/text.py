"""Tells the encoding of users' text, escapes it for display, and words counts and lists."""

import codecs
import difflib
import getpass
import unicodedata
from collections.abc import Iterable

_DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}


def declared_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark declares, if there is one."""
    return next((name for name, marks in _MARKS.items() if data.startswith(marks)), None)


def printable(text: str) -> str:
    """The text with everything that could steer a terminal spelt out as an escape."""
    if text.isprintable():  # as nearly all is, and a million rows may pass here
        return text
    return "".join(ascii(c)[1:-1] if _steers(c) else c for c in text)


def cell(text: str) -> str:
    """The text as a CSV field that no spreadsheet takes for a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = sorted(names)
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if len(listed) > 5 else "")


def suggestion(typed: str, known: Iterable[str], otherwise: str) -> str:
    """What to say after "there is no such thing": those that were perhaps meant, if any."""
    typed, by_case = typed.casefold(), {name.casefold(): name for name in known}
    close = [name for name in by_case if typed in name.split()]
    close += difflib.get_close_matches(typed, by_case)
    meant = [by_case[name] for name in dict.fromkeys(close)][:3]
    return f"did you mean {' or '.join(meant)}?" if meant else otherwise


def login() -> str:
    """Who is at this computer."""
    try:
        return printable(getpass.getuser())
    except (OSError, KeyError):  # an account with no name must still be able to lock down
        return "unknown"


def _steers(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or character in _DIRECTION_OVERRIDES
    )
