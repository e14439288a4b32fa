"""Makes one score of a phrase and the digits that follow it. The host shares this.

The score is a log-likelihood ratio in hundredths of a nat. The customer is set against three
alternatives: a stranger who says it all, a recording of the phrase and then a stranger's digits,
and the customer's own voice saying other digits. Against them all, the least ratio decides.
"""

import struct

from ..compat import const

# The forms of an answer. Each has a threshold, and for each ratio a bias and the cues' Q8 weights.
ALONE = const(0)  # digits, with no phrase
FIRST = const(1)  # the phrase, and then digits
MORE = const(2)  # more digits after that: the cues are the means of both answers'
RATIOS = const(3)
WORDS = const(2)  # the ratio against other digits

# The cues. Their first, which the digits do not give, is the phrase's score over its threshold.
VOICE = const(0)  # the matcher's score for the digits
MARGIN = const(1)  # the least by which a digit fits better than every other
GAP = const(2)  # the matcher's, for something missing or put in
CUES = const(3)
LEAST_VOICE = const(-100)  # under which the margin is not worth measuring

CALIBRATION = "<4s49h2x"  # the file's mark, the least score of a phrase, and the three forms
WAIT = const(16)  # frames after the phrase, by which a better end to it would have begun to show

_RATIO_SIZE = const(2 + CUES)
_FORM_SIZE = const(1 + RATIOS * _RATIO_SIZE)


class Evidence:
    """For a try: hear_phrase() until it gives True, then weigh() each path through the digits."""

    def __init__(self, digit_file: "bytes | memoryview", with_phrase: bool) -> None:
        self._calibration = struct.unpack_from(CALIBRATION, digit_file)[1:]
        self.form = FIRST if with_phrase else ALONE
        self.phrase_threshold = 0  # the customer's own, once their reference is at hand
        self.phrase: int | None = None  # its best score
        self.recognised = False  # that score is high enough to go on from
        self.waited = 0  # frames since speech began again after the phrase
        self._earlier: tuple | None = None
        self._best: tuple | None = None  # of this answer: its score, cues and least ratio

    def threshold(self) -> int:
        return self._calibration[1 + self.form * _FORM_SIZE]

    def hear_phrase(self, score: "int | None", is_speech: bool, rising: bool) -> bool:
        """Take what the matcher made of a frame. True if the last WAIT frames began the digits."""
        # A phrase that passes by itself is over, though digits may be like its end.
        over = self.phrase is not None and self.phrase >= self.phrase_threshold
        if score is not None and (self.phrase is None or score > self.phrase):
            self.phrase, self.recognised = score, score >= self._calibration[0]
            self.waited *= over
        if self.recognised and (is_speech or self.waited):
            self.waited += 1
        if self.waited == WAIT and rising and not over:  # that was the rest of the phrase
            self.waited = 0
        return self.waited == WAIT

    def weigh(self, cues: tuple) -> int:
        calibration, earlier = self._calibration, self._earlier or cues
        over = (self.phrase or 0) - self.phrase_threshold
        ratios = []
        for ratio in range(RATIOS):
            at = 2 + self.form * _FORM_SIZE + ratio * _RATIO_SIZE
            total = 2 * calibration[at + 1] * over
            for cue in range(CUES):
                total += calibration[at + 2 + cue] * (cues[cue] + earlier[cue])
            ratios.append(calibration[at] + (total >> 9))
        score = min(ratios)
        if self._best is None or score > self._best[0]:
            self._best = score, cues, ratios.index(score)
        return score

    def go_on(self) -> None:
        """The next answer is of more digits. If this one had none, those stand in for them."""
        if self._best:
            self.form, self._earlier, self._best = MORE, self._best[1], None

    def explain(self, score: "int | None", reason: str) -> "tuple[int | None, str]":
        """A refusal's score and reason, for the log."""
        if self._best:
            misspoken = self._best[2] == WORDS and self._best[1][VOICE] >= LEAST_VOICE
            return score, reason or ("wrong-digits" if misspoken else "")
        if self.recognised:
            return None, "no-answer"
        return (score, reason) if self.phrase is None else (self.phrase, "")
