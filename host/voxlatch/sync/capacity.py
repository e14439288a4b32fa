"""How many customers a unit has room for, and who they are when there are too many."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from voxlatch_unit.storage import fingerprints, journal, records, voices

from ..firmware import ARCHIVES, boards
from ..site import Customer, Site, UnitRecord
from ..speech import model_file
from ..text import count, some

BLOCK = 4096
WORKING_BLOCKS = 6  # for the tries, the roster or a voice to be written anew
_SMALL_BLOCKS = 15  # littlefs's other folders, the loader and the small files
_CODES_A_BLOCK = 62  # in the roster and the timetable, with room to write those anew
_FILES_A_BLOCK = 16  # that littlefs lists in the folder of voices, at worst
_NEARLY_FULL = 5
MOST_FINGERPRINTS = 40  # of one customer: the door waits while a try is compared with each
FEW_FINGERPRINTS = 13  # five takes and eight tries
_WRAPPING = records.HEADER_SIZE + voices.ENROLMENT_SIZE  # of each record in a customer's file


def blocks(size: int) -> int:
    """What a file takes. In littlefs its later blocks each spend some bytes on pointers."""
    later = 0
    while size > BLOCK * (1 + later) - 4 * (2 * later - later.bit_count()):
        later += 1
    return 1 + later


@dataclass(frozen=True)
class Occupancy:
    admitted: list[Customer]
    left_out: list[Customer]
    voices: int  # for how many more there is room
    customers: int  # likewise, counting those with a code alone


@dataclass
class Share:
    """What a customer's file has room for, beside their reference and their digit file."""

    size: int
    adapting: set[str]  # the parts
    fingerprints: int = 0


def challenge(site: Site, unit: UnitRecord, customers: Sequence[Customer]) -> str:
    """What it is told to ask. Digits would be asked for nothing until somebody there has some."""
    chosen = site.config.challenge(unit)
    return "phrase" if chosen == "combined" and not any(c.has_digits for c in customers) else chosen


def _board(unit: UnitRecord) -> boards.Board:
    known = (board for board in boards.BOARDS.values() if board.machine == unit.board)
    return next(known, boards.PICO)


def most_codes(unit: UnitRecord) -> int:
    return _board(unit).most_codes


def _blocks_for_voices(site: Site, unit: UnitRecord, customers: Sequence[Customer]) -> int:
    """Leaves room for a full log, and an update beside the firmware."""
    prompts = site.config.prompts(unit, challenge(site, unit, customers))
    files = model_file(site.config.method()), *prompts.values()
    taken = sum(blocks(len(file)) for file in files) + 2 * sum(ARCHIVES.values())
    taken += journal.FILES + WORKING_BLOCKS + _SMALL_BLOCKS + most_codes(unit) // _CODES_A_BLOCK
    free = _board(unit).flash_blocks - 2 * _board(unit).radio_blocks - taken
    return free - free // _blocks_a_voice(site, unit) // _FILES_A_BLOCK


def _blocks_a_voice(site: Site, unit: UnitRecord) -> int:
    """The longest phrase fits two with its adaptation, or with digits. Digits alone fit one."""
    return blocks(voices.FILE_LIMIT) if "phrase" in site.config.asks(unit) else 1


def most_voices(site: Site, unit: UnitRecord, customers: Sequence[Customer] | None = None) -> int:
    """`customers` are those whom it should admit, if they are at hand."""
    customers = site.units.customers(unit) if customers is None else customers
    fitting = _blocks_for_voices(site, unit, customers) // _blocks_a_voice(site, unit)
    return min(fitting, most_codes(unit))


def shares(
    site: Site,
    unit: UnitRecord,
    customers: Sequence[Customer],
    sizes: Mapping[int, Mapping[str, int]],
) -> dict[int, Share]:
    """By customer, given the size of each of their parts.

    Spare blocks go to the adaptations of phrases, then to those of digits, and then one at a time
    to who has fewest fingerprints. Those also fill what is left of a file's last block.
    """
    found = {
        c: Share(sum(n + _WRAPPING for n in parts.values()) + fingerprints.TRAILER_SIZE, set())
        for c, parts in sizes.items()
    }
    spare = _blocks_for_voices(site, unit, customers) - sum(blocks(s.size) for s in found.values())
    guaranteed = _blocks_a_voice(site, unit)
    for part in ("phrase", "digits"):
        for customer, share in found.items():
            if part in sizes[customer]:
                grown = share.size + sizes[customer][part] + _WRAPPING
                more = blocks(grown) - blocks(share.size)
                if more <= spare or blocks(grown) <= guaranteed:
                    share.size, spare = grown, spare - more
                    share.adapting.add(part)

    def filling(customer: int, least: int) -> int:
        size = found[customer].size
        taken = blocks(size + least * fingerprints.SIZE)
        while blocks(size + (least + 1) * fingerprints.SIZE) == taken:
            least += 1
        return min(least, MOST_FINGERPRINTS)

    counts = sorted((filling(c, 0), c) for c in sizes if "phrase" in sizes[c])
    for _ in range(spare if counts else 0):
        fewest, customer = counts[0]
        heapq.heapreplace(counts, (filling(customer, fewest + 1), customer))
    for number, customer in counts:
        found[customer].fingerprints = number
    return found


def of(site: Site, unit: UnitRecord, present: Collection[int]) -> Occupancy:
    """Those `present` on the unit come first. The rest go by the order of enrolment.

    If voices have grown, those present may have the room for an update too, but not the log's.
    """
    overflow = sum(ARCHIVES.values()) // _blocks_a_voice(site, unit)
    admitted, left_out = [], []
    customers = site.units.customers(unit)
    free_voices, free_places = most_voices(site, unit, customers), most_codes(unit)
    for customer in sorted(
        customers, key=lambda c: (c.id not in present, not c.enrolled, c.enrolled)
    ):
        fits = free_voices + overflow * (customer.id in present) > 0
        if free_places and (fits or not customer.has_voice):
            admitted.append(customer)
            free_places -= 1
            free_voices -= customer.has_voice
        else:
            left_out.append(customer)
    for index, customer in enumerate(admitted):
        if customer.enrolled and (customer.visiting or customer.invited):  # a second code
            if free_places:
                free_places -= 1
            else:
                left_out.append(replace(customer, name=f"the visitor's code of {customer.name}"))
                admitted[index] = replace(customer, visitor_code=None)
    admitted.sort(key=lambda customer: customer.id)
    return Occupancy(admitted, left_out, max(min(free_voices, free_places), 0), free_places)


def expected(site: Site, unit: UnitRecord) -> Occupancy:
    """As it will be after the next sync, estimated from the last one."""
    return of(site, unit, site.units.held(unit))


def shortage(site: Site, unit: UnitRecord, occupancy: Occupancy) -> str:
    return (
        f"{unit.name} holds {most_voices(site, unit)} voices and {most_codes(unit)} customers "
        f"at most, so it leaves out {some(customer.name for customer in occupancy.left_out)}: "
        "remove somebody, or choose its own with `admit=listed` and --at."
    )


def warnings(site: Site, customer: Customer) -> list[str]:
    """A warning for each unit that their enrolment fills, or nearly fills."""
    found = []
    for unit in site.units.all():
        occupancy = expected(site, unit)
        left, what = (
            (occupancy.voices, "voice") if customer.has_voice else (occupancy.customers, "customer")
        )
        if customer in occupancy.left_out:
            found.append(shortage(site, unit, occupancy))
        elif customer in occupancy.admitted and left <= _NEARLY_FULL:
            found.append(f"{unit.name} has room for {count(left, 'more ' + what)}.")
    return found
