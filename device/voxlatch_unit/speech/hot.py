"""Chooses the form of the hot loops for this machine."""

import sys

if sys.platform == "rp2":
    from . import loops_thumb as loops
else:
    from . import loops  # type: ignore[no-redef]

amplify = loops.amplify
correlate = loops.correlate
emphasise = loops.emphasise
mix = loops.mix
predict = loops.predict
project = loops.project
taper = loops.taper
window_low_band = loops.window_low_band

if sys.platform == "rp2":
    from ..drivers.chip import RP2350

    if RP2350:
        from .loops_m33 import correlate, project  # noqa: F401
