"""What a sound file's framing says of its length, where FFmpeg would not tell or would go wrong.

Each function raises EOFError if the file ends early.
"""

from dataclasses import dataclass
from typing import Literal

_PLACEHOLDER = 0x7F00_0000  # a size from here up was written before the recorder could know
_TAG = 128  # bytes: a tagger may add this much to any file
_MP3_KILOBITS = (  # by a frame's bit-rate index: MPEG-2, then MPEG-1
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)


@dataclass(frozen=True)
class _Chunks:
    """A format that is a run of chunks, each a name, a size and a body."""

    first: int
    sound: bytes
    order: Literal["little", "big"]
    name_size: int = 4
    width: int = 4  # of the size
    alignment: int = 2
    counted: int = 0  # how much of a chunk's own header its size includes
    nested: bool = True  # the whole file is a chunk too

    def body(self, data: bytes, at: int) -> tuple[int, int]:
        """The start and size of the body of the chunk there."""
        start = at + self.name_size + self.width
        size = int.from_bytes(data[at + self.name_size : start], self.order)
        return start, max(0, size - self.counted)

    def after(self, data: bytes, at: int) -> int:
        start, size = self.body(data, at)
        return start + size + -size % self.alignment

    def extend(self, data: bytearray, at: int) -> None:
        """Make the chunk there reach the end of the file."""
        start = at + self.name_size + self.width
        size = len(data) - start + self.counted
        data[at + self.name_size : start] = size.to_bytes(self.width, self.order)


_CHUNKED = {
    b"RIFF": _Chunks(12, b"data", "little"),
    b"FORM": _Chunks(12, b"SSND", "big"),
    b"riff": _Chunks(40, b"data", "little", name_size=16, width=8, alignment=8, counted=24),
    b"caff": _Chunks(8, b"data", "big", width=8, alignment=1, nested=False),
}
_MOST_CHUNKS = 100


def filled_in(data: bytes) -> bytes:
    """A WAV, AIFF, Wave64 or CAF file, with the length that its recorder never went back to write.

    That may be zero, a placeholder, or the length of the first buffer. Other files are unchanged.
    """
    chunks = _CHUNKED.get(data[:4])
    if not chunks:
        return data
    at = chunks.first
    for _ in range(_MOST_CHUNKS):
        if data[at : at + 4] == chunks.sound:
            break
        at = chunks.after(data, at)
    else:
        return data
    start, size = chunks.body(data, at)
    if size < _PLACEHOLDER:
        if start + size > len(data):
            raise EOFError
        ends = start + size, chunks.after(data, at)  # not every recorder pads a chunk
        if not all(_more_sound(chunks, data, end) for end in ends):
            return data
    mended = bytearray(data)
    chunks.extend(mended, at)
    if chunks.nested:
        chunks.extend(mended, 0)
    return bytes(mended)


def _more_sound(chunks: _Chunks, data: bytes, at: int) -> bool:
    """Whether what follows from there is neither a chunk nor a tag."""
    name = data[at : at + 4]
    if len(data) - at <= _TAG or name.startswith((b"ID3", b"APET")):
        return False
    is_text = name.isascii() and name.decode().isprintable()
    return not (is_text and sum(chunks.body(data, at)) <= len(data))


def check_ogg(data: bytes) -> None:
    """An Ogg file states no length, but each page states its own.

    Phones' voice messages do not mark their last page. What follows a page that is marked is a
    tag; what follows any other is the start of a page that was cut.
    """
    page = data[data.rfind(b"OggS\0") :]
    if len(page) < 27:
        raise EOFError
    size, marked_last = 27 + page[26] + sum(page[27 : 27 + page[26]]), page[5] & 4
    if len(page) < size or (len(page) > size and not marked_last):
        raise EOFError


def check_mp3(frame: bytes, rate: int) -> None:
    """An MP3 file need state no length, but each frame states its own."""
    if len(frame) >= 3 and frame[0] == 0xFF:
        mpeg_1, padding = frame[1] >> 3 & 1, frame[2] >> 1 & 1
        kilobits = _MP3_KILOBITS[mpeg_1][frame[2] >> 4]
        if len(frame) < (72_000 << mpeg_1) * kilobits // rate + padding:
            raise EOFError
