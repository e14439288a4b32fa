import importlib
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from voxlatch.sim.player import Player
from voxlatch.sim.script import parse
from voxlatch.sim.world import World

# Behind 600 ohms these give about 18 mA, 59 mA either way round, and 93 mA.
BATTERIES = (18, 48, -48, 72)
VOICE_BAND = [300, 500, 700, 1000, 1600, 2000, 2500, 3000, 3400]


def rings_counted(time, volts, threshold):
    """What the firmware makes of a pin's voltage, if the chip's threshold is at that level."""
    clock = SimpleNamespace(ms=0, now=lambda: clock.ms, since=lambda then: clock.ms - then)
    with mock.patch.dict(sys.modules, {"voxlatch_unit.drivers.clock": clock}):
        counter = importlib.import_module("voxlatch_unit.dialogue.ringing").RingCounter()
    for clock.ms in range(0, 1000, 5):
        counter.update(np.interp(clock.ms / 1000, time, volts) < threshold)
    return counter.rings


@pytest.mark.parametrize("battery", BATTERIES)
def test_the_voice_band_passes_both_ways(spice, battery):
    response = spice.response(VOICE_BAND, battery)
    assert response.receive == pytest.approx(-1.5, abs=1.5)
    assert response.send == pytest.approx(-7, abs=1.5)
    assert response.return_loss.min() > 14
    assert response.echo.max() < -25


def test_aliases_metering_pulses_and_the_carrier_are_filtered(spice):
    response = spice.response([7000, 12000, 122000])
    assert response.receive[0] < -20
    assert response.receive[1] < -40
    assert response.send[2] < -80


@pytest.mark.parametrize("battery", BATTERIES)
def test_the_loudest_tone_nearly_fills_the_adc_undistorted(spice, battery):
    volts = spice.tone_at_adc(3, battery)
    assert 0.1 < volts.min() < 0.4
    assert 2.9 < volts.max() < 3.2
    fundamental, *harmonics = abs(np.fft.rfft(volts))[10::10]
    assert np.linalg.norm(harmonics) < 0.01 * fundamental


@pytest.mark.parametrize("battery", BATTERIES)
def test_off_hook_it_holds_the_line_and_senses_the_loop(spice, battery):
    held = spice.held(battery)
    assert abs(held.milliamps) > 17
    assert abs(held.line_volts) < 6 + 0.125 * abs(held.milliamps)
    assert held.loop_pin < spice.LOW
    assert held.adc_volts == pytest.approx(1.65, abs=0.05)


@pytest.mark.parametrize("battery", [72, -72])
def test_at_the_most_loop_current_no_resistor_takes_half_its_rating(spice, battery):
    assert 0.1 < max(spice.loads(battery).values()) < 0.5


def test_a_dropped_loop_is_sensed(spice):
    assert spice.held(0).loop_pin > spice.HIGH


def test_on_hook_it_draws_nothing(spice):
    held = spice.held(48, hook=0)
    assert held.milliamps < 0.005
    assert held.loop_pin > spice.HIGH


@pytest.mark.parametrize(("rms", "hz"), [(40, 20), (60, 16), (60, 20), (105, 20), (105, 50)])
def test_the_shortest_ring_is_steady_and_counted_once(spice, rms, hz):
    time, volts = spice.ringing(rms, hz)
    assert volts[(time > 0.1) & (time < 0.44)].max() < spice.LOW
    assert rings_counted(time, volts, spice.LOW) == rings_counted(time, volts, spice.HIGH) == 1


@pytest.mark.parametrize("battery", [24, 48, 60, -60])
def test_a_reversal_is_no_ring(spice, battery):
    time, pins = spice.change(battery, -battery, hook=0)
    assert rings_counted(time, pins["ring"], spice.HIGH) == 0


@pytest.mark.parametrize("battery", [18, -18, 48, -48, 72, -72])
def test_a_reversal_in_a_call_is_seen_either_way_round(spice, battery):
    time, pins = spice.change(battery, -battery, hook=3.3)
    before, after = pins["polarity"][time < 0.05], pins["polarity"][time > 0.08]
    positive, negative = (before, after) if battery > 0 else (after, before)
    assert positive.min() > spice.HIGH and negative.max() < spice.LOW


@pytest.mark.parametrize("off_hook", [False, True])
@pytest.mark.parametrize("battery", [48, -48])
@pytest.mark.parametrize("line", ["reversal", "hang-up drop"])
def test_the_simulators_line_does_what_the_circuit_does(spice, line, battery, off_hook):
    world = World("line", lambda event: None)
    world.line_reversed = battery < 0
    world.drive(world.pins["hook"], off_hook)
    player = Player(world, SimpleNamespace(bytes_read=0, socket_uses=0))
    low = []
    for world.now in range(300):
        if world.now == 50:
            player.lines.append(parse(line, "line"))
        player.advance()
        low.append(world.grounded())
    time, pins = spice.change(battery, -battery * (line == "reversal"), hook=3.3 * off_hook)
    for name, volts in pins.items():
        circuit = np.interp(np.arange(300) / 1000, time, volts) < (spice.LOW + spice.HIGH) / 2
        simulator = np.array(low) >> world.pins[name] & 1
        assert np.count_nonzero(circuit != simulator) <= 8, name  # milliseconds


def test_a_loud_tone_on_an_extension_is_no_ring(spice):
    _, volts = spice.ringing(5, 400)
    assert volts.min() > spice.HIGH


@pytest.mark.parametrize("volts", [1500, -1500])
@pytest.mark.parametrize("hook", [0, 3.3])
def test_a_surge_stays_within_each_parts_rating(spice, volts, hook):
    peaks = spice.surge(volts, hook)
    assert 275 < peaks["line"] < 400  # the ring capacitor
    assert peaks["holding circuit"] < 100  # the Darlington
    assert peaks["secondary"] < 3.3 + 453 * 0.03  # 30 mA into the op-amp's output
