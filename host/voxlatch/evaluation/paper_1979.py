"""The 1979 paper's experiments: its table of medians, and enrolment by test channel."""

from collections.abc import Callable, Sequence
from itertools import product
from statistics import median

from ..errors import VoxlatchError
from . import channels
from .bench import Bench, Fold
from .conditions import Condition
from .corpus import Corpus
from .protocol import Protocol
from .result import Result, Table
from .systems import PitchGain, System

CHANNELS = [name for name in channels.CHANNELS if name not in channels.TODAYS]


def median_errors(result: Result) -> list[float]:
    """The paper's E1, E2 and E3: false rejects, false accepts and their mean, as medians."""
    customers = result.customers.values()
    return [
        median(rates.false_reject for rates in customers),
        median(rates.false_accept for rates in customers),
        median((rates.false_reject + rates.false_accept) / 2 for rates in customers),
    ]


def training_table(bench: Bench, corpus: Corpus, takes: int) -> Table:
    """Both ways of picking the training takes, with both ways of combining the distances."""
    rows = []
    for spread, selected in product((False, True), (False, True)):
        result = bench.run(corpus, PitchGain(selected), Protocol(takes, spread, others=True))
        picked = f"{takes}, two of every five" if spread else f"the first {takes}"
        rows.append([picked, "selected" if selected else "overall", *median_errors(result)])
    header = ["Training takes", "Distances", "False rejects", "False accepts", "Average"]
    return Table("Pitch and gain: medians over customers, %", header, rows)


def channel_tables(
    bench: Bench, corpus: Corpus, system: System | Sequence[Fold], protocol: Protocol
) -> list[Table]:
    """Every pair of channels: how well the scores separate, and what the threshold then does."""
    results = {
        pair: bench.run(corpus, system, protocol, *map(Condition, pair))
        for pair in product(CHANNELS, repeat=2)
    }
    measures: dict[str, Callable[[Result], float]] = {
        "pooled EER": lambda result: result.rates.eer,
        "the median customer's average error, threshold fixed beforehand": lambda result: (
            median_errors(result)[2]
        ),
    }
    return [
        Table(
            f"Channels: {name}, %",
            ["Enrolment (down), test (across)", *CHANNELS],
            [[enrol, *(measure(results[enrol, test]) for test in CHANNELS)] for enrol in CHANNELS],
        )
        for name, measure in measures.items()
    ]


def todays_table(bench: Bench, corpus: Corpus, system: System, protocol: Protocol) -> Table:
    """The same question of today's channels: on the test alone, and on the enrolment too."""
    rows: list[list[str | float]] = []
    note = ""
    for channel in ("clear", *channels.TODAYS):
        try:
            test = Condition(channel, narrowband=True)
            pairs = (Condition(narrowband=True), test), (test, test)
            runs = [bench.run(corpus, system, protocol, *pair).rates for pair in pairs]
        except VoxlatchError as error:
            note = str(error)
        else:
            rows.append([channel, *(rate for r in runs for rate in (r.eer, r.false_reject))])
    header = ["Test", "Enrolled clear: EER", "false rejects", "Enrolled so: EER", "false rejects"]
    return Table("Today's channels, at 8 kHz, %", header, rows, note)
