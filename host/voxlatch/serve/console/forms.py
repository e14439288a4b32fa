"""Keeps a form from acting twice, and from undoing what was saved after it was opened."""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask import current_app, g, redirect, request
from flask.typing import ResponseReturnValue

from ...errors import VoxlatchError

_REMEMBERED = 5000


class Caution(str):
    """A notice that all is not as was asked."""


@dataclass
class _Sent:
    lock: threading.Lock = field(default_factory=threading.Lock)
    led_to: str = ""


class Once:
    """Each load of a page gives its forms a new `once`, so the same form twice is a repeat."""

    def __init__(self) -> None:
        self._sent: OrderedDict[bytes, _Sent] = OrderedDict()
        self._lock = threading.Lock()

    def run(self, act: Callable[[], ResponseReturnValue]) -> ResponseReturnValue:
        """A repeat waits for the first, and goes where that led. A download may be repeated."""
        if not request.form.get("once"):
            return act()
        key = hashlib.sha256(ascii((request.full_path, [*request.form.lists()])).encode()).digest()
        with self._lock:
            sent = self._sent.setdefault(key, _Sent())
            if len(self._sent) > _REMEMBERED:
                self._sent.popitem(last=False)
        with sent.lock:
            if sent.led_to:
                if not g.session.notices:  # after a double click, the first one's are still there
                    said = "That form had been sent already, so nothing more was done."
                    g.session.notices.append(Caution(said))
                return redirect(sent.led_to, 303)
            response = current_app.make_response(act())
            sent.led_to = response.location or ""
            return response


def _sent(name: str) -> str:
    return ",".join(request.form.getlist(name)).strip()


def _opened_with() -> dict[str, Any]:
    try:
        return dict(json.loads(request.form.get("was", "{}")))
    except (ValueError, TypeError, RecursionError):
        raise VoxlatchError("That form is damaged, so nothing was saved: load it again.") from None


def edited(now: Mapping[str, str], label: Callable[[str], str] = str) -> set[str]:
    """The fields that were changed in the form, given what each would hold if it were opened now.

    Call it in the transaction that saves them.
    """
    was = {**now, **_opened_with()}
    changed = {name for name in now if _sent(name) not in (was[name], now[name])}
    if conflicts := [name for name in now if name in changed and now[name] != was[name]]:
        listed = "; ".join(f"{label(name)} is now {now[name] or 'empty'}" for name in conflicts)
        raise VoxlatchError(
            f"Nothing was saved, as somebody has changed this since you opened it ({listed}): "
            "save again to put yours in its place."
        )
    return changed


# For the templates.


def begin_form(action: str, key: object) -> str:
    """`key` tells apart the forms of one action."""
    g.form_failed = "error" in g and (_sent("do"), _sent("key")) == (action, str(key))
    g.form_id = f"{action}{key}"
    return ""


def _kept(name: str) -> bool:
    """Whether the form is being shown again with an error, and they had filled in that field."""
    try:
        return g.form_failed and _opened_with().get(name) != _sent(name)
    except VoxlatchError:
        return False


def typed(name: str, otherwise: Any = "") -> Any:
    if _kept(name):
        return request.form.get(name, "")
    return "" if otherwise is None else otherwise


def ticked(name: str, value: object, otherwise: bool) -> bool:
    return str(value) in request.form.getlist(name) if _kept(name) else otherwise
