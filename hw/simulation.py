"""The line interface and a sensed contact in ngspice, from the line unit's schematic.

`python -m hw.simulation` prints the figures in README.md.
"""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kicad import HW, Part, Schematic, connected, nets

Trace = NDArray[Any]

# What either chip's input is sure to read as low, and as high.
LOW, HIGH = 0.8, 2.0
# Between those, an input of the RP2350's stepping A2 gives out about this many amps (erratum E9).
E9 = 120e-6


class Response(NamedTuple):
    """Each in dB, at the frequencies asked for."""

    receive: Trace  # the ADC's voltage over the line's
    send: Trace  # the line's voltage over the PWM's
    echo: Trace  # the ADC's voltage over the PWM's
    return_loss: Trace  # against 600 ohms


class Held(NamedTuple):
    milliamps: float
    line_volts: float
    loop_pin: float
    polarity_pin: float
    adc_volts: float


def response(hz: list[int], battery: float = 48) -> Response:
    sweep, probes = "ac dec 100 20 200k", ["v(AUDIO_IN)", "v(TIP)"]
    # An exchange's 2 V behind 600 ohms is 1 V across a matched line.
    swept, heard, across = _run(sweep, probes, exchange=f"dc {battery} ac 2")
    _, echo, sent = _run(sweep, probes, exchange=f"dc {battery}", pwm="dc 1.65 ac 1")
    gains = (heard, sent, echo, 1 / (across - 1))
    return Response(*(np.interp(hz, swept.real, 20 * np.log10(abs(gain))) for gain in gains))


def held(battery: float, hook: float = 3.3, leak: float = 0) -> Held:
    probes = ["-1000*i(Vexchange)", "v(TIP)", "v(LOOP)", "v(POLARITY)", "v(AUDIO_IN)"]
    _, *values = _run("op", probes, exchange=f"dc {battery}", hook=f"dc {hook}", leak=leak)
    return Held(*(float(value[0]) for value in values))


def loads(battery: float) -> dict[str, float]:
    """Off hook, the share of its rating that each resistor on the line's sheet takes."""
    rated = [part for part in _parts("interface") if part.ref.startswith("R")]
    _, *watts = _run("op", [f"@{part.ref}[p]" for part in rated], exchange=f"dc {battery}")
    return {p.ref: float(w[0]) / _rating(p) for p, w in zip(rated, watts, strict=True)}


def change(before: float, after: float, hook: float) -> tuple[Trace, dict[str, Trace]]:
    """Times, and each detector's voltage, as the exchange's battery steps at 50 ms."""
    pins = "ring", "loop", "polarity"
    step = f"pwl(0 {before} 50m {before} 51m {after})"
    time, *traces = _run("tran 0.5m 0.5", [f"v({pin})" for pin in pins], step, f"dc {hook}")
    return time, dict(zip(pins, traces, strict=True))


def ringing(rms: float, hz: float, leak: float = 0) -> tuple[Trace, Trace]:
    """The shortest ring in use, 400 ms, and the quiet after it. It starts at 50 ms."""
    time = np.arange(0, 0.4, 0.05 / hz)
    volts = 48 + rms * np.sqrt(2) * np.sin(2 * np.pi * hz * time)
    points = " ".join(f"{0.05 + t:.5f} {v:.1f}" for t, v in zip(time, volts, strict=True))
    exchange = f"pwl({points} 0.451 48)"
    time, volts = _run("tran 0.5m 0.7", ["v(RING)"], exchange, hook="dc 0", leak=leak)
    return time, volts


def tone_at_adc(dbm: float, battery: float) -> Trace:
    """Ten cycles of a 1 kHz tone from the exchange, at 100 kHz, once it has settled."""
    peak = 2 * 1.095 * 10 ** (dbm / 20)
    time, volts = _run("tran 5u 40m", ["v(AUDIO_IN)"], exchange=f"sin({battery} {peak} 1k)")
    return np.interp(0.03 + np.arange(1000) / 100e3, time, volts)


def surge(volts: float, hook: float) -> dict[str, float]:
    """Peak voltages under a 10/700 microsecond surge between the wires, behind 40 ohms."""
    probes = {
        "line": "v(LINE_A)",
        "holding circuit": "v(_interface_plus)-v(_interface_minus)",
        "secondary": "v(_audio_secondary)",
    }
    wave = f"exp(48 {volts} 10u 3u 30u 1m)"
    _, *traces = _run("tran 1u 2m", [*probes.values()], exchange=wave, hook=f"dc {hook}", ohms=40)
    return {name: float(abs(trace).max()) for name, trace in zip(probes, traces, strict=True)}


def contact(ohms: float, supply: float, volts: float = 0, leak: float = 0) -> tuple[float, float]:
    """A sensed wire, joined through that resistance to those volts: the pin's volts, and its mA."""
    cards = f"""{_lid()}
Vwire far 0 {volts}
Rcontact far LID_WIRE {ohms}
V12 _12V 0 {supply}
V3 _3V3 0 3.3
{_input("TAMPER", leak)}"""
    _, pin, current = _simulate(cards, "op", ["v(TAMPER)", "1000*i(Vwire)"])
    return float(pin[0]), float(current[0])


