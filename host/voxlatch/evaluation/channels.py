"""Transmission systems. Each takes and gives 8 kHz sound on the 16-bit scale."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import soundfile
from scipy import linalg, signal

from voxlatch_unit import RATE

from ..audio import Samples
from ..speech.phrase import Floats
from . import networks, pitch
from .pitch import HOP

ADPCM_RATE = 6000
ADPCM_PREDICTOR = 0.9375
ADPCM_STEP_RANGE = 114  # 41 dB
# How the step changes after each of the quantiser's eight magnitudes: the usual ones for 4 bits.
ADPCM_MULTIPLIERS = (0.9, 0.9, 0.9, 0.9, 1.2, 1.6, 2.0, 2.4)
_ADPCM_BAND = signal.butter(4, (100, 2600), "bandpass", fs=ADPCM_RATE, output="sos")

VOCODER_POLES = 12
VOCODER_PERIODS = 3  # in the window of a voiced frame
VOCODER_SHORTEST_WINDOW = 2 * HOP
NOISE_HARMONICS = 512


def adpcm(sound: Floats) -> Floats:
    """The 1979 paper's 24 kbit/s coder, and its decoder."""
    return in_adpcm_band(_quantise, sound)


def in_adpcm_band(process: Callable[[Floats], Floats], sound: Floats) -> Floats:
    """Down to the coder's rate and band, through the process, and back."""
    band = partial(signal.sosfiltfilt, _ADPCM_BAND, padlen=0)
    narrow = band(signal.resample_poly(sound, ADPCM_RATE, RATE))
    return signal.resample_poly(band(process(narrow)), RATE, ADPCM_RATE)[: len(sound)]


def _quantise(sound: Floats) -> Floats:
    # The paper set its levels to suit the coder: here the largest step just spans the take.
    largest = float(np.abs(signal.lfilter([1, -ADPCM_PREDICTOR], 1, sound)).max() / 8)
    if largest == 0:
        return sound
    step = smallest = largest / ADPCM_STEP_RANGE
    value, decoded = 0.0, []
    for sample in sound.tolist():
        value *= ADPCM_PREDICTOR
        magnitude = min(int(abs(sample - value) / step), 7)
        value += (magnitude + 0.5) * (step if sample >= value else -step)
        step = min(max(step * ADPCM_MULTIPLIERS[magnitude], smallest), largest)
        decoded.append(value)
    return np.array(decoded)


def vocoder(sound: Floats) -> Floats:
    """The 1979 paper's unquantised LPC vocoder: pulses or noise through 12 poles, every 10 ms."""
    margin = VOCODER_PERIODS * pitch.LONGEST_PERIOD
    padded = np.pad(sound, margin)
    random = np.random.default_rng(0)
    output = np.zeros(VOCODER_POLES + len(sound) + HOP)
    next_pulse = 0
    for frame, period in enumerate(pitch.periods(sound).astype(int)):
        width = max(VOCODER_PERIODS * period, VOCODER_SHORTEST_WINDOW)
        start = margin + frame * HOP + (HOP - width) // 2
        predictor, power = _all_pole(padded[start : start + width])
        if period:
            source = np.full(HOP, -(period**-0.5))  # unit power and, as in speech, no mean
            source[next_pulse::period] += period**0.5
            next_pulse = next_pulse - HOP if next_pulse >= HOP else (next_pulse - HOP) % period
        else:
            source, next_pulse = random.standard_normal(HOP), 0
        # The source meets the filter only at its harmonics, and those decide the output's power.
        response = np.fft.fft(predictor, period or NOISE_HARMONICS)[1:]
        gain = np.sqrt(power / np.mean(np.abs(response) ** -2))
        here = VOCODER_POLES + frame * HOP
        state = -np.convolve(output[here - VOCODER_POLES : here], predictor)[VOCODER_POLES:]
        output[here : here + HOP] = signal.lfilter([1], predictor, gain * source, zi=state)[0]
    return output[VOCODER_POLES:][: len(sound)]


def _all_pole(piece: Floats) -> tuple[Floats, float]:
    """A(z) by the autocorrelation method, and the piece's power."""
    window = np.hamming(len(piece))
    shaped = piece * window
    lags = np.correlate(np.append(shaped, np.zeros(VOCODER_POLES)), shaped) / (window @ window)
    lags[0] += 1e-6 * (1 + lags[0])  # keeps silence and pure tones solvable
    return np.append(1, -linalg.solve_toeplitz(lags[:-1], lags[1:])), lags[0]


def _libsndfile(subtype: str, sound: Floats) -> Floats:
    coded = io.BytesIO()
    soundfile.write(coded, to_samples(sound), RATE, subtype, format="WAV")
    coded.seek(0)
    return soundfile.read(coded, len(sound), dtype="int16")[0].astype(float)


def to_samples(sound: Floats) -> Samples:
    """Convert to 16 bits, scaled down if the sound would clip."""
    return np.rint(sound * 32768 / max(sound.max() + 1, -sound.min(), 32768)).astype(np.int16)


TODAYS = ("amr", "opus", "loss")
CHANNELS: dict[str, Callable[[Floats], Floats]] = {
    "clear": np.asarray,
    "adpcm": adpcm,
    "lpc": vocoder,
    "g711": partial(_libsndfile, "ULAW"),
    "gsm": partial(_libsndfile, "GSM610"),
    "amr": lambda sound: networks.amr(to_samples(sound)).astype(float),
    "opus": lambda sound: networks.opus(to_samples(sound)).astype(float),
    "loss": lambda sound: _libsndfile("ULAW", networks.lose_packets(to_samples(sound)) * 1.0),
}
