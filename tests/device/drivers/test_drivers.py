import calendar

import numpy as np
import pytest
import soundfile

from voxlatch.audio import bands
from voxlatch.errors import VoxlatchError
from voxlatch_unit import BLOCK
from voxlatch_unit.speech.bands import DELAY

KINDS = pytest.mark.parametrize("kind", ["door", "line"])
RATES = {"door": 16000, "line": 8000}
LISTEN = """
    block = array("h", bytes(unit.ear.rate // 25))

    def listen(blocks):
        heard = []
        while len(heard) < len(block) * blocks:
            if unit.ear.read(block):
                heard += block
            else:
                clock.sleep(5)
        return heard

    while not unit.erase.active():
        clock.sleep(10)
    clock.sleep(1000)
    unit.ear.start()
    clock.sleep(35)
    unit.ear.flush()
"""


def say_noise(sim, folder, kind):
    """Gives what the converter makes of it."""
    samples = np.random.default_rng(0).integers(-32768, 32753, 16000).astype(np.int16)
    soundfile.write(folder / "noise.wav", samples, 8000)
    sim.do("erase on", f"say {folder / 'noise.wav'}")
    if kind == "door":
        samples = bands.join(np.r_[samples[:1].repeat(BLOCK - DELAY), samples])
    return samples.tolist()


@KINDS
def test_the_ear_holds_2000_samples_and_alters_no_bit(running, kind, tmp_path):
    program = """
    clock.sleep(2_000_000 // unit.ear.rate)
    report([listen(50), unit.ear.dropped])
    """
    with running(LISTEN + program, kind) as sim:
        said = say_noise(sim, tmp_path, kind)
        assert sim.report() == [said[: RATES[kind]], 0]