def _run(
    analysis: str,
    probes: list[str],
    exchange: str,
    hook: str = "dc 3.3",
    pwm: str = "dc 1.65",
    ohms: int = 600,
    leak: float = 0,
) -> list[Trace]:
    """The line interface between an exchange and a Pico. Sources are as SPICE has them."""
    cards = f"""{_interface()}
Vexchange feed LINE_B {exchange}
Rloop feed TIP {ohms}
Vearth LINE_B 0 0
V12 _12V 0 12
V3 _3V3 0 3.3
Vhook HOOK 0 {hook}
Vpwm AUDIO_OUT 0 {pwm}
{_input("RING", leak)}
{_input("LOOP", leak)}
{_input("POLARITY", leak)}"""
    return _simulate(cards, analysis, probes)


def _input(net: str, leak: float) -> str:
    """A pin with its pull-up. To be safe, any leak flows at all voltages under 2.2."""
    return f"""Rpull_up_{net} _3V3 {net} 50k
Bleak_{net} 0 {net} i={leak}*(1-tanh((v({net})-2.2)/0.05))/2"""


def _simulate(cards: str, analysis: str, probes: list[str]) -> list[Trace]:
    """The time or frequency, then each probe."""
    vectors = "\n".join(f"let probe{n} = {probe}" for n, probe in enumerate(probes))
    deck = f"""Voxlatch
{cards}
.options method=gear abstol=1n rshunt=10g
.control
{analysis}
{vectors}
set wr_singlescale
wrdata traces {" ".join(f"probe{n}" for n in range(len(probes)))}
quit
.endc
.end
"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "deck.cir").write_text(deck)
        command = ["ngspice", "-b", "deck.cir"]
        log = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)
        if re.search("error|aborted|too small", log, re.IGNORECASE):  # it exits with 0 even so
            raise RuntimeError(log)
        scale, *columns = np.loadtxt(Path(folder, "traces"), ndmin=2).T
    if analysis.startswith("ac"):
        columns = [
            real + 1j * other for real, other in zip(columns[::2], columns[1::2], strict=True)
        ]
    return [scale, *columns]


@cache
def _parts(*sheets: str) -> list[Part]:
    """Those of the line unit, without its connectors."""
    parts = Schematic(HW / "line-unit").parts.values()
    return [part for part in parts if part.sheet in sheets and not part.ref.startswith("J")]


def _lid() -> str:
    signals = [nets(part.pins) - {"GND", "+12V", "+3V3"} for part in _parts("outputs")]
    circuit = connected("LID_WIRE", signals)
    return _cards([part for part in _parts("outputs") if nets(part.pins) & circuit])


def _interface() -> str:
    return _cards(_parts("interface", "audio"))


def _rating(resistor: Part) -> float:
    """In watts. A value that gives none is that of an 0805 chip."""
    stated = re.search(r"([\d.]+)W", resistor.value)
    return float(stated[1]) if stated else 0.125


def _cards(parts: list[Part]) -> str:
    models = (HW / "models.cir").read_text()
    return "\n".join([models, *(_card(part, models) for part in parts)])


def _card(part: Part, models: str) -> str:
    pins = sorted(part.pins, key=lambda pin: int(pin.number))
    nodes = {
        pin.name.lower(): re.sub(r"\W", "_", pin.net or f"{part.ref}_{pin.number}") for pin in pins
    }
    if part.ref[0] in "RC":
        whole, scale, fraction = re.split("([RKnu])", part.value.split()[0])
        return f"{part.ref} {' '.join(nodes.values())} {whole}.{fraction}0{scale.strip('R')}"
    model = part.fields["Spice_Model"]
    ports = re.findall(rf"^\.subckt {model} (.*)", models, re.MULTILINE)[0].split()
    order = nodes if all(map(str.isdigit, nodes)) else ports
    return f"X{part.ref} {' '.join(nodes[port] for port in order)} {model}"


def main() -> None:
    hz = [300, 1000, 3400, 4600, 12000]
    print("dB at", hz, "Hz")
    for name, gains in response(hz)._asdict().items():
        print(f"  {name}:", gains.round(1))
    for dbm in (-20, 3):
        volts = tone_at_adc(dbm, 48)
        print(f"{dbm} dBm at the ADC: {volts.min():.2f} to {volts.max():.2f} V")
    for battery in (18, 48, 72):
        print("Off hook: {:.0f} mA at {:.1f} V".format(*held(battery)))
    for rms in (10, 40, 60, 105):
        time, volts = ringing(rms, 20)
        print(f"Ringing at {rms} V: low for {np.gradient(time)[volts < LOW].sum():.3f} s of 0.4")
    time, pins = change(60, -60, hook=0)
    print(f"Reversal of 60 V on hook: ring dips for {np.ptp(time[pins['ring'] < HIGH]):.3f} s")
    for battery in (18, -18, 48, -48):
        time, pins = change(battery, -battery, hook=3.3)
        moved = time[(pins["polarity"] < LOW) != (battery > 0)].max() - 0.05
        print(f"Reversal of {battery} V off hook: polarity follows in {moved:.3f} s")
    for name, peak in surge(1500, hook=3.3).items():
        print(f"Surge of 1500 V off hook: {peak:.0f} V on the {name}")


if __name__ == "__main__":
    main()
