"""Files in the age format (age-encryption.org/v1) under a passphrase, a chunk at a time.

Python's age libraries take a passphrase only for data that is wholly in memory.
"""

import base64
import hmac
import os
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ..errors import VoxlatchError, expect
from .database import damaged

VARIABLE = "VOXLATCH_PASSPHRASE"
WORK, _MOST_WORK = 18, 22  # scrypt takes 2**WORK kB. The age tool has the same default and limit.
_VERSION, _ARMOUR = b"age-encryption.org/v1", b"-----BEGIN AGE"
_CHUNK, _TAG, _NONCE = 2**16, 16, 16
_STANZA = re.compile(rb"-> scrypt ([A-Za-z0-9+/]{22}) ([1-9]\d?)\n([A-Za-z0-9+/]{43})\n")
_LONGEST_LINE = 200

Read = Callable[[int], bytes]


class PassphraseError(VoxlatchError):
    """There is none, or it does not open the file."""


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(32).startswith((_VERSION, _ARMOUR))


def choose(passphrase: str | None, otherwise: str = "") -> str:
    """The one given, or else the environment's."""
    expect(passphrase, str | None, "A passphrase", "text")
    chosen = passphrase or os.environ.get(VARIABLE)
    if not chosen:
        raise PassphraseError(
            f"The backup needs a passphrase: type one at a terminal, or set {VARIABLE}{otherwise}."
        )
    if chosen != chosen.encode(errors="replace").decode():
        raise PassphraseError("The passphrase is not UTF-8 text: check the terminal's encoding.")
    return chosen


def encrypt(plain: IO[bytes], passphrase: str) -> Iterator[bytes]:
    key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(_NONCE)
    wrapped = _wrapper(passphrase, salt, WORK).encrypt(bytes(12), key, None)
    header = b"%s\n-> scrypt %s %d\n%s\n---" % (_VERSION, _text(salt), WORK, _text(wrapped))
    yield header + _signature(key, header) + nonce
    cipher = ChaCha20Poly1305(_derived(key, nonce, b"payload"))
    for counter, chunk in _chunks(plain.read, _CHUNK):
        yield cipher.encrypt(counter, chunk, None)


def decrypt(path: Path, passphrase: str) -> Iterator[bytes]:
    """A file that was cut short or changed raises an error, perhaps only at its end."""
    with path.open("rb") as file:
        read = _unarmoured(file) if file.peek().startswith(_ARMOUR) else file.read
        try:
            key = _read_header(read, path, passphrase)
            cipher = ChaCha20Poly1305(_derived(key, read(_NONCE), b"payload"))
            for counter, chunk in _chunks(read, _CHUNK + _TAG):
                yield cipher.decrypt(counter, chunk, None)
        except (InvalidTag, ValueError) as error:
            raise damaged(path) from error


def _read_header(read: Read, path: Path, passphrase: str) -> bytes:
    """Gives the file's key."""
    version, recipient, body = (_line(read) for _ in range(3))
    stanza = _STANZA.fullmatch(recipient + body)
    if not stanza and not re.match(rb"-> (?!scrypt)\S+ ", recipient):
        raise damaged(path)
    try:
        if not stanza or int(stanza[2]) > _MOST_WORK:
            raise MemoryError
        salt, wrapped = (base64.b64decode(stanza[n] + b"==") for n in (1, 3))
        key = _wrapper(passphrase, salt, int(stanza[2])).decrypt(bytes(12), wrapped, None)
    except MemoryError:
        raise PassphraseError(
            f"{path} needs a key file, or more memory: open it with `age --decrypt`, "
            "and restore the result."
        ) from None
    except InvalidTag:
        raise PassphraseError(
            f"That passphrase does not open {path}, unless its header is damaged: try again."
        ) from None
    signature = _signature(key, version + recipient + body + b"---")
    if not hmac.compare_digest(_line(read), b"---" + signature):
        raise damaged(path)
    return key


def _line(read: Read) -> bytes:
    line = b""
    while len(line) < _LONGEST_LINE and not line.endswith(b"\n") and (byte := read(1)):
        line += byte
    return line


def _chunks(read: Read, size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each with its nonce, which numbers it and says whether it is the last."""
    following = read(size)
    for number in count():
        chunk, following = following, read(size)
        yield number.to_bytes(11) + bytes([not following]), chunk
        if not following:
            return


def _unarmoured(file: IO[bytes]) -> Read:
    """For what `age --armor` writes: lines of base64 between two of dashes."""
    lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
    parts = (base64.b64decode(line) for line in lines if not line.startswith(b"-----"))
    held = bytearray()

    def read(size: int) -> bytes:
        while len(held) < size and (part := next(parts, None)) is not None:
            held.extend(part)
        data, held[:size] = bytes(held[:size]), b""
        return data

    return read


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    scrypt = Scrypt(_VERSION + b"/scrypt" + salt, 32, 2**work, r=8, p=1)
    return ChaCha20Poly1305(scrypt.derive(passphrase.encode()))


def _derived(key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, purpose).derive(key)


def _signature(key: bytes, header: bytes) -> bytes:
    return b" %s\n" % _text(hmac.digest(_derived(key, b"", b"header"), header, "sha256"))


def _text(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")
