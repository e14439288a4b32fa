import hmac
import random
from binascii import b2a_base64, crc32
from unittest.mock import Mock

import pytest

from tests.fuzz import mutations
from voxlatch_unit.link import frames
from voxlatch_unit.link.frames import Frame, Reader, Session
from voxlatch_unit.mac import Mac

KEY = Mac(bytes(range(32)))
MESSAGE = {"do": "write", "path": "voices/1", "data": bytes(range(256))}


def test_the_mac_is_hmac_sha256():
    chance = random.Random(1)
    for size in (0, 1, 32, 64):
        key, data = chance.randbytes(size), chance.randbytes(200)
        assert Mac(key).of(data[:7], data[7:]) == hmac.digest(key, data, "sha256")


def test_the_wire_format_is_fixed():
    assert Frame(frames.HELLO, 0, bytes(16)).line() == b"~AQEAAAAAAAAAAAAAAAAAAAAAAAAAAL5W2yA=\n"


def test_a_lines_pieces_fit_the_usbs_queue_and_make_one_run_of_base64():
    for size in range(400):
        frame = Frame(frames.REPLY, size, random.Random(size).randbytes(size))
        body = frame.header() + frame.payload
        assert max(map(len, frame.pieces())) <= 256
        assert frame.line() == b"~" + b2a_base64(body + crc32(body).to_bytes(4, "little"))


def test_the_largest_frame_fits_a_line_and_holds_no_control_character():
    message = MESSAGE | {"data": b"\x03" * frames.DATA_LIMIT}
    line = Session(KEY, b"n").seal(frames.REQUEST, 2**32 - 1, message).line()
    assert len(line) < frames.LINE_LIMIT
    assert min(line[:-1]) >= ord("+")


def test_frames_are_found_among_garbage_however_the_stream_is_cut():
    chance = random.Random(2)
    sent = [chance.randbytes(chance.randrange(1200)) for _ in range(200)]
    junk = [b"AT+GCAP\r\n", b"\x03\x03", b"~", b"~" + b"A" * 5000, b"\n", chance.randbytes(3000)]
    stream = b"".join(chance.choice(junk) + Frame(5, 1, payload).line() for payload in sent)
    reader, found = Reader(), []
    while stream:
        size = chance.randint(1, 700)
        found += reader.feed(stream[:size])
        stream = stream[size:]
    assert [frame.payload for frame in found] == sent


@pytest.mark.parametrize("size", [1, 256])
def test_an_endless_line_takes_bounded_memory(size):
    reader = Reader()
    reader.feed(b"~")
    for _ in range(3000):
        assert reader.feed(b"A" * size) == []
        assert len(reader._raw or b"") + len(reader._rest) <= frames.LINE_LIMIT


@pytest.mark.parametrize(("spare", "found"), [(0, 1), (1, 0)])
def test_a_line_may_be_as_long_as_the_limit_and_no_longer(spare, found):
    line = Frame(frames.HELLO, 0, b"").line()[:-1].ljust(frames.LINE_LIMIT + spare) + b"\n"
    assert len(Reader().feed(line)) == found


def test_a_line_that_finds_no_memory_is_lost_alone(monkeypatch):
    reader, line = Reader(), Frame(frames.HELLO, 0, bytes(16)).line()
    reader.feed(line[:9])
    with monkeypatch.context() as patch:
        patch.setattr(frames, "a2b_base64", Mock(side_effect=MemoryError))
        reader.feed(line[9:17])
    assert len(reader.feed(line[17:] + line)) == 1


def test_a_damaged_line_is_dropped_or_read_whole():
    frame = Session(KEY, b"n").seal(frames.REQUEST, 7, MESSAGE)
    dropped = 0
    for line in mutations(frame.line(), 10_000):
        found = Reader().feed(line)
        dropped += not found
        assert all(f.header() + f.payload == frame.header() + frame.payload for f in found)
    assert dropped > 9000  # base64 skips some stray bytes


@pytest.mark.parametrize("encrypted", [True, False])
def test_a_forged_frame_with_a_good_checksum_is_not_believed(encrypted):
    session = Session(KEY, b"n", encrypted)
    frame = session.seal(frames.REQUEST, 7, MESSAGE)
    forged = map(bytearray, mutations(bytes(frame.payload), 10_000))
    assert not any(session.open(Frame(frame.kind, 7, payload)) for payload in forged)
    assert session.open(Frame(frame.kind, 8, frame.payload)) is None
    assert session.open(Frame(session.kind(frames.REPLY), 7, frame.payload)) is None
    assert Session(KEY, b"other nonces", encrypted).open(frame) is None
    assert Session(Mac(b"other key"), b"n", encrypted).open(frame) is None
    assert Session(KEY, b"n", not encrypted).open(frame) is None
    assert session.open(frame) == MESSAGE  # so no refusal had spoilt it


def test_frames_that_share_a_counter_and_a_message_share_no_block():
    session = Session(KEY, b"n")
    sealed = b"".join(session.seal(frames.PART, 7, {"data": bytes(960)}).payload for _ in range(9))
    assert len({sealed[at : at + 16] for at in range(0, len(sealed), 16)}) == len(sealed) // 16
