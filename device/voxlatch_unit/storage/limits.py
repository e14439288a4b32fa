"""Counts failed tries, and says how long the next must wait.

A guesser can observe delays, so they come from a table that treats every code alike and forgets the
oldest. A lockout cannot be observed, so it comes from counts of the customers' codes, which are
never forgotten. Guessing can therefore neither find the valid codes nor flush out their failures.
"""

import json

from ..compat import TYPE_CHECKING
from . import flash
from .records import RecordError

if TYPE_CHECKING:
    from typing import Iterable  # noqa: UP035

    from ..timing import Timekeeper

_PATH = "tries"
DELAY_AFTER = 5
SUSPEND_AFTER = 20
_FIRST_DELAY_S = 30  # doubles with each further failure
_LONGEST_DELAY_S = 900
CODES_REMEMBERED = 64

# The unit-wide limit: failures pile up, whatever the code, and drain away with time.
_PILE_ALLOWED = 10
_PILE_STEP_S = 5
_PILE_LIMIT = _PILE_ALLOWED + 60 // _PILE_STEP_S
_DRAIN_S = 120


class Limits:
    def __init__(self, time: "Timekeeper") -> None:
        self._time = time
        self._pile = 0
        self._recent: list[list] = []  # [account, failures], oldest first
        self._customers: dict[str, int] = {}
        # Uptimes are not stored: after a restart every delay runs again in full.
        self._failed_at: dict[str, int] = {}
        self._pile_failed_at = self._drained_at = 0
        try:
            stored = json.loads(bytes(flash.read_record(_PATH)))
            self._pile, self._recent, self._customers = stored
        except RecordError as error:
            if error.args[0] != "missing":
                self._pile = _PILE_LIMIT

    def failures(self, account: str) -> int:
        for known, failures in self._recent:
            if known == account:
                return failures
        return 0

    def suspended(self, account: str) -> bool:
        return self._customers.get(account, 0) >= SUSPEND_AFTER

    def just_suspended(self, account: str) -> bool:
        return self._customers.get(account) == SUSPEND_AFTER

    def code_must_wait(self, account: str) -> bool:
        beyond = self.failures(account) - DELAY_AFTER
        if beyond < 0:
            return False
        delay = min(_FIRST_DELAY_S << beyond, _LONGEST_DELAY_S)
        return self._time.uptime() - self._failed_at.get(account, 0) <= delay

    def all_must_wait(self) -> bool:
        self._drain()
        delay = (self._pile - _PILE_ALLOWED) * _PILE_STEP_S
        return self._time.uptime() - self._pile_failed_at < delay

    def charge(self, account: str, is_customer: bool) -> None:
        """Store a try as failed before it is made, so that cutting the power forgives nothing."""
        failures = min(self.failures(account) + 1, SUSPEND_AFTER)
        self._forget(account)
        self._recent.append([account, failures])
        if len(self._recent) > CODES_REMEMBERED:
            self._forget(self._recent[0][0])
        if is_customer:
            self._customers[account] = self._customers.get(account, 0) + 1
        self._drain()
        self._pile = min(self._pile + 1, _PILE_LIMIT)
        self._store()

    def confirm(self, account: str) -> None:
        """The try did fail: its delays run from now."""
        self._failed_at[account] = self._pile_failed_at = self._time.uptime()

    def forgive(self, account: str) -> None:
        """The try passed, so that code's failures were not guesses, and slow nobody else."""
        self._pile = max(self._pile - self.failures(account), 0)
        self._forget(account)
        self._customers.pop(account, None)
        self._store()

    def keep_only(self, accounts: "Iterable[str]") -> None:
        """Drop the counts of codes that no customer has any more."""
        self._customers = {a: self._customers[a] for a in accounts if a in self._customers}

    def _forget(self, account: str) -> None:
        self._recent = [pair for pair in self._recent if pair[0] != account]
        self._failed_at.pop(account, None)

    def _drain(self) -> None:
        drained = (self._time.uptime() - self._drained_at) // _DRAIN_S
        self._pile = max(self._pile - drained, 0)
        self._drained_at += drained * _DRAIN_S

    def _store(self) -> None:
        flash.write_record(_PATH, json.dumps([self._pile, self._recent, self._customers]).encode())
