"""The fingerprints that end a customer's file, oldest first, and the trailer that counts them.

They share the reference's flash blocks, are rewritten along with the adaptation, and go when the
file does. They have no checksum: a damaged one matches less, until the next sync mends it.
"""

from ..compat import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import BinaryIO, Iterator  # noqa: UP035

SIZE = 256
TAKE, PASSED, NEAR_MISS = 1, 2, 3  # a fingerprint's first byte
TRAILER_SIZE = 8
_MARK = b"heard1"  # ends in the version
_ROOM_UNTIL_SYNCED = 8
_FROM_END = 2


def trailer(count: int, room: int) -> bytes:
    return _MARK + bytes((count, room))


def seek_first(file: "BinaryIO") -> tuple[int, int | None]:
    """Go to the first. Gives how many there are, and for how many the site has allowed room."""
    end = file.seek(0, _FROM_END) - TRAILER_SIZE
    file.seek(max(end, 0))
    found = file.read(TRAILER_SIZE)
    if end < 0 or not found.startswith(_MARK) or found[-2] * SIZE > end:
        return 0, None
    file.seek(end - found[-2] * SIZE)
    return found[-2], found[-1]


def kept(kinds: list[int], room: int) -> list[int]:
    """The positions of those that stay: the enrolment's takes, and the latest tries.

    Near misses get a quarter of the rest at most, so they cannot displace the tries that passed.
    """
    chosen = [at for at, kind in enumerate(kinds) if kind == TAKE][:room]
    misses = (room - len(chosen)) // 4
    for at in range(len(kinds) - 1, -1, -1):
        misses -= kinds[at] == NEAR_MISS
        wanted = kinds[at] == PASSED or (kinds[at] == NEAR_MISS and misses >= 0)
        if wanted and len(chosen) < room:
            chosen.append(at)
    return sorted(chosen)


def pieces(path: str, fresh: list) -> "Iterator[bytes]":
    """The end of that file, as it is with the fresh ones added."""
    with open(path, "rb") as file:
        count, allowed = seek_first(file)
        room = _ROOM_UNTIL_SYNCED if allowed is None else allowed
        first = file.tell()
        kinds = [file.read(SIZE)[0] for _ in range(count)]
        chosen = kept(kinds + [fingerprint[0] for fingerprint in fresh], room)
        for at in chosen:
            file.seek(first + at * SIZE)
            yield file.read(SIZE) if at < count else fresh[at - count]
    if chosen or allowed is not None:
        yield trailer(len(chosen), room)
