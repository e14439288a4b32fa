"""Who may sign in to the console."""

import secrets
import unicodedata
from dataclasses import dataclass, field
from functools import cache

from ..errors import VoxlatchError
from ..text import suggestion
from . import names
from .database import Database

MANAGER, RECEPTIONIST = ROLES = ("manager", "receptionist")
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 200


@dataclass(frozen=True)
class Account:
    name: str
    role: str
    password_hash: str = field(repr=False)


class Accounts:
    """Imports Werkzeug, which has the hash, only when it is used, so that commands stay quick."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Account]:
        sql = "SELECT name, role, password_hash FROM accounts ORDER BY folded_name"
        return [Account(*row) for row in self._database.run(sql)]

    def find(self, name: str) -> Account | None:
        sql = "SELECT name, role, password_hash FROM accounts WHERE folded_name = ?"
        return next((Account(*row) for row in self._database.run(sql, names.fold(name))), None)

    def set(self, name: str, role: str, password: str) -> Account:
        """Make an account, or give one a new role and password."""
        if role not in ROLES:
            raise VoxlatchError(f"There is no role called {role}: use {' or '.join(ROLES)}.")
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise VoxlatchError(
                f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters: "
                "try a few words."
            )
        account = Account(names.tidy(name), role, _hash(password))
        values = names.fold(name), account.name, role, account.password_hash
        self._database.run("REPLACE INTO accounts VALUES (?, ?, ?, ?)", *values)
        return account

    def remove(self, name: str) -> None:
        if not self.find(name):
            advice = suggestion(name, (a.name for a in self.all()), "`host account` lists them.")
            raise VoxlatchError(f"There is no account called {name}: {advice}")
        self._database.run("DELETE FROM accounts WHERE folded_name = ?", names.fold(name))

    def check(self, name: str, password: str) -> Account | None:
        """The account, if that is its password. An unknown name takes as long."""
        from werkzeug.security import check_password_hash

        account, nobodys = self.find(name), _nobodys_hash()
        right = check_password_hash(account.password_hash if account else nobodys, _plain(password))
        return account if right else None


def _plain(password: str) -> str:
    """Normalise a password, since keyboards differ in how they encode an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace").decode()


def _hash(password: str) -> str:
    from werkzeug.security import generate_password_hash

    return generate_password_hash(_plain(password), "scrypt")


@cache
def _nobodys_hash() -> str:
    return _hash(secrets.token_hex())
