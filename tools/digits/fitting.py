"""Fits each ratio by logistic regression, and then finds the least that it must reach."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from voxlatch.speech.digits import Calibration, Digits
from voxlatch_unit.speech.evidence import ALONE, CUES, FIRST, GAP, MARGIN, MORE, VOICE

from .scoring import Judge
from .trials import GENUINE, IMPOSTOR, ONE_OFF, OWN_DIGITS, Visits

# In per cent, in the worst condition.
MOST_IMPOSTORS = 0.3  # a visit
MOST_OWN_DIGITS = 2.0  # a try
MOST_RECORDINGS = 0.18
MOST_ONE_OFF = 4.0  # however well the voice scores
MOST_ALONE = {IMPOSTOR: 1.0, ONE_OFF: 2.5}

_PHRASE = -1  # the cue before the digits' own
_CLOSE = 250  # a voice score under which the words make no difference
_STEP = 10
_UNHELD = -2000


def _rows(sets: Sequence[Visits], kind: str, form: int) -> np.ndarray:
    """The cues of each try that gets as far as the digits, by its best paths."""
    rows = []
    for first, more in (each for found in sets for visit in found[kind] for each in visit):
        answers = [first.paths, more][: 1 + (form == MORE)]
        if all(answers) and (first.recognised or form == ALONE):
            cues = np.mean([max(paths) for paths in answers], axis=0)
            rows.append([(first.phrase or 0) - (first.threshold or 0), *cues])
    return np.array(rows)


def _ratio(sets: Sequence[Visits], form: int, against: str, cues: Sequence[int]) -> list[int]:
    """Its bias and weights."""
    genuine, others = (_rows(sets, kind, form) for kind in (GENUINE, against))
    if against == ONE_OFF:
        genuine, others = (rows[rows[:, 1 + VOICE] >= _CLOSE] for rows in (genuine, others))
    used = 1 + np.array(cues)
    rows = np.vstack([genuine, others])[:, used]
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    fitted = LogisticRegression(class_weight="balanced")
    fitted.fit((rows - mean) / spread, np.arange(len(rows)) < len(genuine))
    weights = np.zeros(1 + CUES)
    weights[used] = 100 * fitted.coef_[0] / spread
    return [round(100 * fitted.intercept_[0] - weights[used] @ mean), *map(round, 256 * weights)]


def _least(holds: Callable[[int], bool]) -> int:
    low, high = -400, 1200
    while high - low > _STEP:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _worst(sets: Sequence[Mapping[str, Visits]], rate: Callable[[Visits], float]) -> float:
    """In the worst condition, over the people of all sets."""
    return max(float(np.mean([rate(each[condition]) for each in sets])) for condition in sets[0])


def fit(
    method: Digits,
    sets: Sequence[Mapping[str, Visits]],
    one_microphone: Sequence[Visits],
    alone: Sequence[Visits],
) -> Calibration:
    """Each of the `sets` is by condition. Those of `one_microphone` can only raise a bar."""
    pooled, design = [found for each in sets for found in each.values()], method.design
    voice_alone = _ratio(alone, ALONE, IMPOSTOR, [VOICE])
    ratios = [[voice_alone, voice_alone, _ratio(alone, ALONE, ONE_OFF, [MARGIN, GAP])]] + [
        [
            _ratio(pooled, form, IMPOSTOR, [_PHRASE, VOICE]),
            _ratio(pooled, form, OWN_DIGITS, [VOICE]),
            _ratio(pooled, form, ONE_OFF, [MARGIN, GAP]),
        ]
        for form in (FIRST, MORE)
    ]
    # With less, `relaxed` would be no different.
    lowest = design.lowest_pass - design.margins[0]
    floors = {form: [_UNHELD] * 3 for form in (ALONE, FIRST)}
    bars = {form: [*floors[form]] for form in floors}

    def calibration() -> Calibration:
        """The first ratio's bar is the threshold. Each is moved to meet its own bar there."""
        by_form = [bars[ALONE], bars[FIRST], bars[FIRST]]
        thresholds = [max(own[0], lowest) for own in by_form]
        moved = [
            [
                [bias + threshold - bar, *weights]
                for (bias, *weights), bar in zip(form, own, strict=True)
            ]
            for form, own, threshold in zip(ratios, by_form, thresholds, strict=True)
        ]
        return method.calibration._replace(thresholds=thresholds, ratios=moved)

    def hold(form: int, ratio: int, rate: Callable[[Judge], float], most: float) -> None:
        def holds(bar: int) -> bool:
            bars[form][ratio] = max(bar, floors[form][ratio])
            return rate(Judge(method, calibration())) <= most

        holds(_least(holds))

    def passing(kind: str, over_doors: Callable = max) -> Callable[[Judge], float]:
        return lambda judge: max(
            _worst(sets, lambda found: judge.share(found[kind])),
            over_doors([judge.share(found[kind]) for found in one_microphone]),
        )

    def passing_alone(kind: str) -> Callable[[Judge], float]:
        return lambda judge: max(judge.share(found[kind]) for found in alone)

    hold(FIRST, 2, lambda judge: _worst(sets, lambda one: judge.share(one[ONE_OFF])), MOST_ONE_OFF)
    floors[FIRST][2] = bars[FIRST][2]
    for _ in range(2):  # each bar does some of the others' work
        hold(FIRST, 1, passing(OWN_DIGITS), MOST_OWN_DIGITS)
        # No one door has visits enough to show so low a rate.
        hold(FIRST, 0, passing(IMPOSTOR, np.mean), MOST_IMPOSTORS)
        hold(FIRST, 2, lambda judge: _worst(sets, judge.recorded), MOST_RECORDINGS)
    hold(ALONE, 0, passing_alone(IMPOSTOR), MOST_ALONE[IMPOSTOR])
    hold(ALONE, 2, passing_alone(ONE_OFF), MOST_ALONE[ONE_OFF])
    voices = np.concatenate(
        [_rows([each["quiet"]], OWN_DIGITS, FIRST)[:, 1 + VOICE] for each in sets]
    )
    return calibration()._replace(learning=round(np.percentile(voices, 99)))
