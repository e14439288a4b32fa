"""The parts of the link over Wi-Fi that need no radio."""

import random
import sys
from unittest import mock

import pytest
from noise.connection import NoiseConnection

from tests.fuzz import mutations
from voxlatch import firmware
from voxlatch.firmware.boards import PICO, PICO_2, PICO_2_W
from voxlatch.sync import capacity
from voxlatch_unit.link.wifi import noise, tunnel

with mock.patch.dict(sys.modules, {"voxlatch_unit.drivers.radio": mock.Mock()}):
    sys.modules["voxlatch_unit.timing"] = mock.Mock()
    from voxlatch_unit.link.wifi.finding import address_in

unhex = bytes.fromhex
_CHIP_2 = 7 << 10 | 3 << 8 | 6


def finished(steps):
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def initiator(private=b""):
    made = noise.Initiator(private)
    finished(made.prepare())
    return made


def test_the_handshake_gives_cacophonys_published_vector():
    ours = initiator(unhex("893e28b9dc6ca8d611ab664754b8ceb7bac5117349a4439a6b0569da977c464a"))
    call = ours.write(b"This is my Austrian perspective!", b"John Galt", b"Ludwig von Mises")
    assert call == unhex(
        "ca35def5ae56cec33dc2036731ab14896bc4c75dbb07a61f879f8e3afa4c7944"
        "7c37a89fc17813788d30df2d59501d6066f5f8aecc3406bbd9829f2d24a531b1"
    )
    answer = unhex(
        "95ebc60d2b1fa672c1f46a8aa265ef51bfe38e7ccb39ec5be34069f144808843"
        "2f29d79368ef9de4e1ae7a362fb05bf0ad668e026bf5714554497b3a720461"
    )
    assert finished(ours.read(answer)) == b"Murray Rothbard"
    assert ours.hash == unhex("9f3b1f9afd7767767b5b9d1069844a6154fdbdcc36dfb3e31c0fffc5c973d530")


def answered(ours, key):
    theirs = NoiseConnection.from_name(noise.PROTOCOL)
    theirs.set_as_responder()
    theirs.set_psks(key)
    theirs.set_prologue(b"challenge")
    theirs.start_handshake()
    theirs.read_message(ours.write(key, b"challenge"))
    return bytes(theirs.write_message(bytes(range(32))))


def test_the_unit_takes_the_librarys_answer_but_no_changed_or_recorded_one():
    key, private = b"k" * 32, b"p" * 32
    answer = answered(ours := initiator(private), key)
    assert len(answer) == tunnel.ANSWER_SIZE and finished(ours.read(answer)) == bytes(range(32))
    others = [(private, changed) for changed in mutations(answer, 20) if changed != answer]
    for private, wrong in [*others, (b"", answer)]:
        answered(ours := initiator(private), key)
        assert not finished(ours.read(wrong))


def ends():
    sides = tunnel.UNIT, tunnel.SERVICE
    return tunnel.Tunnel(b"secret", *sides), tunnel.Tunnel(b"secret", *reversed(sides))


def test_records_arrive_in_pieces_of_any_size_and_are_confirmed():
    chance, (unit, service) = random.Random(1), ends()
    sent = [(n, -n, n % 3, chance.randbytes(chance.randrange(2049))) for n in range(50)]
    stream, taken = b"".join(unit.seal(*record) for record in sent), []
    while stream:
        size = chance.choice([1, 7, 900, 5000])
        taken += service.feed(stream[:size])
        stream = stream[size:]
    assert taken == sent and unit.unconfirmed() == service.owed() == 50
    unit.feed(service.seal(0, 0, 0, b""))
    assert unit.unconfirmed() == service.owed() == 0


def test_a_record_that_is_changed_repeated_skipped_or_reflected_is_not_taken():
    unit = ends()[0]
    first, second = unit.seal(0, 0, 0, b"first"), unit.seal(0, 0, 0, b"second")
    flipped = [first[:n] + bytes([first[n] ^ 1]) + first[n + 1 :] for n in range(len(first))]
    for stream in (*flipped, first + first, second):
        with pytest.raises(ValueError):
            ends()[1].feed(stream + second + bytes(3000))
    with pytest.raises(ValueError):
        unit.feed(first)


def test_an_address_is_found_after_an_alias_and_no_reply_is_a_fault():
    query = b"id\1\0\0\1" + bytes(6) + b"\4door\7example\0\0\1\0\1"
    alias = b"\xc0\x0c\0\5\0\1\0\0\0\x3c\0\4\1a\xc0\x11"
    reply = query + alias + b"\1a\7example\0\0\1\0\1\0\0\0\x3c\0\4\xc0\0\2\7"
    assert address_in(reply, query) == "192.0.2.7"
    assert not any(address_in(no, query) for no in (b"no" + reply[2:], query + alias, reply[:-1]))
    assert all(address_in(bad, query).count(".") in (0, 3) for bad in mutations(reply, 2000))


@pytest.mark.parametrize("board", [PICO, PICO_2])
def test_a_board_with_no_radio_is_given_nothing_for_one(board):
    for mpy in (0, _CHIP_2):
        files = firmware.files("door", mpy, board)
        assert not any(b"wifi/" in file or b"wifi_" in file for file in files.values())
        assert b"RADIO" not in files["firmware.zip"]


@pytest.mark.parametrize("kind", firmware.KINDS)
def test_the_networks_code_fits_the_flash_that_is_kept_for_it(kind):
    files = firmware.files(kind, _CHIP_2, PICO_2_W)
    taken = sum(capacity.blocks(len(files[path])) for path in firmware.ARCHIVES)
    assert taken <= sum(firmware.ARCHIVES.values()) + PICO_2_W.radio_blocks
