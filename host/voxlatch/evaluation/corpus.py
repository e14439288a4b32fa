"""Reads a folder of speakers, and accounts for every file that it cannot use."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .. import audio
from ..enrolling.gathering import CONSENTS
from ..errors import VoxlatchError

LAYOUTS = "PHRASE/SPEAKER/TAKE or SPEAKER/TAKE"


@dataclass(frozen=True)
class Take:
    phrase: str  # empty where the folder has no phrase level
    speaker: str  # the same name under two phrases is the same person
    path: Path

    @property
    def name(self) -> str:
        return f"{label(self.phrase, self.speaker)}/{self.path.name}"

    @property
    def day(self) -> str | None:
        """When it was recorded, if its file's name says, as 2027-03-01_01.wav does."""
        found = re.search(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", self.path.name)
        return found[0] if found else None


@dataclass(frozen=True)
class Corpus:
    phrases: dict[str, dict[str, list[Take]]]  # by phrase and speaker, in recording order
    skipped: dict[str, str]  # why each file or folder was left out

    def sample(self, speakers: int, takes: int) -> "Corpus":
        """The first takes of the best-recorded speakers of the best-recorded phrase."""
        phrase = max(self.phrases, key=lambda p: sum(map(len, self.phrases[p].values())))
        everyone = self.phrases[phrase]
        chosen = sorted(everyone, key=lambda speaker: -len(everyone[speaker]))[:speakers]
        return Corpus({phrase: {s: own[:takes] for s, own in everyone.items() if s in chosen}}, {})


def label(phrase: str, speaker: str) -> str:
    return f"{phrase}/{speaker}" if phrase else speaker


def read_corpus(folder: Path) -> Corpus:
    """The takes under a folder, laid out as most of its recordings are."""
    if not folder.is_dir():
        raise VoxlatchError(f"{folder} is not a folder: name one that holds {LAYOUTS}.")
    entries = [path for pattern in ("*", "*/*", "*/*/*") for path in folder.glob(pattern)]
    entries = [path for path in entries if path.relative_to(folder).parts[0] != CONSENTS]
    entries.sort(key=lambda path: [_natural(part) for part in path.parts])
    parents = {path.parent for path in entries}
    skipped, digests = {}, {}
    for path in entries:
        place = path.relative_to(folder)
        if path.is_file():
            try:
                digests[place] = hashlib.sha256(audio.read(path).tobytes()).digest()
            except VoxlatchError as error:
                skipped[place.as_posix()] = str(error).replace(str(path), path.name)
        elif path not in parents:
            skipped[place.as_posix()] = "No take lies directly in it."

    depths = Counter(len(place.parts) for place in digests if len(place.parts) > 1)
    if not depths:
        raise VoxlatchError(f"Found no readable takes in {folder}: lay them out as {LAYOUTS}.")
    depth = depths.most_common(1)[0][0]

    phrases: dict[str, dict[str, list[Take]]] = {}
    originals: dict[bytes, Path] = {}
    for place, digest in digests.items():
        if len(place.parts) != depth:
            skipped[place.as_posix()] = "It does not lie in a speaker's folder, as the others do."
        elif originals.setdefault(digest, place) != place:
            # A copy of an enrolment take would be a trial that cannot fail.
            skipped[place.as_posix()] = f"It is a copy of {originals[digest].as_posix()}."
        else:
            phrase, speaker = ("", *place.parts)[-3:-1]
            take = Take(phrase, speaker, folder / place)
            phrases.setdefault(phrase, {}).setdefault(speaker, []).append(take)
    return Corpus(phrases, skipped)


def _natural(name: str) -> tuple[list[str | int], str]:
    """Sorts take2 before take10, and alike on every file system."""
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], name
