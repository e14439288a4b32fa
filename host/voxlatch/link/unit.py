"""What a site can do with a unit that is paired to it."""

import hashlib
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from packaging.version import Version

from voxlatch_unit import VERSION
from voxlatch_unit.link.frames import DATA_LIMIT, PROTOCOL
from voxlatch_unit.storage import flash, pairing

from ..errors import VoxlatchError
from ..firmware.flattening import file_of
from . import legacy, wifi
from .connection import Connection, Message, RefusedError
from .pairing import Keyring, greet, seal_key
from .turns import GaveWayError, Turns

T = TypeVar("T")

RESTART_S = 180.0  # an emulated chip takes that long
_REOPEN_S = 0.2
ASK_AGAIN_S = 0.2  # during a visit
_VISIT_S = 200.0  # longer than any visit or call


class Unit:
    def __init__(
        self, keys: Keyring, port: str, pair: bool = False, folder: Path | None = None
    ) -> None:
        """`folder` is the site's, through whose service a unit on Wi-Fi is reached."""
        self._folder = folder
        self.keys = keys
        self.port = port
        self.owner: Any = None  # the site that reached it, of which the link knows nothing
        self.turns = Turns()
        self.attended = False  # a thread is sending it the site's changes as they are made
        self._copies: dict[str, bytes] = {}
        self.newly_paired = self._open(pair)

    def _open(self, pair: bool) -> bool:
        self._connection = Connection(self.port, self._folder)
        try:
            fresh = self._authenticate(pair)
        except BaseException:
            self.close()
            raise
        self.hardware: str = self.description["hardware"]
        self.kind: str = self.description["kind"]
        return fresh

    def _authenticate(self, pair: bool) -> bool:
        """Begin a session and get a description. Says whether that took a new pairing."""
        welcome, fresh = greet(self._connection, self.keys, pair)
        self.label, key = welcome.label, self.keys.key_for(welcome.label)
        # The key derives from the label, so an attacker cannot downgrade us to no encryption.
        self._connection.begin(welcome, key, encrypted=self.private)
        self.description = legacy.DESCRIPTION | self.request("describe")
        if not self.private:
            legacy.encrypt_if_able(self._connection, welcome, key, self.description)
        if wifi.is_wifi(self.port) and self.port != wifi.port_of(self.description["hardware"]):
            raise VoxlatchError(
                f"Another board has the key of the unit on {self.port}: run `host retire` on it."
            )
        tag_label = bytes.fromhex(self.description.get("tag_label", self.label.hex()))
        self.tag_key = self.keys.key_for(tag_label)  # which its roster is made with
        return fresh

    @property
    def private(self) -> bool:
        """Whether the session is encrypted under a key that never crossed the cable readable."""
        return pairing.is_sealed(self.label)

    def check_private(self) -> None:
        if not self.private:
            raise legacy.exposed_key_error()

    def close(self) -> None:
        self._connection.close()

    @property
    def mode(self) -> str:
        """`service`, `trial` for firmware that awaits `confirm`, or `link-only`."""
        return self.description["mode"]

    def patiently(self, work: Callable[[], T]) -> T:
        """Do the work in one turn, and afresh whenever a visit or urgent work cuts it short."""
        if self.turns.mine:
            return work()
        deadline = time.monotonic() + _VISIT_S
        while True:
            try:
                with suppress(GaveWayError), self.turns.take():
                    return work()
            except RefusedError as refusal:
                if refusal.reason != "busy" or time.monotonic() > deadline:
                    raise
                time.sleep(ASK_AGAIN_S)

    def request(self, name: str, **fields: Any) -> Message:
        try:
            return self.patiently(lambda: self._connection.request({"do": name, **fields}))
        except RefusedError as refusal:
            if refusal.reason == "link-only":
                self.check_firmware()
            raise

    def long_request(self, message: Message, on_part: Callable[[Message], None]) -> Message:
        """A request that lasts while somebody speaks, unless something urgent comes."""
        if self.mode == "link-only":
            self.check_firmware()
        try:
            return self._connection.request(message, on_part, self.turns.give_way)
        except GaveWayError:
            self.request("describe")  # any request ends it
            raise

    def read_log(self, first: int) -> Message:
        """A page of the log. It tells the state of the door too, which `description` takes up."""

        def read() -> Message:
            page = self._connection.request({"do": "read-log", "first": first})
            self.description |= {key: page[key] for key in page.keys() & self.description.keys()}
            return page

        return self.patiently(read)

    def describe(self) -> Message:
        self.patiently(lambda: self.description.update(self.request("describe")))
        return self.description

    def restart(self) -> None:
        """Have it restart, unless it is doing so, and wait until it answers again."""
        self.patiently(self._restart)

    def _restart(self) -> None:
        try:
            self.request("restart")
        except VoxlatchError as error:  # a lost reply is never repeated, as the unit has restarted
            if isinstance(error, RefusedError):
                raise
        self.close()
        keep_trying(self.reopen, self.port)

    def reopen(self) -> None:
        self.close()
        self._open(pair=False)

    def restart_if_due(self) -> None:
        """New pins and a new model need a restart, and so does the end of a trial left undone."""
        self.describe()
        for _ in range(2):  # the first may begin that trial
            if self.description["restart_due"] or self.mode == "trial":
                self.restart()

    def fault(self) -> str:
        """In a line, the last exception that stopped the firmware, and where."""
        text = (self.read(flash.FAULT) or self.read(flash.LOGGED_FAULT)).decode(errors="replace")
        places = re.findall(r'File "(?:.*[/\\])?(.*)", line (\d+), in (\S+)', text)
        where = "".join(
            f", at {file_of(f)} line {line}, in {name}" for f, line, name in places[-1:]
        )
        return text.partition("\n")[0].strip(": ") + where if text else "no reason is known"

    def check_not_newer(self) -> None:
        theirs = self.description["firmware"]
        if Version(theirs) > Version(VERSION):
            raise VoxlatchError(
                f"The unit has firmware {theirs} and this Voxlatch is {VERSION}: update Voxlatch."
            )

    def check_firmware(self) -> None:
        """Host and unit share their arithmetic and formats only if they are of one version."""
        self.check_not_newer()
        theirs = self.description["firmware"]
        if self.mode == "link-only":
            raise VoxlatchError(
                f"The unit's firmware cannot start ({self.fault()}), so its door stays locked: "
                "run `host install`."
            )
        if (theirs, self.description["protocol"], self.mode) != (VERSION, PROTOCOL, "service"):
            raise VoxlatchError(f"The unit has firmware {theirs}: run `host install` to update it.")

    def check_model(self, model: bytes) -> None:
        self.check_firmware()
        if self.differing({"model": model}):
            raise VoxlatchError("The unit lacks the site's model: run `host sync`.")

    def stage_key(self) -> bytes:
        """Give the unit a new key, for its next switch to bring into force. Gives its label."""
        label, public_key = self.keys.new_label(), self.request("public-key")["data"]
        self.request("rekey", data=seal_key(self.keys, label, public_key, self.port))
        return label

    def digests(self, paths: Sequence[str] = (), folders: Sequence[str] = ()) -> dict[str, str]:
        """The hash of each of those files that the unit has."""
        found: dict[str, str | None] = {}
        places: list[Message] = [{"paths": list(paths)}, *({"folder": f} for f in folders)]
        for place in places:
            first = 0
            while first is not None:
                page = self.request("digests", first=first, **place)
                found |= page["digests"]
                first = page["next"]
        return {path: digest for path, digest in found.items() if digest}

    def differing(self, files: dict[str, bytes]) -> dict[str, bytes]:
        """Those of the files that are missing or different on the unit."""
        held = self.digests(list(files))
        return {path: data for path, data in files.items() if held.get(path) != digest(data)}

    def read(self, path: str) -> bytes:
        """The file, or nothing if the unit has none."""
        data = b""
        try:
            while chunk := self.request("read", path=path, offset=len(data))["data"]:
                data += chunk
        except RefusedError as refusal:
            if refusal.reason != "missing":
                raise
        return data

    def read_all(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Those files, of which only the ones that have changed cross the cable a second time."""
        try:
            held = self.digests(paths)
        except RefusedError as refusal:  # a withdrawal must not depend on that saving
            if refusal.reason == "busy":
                raise
            held = dict.fromkeys(paths, "")
        for path in paths:
            if path not in held:
                self._copies[path] = b""
            elif held[path] != digest(self._copies.get(path, b"")):
                self._copies[path] = self.read(path)
        return {path: self._copies.setdefault(path, b"") for path in paths}

    def write_all(
        self, files: dict[str, bytes], advance: Callable[[int, int], None] = lambda *_: None
    ) -> None:
        """Replace each file in one step, once the unit has read it back and checked its hash."""
        done, total = 0, sum(map(len, files.values()))

        def write(path: str, data: bytes) -> None:
            self.upload(data, lambda sent, _: advance(done + sent, total))
            self.request("commit", path=path, digest=digest(data))
            if path in self._copies:
                self._copies[path] = data

        for path, data in files.items():
            self.patiently(partial(write, path, data))
            done += len(data)

    def upload(self, data: bytes, advance: Callable[..., None] = lambda *_: None) -> None:
        """Send the file that the next request is to use."""
        for offset in range(0, len(data), DATA_LIMIT):
            self.turns.give_way()
            advance(offset, len(data))
            self.request("write", offset=offset, data=data[offset:][:DATA_LIMIT], **legacy.WRITE)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def keep_trying(attempt: Callable[[], object], port: str) -> None:
    """A port goes away while its unit restarts. One that is opened before that may be renamed."""
    deadline = time.monotonic() + RESTART_S
    pause = 0.01 if port.startswith("socket://") else _REOPEN_S
    while True:
        time.sleep(pause)
        pause = min(2 * pause, _REOPEN_S)
        try:
            attempt()
            return
        except VoxlatchError:
            if time.monotonic() > deadline:
                raise
