"""Many tests enrol the same few takes, so each is analysed once, and each reference built once."""

import hashlib
import os
import pickle
from contextlib import ExitStack, contextmanager
from functools import wraps
from unittest import mock

from voxlatch import speech
from voxlatch.site import digits as site_digits
from voxlatch.speech import digits, replay
from voxlatch.speech.default import Default
from voxlatch.speech.method import Method

_MOST = 300  # of each kind: whole corpora pass through too


def _remembered(function, depends_on):
    results = {}

    @wraps(function)
    def recall(*arguments):
        key = hashlib.sha1(pickle.dumps(depends_on(*arguments))).digest()
        results[key] = results.pop(key) if key in results else function(*arguments)
        if len(results) > _MOST:
            del results[next(iter(results))]
        return results[key]

    return recall


def _identity(method):
    return type(method).__name__, method.design.checksum, method._paper_rate


def _sound(recording):
    """A path or a file may hold something else next time, so it never matches."""
    return recording.tobytes() if hasattr(recording, "tobytes") else os.urandom(16)


@contextmanager
def speech_results():
    keys = {
        (Method, "analyse"): lambda method, samples: (_identity(method), samples.tobytes()),
        (Default, "echoed"): lambda method, take: (_identity(method), take.source[0].tobytes()),
        (speech, "enrol"): lambda method, takes, others: (
            method,
            [_sound(take) for take in takes] if isinstance(takes, list) else os.urandom(16),
            {key: [take.tobytes() for take in said] for key, said in others.items()},
        ),
        (replay, "fingerprint"): lambda take: take.tobytes(),
        (site_digits.Digits, "learn"): lambda _, takes: (
            digits.shipped_terms(),
            [(said.digits, said.samples.tobytes()) for said in takes],
        ),
    }
    with ExitStack() as stack:
        for (owner, name), key in keys.items():
            stack.enter_context(
                mock.patch.object(owner, name, _remembered(getattr(owner, name), key))
            )
        yield
