"""How many customers a unit has room for, and who they are when there are too many."""

import heapq
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from voxlatch_unit.storage import fingerprints, journal, voices

from ..firmware import ARCHIVES, boards
from ..site import Customer, Site, UnitRecord
from ..speech import model_file
from ..text import count, some

BLOCK = 4096
WORKING_BLOCKS = 6  # for the tries, the roster or a voice to be written anew
_SMALL_BLOCKS = 15  # littlefs's other folders, the loader and the small files
_CODES_A_BLOCK = 62  # in the roster and the timetable, with room to write those anew
_BOOK_BLOCKS = 1  # for a customer's digits
_FILES_A_BLOCK = 16  # that littlefs lists in the folder of voices, at worst
_NEARLY_FULL = 5
MOST_FINGERPRINTS = 40  # of one customer: the door waits while a try is compared with each
FEW_FINGERPRINTS = 13  # five takes and eight tries
_ADAPTATION_EXTRA = 8  # over the size of its reference's record


def blocks(size: int) -> int:
    """What a file takes. In littlefs its later blocks each spend some bytes on pointers."""
    later = 0
    while size > BLOCK * (1 + later) - 4 * (2 * later - later.bit_count()):
        later += 1
    return 1 + later


@dataclass(frozen=True)
class Room:
    admitted: list[Customer]
    left_out: list[Customer]
    voices: int  # for how many more there is room
    customers: int  # likewise, counting those with a code alone


def _board(unit: UnitRecord) -> boards.Board:
    known = (board for board in boards.BOARDS.values() if board.machine == unit.board)
    return next(known, boards.PICO)


def most_codes(unit: UnitRecord) -> int:
    return _board(unit).most_codes


def _blocks_for_voices(site: Site, unit: UnitRecord) -> int:
    """Leaves room for a full log, and an update beside the firmware."""
    files = model_file(site.config.method()), *site.config.prompts(unit).values()
    taken = sum(blocks(len(file)) for file in files) + 2 * sum(ARCHIVES.values())
    taken += journal.FILES + WORKING_BLOCKS + _SMALL_BLOCKS + most_codes(unit) // _CODES_A_BLOCK
    free = _board(unit).flash_blocks - 2 * _board(unit).radio_blocks - taken
    most_files = len(site.config.asks(unit)) * free // _blocks_a_voice(site, unit)
    return free - most_files // _FILES_A_BLOCK


def _blocks_a_voice(site: Site, unit: UnitRecord) -> int:
    sizes = {"phrase": blocks(voices.FILE_LIMIT), "digits": _BOOK_BLOCKS}
    return sum(sizes[part] for part in site.config.asks(unit))


def most_voices(site: Site, unit: UnitRecord) -> int:
    """Of the longest phrases, each with its adaptation, and with digits if it asks for those."""
    return min(_blocks_for_voices(site, unit) // _blocks_a_voice(site, unit), most_codes(unit))


def for_fingerprints(
    site: Site, unit: UnitRecord, sizes: Mapping[int, int], books: int = 0
) -> dict[int, int]:
    """How many fingerprints each customer may have, given the size of each one's reference record.

    They fill what a voice leaves of its last block, and each spare block goes to who has fewest.
    """
    fixed = {c: 2 * n + _ADAPTATION_EXTRA + fingerprints.TRAILER_SIZE for c, n in sizes.items()}

    def filling(customer: int, least: int) -> int:
        taken = blocks(fixed[customer] + least * fingerprints.SIZE)
        while blocks(fixed[customer] + (least + 1) * fingerprints.SIZE) == taken:
            least += 1
        return min(least, MOST_FINGERPRINTS)

    shares = sorted((filling(customer, 0), customer) for customer in sizes)
    taken = sum(map(blocks, fixed.values())) + books * _BOOK_BLOCKS
    for _ in range(_blocks_for_voices(site, unit) - taken):
        if shares:
            fewest, customer = shares[0]
            heapq.heapreplace(shares, (filling(customer, fewest + 1), customer))
    return {customer: share for share, customer in shares}


def of(site: Site, unit: UnitRecord, present: Collection[int]) -> Room:
    """Those `present` on the unit come first. The rest go by the order of enrolment.

    If voices have grown, those present may have the room for an update too, but not the log's.
    """
    overflow = sum(ARCHIVES.values()) // _blocks_a_voice(site, unit)
    admitted, left_out = [], []
    free_voices, free_places = most_voices(site, unit), most_codes(unit)
    customers = site.units.customers(unit)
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
    return Room(admitted, left_out, max(min(free_voices, free_places), 0), free_places)


def expected(site: Site, unit: UnitRecord) -> Room:
    """The room after the next sync, estimated from the last one."""
    return of(site, unit, site.units.held(unit))


def shortage(site: Site, unit: UnitRecord, room: Room) -> str:
    return (
        f"{unit.name} holds {most_voices(site, unit)} voices and {most_codes(unit)} customers "
        f"at most, so it leaves out {some(customer.name for customer in room.left_out)}: "
        "remove somebody, or choose its own with `admit=listed` and --at."
    )


def warnings(site: Site, customer: Customer) -> list[str]:
    """A warning for each unit that their enrolment fills, or nearly fills."""
    found = []
    for unit in site.units.all():
        room = expected(site, unit)
        left, what = (room.voices, "voice") if customer.has_voice else (room.customers, "customer")
        if customer in room.left_out:
            found.append(shortage(site, unit, room))
        elif customer in room.admitted and left <= _NEARLY_FULL:
            found.append(f"{unit.name} has room for {count(left, 'more ' + what)}.")
    return found
