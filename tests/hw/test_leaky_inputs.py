"""Every input works even against an early RP2350's leak, erratum E9."""

import pytest

from tests.hw.test_line_interface import rings_counted


@pytest.mark.parametrize("supply", [0, 14.4])
def test_a_contact(spice, supply):
    leaky, sound = (spice.contact(50, supply, leak=leak)[0] for leak in (spice.E9, 0))
    assert sound < leaky < spice.LOW


def test_the_loop_and_its_polarity_at_the_least_current(spice):
    either_way = [spice.held(battery, leak=spice.E9) for battery in (18, -18)]
    assert max(held.loop_pin for held in either_way) < spice.LOW
    low, high = sorted(held.polarity_pin for held in either_way)
    assert low < spice.LOW and high > spice.HIGH


@pytest.mark.parametrize(("rms", "hz"), [(40, 20), (60, 16)])
def test_the_weakest_ring_is_counted_once(spice, rms, hz):
    """The pin rises between its cycles, by less time than the firmware allows."""
    time, volts = spice.ringing(rms, hz, leak=spice.E9)
    assert rings_counted(time, volts, spice.LOW) == rings_counted(time, volts, spice.HIGH) == 1
