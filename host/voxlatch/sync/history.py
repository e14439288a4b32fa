"""What a unit remembers of its site, so that an older copy of the site brings no access back."""

import json
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from voxlatch_unit.storage import records, roster
from voxlatch_unit.storage.pairing import NAME_SIZE

from .. import times
from ..errors import VoxlatchError
from ..link import Unit
from ..site import Customer, Site, UnitRecord
from ..text import count
from . import capacity, contents

PATH, NAMES = "history", "names"
_TOKEN_SIZE = 16
_REMOVALS_KEPT = 1000
_NAMES_SIZE = 4000  # one block of flash

Withdrawal = tuple[str, Callable[[], object]]  # in words, and what makes it in this copy too


@dataclass(frozen=True)
class History:
    token: bytes
    removed: list[int]

    @classmethod
    def of(cls, site: Site) -> "History":
        return cls(site.database.revision()[1], site.customers.removed()[-_REMOVALS_KEPT:])

    def pack(self) -> bytes:
        return records.seal(PATH, self.token, struct.pack(f"<{len(self.removed)}I", *self.removed))

    @classmethod
    def unpack(cls, file: bytes) -> "History | None":
        body = contents.body(PATH, file)
        if body is None:
            return None
        removed = [number for (number,) in struct.iter_unpack("<I", body[_TOKEN_SIZE:])]
        return cls(body[:_TOKEN_SIZE], removed)


def _cipher(site: Site, unit: Unit) -> AESSIV:
    """Any copy of the site that reaches the unit has this key, and the unit does not."""
    return AESSIV(site.keys.key_for(unit.label[:NAME_SIZE] + NAMES.encode()))


