"""Requests that use a unit's microphone or its verifier."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxlatch_unit import BLOCK
from voxlatch_unit.dialogue.digits import asking
from voxlatch_unit.link.frames import DATA_LIMIT
from voxlatch_unit.speech import STRICTNESS
from voxlatch_unit.storage import records, voices

from .. import audio
from ..audio import Samples, bands
from ..speech import Decision
from .connection import Message
from .unit import Unit


@dataclass(frozen=True)
class Recording:
    samples: Samples
    heard: bool  # a phrase, and not only waiting
    whole: bool  # no audio was lost on the way


def listen(
    unit: Unit,
    prompt: str | None,
    on_audio: Callable[[Samples], None] = lambda samples: None,
    patience: int | None = None,
) -> Recording:
    """Play a prompt and record the phrase or, with no prompt, record for a second.

    `patience` is the blocks of quiet that end it, if not as for a phrase.
    """
    unit.check_private()
    parts: dict[int, bytes] = {}
    count = 2 if prompt and unit.kind == "door" else 1  # of bands, whose blocks alternate

    def take(part: Message) -> None:
        parts[part["part"]] = part["data"]
        blocks = np.frombuffer(part["data"], "<i2").reshape(-1, BLOCK)
        on_audio(blocks[part["part"] * len(blocks) % count :: count].ravel())

    message: Message = {"do": "record", "prompt": prompt} if prompt else {"do": "sample"}

    def record() -> Message:
        parts.clear()
        return unit.long_request(message | _given(patience=patience), take)

    reply = unit.patiently(record)
    heard = np.frombuffer(b"".join(parts.values()) + reply["data"], "<i2")
    blocks = heard[: len(heard) - len(heard) % (count * BLOCK)].reshape(-1, count, BLOCK)
    samples = bands.paired(blocks[:, 0].ravel(), blocks[:, 1].ravel() if count == 2 else None)
    whole = list(parts) == list(range(reply["parts"])) and not reply["dropped"]
    return Recording(samples, reply["heard"], whole)


def trial(unit: Unit, customer: int, digits: str | None = None) -> Decision:
    """Have the unit prompt, listen and score: the phrase, or those digits."""
    prompt = asking(digits) if digits else "speak"
    message = _given(do="trial", customer=customer, prompt=prompt, digits=digits)
    return _decision(unit.patiently(lambda: unit.long_request(message, lambda part: None)))


def verify(unit: Unit, customer: int, samples: Samples, digits: str | None = None) -> Decision:
    """Have the unit score a recording: of the phrase, or of those digits."""
    fields = _given(customer=customer, digits=digits)
    return _decision(unit.patiently(lambda: _play(unit, samples, **fields))[-1])


def probe(
    unit: Unit, reference: bytes, samples: Samples, strictness: str
) -> tuple[Decision, list[Message]]:
    """The same against any reference, with its checksums and score after each chunk."""
    unit.check_private()
    record = b"".join(records.pieces("reference", bytes(voices.ENROLMENT_SIZE), reference))

    def play() -> list[Message]:
        unit.upload(record)
        return _play(unit, samples, strictness=STRICTNESS.index(strictness))

    replies = unit.patiently(play)
    return _decision(replies[-1]), [r["checksums"] | {"score": r["score"]} for r in replies]


def _play(unit: Unit, samples: Samples, **fields: Any) -> list[Message]:
    unit.check_private()
    blocks = (b"".join(filter(None, block)) for block in audio.blocks(samples))
    offset, replies = 0, []
    if samples.dtype == bands.WIDEBAND:
        fields["wideband"] = True
    while data := b"".join(itertools.islice(blocks, chunk_blocks(samples))):
        unit.turns.give_way()
        replies.append(unit.request("verify", offset=offset, data=data, **fields))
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
