"""What a site can do with a unit that is paired to it."""

import hashlib
import itertools
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from packaging.version import Version

from voxlatch_unit import BLOCK, VERSION
from voxlatch_unit.dialogue.digits import asking
from voxlatch_unit.link.frames import DATA_LIMIT, PROTOCOL
from voxlatch_unit.speech import STRICTNESS
from voxlatch_unit.storage import flash, pairing, records, voices

from .. import audio
from ..audio import Samples, bands
from ..errors import VoxlatchError
from ..firmware.flattening import file_of
from ..speech import Decision
from . import legacy, wifi
from .connection import Connection, Message, RefusedError
from .pairing import Keyring, greet, seal_key
from .turns import GaveWayError, Turns

T = TypeVar("T")

RESTART_S = 180.0  # an emulated chip takes that long
_REOPEN_S = 0.2
ASK_AGAIN_S = 0.2  # during a visit
_VISIT_S = 200.0  # longer than any visit or call


@dataclass(frozen=True)
class Recording:
    samples: Samples
    heard: bool  # a phrase, and not only waiting
    whole: bool  # no audio was lost on the way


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

    def _hear(self, message: Message, on_part: Callable[[Message], None]) -> Message:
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

    def listen(
        self,
        prompt: str | None,
        on_audio: Callable[[Samples], None] = lambda samples: None,
        patience: int | None = None,
    ) -> Recording:
        """Play a prompt and record the phrase or, with no prompt, record for a second.

        `patience` is the blocks of quiet that end it, if not as for a phrase.
        """
        self.check_private()
        parts: dict[int, bytes] = {}
        count = 2 if prompt and self.kind == "door" else 1  # of bands, whose blocks alternate

        def take(part: Message) -> None:
            parts[part["part"]] = part["data"]
            blocks = np.frombuffer(part["data"], "<i2").reshape(-1, BLOCK)
            on_audio(blocks[part["part"] * len(blocks) % count :: count].ravel())

        message: Message = {"do": "record", "prompt": prompt} if prompt else {"do": "sample"}

        def record() -> Message:
            parts.clear()
            return self._hear(message | _given(patience=patience), take)

        reply = self.patiently(record)
        heard = np.frombuffer(b"".join(parts.values()) + reply["data"], "<i2")
        blocks = heard[: len(heard) - len(heard) % (count * BLOCK)].reshape(-1, count, BLOCK)
        samples = bands.paired(blocks[:, 0].ravel(), blocks[:, 1].ravel() if count == 2 else None)
        whole = list(parts) == list(range(reply["parts"])) and not reply["dropped"]
        return Recording(samples, reply["heard"], whole)

    def trial(self, customer: int, digits: str | None = None) -> Decision:
        """Have the unit prompt, listen and score: the phrase, or those digits."""
        prompt = asking(digits) if digits else "speak"
        message = _given(do="trial", customer=customer, prompt=prompt, digits=digits)
        return _decision(self.patiently(lambda: self._hear(message, lambda part: None)))

    def verify(self, customer: int, samples: Samples, digits: str | None = None) -> Decision:
        """Have the unit score a recording: of the phrase, or of those digits."""
        fields = _given(customer=customer, digits=digits)
        return _decision(self.patiently(lambda: self._play(samples, **fields))[-1])

    def probe(
        self, reference: bytes, samples: Samples, strictness: str
    ) -> tuple[Decision, list[Message]]:
        """The same against any reference, with its checksums and score after each chunk."""
        self.check_private()
        record = b"".join(records.pieces("reference", bytes(voices.ENROLMENT_SIZE), reference))

        def play() -> list[Message]:
            self.upload(record)
            return self._play(samples, strictness=STRICTNESS.index(strictness))

        replies = self.patiently(play)
        return _decision(replies[-1]), [r["checksums"] | {"score": r["score"]} for r in replies]

    def _play(self, samples: Samples, **fields: Any) -> list[Message]:
        self.check_private()
        blocks = (b"".join(filter(None, block)) for block in audio.blocks(samples))
        offset, replies = 0, []
        if samples.dtype == bands.WIDEBAND:
            fields["wideband"] = True
        while data := b"".join(itertools.islice(blocks, chunk_blocks(samples))):
            self.turns.give_way()
            replies.append(self.request("verify", offset=offset, data=data, **fields))
            if "finished" in replies[-1]:
                break
            offset += len(data)
        return replies


def chunk_blocks(samples: Samples) -> int:
    """How many blocks of that recording go in one request."""
    return DATA_LIMIT // (samples.itemsize * BLOCK)


def _given(**fields: Any) -> Message:
    return {name: value for name, value in fields.items() if value is not None}


def _decision(reply: Message) -> Decision:
    return Decision(reply["accepted"], reply["score"], reply["threshold"], reply["reason"])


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
