"""Decides which takes enrol, which are tested, and which may train a threshold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any

from ..errors import VoxlatchError
from ..text import count
from .corpus import Corpus, Take, label

FEWEST_TAKES = 2  # that can make a reference
IMPOSTOR_TAKES = 5  # of each other speaker
ROTATED_TAKES = 8  # of each speaker, so that those with many takes do not dominate
IMPOSTOR_GROUPS = 4
MOST_OTHERS = 15  # the 1979 paper's number of training impostors

Speakers = dict[str, list[Take]]


@dataclass(frozen=True)
class Claim:
    """One enrolment, and the takes that are tried against it."""

    enrolment: list[Take]
    tests: list[Take]
    others: Speakers  # whose takes may shape the reference: never a speaker among the tests
    model: str  # the enrolment's name in a trial list
    targets: frozenset[Take] | None = None  # the tests that should pass, if a list says which


@dataclass(frozen=True)
class Plan:
    claims: list[Claim]
    rule: str
    short: dict[str, str]  # why each of the other speakers is not a customer


@dataclass(frozen=True)
class Protocol:
    takes: int = 5  # to enrol with
    spread: bool = False  # enrol with two of every five takes, instead of the first ones
    others: bool = False  # let enrolment use other speakers, as on a site with many customers
    rotate: bool = field(
        default=False, kw_only=True
    )  # test each take in turn, even with some to spare

    def plan(self, corpus: Corpus) -> Plan:
        """Holds takes out if at least half of the speakers have any to spare, or else rotates."""
        phrases = {
            phrase: {speaker: self._ordered(takes) for speaker, takes in speakers.items()}
            for phrase, speakers in corpus.phrases.items()
        }
        sizes = [len(takes) for speakers in phrases.values() for takes in speakers.values()]
        holds_out = not self.rotate and 2 * sum(size > self.takes for size in sizes) >= len(sizes)
        needed = 1 + (self.takes if holds_out else FEWEST_TAKES)
        claims: list[Claim] = []
        short = {}
        for phrase, speakers in phrases.items():
            for speaker, takes in speakers.items():
                if len(takes) < needed:
                    short[label(phrase, speaker)] = count(len(takes), "take")
                    continue
                others = {name: theirs for name, theirs in speakers.items() if name != speaker}
                rule = self._held_out if holds_out else self._rotated
                claims += rule(label(phrase, speaker), takes, others)
        if not claims:
            raise VoxlatchError(f"No speaker has {needed} takes of a phrase: record more.")
        if all(test.speaker == c.enrolment[0].speaker for c in claims for test in c.tests):
            raise VoxlatchError(
                f"There is nobody to act as an impostor: add a second speaker with {needed} takes "
                "of the same phrase."
            )
        return self._trained(Plan(claims, self._rule(holds_out), short))

    def _trained(self, plan: Plan) -> Plan:
        """The same trials, with only those other speakers that may shape each reference."""
        if not self.others:
            claims = [replace(claim, others={}) for claim in plan.claims]
            how = "Thresholds are those of a site with one customer."
        elif all(len(claim.others) < 2 for claim in plan.claims):
            raise VoxlatchError(
                "A speaker who trains a threshold cannot also be its impostor: add a third speaker."
            )
        else:
            claims = [part for turn, c in enumerate(plan.claims) for part in self._split(c, turn)]
            how = "Thresholds are trained on other speakers than a trial's impostor."
        return Plan(claims, f"{plan.rule} {how}", plan.short)

    def _ordered(self, takes: list[Take]) -> list[Take]:
        """The takes with those that enrol in front."""
        if not self.spread:
            return takes
        picked = [take for number, take in enumerate(takes) if number % 5 < 2][: self.takes]
        return picked + [take for take in takes if take not in picked]

    def _held_out(self, name: str, takes: list[Take], others: Speakers) -> Iterator[Claim]:
        first = self.takes
        impostors = [t for theirs in others.values() for t in theirs[first:][:IMPOSTOR_TAKES]]
        yield Claim(takes[:first], takes[first:] + impostors, others, name)

    def _rotated(self, name: str, takes: list[Take], others: Speakers) -> Iterator[Claim]:
        for turn, test in enumerate(takes[:ROTATED_TAKES], 1):
            impostors = [own[(turn - 1) * self.rotate % len(own)] for own in others.values()]
            rest = [take for take in takes if take != test]
            yield Claim(rest[: self.takes], [test, *impostors], others, f"{name}#{turn}")

    def _split(self, claim: Claim, turn: int) -> Iterator[Claim]:
        """The same trials, dealt to several enrolments that each train on the others' impostors."""
        names = list(claim.others)
        genuine = [test for test in claim.tests if test.speaker not in claim.others]
        for group in range(IMPOSTOR_GROUPS):
            tested = set(names[group::IMPOSTOR_GROUPS])
            tests = genuine[(group + turn) % IMPOSTOR_GROUPS :: IMPOSTOR_GROUPS]
            tests += [test for test in claim.tests if test.speaker in tested]
            trainers = [name for name in names if name not in tested][:MOST_OTHERS]
            if tests:
                others = {name: claim.others[name][: self.takes] for name in trainers}
                yield replace(claim, tests=tests, others=others)

    def _rule(self, holds_out: bool) -> str:
        which = "two of every five takes, up to" if self.spread else "their first"
        if holds_out:
            return (
                f"Each speaker with more than {self.takes} takes enrols with {which} {self.takes} "
                f"and is tested on the rest. Impostors are the next {IMPOSTOR_TAKES} takes of "
                "every other speaker."
            )
        if self.rotate:
            return (
                f"Each of a speaker's first {ROTATED_TAKES} takes is tested in turn, enrolled with "
                f"up to {self.takes} of the rest. Impostors are the take of that number by every "
                "other speaker."
            )
        return (
            f"Most speakers have {self.takes} takes or fewer, so each with more than "
            f"{FEWEST_TAKES} is tested on each of their first {ROTATED_TAKES} in turn, "
            f"enrolled with up to {self.takes} of the rest. Impostors are the first take of "
            "every other speaker."
        )


def in_turns(speakers: Iterable[Sequence[Any]], most: int) -> list[Any]:
    """Everybody's first take, then everybody's second, and so on, until there are enough."""
    return [take for take in chain(*zip_longest(*speakers)) if take is not None][:most]
