"""The 1979 paper's verifier: pitch and gain contours, registered on gain, in 20 segments.

The paper gives only an outline. docs/papers.md says which parts are our choice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..audio import Samples
from ..errors import VoxlatchError
from ..speech.phrase import Floats
from . import pitch
from .metrics import equal_error_threshold
from .protocol import in_turns

SEGMENTS = 20
SEGMENT_POINTS = 6
POINTS = SEGMENTS * SEGMENT_POINTS  # every take is stretched to this length before it is warped
GAIN, PITCH = 0, 1
GAIN_RANGE_DB = 40
GAIN_SMOOTHING = 1.5  # frames of a Gaussian: 3 dB down at 9 Hz
FEWEST_VOICED_FRAMES = 10
PAPER_TAKES = 20  # half for the reference, half for the weights, the selection and the threshold
PAPER_IMPOSTORS = 15
SELECTED = 6

MEASUREMENTS = ("level", "slope", "curvature", "shape")
DISTANCES = (
    *(f"{contour} {kind}" for contour in ("gain", "pitch") for kind in MEASUREMENTS),
    *("gain correlation", "pitch correlation", "warp offset", "warp slope"),
)
# Orthonormal level, slope and curvature over a segment.
_POLYNOMIALS = np.linalg.qr(np.vander(np.arange(SEGMENT_POINTS), 3, increasing=True))[0]
_TINY = 1e-9


@dataclass(frozen=True)
class Template:
    contours: Floats  # (2, POINTS): gain in dB under the peak, and the log of the pitch period
    variances: Floats  # (2, measurement, segment)

    @classmethod
    def of(cls, takes: Floats) -> "Template":
        contours = takes[0]
        for _ in range(2):
            registered, _ = register(contours, takes)
            contours = registered.mean(axis=0)
        variances = _squared_differences(registered - contours).mean(axis=0)
        # A few takes can agree by chance, so half of each variance is the average segment's.
        return cls(contours, (variances + variances.mean(axis=-1, keepdims=True)) / 2 + _TINY)

    def distances(self, takes: Floats) -> Floats:
        """A row of DISTANCES for each take."""
        registered, paths = register(self.contours, takes)
        segmental = _squared_differences(registered - self.contours) / self.variances
        correlation = np.sum(_unit(registered) * _unit(self.contours), axis=-1)
        offset = paths - np.arange(POINTS)
        return np.column_stack(
            [
                segmental.mean(axis=-1).reshape(len(takes), -1),
                1 - correlation,
                np.mean(offset**2, axis=1),
                np.mean(np.diff(offset[:, ::SEGMENT_POINTS]) ** 2, axis=1),
            ]
        )


@dataclass(frozen=True)
class Reference:
    template: Template
    weights: Floats  # of the DISTANCES; 0 for those not selected
    threshold: float

    def distance(self, takes: Sequence[Floats]) -> Floats:
        """The combined distance of each take: it is accepted at or under the threshold."""
        return self.template.distances(np.array(takes)) @ self.weights


def contours(samples: Samples) -> Floats | None:
    """Gain and pitch from the start of the speech to its end; None if too little is voiced."""
    if not samples.any():
        return None
    sound = samples - samples.mean()
    gain = pitch.gain_db(sound)
    span = pitch.speech_span(gain)
    gain, periods = gain[span], pitch.periods(sound)[span]
    voiced = np.flatnonzero(periods)
    if len(voiced) < FEWEST_VOICED_FRAMES:
        return None
    gain = ndimage.gaussian_filter1d(np.maximum(gain, gain.max() - GAIN_RANGE_DB), GAIN_SMOOTHING)
    times = np.linspace(0, len(gain) - 1, POINTS)
    return np.array(
        [
            np.interp(times, np.arange(len(gain)), gain - gain.max()),
            np.interp(times, voiced, np.log(periods[voiced])),  # a line across unvoiced frames
        ]
    )


def enrol(
    takes: Sequence[Floats], others: Sequence[Sequence[Floats]], selected: bool = True
) -> Reference:
    """A reference from a customer's contours, trained against those of other speakers."""
    impostors = in_turns(others, PAPER_IMPOSTORS)
    if len(takes) < 2 or not impostors:
        raise VoxlatchError("needs two voiced takes, and another speaker to train against")
    own = np.array(takes)
    if len(own) >= PAPER_TAKES:
        template = Template.of(own[::2])
        customer = template.distances(own[1::2])
    else:
        template = Template.of(own)
        # Too few to split, so each take in turn is measured against the rest.
        rests = [Template.of(np.delete(own, left_out, axis=0)) for left_out in range(len(own))]
        if len(own) == 2:  # and one take has no variance
            rests = [Template(rest.contours, template.variances) for rest in rests]
        customer = np.vstack([rest.distances(own[[n]]) for n, rest in enumerate(rests)])
    impostor = template.distances(np.array(impostors))

    weights = 1 / (customer.mean(axis=0) + _TINY)  # the distances have no common unit
    if selected:
        near, far = np.log(customer + _TINY), np.log(impostor + _TINY)
        spread = np.sqrt(near.var(axis=0) + far.var(axis=0) + _TINY)
        weights[np.argsort((near.mean(axis=0) - far.mean(axis=0)) / spread)[SELECTED:]] = 0
    weights /= np.count_nonzero(weights)
    return Reference(
        template, weights, equal_error_threshold(customer @ weights, impostor @ weights)
    )


def register(reference: Floats, takes: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Both contours of each take, warped as its gain best fits the reference's; and the warps.

    From one point of the reference to the next a take moves on 0, 1 or 2, and never 0 twice.
    """
    totals = np.full((len(takes), 2 + POINTS), np.inf)  # two columns of padding, then the points
    totals[:, 2] = 0
    steps = np.ones((POINTS, len(takes), POINTS), np.int8)
    for point in range(1, POINTS):
        stay = np.where(steps[point - 1] == 0, np.inf, totals[:, 2:])
        one, two = totals[:, 1:-1], totals[:, :-2]
        best = np.minimum(np.minimum(stay, one), two)
        steps[point] = np.where(one == best, 1, 2 * (two == best))
        totals[:, 2:] = best + (takes[:, GAIN] - reference[GAIN, point]) ** 2
    paths = np.full((len(takes), POINTS), POINTS - 1)
    each = np.arange(len(takes))
    for point in range(POINTS - 1, 0, -1):
        paths[:, point - 1] = paths[:, point] - steps[point, each, paths[:, point]]
    return np.take_along_axis(takes, paths[:, None], axis=2), paths


def _squared_differences(differences: Floats) -> Floats:
    """(take, contour, measurement, segment), from (take, contour, point)."""
    segments = differences.reshape(-1, 2, SEGMENTS, SEGMENT_POINTS)
    shape = np.mean(segments**2, axis=-1, keepdims=True)
    return np.concatenate([(segments @ _POLYNOMIALS) ** 2, shape], axis=-1).swapaxes(-1, -2)


def _unit(contours: Floats) -> Floats:
    centred = contours - contours.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + _TINY)
