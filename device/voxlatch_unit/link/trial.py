"""The self-test that ends new firmware's trial. Imported only when asked, as it takes memory."""

import os

from ..compat import TYPE_CHECKING
from ..storage import flash, roster
from ..storage.records import RecordError

if TYPE_CHECKING:
    from array import array

    from ..customers import Customers
    from ..dialogue.common import Dialogue
    from ..speech import Verifier

_BLOCKS = 10


class _Probe:
    """Takes a few blocks from the ear to the verifier, whatever they hold."""

    speaking = False

    def __init__(self, verifier: "Verifier | None") -> None:
        self._verifier = verifier
        self._blocks = 0

    def hear(self, block: "array", upper: "array | None") -> bool:
        if self._verifier:
            self._verifier.hear(block, upper)
        self._blocks += 1
        return self._blocks == _BLOCKS


def confirm(dialogue: "Dialogue", customers: "Customers", with_model: bool) -> None:
    """Test the new firmware, and keep it. The request itself shows that the link works.

    `with_model` says that the unit's model is one that this firmware must be able to load. A
    failure is an exception, which the loader keeps for the host as it goes back to the old one.
    """
    if with_model and not customers.verifier:
        raise RuntimeError("the model does not load: " + customers.fault)
    try:
        roster.find(customers.load_roster(), roster.NO_TAG).account()
    except RecordError as error:
        if error.args[0] not in ("missing", "damaged"):  # a sync mends those
            raise RuntimeError("the roster is unreadable: " + error.args[0])
    if not dialogue.ask("", _Probe(customers.expect(0) if customers.verifier else None)):
        raise RuntimeError("no audio arrives")
    os.rename(flash.TRIED, flash.SWITCH)
