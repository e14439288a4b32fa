"""Runs a board, its world and its script together, in a thread."""

import secrets
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Literal, Protocol, Self

from ..errors import VoxlatchError
from ..firmware import KINDS
from ..firmware.boards import BOARDS
from .hosted import HostedBoard
from .player import Player
from .port import Port
from .script import Line, parse
from .world import Event, World

RUNTIMES = ("cpython", "micropython")

# A sleep may last longer than was asked. Each costs a round trip, so take few where none matters.
_STEP_AT_KEYS_MS, _STEP_MS, _STEP_IN_LONG_WAIT_MS = 20, 60, 500
_STEP_ON_BUS_MS = 10
_SWITCHING_MS = 1000  # for so long after an input changes, sleeps are exact
_CALM_MS = 3000
_BOOT_MS = 300
_SLOW_MOTION = 6  # the unit's eight seconds for a phrase become most of a minute


class Board(Protocol):
    shortest_step: int  # milliseconds
    unread: int  # bytes from the host that the firmware has yet to take

    def power_on(self, cause: str) -> None: ...
    def power_off(self) -> None: ...
    def step(self, ms: int) -> None: ...


class Simulator:
    """Time runs as fast as it can while a script plays, unless a panel or a network is there.

    `state` is a folder that keeps the flash. `firmware` is a MicroPython image, to run on the
    emulated chip in place of `runtime`. `on_event` is called from the simulator's thread.
    `slow_for` gives somebody time to type the speech that a host's "takes" need, or "all" of it.
    A runtime is given today's firmware, unless `keep_firmware` leaves it with what `state` holds.
    `board` is the one whose memory and registers a runtime is given.
    """

    def __init__(
        self,
        unit: str = "door",
        state: Path | None = None,
        runtime: str = "cpython",
        firmware: Path | None = None,
        on_event: Callable[[Event], None] = lambda event: None,
        slow_for: Literal["takes", "all"] | None = None,
        keep_firmware: bool = False,
        board: str = "pico",
    ) -> None:
        if unit not in KINDS or runtime not in RUNTIMES:
            raise ValueError(f"unit must be one of {KINDS}, and runtime one of {RUNTIMES}")
        if board not in BOARDS:
            raise ValueError(f"board must be one of {tuple(BOARDS)}")
        self._model = BOARDS[board]
        self.events: list[Event] = []
        self._on_event = on_event
        self._slow_for = slow_for
        self._news = threading.Condition()
        self._next_event = 0
        self._failure: Exception | None = None
        self._closing = False
        self._world = World(unit, self._publish)
        with ExitStack() as stack:
            self._port = stack.enter_context(closing(Port()))
            self.port = self._port.url
            self._pair = stack.enter_context(closing(Port()))
            self.osdp_port = self._pair.url if unit == "door" else None
            self._player = Player(self._world, self._port)
            folder = Path(state or stack.enter_context(tempfile.TemporaryDirectory())).absolute()
            self._board = self._build(folder, runtime, firmware, not keep_firmware)
            stack.callback(self._board.power_off)
            self._board.power_on("power")
            self._resources = stack.pop_all()
        self._world.emit("ready", port=self.port, osdp_port=self.osdp_port)
        self._note_boot("power")
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _build(self, state: Path, runtime: str, firmware: Path | None, install: bool) -> Board:
        identity = state / "unique-id"
        if not identity.exists():
            state.mkdir(parents=True, exist_ok=True)
            identity.write_text(secrets.token_hex(8))
        parts = self._world, self._port, self._pair, state, identity.read_text().strip()
        if firmware is None:
            return HostedBoard(*parts, runtime, install, self._model)
        if self._model != BOARDS["pico"]:
            raise VoxlatchError("The emulated chip is an RP2040: leave out --board or --firmware.")
        try:
            from .chip import EmulatedBoard
        except ModuleNotFoundError:
            raise VoxlatchError(
                "The emulated chip needs rp2040py: install voxlatch with its 'chip' extra."
            ) from None
        return EmulatedBoard(*parts, Path(firmware), self._player.advance)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._closing = True
        self._thread.join(5)  # firmware that never sleeps ends with its process, below
        failure = self._failure
        self._resources.close()
        if failure and error_type is None:
            raise failure

    @property
    def flash_writes(self) -> int:
        """So far, as `power-cut WRITES` counts them."""
        return self._world.flash_writes

    def do(self, *lines: str) -> None:
        """Queue lines of script."""
        parsed = [parse(line, self._world.kind) for line in lines]
        self._player.lines.extend(line for line in parsed if line)

    def wait_for(self, event: str, timeout: float = 120, **details: Any) -> Event:
        """The first such event since the one that this last returned."""
        wanted = {"event": event, **details}.items()

        def found() -> bool:
            while self._next_event < len(self.events):
                self._next_event += 1
                if wanted <= self.events[self._next_event - 1].items():
                    return True
            return False

        if not self._wait(found, timeout):
            raise VoxlatchError(f"The simulated unit gave no {event} event in {timeout:g} s.")
        return self.events[self._next_event - 1]

    def settle(self) -> None:
        """Wait until the script has been played, and the unit is idle with no pulse going."""
        settled = threading.Event()

        def done() -> None:
            with self._news:
                settled.set()
                self._news.notify_all()

        self._player.lines.append(Line("", "settle", done))
        self._wait(settled.is_set, None)

    def finish(self) -> None:
        """Settle, once a host that is at work on the port has finished."""
        self._player.lines.append(Line("", "linger"))
        self.settle()

    def _wait(self, condition: Callable[[], bool], timeout: float | None) -> bool:
        with self._news:
            met = self._news.wait_for(lambda: self._failure or condition(), timeout)
        if self._failure:
            raise self._failure
        return bool(met)

    def _publish(self, event: Event) -> None:
        self._on_event(event)
        with self._news:
            self.events.append(event)
            self._news.notify_all()

    def _run(self) -> None:
        try:
            while not self._closing:
                self._step()
        except Exception as failure:
            with self._news:
                self._failure = failure
                self._news.notify_all()

    def _note_boot(self, cause: str) -> None:
        self._world.note_activity()
        self._world.switched_at = self._world.now
        self._world.emit("boot", cause=cause)
        self._stepped_at = time.monotonic()

    def _step(self) -> None:
        world = self._world
        self._player.advance()
        if world.stopped_by:
            self._restart()
            return
        self._pair.wait(0)
        # A panel runs in real time, and so does a network.
        real = self._pair.connected or self._port.socket_used_at is not None
        hurried = (self._player.hurried() or world.voice.playing) and not real
        ms = self._step_length()
        slow = self._slow_for and self._player.awaits_line(in_visits=self._slow_for == "all")
        seconds = 0 if hurried or self._board.unread else ms / 1000 * (_SLOW_MOTION if slow else 1)
        if self._serve_port(until=self._stepped_at + seconds) or self._board.unread:
            ms = self._board.shortest_step
        self._stepped_at = time.monotonic()
        self._board.step(ms)

    def _serve_port(self, until: float) -> bool:
        """True, at once, if there is input for the unit. Its output does not end the wait."""
        while not self._port.wait(max(0, until - time.monotonic())):
            if time.monotonic() >= until:
                return False
        return True

    def _step_length(self) -> int:
        world = self._world
        deadlines = self._player.deadlines()
        calm_for = world.now - max(world.active_at, world.switched_at)
        if world.now - world.switched_at < _SWITCHING_MS:
            ms = 1
        elif self._pair.connected:
            ms = _STEP_ON_BUS_MS
        elif world.pressed or (deadlines and world.now - world.active_at < _SWITCHING_MS):
            ms = _STEP_AT_KEYS_MS
        elif deadlines and world.idle() and calm_for > _CALM_MS:
            ms = _STEP_IN_LONG_WAIT_MS
        else:
            ms = _STEP_MS
        if (used_at := self._port.socket_used_at) is not None:  # nothing wakes it for a packet
            ms = min(ms, _STEP_MS, (world.now - used_at) // 2)
        return max(min([ms, *(due - world.now for due in deadlines)]), self._board.shortest_step)

    def _restart(self) -> None:
        world = self._world
        cause, world.stopped_by = world.stopped_by, ""
        self._board.power_off()
        if cause == "power":
            world.emit("power-cut")
        self._port.wait(0)  # what the unit has already sent still arrives
        self._port.disconnect()
        world.lose_power()
        world.now += _BOOT_MS
        self._board.power_on(cause)
        self._note_boot(cause)
