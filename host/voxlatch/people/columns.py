"""What each column of a staff list holds, going by its heading and by what the site was told."""

import re
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import VoxlatchError
from ..text import some

COLUMNS = ("name", "group", "card", "from", "until", "doors", "status")
FIRST_NAME, LAST_NAME, IGNORE = "first-name", "last-name", "ignore"

_PERSON = "(?:employee|staff|worker|user|person|cardholder|member)"
_START = "(?:start|starting|hire|hired|join|joining|joined|commencement|activation)"
_END = "(?:end|ending|leave|leaving|termination|term|expiry|expiration|expires|exit|separation)"
_OF = "(?:valid|access|active|contract|employment|effective|badge|card)"
# Each meaning's headings, in lower case and without spaces.
_HEADINGS = {
    "name": f"{_PERSON}?(?:full|display|legal)?names?|employee|person|cardholder|staffmember",
    FIRST_NAME: f"{_PERSON}?(?:legal)?(?:first|given|fore)names?",
    LAST_NAME: f"{_PERSON}?(?:legal)?(?:last|family|sur)name",
    "group": "(?:access)?groups?|department(?:name)?|dept|team",
    "card": "(?:access)?(?:card|badge|fob)(?:no|nr|num|number|id)?",
    "from": f"{_OF}?(?:from|{_START})(?:date|day|on)?|date(?:of)?{_START}|first(?:working)?day",
    "until": f"{_OF}?(?:until|{_END})(?:date|day|on)|{_OF}?(?:until|end|expiry|expiration|expires)"
    f"|{_OF}?(?:to|through)(?:date)?|date(?:of)?{_END}|last(?:working)?day",
    "doors": "doors?|admittedat",
    "status": f"(?:{_PERSON}|employment|access)?status|(?:is)?active",
}
MEANINGS = (*_HEADINGS, IGNORE)

# Any other heading could be a limit in words that we do not know, so it is asked about.
_HARMLESS = re.compile(
    r"\b(notes?|comments?|remarks?|e ?mail|(tele)?phone|tel|mobile|fax|ext(ension)?|address|street"
    r"|city|town|zip|post ?code|country|title|position|manager|supervisor|birth(day)?|dob|age"
    r"|gender|sex|salary|pay(roll)?|middle|initials?|nickname|preferred|pronouns|photo"
    rf"|description|cost cent(er|re))\b|^({_PERSON} ?|personnel )?(id|no|nr|number|row|)$"
)
_LIMITING = re.compile(rf"\b({_START}|{_END}|{_OF}|from|until|status|doors?|hours|group)\b")
_DATE_FORMAT = re.compile(r"\([dmy]+[-/. ][dmy]+[-/. ][dmy]+\)")


@dataclass(frozen=True)
class Column:
    heading: str  # as written, or "column D" if it has none
    meaning: str | None  # one of MEANINGS, if that is known
    samples: Sequence[Any]  # its first few values
    hidden: bool = False


def key(heading: str) -> str:
    """What two spellings of one heading have in common."""
    text = unicodedata.normalize("NFKC", heading).casefold().replace("#", " no ")
    return " ".join(re.sub(r"[-_./:*?\u200b\ufeff]", " ", _DATE_FORMAT.sub("", text)).split())


def meaning(heading: str, told: Mapping[str, str]) -> str | None:
    """`told` has meanings by the key of their headings."""
    words = key(heading)
    if words in told:
        return told[words]
    for known, pattern in _HEADINGS.items():
        if re.fullmatch(pattern, words.replace(" ", "")):
            return known
    return IGNORE if _HARMLESS.search(words) and not _LIMITING.search(words) else None


def holds_names(meanings: Sequence[str | None]) -> bool:
    return bool({"name", FIRST_NAME, LAST_NAME} & {*meanings})


def settle(found: Sequence[Column], told: Mapping[str, str]) -> list[Column]:
    """Pass over those that another column makes needless."""
    chosen = [c for c in found if key(c.heading) in told or key(c.heading) == c.meaning]
    single = {column.meaning for column in chosen} & {"name", "group", "card"}
    halves = [column for column in found if column.meaning in (FIRST_NAME, LAST_NAME)]
    wholes = [c for c in found if c.meaning == "name" and (c in chosen or "name" in key(c.heading))]

    def is_needless(column: Column) -> bool:
        if column in chosen:
            return False
        if (column.hidden or not column.meaning) and not column.samples:
            return True
        if column in halves:
            return bool(wholes and halves[1:]) and not any(half in chosen for half in halves)
        if column.meaning == "name" and column not in wholes:  # it may well hold their number
            return bool(wholes or halves[1:])
        return column.meaning in single

    return [replace(column, meaning=IGNORE) if is_needless(column) else column for column in found]


def check(file: object, found: Sequence[Column], told: Mapping[str, str]) -> None:
    """Refuse to go on while a column's meaning is in doubt."""
    meanings = [column.meaning for column in found]
    if not ("name" in meanings or {FIRST_NAME, LAST_NAME} <= {*meanings}):
        lacking = {FIRST_NAME: LAST_NAME, LAST_NAME: FIRST_NAME}
        wanted = next((lacking[known] for known in lacking if known in meanings), "name")
        raise VoxlatchError(
            f"{file} has no column called {wanted.replace('-', ' ')}: give it a header row, "
            f"or say which it is (`host import --column {wanted}=HEADING`)."
        )
    if unknown := [column.heading for column in found if not column.meaning]:
        raise VoxlatchError(
            f"{file} has {some(unknown)}, which may limit access or be part of a name: give each "
            f"a meaning, out of {', '.join(MEANINGS)} "
            f"(`host import --column MEANING={shlex.quote(unknown[0])}`)."
        )
    used = [column for column in found if column.meaning != IGNORE]
    for column in used:
        alike = [other.heading for other in used if other.meaning == column.meaning]
        if len(alike) > 1:
            raise VoxlatchError(
                f"{file} has two columns for {column.meaning}, {alike[0]} and {alike[1]}: "
                f"delete or ignore one (`host import --column {IGNORE}={shlex.quote(alike[1])}`)."
            )
        if column.hidden and key(column.heading) not in told:
            raise VoxlatchError(
                f"The column {column.heading} of {file} is hidden: show it, or say what it holds "
                f"(`host import --column {column.meaning}={shlex.quote(column.heading)}`)."
            )
