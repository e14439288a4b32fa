"""Records volunteers, over days, into the folders that `host evaluate` reads.

    DIR/PHRASE/SPEAKER/2027-03-01_01.wav
    DIR/_consent/SPEAKER.json

A speaker is a random id. Only the record of their consent has their name, so no report does.
"""

import io
import json
import re
import secrets
import shutil
import unicodedata
from dataclasses import asdict, dataclass
from datetime import date, datetime
from pathlib import Path

from .. import audio
from ..audio.diagnosis import quality
from ..errors import VoxlatchError
from ..link import Unit, listening
from ..site import names
from ..speech import take_fault
from ..text import suggestion
from . import Progress, recording

CONSENTS = "_consent"
STATEMENT = (
    "I agree that recordings of my voice are kept on this computer, with my name, and used to "
    "measure voice verification. They open no door. I may have them erased whenever I ask."
)
_LONGEST_PHRASE = 60  # characters of its folder's name
_TRIES = 3  # of one take


@dataclass(frozen=True)
class Volunteer:
    id: str
    name: str
    agreed: str  # when
    asked_by: str
    statement: str


class Collection:
    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise VoxlatchError(f"{folder} is a file: name a folder for the recordings.")
        self.folder = folder

    def volunteers(self) -> list[Volunteer]:
        found = map(_read_consent, self.folder.glob(f"{CONSENTS}/*.json"))
        return sorted(found, key=lambda volunteer: names.fold(volunteer.name))

    def find(self, name: str) -> Volunteer | None:
        wanted = names.fold(name)
        return next((one for one in self.volunteers() if names.fold(one.name) == wanted), None)

    def get(self, name: str) -> Volunteer:
        if not (volunteer := self.find(name)):
            advice = suggestion(name, [one.name for one in self.volunteers()], "check the name.")
            raise VoxlatchError(f"Nobody called {name} has agreed to be recorded: {advice}")
        return volunteer

    def agree(self, name: str, asked_by: str) -> Volunteer:
        """Store that they have agreed to the STATEMENT."""
        if known := self.find(name):
            return known
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        volunteer = Volunteer(
            f"v{secrets.token_hex(3)}", names.tidy(name), now, asked_by, STATEMENT
        )
        self._write(self._consent(volunteer), json.dumps(asdict(volunteer), indent=2).encode())
        return volunteer

    def erase(self, volunteer: Volunteer) -> int:
        """Their takes of every phrase, and last their name. Returns how many takes."""
        takes = len(list(self.folder.glob(f"*/{volunteer.id}/*")))
        for own in self.folder.glob(f"*/{volunteer.id}"):
            shutil.rmtree(own)
        self._consent(volunteer).unlink()
        return takes

    def phrase(self, given: str | None) -> str:
        """The one that was given, or else the only one that the folder has."""
        if given:
            _folder_name(given)
            return " ".join(given.split())
        known = {path.parent.parent.name for path in self.folder.glob("*/*/*.wav")}
        if len(known) != 1:
            raise VoxlatchError('Everybody says the same phrase: give it as --phrase "WORDS".')
        return known.pop().replace("-", " ")

    def days(self, volunteer: Volunteer, phrase: str) -> list[str]:
        """That of each of their takes."""
        return sorted(path.name[:10] for path in self._own(volunteer, phrase).glob("*.wav"))

    def record(
        self, volunteer: Volunteer, phrase: str, unit: Unit, takes: int, progress: Progress
    ) -> int:
        """Each take is stored as it is made. Returns how many."""
        with recording.speaker(unit, progress.tell):
            for number in range(1, takes + 1):
                progress.tell(f"Take {number} of {takes}: say “{phrase}” after the beep.")
                audio.write(file := io.BytesIO(), _take(unit, progress))
                self.get(volunteer.name)  # unless they have withdrawn meanwhile
                self._write(self._next(volunteer, phrase), file.getvalue())
        return takes

    def _consent(self, volunteer: Volunteer) -> Path:
        return self.folder / CONSENTS / f"{volunteer.id}.json"

    def _own(self, volunteer: Volunteer, phrase: str) -> Path:
        return self.folder / _folder_name(phrase) / volunteer.id

    def _next(self, volunteer: Volunteer, phrase: str) -> Path:
        own, today = self._own(volunteer, phrase), date.today()
        numbers = [path.stem.partition("_")[2] for path in own.glob(f"{today}_*.wav")]
        last = max((int(number) for number in numbers if number.isdecimal()), default=0)
        return own / f"{today}_{last + 1:02}.wav"

    def _write(self, path: Path, data: bytes) -> None:
        """For its owner alone, as a site is."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)
        path.write_bytes(data)


def _take(unit: Unit, progress: Progress) -> audio.Samples:
    """One that is unlike their others is kept: leaving those out would flatter the verifier."""
    for attempt in range(_TRIES):
        heard = listening.listen(unit, "again" if attempt else "speak", progress.hear)
        if fault := take_fault("default", heard.samples, []):
            progress.tell(f"  That take was {fault}.")
        elif not (heard.heard and heard.whole):
            progress.tell("  Some of the sound was lost.")
        else:
            progress.tell(f"  Good: {quality(heard.samples)}.")
            return heard.samples
    raise VoxlatchError(f"{_TRIES} tries gave no usable take: check the microphone, and go on.")


def _folder_name(phrase: str) -> str:
    folded = unicodedata.normalize("NFC", phrase).casefold()
    letters = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded)
    if not 0 < len(name := "-".join(letters.split())) <= _LONGEST_PHRASE:
        raise VoxlatchError(f"A phrase has 1 to {_LONGEST_PHRASE} letters and spaces: change it.")
    return name


def _read_consent(path: Path) -> Volunteer:
    try:
        volunteer = Volunteer(**json.loads(path.read_bytes()))
        if volunteer.id == path.stem and re.fullmatch(r"v[0-9a-f]+", volunteer.id):
            return volunteer
    except (ValueError, TypeError, RecursionError):
        pass
    raise VoxlatchError(f"{path} is no record of consent: mend it, or move it away.")
