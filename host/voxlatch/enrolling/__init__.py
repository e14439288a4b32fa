"""Enrols somebody, from recordings or through a unit, and carries them to that unit."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from dataclasses import replace as with_fields
from pathlib import Path
from typing import Unpack

from voxlatch_unit.dialogue.digits import AFTER_PHRASE, ASKED

from .. import audio
from ..audio import Samples
from ..errors import VoxlatchError
from ..link import Unit
from ..site import Customer, Done, Site, UnitRecord
from ..site.customers import MOST_TAKES, Terms, check_count
from ..speech import UNLIKE_FAULT, take_fault, take_faults
from ..speech.digits import Said
from ..sync import Advance, attending, capacity, sync, with_warnings
from . import recording
from .recording_digits import NoDigitsError, record_digits

_ENOUGH_TAKES = 4


@dataclass(frozen=True)
class Progress:
    """How an enrolment keeps the technician informed."""

    tell: Callable[[str], None] = lambda text: None
    warn: Callable[[str], None] = lambda text: None
    hear: Callable[[Samples], None] = lambda samples: None  # a take, as it arrives
    advance: Advance = lambda done, total: None  # a sync


@dataclass
class Enrolled:
    customer: Customer
    warnings: list[str]
    rejects: float | None = None  # the per cent of their tries in quiet that should be refused
    trial: bool | None = None  # whether they passed, if they tried


class NotCarriedError(VoxlatchError):
    """They are enrolled, but then something went wrong with the unit."""

    def __init__(self, message: str, enrolled: Enrolled) -> None:
        super().__init__(message)
        self.enrolled = enrolled


class StoppedError(Exception):
    """For a `Progress` to raise. After a VoxlatchError, the takes so far may yet be enrolled."""


_QUIETLY = Progress()


def kept_takes(site: Site, name: str) -> list[Samples]:
    """The stored takes. To add to them, give them as `earlier` and enrol with `replace`."""
    customer = site.customers.get(name)
    takes = site.voices.takes(customer.id)
    if not takes:
        what = "phrase" if customer.has_voice else "voice"
        raise VoxlatchError(f"{customer.name} has no {what} enrolled: there is nothing to add to.")
    if len(takes) + recording.MORE_TAKES > MOST_TAKES:
        raise VoxlatchError(f"{customer.name} has {len(takes)} takes: begin anew with --replace.")
    return takes


def read_takes(
    site: Site,
    files: Sequence[Path],
    channel: int | None = None,
    progress: Progress = _QUIETLY,
    earlier: Sequence[Samples] = (),
) -> list[Samples]:
    """Any `earlier` takes, then those in the files, with a warning for each that is poor."""
    if len(files) > MOST_TAKES:
        check_count(len(files))
    takes, names = [], []
    for file in files:
        found = site.voices.separate([audio.read(file, channel=channel, wideband=True)])
        takes += found
        if len(found) == 1:
            names.append(str(file))
        else:
            progress.tell(f"{file} holds {len(found)} takes.")
            names += [f"Take {n} of {file}" for n in range(1, len(found) + 1)]
    method = site.config.method()
    faults = (
        [take_fault(method, t, earlier) for t in takes] if earlier else take_faults(method, takes)
    )
    for name, fault in zip(names, faults, strict=True):
        if earlier and fault == UNLIKE_FAULT:
            raise VoxlatchError(
                f"{name} is unlike their enrolled takes: leave it out, or use --replace."
            )
        if fault:
            progress.warn(f"{name} is {fault}.")
    check_count(len(earlier) + len(takes))
    return [*earlier, *takes]


def enrol(
    site: Site,
    name: Customer | str,
    takes: Sequence[Samples] | None,
    unit: Unit | None = None,
    at: Sequence[UnitRecord] = (),
    replace: bool = False,
    progress: Progress = _QUIETLY,
    digits: Sequence[Said] | None = None,
    **terms: Unpack[Terms],
) -> Enrolled:
    """Enrol from those takes and digits, or with neither by a code alone, and sync any `unit`."""
    known = site.customers.known(name)
    new = not (replace or (known and known.enrolled))
    if unit and not at and new and not site.units.takes_everyone(site.units.of(unit)):
        at = [site.units.of(unit)]
    customer, warnings, rejects = site.customers.enrol_and_predict(
        known or name, takes, at, replace, digits, **terms
    )
    if takes and len(takes) < _ENOUGH_TAKES:
        warnings.append(f"With {len(takes)} takes they will be refused more often than with 5.")
    enrolled = Enrolled(customer, warnings + capacity.warnings(site, customer), rejects)
    for warning in enrolled.warnings:
        progress.warn(warning)
    if unit:
        with _after(enrolled):
            _sync(site, unit, progress)
    return enrolled


def needed(site: Site, name: Customer | str, unit: Unit, replace: bool) -> Set[str]:
    """The parts to record: those that the unit asks for and the person lacks, or else all."""
    asked, known = site.config.asks(site.units.of(unit)), site.customers.known(name)
    return (asked - known.parts or asked) if known and not replace else asked


def enrol_through(
    site: Site,
    name: Customer | str,
    unit: Unit,
    at: Sequence[UnitRecord] = (),
    replace: bool = False,
    progress: Progress = _QUIETLY,
    earlier: Sequence[Samples] = (),
    parts: Set[str] | None = None,
    **terms: Unpack[Terms],
) -> Enrolled:
    """Record at the unit, after any `earlier` takes, enrol, and let the person try.

    `parts` are "phrase", "digits" or both, if not those that are `needed` there.
    """
    known = site.customers.known(name)
    name = known or name  # by id from here on, whatever becomes of the name
    parts = {"phrase"} if earlier else parts or needed(site, name, unit, replace)
    site.customers.check_name(name, replace, parts)
    site.customers.check_terms(known, terms)

    def tell_unless_removed(text: str) -> None:
        site.customers.known(name)
        progress.tell(text)

    told = with_fields(progress, tell=tell_unless_removed)
    with attending(site, unit):
        _sync(site, unit, progress)  # the unit needs its model and prompts
        if "phrase" in parts and not earlier:
            told.tell("Choose a phrase of three or more words, 2 to 4 seconds long.")
        with recorded(site, unit, parts, told, earlier) as (takes, digits):
            enrolled = enrol(site, name, takes, unit, at, replace, progress, digits, **terms)
            with _after(enrolled):
                _try_out(site, unit, enrolled, parts, progress)
    return enrolled


def _try_out(
    site: Site, unit: Unit, enrolled: Enrolled, parts: Set[str], progress: Progress
) -> None:
    """As a visit there would ask for what they have just enrolled."""
    record, customer = site.units.of(unit), enrolled.customer
    parts = parts & site.config.asks(record) if customer.id in site.units.held(record) else set()
    counts = [ASKED * (part == "digits") for part in sorted(parts)]
    if parts and site.config.challenge(record) == "combined":
        counts = [AFTER_PHRASE * customer.has_digits] * customer.has_phrase
    for count in counts:
        decision = recording.try_out(unit, customer.id, progress.tell, count)
        enrolled.trial = decision.accepted and enrolled.trial is not False


def approve(site: Site, customer: Customer, offered_at: int) -> Enrolled:
    """Enrol the takes that they recorded with their invitation at that time."""
    with site.database.transaction("DEFERRED"):
        customer, offered = _offer(site, customer, offered_at), site.offers.takes(customer)
    takes = [said.samples for said in offered if not said.digits] or None
    digits = [said for said in offered if said.digits] or None
    return enrol(site, customer, takes, replace=bool(customer.enrolled), digits=digits)


def reject(site: Site, customer: Customer, offered_at: int) -> Done:
    with site.audit.change("Rejected the voice", customer):
        site.offers.drop(_offer(site, customer, offered_at))
    return Done("The takes are erased.", customer.id)


def _offer(site: Site, customer: Customer, offered_at: int) -> Customer:
    """The takes must be those that the manager listened to, and not newer ones."""
    if (customer.id, offered_at) not in [(o.customer, o.time) for o in site.offers.all()]:
        raise VoxlatchError("Those takes have been dealt with or replaced: look again.")
    return site.customers.get(customer)


@contextmanager
def recorded(
    site: Site, unit: Unit, parts: Set[str], progress: Progress, earlier: Sequence[Samples] = ()
) -> Iterator[tuple[list[Samples] | None, list[Said] | None]]:
    """Their takes of the phrase, and their digits. The person stays at the unit meanwhile."""
    takes = digits = None
    record = site.units.of(unit)
    if "digits" in parts:  # if it does not ask for digits, the next sync takes these away
        sounds = site.config.prompts(record, "digits")
        unit.write_all(unit.differing({f"prompts/{n}": sound for n, sound in sounds.items()}))
    with recording.speaker(unit, progress.tell):
        if "phrase" in parts:
            method = site.config.method()
            takes = recording.record_takes(unit, method, progress.tell, progress.hear, earlier)
        if "digits" in parts:
            try:
                digits = record_digits(unit, progress.tell, progress.hear)
            except NoDigitsError as error:
                if not takes or "digits" in site.config.needs(record):
                    raise
                progress.warn(f"Only the phrase was recorded. {error}")
        yield takes, digits


@contextmanager
def _after(enrolled: Enrolled) -> Iterator[None]:
    try:
        yield
    except (VoxlatchError, StoppedError) as error:
        raise NotCarriedError(str(error), enrolled) from error


def _sync(site: Site, unit: Unit, progress: Progress) -> None:
    with_warnings(lambda: sync(site, unit, advance=progress.advance), progress.warn)
