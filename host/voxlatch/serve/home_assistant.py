"""Works out which events Home Assistant has missed, from its `offline` and `online` messages.

It acknowledges nothing, keeps no session at the broker, and ignores a retained event. By default
neither message is retained, so a new connection cannot tell whether it is there.
"""

import math
import time
from collections import deque

from ..site.log import ALARMS, Event, Log

# A broker says `offline` for a dead client after one and a half keep-alives, of 60 s by default.
_NOTICED_S = 100.0
_PRESUMED_THERE_S = 24 * 3600.0  # after connecting, if it has said nothing
# Marks in the log. Alarms after the first may not have arrived. The second exists only while
# Home Assistant is away, and nothing after it has arrived.
_SURE, _LEFT = "Home Assistant", "Home Assistant left"


class HomeAssistant:
    """For one connection to the broker. It moves `reader` back to have events sent again."""

    def __init__(self, log: Log, reader: str) -> None:
        self._log, self._reader = log, reader
        self._sent = deque([(time.monotonic(), log.mark(reader))])
        self._there_from = time.monotonic() + _PRESUMED_THERE_S
        self._only_alarms_through = 0
        marks = log.marks()
        if _SURE not in marks:
            log.set_mark(_SURE, marks[reader])
        self._left_at = marks.get(_LEFT)
        if self._left_at is not None:  # it may have come back while we were not listening
            self._send_again()

    def wants(self, number: int, event: Event) -> bool:
        """An alarm had better come twice than never. A try that has probably arrived need not."""
        return number > self._only_alarms_through or event.event in ALARMS

    def note_sent(self, mark: int) -> None:
        self._sent.append((time.monotonic(), mark))

    def pass_time(self) -> None:
        if time.monotonic() >= self._there_from:
            self._left_at = None
            self._confirm()

    def note_offline(self) -> None:
        if self._there_from == math.inf:
            return
        if self._confirm() or self._left_at is None:
            self._left_at = self._log.mark(self._reader)
        self._there_from = math.inf
        self._log.set_mark(_LEFT, self._left_at)

    def note_online(self) -> None:
        """There is no `offline` before it when its MQTT integration is reloaded."""
        self._there_from = 0
        self._send_again()

    def _confirm(self) -> bool:
        """It was there until lately, so it has what was sent before that. False if nothing was."""
        sure = None
        while self._sent and self._sent[0][0] <= time.monotonic() - _NOTICED_S:
            sure = self._sent.popleft()[1]
        if sure is not None:
            self._log.mark_read(_SURE, sure)
        return sure is not None

    def _send_again(self) -> None:
        sent = max(self._log.mark(self._reader), self._only_alarms_through)
        self._only_alarms_through = sent if self._left_at is None else self._left_at
        self._sent.clear()
        self._log.set_mark(self._reader, self._log.mark(_SURE))
        self._log.set_mark(_LEFT, None)
