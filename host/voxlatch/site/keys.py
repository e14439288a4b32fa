"""Pairing keys. Each derives from a secret of the site and a label that the unit shows.

So a backup reaches units that were paired after it was made, and one unit's key opens no other.
"""

import hmac
import secrets

from voxlatch_unit.storage.pairing import LABEL_SIZE, NAME_SIZE, SEALED, is_sealed

from .database import Database


def _name(secret: bytes) -> bytes:
    return hmac.digest(secret, b"name", "sha256")[:NAME_SIZE]


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _secrets(self) -> dict[bytes, bytes]:
        """By name, oldest first."""
        stored = self._database.column("SELECT secret FROM secrets ORDER BY number")
        return {_name(secret): secret for secret in stored}

    def new_label(self, sealed: bool = True) -> bytes:
        start = list(self._secrets())[-1] + (SEALED if sealed else b"")
        return start + secrets.token_bytes(LABEL_SIZE - len(start))

    def site_id(self) -> str:
        """The site's id: it is the same in every copy, and is not secret."""
        return next(iter(self._secrets())).hex()[:8]

    def knows(self, label: bytes) -> bool:
        return label[:NAME_SIZE] in self._secrets()

    def is_current(self, label: bytes) -> bool:
        return is_sealed(label) and label.startswith(list(self._secrets())[-1])

    def key_for(self, label: bytes) -> bytes:
        return hmac.digest(self._secrets()[label[:NAME_SIZE]], b"key" + label, "sha256")

    def replace_secret(self) -> None:
        self._database.run("INSERT INTO secrets (secret) VALUES (?)", secrets.token_bytes(32))
