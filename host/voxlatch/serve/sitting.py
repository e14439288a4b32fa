"""Recording through a browser's microphone, by way of a throw-away simulated door.

So the prompts, the end of a take and its checks are the same as at a real one.
"""

import json
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..enrolling import Progress, StoppedError
from ..errors import VoxlatchError, file_errors
from ..link import Unit, connect
from ..sim.live import LiveDoor
from ..site import Site
from ..sync import sync

# It is given the door's own site, the door, and how to tell the speaker what to do.
Work = Callable[[Site, Unit, Progress], Any]
_ENDING_S = 5


class Sitting:
    """`settings` are the door's, as `Config.values` gives them."""

    def __init__(self, work: Work, settings: Mapping[str, Any]) -> None:
        self.door: LiveDoor | None = None
        self.said: list[str] = []  # each instruction and each take's verdict
        self.result: Any = None  # the work's
        self.error = ""
        self.finished = self._cancelled = False
        self.thread = threading.Thread(target=self._run, args=[work, settings], daemon=True)
        self.thread.start()

    def cancel(self) -> None:
        self._cancelled = True
        if door := self.door:
            door.do("unplug")  # which ends the take that is under way

    def _run(self, work: Work, settings: Mapping[str, Any]) -> None:
        try:
            with file_errors(), ExitStack() as stack:
                site = stack.enter_context(
                    Site(Path(stack.enter_context(tempfile.TemporaryDirectory())))
                )
                for name, value in settings.items():  # `set` would take a prompt only as a file
                    stored = value if isinstance(value, bytes) else json.dumps(value)
                    site.database.run(
                        "INSERT OR REPLACE INTO settings VALUES (0, ?, ?)", name, stored
                    )
                door = stack.enter_context(LiveDoor())
                unit = stack.enter_context(connect(site, door.port, pair=True))
                sync(site, unit, advance=self._go_on)
                self.door = door
                self.result = work(site, unit, Progress(self._tell, advance=self._go_on))
        except (VoxlatchError, StoppedError) as error:
            self.error = "It was stopped." if self._cancelled else str(error)
        except Exception:
            self.error = "Voxlatch failed unexpectedly. What the command printed says why."
            raise
        finally:
            self.door, self.finished = None, True

    def _go_on(self, *_: int) -> None:
        if self._cancelled:
            raise StoppedError

    def _tell(self, text: str) -> None:
        self._go_on()
        self.said.append(text)


class Sittings:
    """The latest of each browser's, with what it is for."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[object, Sitting]] = {}
        self._lock = threading.Lock()

    def begin(self, session: str, about: object, start: Callable[[], Sitting]) -> None:
        """Any earlier one of that browser's is stopped."""
        with self._lock:
            if session in self._latest:
                self._latest[session][1].cancel()
            self._latest[session] = about, start()

    def find(self, session: str, about: object) -> Sitting | None:
        found = self._latest.get(session)
        return found[1] if found and found[0] == about else None

    @property
    def progress(self) -> tuple:
        return tuple((id(s), len(s.said), s.finished) for _, s in self._latest.copy().values())

    def close(self) -> None:
        for _, sitting in self._latest.values():
            sitting.cancel()
        for _, sitting in self._latest.values():
            sitting.thread.join(_ENDING_S)
