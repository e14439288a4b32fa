"""Who may sign in to the console."""

import secrets
import unicodedata
from dataclasses import dataclass, field
from functools import cache

from ..errors import VoxlatchError
from ..text import suggestion
from . import names
from .audit import Audit
from .database import Database

MANAGER, RECEPTIONIST = ROLES = ("manager", "receptionist")
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 200
NO_MANAGER = (
    "With no manager's account, people and settings can be changed only at the site's computer."
)


@dataclass(frozen=True)
class Account:
    name: str
    role: str
    password_hash: str = field(repr=False)


class Accounts:
    """Imports Werkzeug, which has the hash, only when it is used, so that commands stay quick."""

    def __init__(self, database: Database, audit: Audit) -> None:
        self._database = database
        self._audit = audit

    def all(self) -> list[Account]:
        sql = "SELECT name, role, password_hash FROM accounts ORDER BY folded_name"
        return [Account(*row) for row in self._database.run(sql)]

    def find(self, name: str) -> Account | None:
        sql = "SELECT name, role, password_hash FROM accounts WHERE folded_name = ?"
        return next((Account(*row) for row in self._database.run(sql, names.fold(name))), None)

    def get(self, name: str) -> Account:
        if not (account := self.find(name)):
            advice = suggestion(name, (a.name for a in self.all()), "list them (`host account`).")
            raise VoxlatchError(f"There is no account called {name}: {advice}")
        return account

    def last_manager(self) -> Account | None:
        """The manager, if there is only one."""
        managers = [account for account in self.all() if account.role == MANAGER]
        return managers[0] if len(managers) == 1 else None

    def add(self, name: str, role: str, password: str) -> Account:
        account = _made(name, role, password)
        with self._audit.change(f"Made the account {account.name}, as {role}"):
            if known := self.find(name):
                raise VoxlatchError(f"There is an account called {known.name}: give another name.")
            return self._store(account)

    def set(self, name: str, role: str, password: str) -> Account:
        """Make an account, or give one a new role and password."""
        account = _made(name, role, password)
        with self._audit.change(f"Set the account {account.name}, as {role}"):
            return self._store(account)

    def change_password(self, account: Account, password: str) -> Account:
        """For its holder, who must not undo a removal or a reset that came meanwhile."""
        changed = _made(account.name, account.role, password)
        with self._audit.change("Changed their password"):
            if self.find(account.name) != account:
                raise VoxlatchError("That account has just been changed: sign in again.")
            return self._store(changed)

    def _store(self, account: Account) -> Account:
        values = names.fold(account.name), account.name, account.role, account.password_hash
        self._database.run("REPLACE INTO accounts VALUES (?, ?, ?, ?)", *values)
        return account

    def remove(self, name: str) -> None:
        with self._audit.change(f"Removed the account {self.get(name).name}"):
            self._database.run("DELETE FROM accounts WHERE folded_name = ?", names.fold(name))

    def check(self, name: str, password: str) -> Account | None:
        """The account, if that is its password. An unknown name takes as long."""
        from werkzeug.security import check_password_hash

        account, nobodys = self.find(name), _nobodys_hash()
        right = check_password_hash(account.password_hash if account else nobodys, _plain(password))
        return account if right else None


def _made(name: str, role: str, password: str) -> Account:
    """Hashing is slow, so it comes before the transaction."""
    if role not in ROLES:
        raise VoxlatchError(f"There is no role called {role}: use {' or '.join(ROLES)}.")
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise VoxlatchError(
            f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters: try a few words."
        )
    return Account(names.tidy(name), role, _hash(password))


def _plain(password: str) -> str:
    """Normalise a password, since keyboards differ in how they encode an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace").decode()


def _hash(password: str) -> str:
    from werkzeug.security import generate_password_hash

    return generate_password_hash(_plain(password), "scrypt")


@cache
def _nobodys_hash() -> str:
    return _hash(secrets.token_hex())