@KINDS
@pytest.mark.parametrize("late_ms", [300, 532, 1000])
def test_the_ear_counts_what_it_drops_and_goes_on(running, kind, late_ms, tmp_path):
    program = f"""
    clock.sleep({late_ms})
    report([listen(5), unit.ear.dropped])
    """
    with running(LISTEN + program, kind) as sim:
        said = say_noise(sim, tmp_path, kind)
        heard, dropped = sim.report()
        assert dropped == RATES[kind] * (late_ms - 20) // 1000
        assert heard == said[dropped : dropped + RATES[kind] // 10]


def test_a_voice_that_is_fed_late_repeats_nothing(running):
    program = """
    from voxlatch_unit.tones.dial import dial
    for digit in "1590":
        for sound in dial(digit):
            while not unit.voice.play(sound):
                clock.sleep(5)
    clock.sleep(225)
    while unit.voice.busy():
        clock.sleep(5)
    """
    with running(program, "line") as sim:
        assert sim.wait_for("dial", 20)["digits"] == "1590"


def test_each_key_is_read_once(running):
    program = """
    keys = ""
    while len(keys) < 14:
        keys += unit.keypad.read()
        clock.sleep(5)
    report(keys)
    """
    with running(program) as sim:
        sim.do("keys 1123456789*0##")
        assert sim.report() == "1123456789*0##"


@pytest.mark.parametrize(
    ("lines", "keys"),
    [
        ("press 1, press 2, release 1, press 5, release 2, release 5", "125"),
        ("press 5, keys 12346789*0#", "512346789*0#"),
        ("press 5, wait 1, power-cut, wait 1, keys 28", "28"),
        ("press 1, press 2, press 4, release 2, release 14, keys 9", "1249"),  # 5 is a phantom
        ("press 19, release 19, keys 3", "3"),
    ],
)
def test_overlapping_and_stuck_keys(running, lines, keys):
    program = """
    keys = ""
    while not unit.erase.active():
        keys += unit.keypad.read()
        clock.sleep(5)
    report(keys)
    """
    with running(program) as sim:
        sim.do("wait 1", *lines.split(", "), "erase on")
        assert sim.report() == keys


@pytest.mark.parametrize("how", ["suspend", "unplug"])
def test_writing_to_a_sleeping_bus_gives_up_at_once(running, how):
    program = """
    from voxlatch_unit.drivers.usb import Usb
    usb = Usb()
    while not unit.erase.active():
        clock.sleep(10)
    began = clock.now()
    report([[usb.write(bytes(1300)) for _ in range(3)], clock.since(began)])
    """
    with running(program) as sim:
        sim.do(how, "erase on")
        written, ms = sim.report()
        assert written == [False] * 3 and ms < 30


def test_a_contact_ignores_a_glitch(running):
    program = """
    seen = [False]
    while not unit.erase.active():
        if unit.tamper.active() != seen[-1]:
            seen.append(not seen[-1])
        clock.sleep(5)
    report(seen)
    """
    with running(program) as sim:
        glitch = "after 0.01 tamper close", "tamper open"
        sim.do("wait 1", *glitch, "wait 1", "tamper open", "tamper close", "erase on")
        assert sim.report() == [False, True, False]


def test_the_relay_drops_on_time_while_the_firmware_is_stuck(running):
    program = """
    unit.relay.pulse(1500)
    clock.sleep(3000)
    """
    with running(program) as sim:
        sim.settle()
        on, off = (sim.wait_for("relay")["ms"] for _ in range(2))
        assert off - on == 1500


@pytest.mark.parametrize(
    ("bits", "facility", "card"), [(26, 0x16, 0x6A37), (26, 255, 0), (34, 65535, 1), (34, 0, 65535)]
)
def test_wiegand_frames(running, bits, facility, card):
    with running(f"unit.wiegand.send({bits}, {facility}, {card})") as sim:
        assert sim.wait_for("wiegand", 20, bits=bits, facility=facility, card=card)["parity_ok"]


def test_the_calendar_keeps_any_date_of_the_century(running):
    days = [(2000, 2, 29), (2027, 1, 1), (2028, 2, 29), (2028, 3, 1), (2038, 1, 20), (2099, 12, 31)]
    dates = [calendar.timegm((*day, 23, 59, 59)) for day in days]
    program = f"report([unit.calendar.set(date) or unit.calendar.read() for date in {dates}])"
    with running(program) as sim:
        assert sim.report() == dates


@pytest.mark.parametrize("state", ["century", "12-hour"])
@pytest.mark.parametrize("hour", [0, 11, 12, 23])
def test_a_calendar_set_by_another_program_is_read_rightly(running, state, hour):
    date = calendar.timegm((2027, 12, 31, hour, 30, 0))
    program = f"""
    unit.calendar.set({date})
    report("set")
    while not unit.erase.active():
        clock.sleep(10)
    report(unit.calendar.read())
    """
    with running(program) as sim:
        sim.report()
        sim.do(f"clock {state}", "erase on")
        assert 0 <= sim.report() - date < 60


@pytest.mark.parametrize(
    ("state", "once_set"), [("flat", 1_800_000_000), ("garbled", 1_800_000_000), ("absent", None)]
)
def test_a_calendar_that_cannot_know_says_so(running, state, once_set):
    program = """
    while not unit.erase.active():
        clock.sleep(10)
    report([unit.calendar.read(), unit.calendar.set(1_800_000_000) or unit.calendar.read()])
    """
    with running(program) as sim:
        sim.do(f"clock {state}", "erase on")
        assert sim.report() == [None, once_set]


@pytest.mark.parametrize(("then", "boots"), [("", 2), ("watchdog.disable()", 1)])
def test_the_watchdog_restarts_a_unit_that_does_not_feed_it(running, then, boots):
    with running(f"watchdog = system.Watchdog()\n{then}") as sim:
        sim.do("wait 12")
        sim.settle()
        causes = [event["cause"] for event in sim.events if event["event"] == "boot"]
        assert causes == ["power", "watchdog"][:boots]


@pytest.mark.parametrize("audio", ["ear.start()", "voice.play(memoryview(bytes(160)))"])
def test_writing_flash_while_i2s_runs_stops_the_simulator(running, audio):
    with pytest.raises(VoxlatchError, match="while I2S ran"):  # noqa: SIM117
        with running(f"unit.{audio}\nopen('file', 'wb')") as sim:
            sim.settle()