def names_file(site: Site, unit: Unit, customers: list[Customer]) -> bytes:
    """As many names as fit. The newest are first, since a backup is likeliest to lack those."""
    newest = sorted(customers, key=lambda c: (bool(c.enrolled), -c.enrolled, c.id))
    names = [(customer.id, customer.name) for customer in newest]
    while True:
        text = json.dumps(names, ensure_ascii=False, separators=(",", ":"))
        file = _cipher(site, unit).encrypt(zlib.compress(text.encode()), None)
        if len(file) <= _NAMES_SIZE:
            return file
        del names[len(names) * 9 // 10 :]


def _names_in(site: Site, unit: Unit) -> dict[int, str]:
    try:
        return dict(
            json.loads(zlib.decompress(_cipher(site, unit).decrypt(unit.read(NAMES), None)))
        )
    except (InvalidTag, ValueError):
        return {}


def reconcile(site: Site, unit: Unit, held: dict[str, bytes], force: bool) -> list[str]:
    """Refuse a unit that another copy of the site has synced since this one was made.

    With `force`, withdraw here all that the unit knows to be withdrawn, and say what that was.
    """
    history, record = History.unpack(held[PATH]), site.units.of(unit)
    if history and site.database.has_revision(history.token):
        return []
    people = {customer.id: customer for customer in site.customers.all()}
    gone = set(site.customers.removed())
    usable = {number for number, c in people.items() if c.enrolled or c.visitor_code}
    lacked = contents.roster_ids(held[roster.PATH]) - usable - gone
    if not (history or lacked - people.keys() or (record.doubted and held[roster.PATH])):
        return []
    removed = [number for number in history.removed if number not in gone] if history else []
    erased = ", ".join(people[number].name for number in removed if number in people)
    for number in removed:
        people.pop(number, None)
    withdrawals = list(_withdrawals(site, unit, people, held[roster.PATH]))
    since = _since(site, record)
    lacked -= {n for n in lacked & people.keys() if _marks(site, n)["withdrawal"] > since}
    known = _names_in(site, unit) | {number: c.name for number, c in people.items()}
    names = sorted(known[number] for number in lacked & known.keys())
    unnamed = [count(len(lacked) - len(names), "unnamed other")] * (len(lacked) > len(names))
    dropped = ", ".join(names + unnamed)
    if not force:
        effects = [f"drop those whom this copy lacks ({dropped})"] * bool(lacked)
        effects += [f"erase those removed since ({erased})"] * bool(erased)
        effects += [f"keep {count(len(withdrawals), 'withdrawal')} made since"] * bool(withdrawals)
        raise VoxlatchError(
            "A newer copy of this site last synced the unit: restore the latest backup, or run "
            f"`host sync --force` to {', '.join(effects)}{' and ' if effects else ''}"
            "go back to this copy's groups, hours and settings."
        )
    with site.database.transaction():
        if record.doubted is None:  # the site's folder was copied, and not restored
            site.database.doubt_units()
        for _, withdraw in withdrawals:
            withdraw()
    if removed:
        site.customers.remove(removed)
    return [
        *[f"Erased from the site, as removed since its backup: {erased}."] * bool(erased),
        *(said for said, _ in withdrawals),
        *[f"The backup lacks {dropped}, who must be enrolled or invited again."] * bool(lacked),
    ]


def _since(site: Site, record: UnitRecord) -> int:
    """The last revision that the other copy had too, at the latest."""
    return record.doubted or site.database.revision()[0]


def _marks(site: Site, customer: int) -> dict[str, int]:
    [row] = site.database.run("SELECT * FROM customers WHERE id = ?", customer)
    return {
        mark: row[f"{mark}_revision"] for mark in ("withdrawal", "enrolment", "code", "visitor")
    }


def _withdrawals(
    site: Site, unit: Unit, people: dict[int, Customer], held: bytes
) -> Iterator[Withdrawal]:
    """Whatever this copy granted before the two parted, and the unit's roster no longer does."""
    if (body := contents.body(roster.PATH, held)) is None:
        return
    record, theirs = site.units.of(unit), defaultdict(list)
    for entry in roster.entries(memoryview(body)):
        theirs[entry.customer].append(entry)
    here = {c.id: c for c in capacity.of(site, record, theirs.keys()).admitted if c.id in people}
    since = _since(site, record)
    for number in sorted(people.keys() & {*here, *theirs}, key=lambda n: people[n].name):
        old = {mark for mark, revision in _marks(site, number).items() if revision <= since}
        customer = here.get(number, people[number])
        ours = contents.roster_entries(site, record, [customer], unit.tag_key)
        if any(e.flags & roster.SUSPENDED for e in theirs[number]) and not customer.suspended:
            yield f"{customer.name} stays suspended.", partial(site.customers.suspend, customer)
        if number in here and "visitor" in old and (customer.visiting or customer.invited):
            yield from _of_visitor_code(site, customer, ours[-1], theirs[number], "code" in old)
        if customer.enrolled and "enrolment" in old:
            yield from _of_own_code(site, record, customer, ours[0], theirs[number], "code" in old)


def _of_visitor_code(
    site: Site, customer: Customer, ours: roster.Entry, theirs: list[roster.Entry], same_code: bool
) -> Iterator[Withdrawal]:
    lent = theirs[bool(customer.enrolled) :] or [e for e in theirs if e.code_tag == ours.code_tag]
    if not lent or (same_code and lent[0].code_tag != ours.code_tag) or lent[0].ends < ours.ends:
        what = "invitation" if customer.invited else "visitor's code"
        said = f"The {what} of {customer.name} stays cancelled, as it was ended or changed since."
        yield said, partial(site.customers.uninvite, customer)


def _of_own_code(
    site: Site,
    record: UnitRecord,
    customer: Customer,
    ours: roster.Entry,
    theirs: list[roster.Entry],
    same_code: bool,
) -> Iterator[Withdrawal]:
    customers, name = site.customers, customer.name
    if not theirs:
        others = [other for other in site.units.admitting(customer) if other.id != record.id]
        said = f"{name} stays shut out of {record.name}, and is now listed at their other units."
        yield said, partial(customers.admit, customer, others)
        return
    own = theirs[0]
    if same_code and own.code_tag != ours.code_tag:
        said = f"The code of {name} stays replaced: give them the new one (`host list --codes`)."
        yield said, partial(customers.reissue, customer)
    elif same_code and ours.duress_tag not in (own.duress_tag, roster.NO_TAG):
        said = f"The duress code of {name} stays removed."
        yield said, partial(customers.set_duress, customer, False)
    if own.ends and not 0 < ours.ends <= own.ends:
        last = times.local(own.ends - 1, site.config.zone()).date()
        first = customer.first_day and min(customer.first_day, last)
        said = f"The last day of {name} stays {last}."
        yield said, partial(customers.set_terms, customer, first_day=first, last_day=last)
