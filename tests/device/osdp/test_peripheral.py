"""The protocol alone, against libosdp. The reader's time passes only when a test says so."""

import random
import threading
from binascii import crc_hqx

import osdp
import pytest
from osdp import commands

from tests.fuzz import mutations
from tests.panel import KEY, STEADY_GREEN, Wire, panel_on, until
from voxlatch_unit.osdp import packets
from voxlatch_unit.osdp.peripheral import INSTALL_MS, Peripheral
from voxlatch_unit.osdp.secure import DEFAULT_KEY, Session

CARD = "1" + f"{0x166A37:024b}" + "0"
IDENTITY = b"\0\0\0\1\1abcd\0\2\0"
POLL, ACK, NOT_SECURE, OUT_OF_SEQUENCE = b"\x60", b"\x40", b"\x41\6", b"\x41\4"
RAW_CARD = b"\x50\0\1\x1a\0\x8b\x35\x1b\x80"
GREEN = b"\x69" + bytes(9) + b"\1\1\0\2\0"


def reader_with(key=KEY, secure_only=True):
    return Peripheral(IDENTITY, 0, 9600, key, secure_only)


def offer(reader):
    reader.offer(26, int(CARD, 2))


def command(body, sequence=0, security=b"", address=0, sign=None):
    size = 7 + len(security) + len(body) + (4 if sign else 0)
    packet = bytes([0x53, address, size, 0, sequence | 4 | 8 * bool(security)]) + security + body
    packet += sign(packet) if sign else b""
    return packet + crc_hqx(packet, 0x1D0F).to_bytes(2, "little")


def body_of(reply):
    return packets.split(reply)[1]


class Caller:
    """Does what libosdp cannot be made to. The tests with libosdp vouch for its `Session`."""

    def __init__(self, reader, key=KEY):
        self.reader, self.sequence, challenge = reader, 0, bytes(range(8))
        self.sent = [command(b"\x76" + challenge, 0, bytes([3, 0x11, key != DEFAULT_KEY]))]
        self.greeting = body_of(reader.hear(self.sent[0]))
        self.session = Session(key, challenge, self.greeting[9:17].ljust(8))
        self.proof = b"\x77" + self.session._panel_cryptogram
        self.session.confirm(self.proof[1:])
        self.send(self.proof, b"\3\x13\1")

    def send(self, body, security=b"", sign=None):
        self.sequence = self.sequence % 3 + 1
        self.sent.append(command(body, self.sequence, security, sign=sign))
        return self.reader.hear(self.sent[-1])

    def ask(self, body, encrypt=True):
        encrypt &= len(body) > 1
        body = body[:1] + self.session.encrypt(body[1:]) if encrypt else body
        security = bytes([2, 0x17 if encrypt else 0x15])
        header, body = packets.split(self.send(body, security, self.session.sign))
        return self.session.open(header, body, header[6] == 0x18) if len(header) > 5 else body


@pytest.fixture
def caller():
    caller = Caller(reader_with())
    assert [caller.ask(POLL), caller.ask(POLL)] == [b"\x48\0\1", b"\x48\0\0"]
    return caller


def test_libosdp_sets_a_key_in_install_mode_which_then_ends():
    reader = reader_with(b"")
    reader.install_ms = INSTALL_MS
    offer(reader)
    with panel_on(Wire(reader.hear)) as panel:
        assert until(panel.cards) == [CARD] and reader.secure
        assert (reader.key, reader.install_ms) == (KEY, 0)
        assert panel.get_pd_id(0).serial_number == int.from_bytes(b"abcd", "little")
        assert panel.check_capability(0, osdp.Capability.LEDControl) == (4, 1)
        panel.submit_command(0, commands.Keyset(data=KEY[::-1]))
        until(lambda: reader.key == KEY[::-1] and reader.secure)


@pytest.mark.parametrize(("own", "panels"), [(b"", KEY), (KEY, KEY[::-1]), (KEY, None)])
def test_without_the_key_libosdp_learns_who_is_there_and_no_more(own, panels):
    reader, replies = reader_with(own), []
    offer(reader)
    wire = Wire(lambda packet: replies.append(reader.hear(packet)) or replies[-1])
    with panel_on(wire, {0: panels}) as panel:
        until(lambda: len(replies) > 7)
        assert panel.get_pd_id(0).model == 1
    assert panel.told == [] and reader.key == own and not reader.secure


def test_a_site_may_do_without_secure_channel():
    reader = reader_with(b"", secure_only=False)
    offer(reader)
    with panel_on(Wire(reader.hear), {0: None}) as panel:
        assert until(panel.cards) == [CARD]


def test_libosdp_works_the_light_and_the_beeper_and_hears_of_tampering():
    reader = reader_with()
    signals, flash = reader.signals, commands.TemporaryLEDParams
    with panel_on(Wire(reader.hear), flags=[osdp.LibFlag.EnforceSecure]) as panel:
        until(lambda: panel.statuses == [(0, 1), (0, 0)])  # a loss of power, and its end
        red = flash(on_count=1, off_count=2, on_color=osdp.LEDColor.Red, timer_count=5)
        beeps = commands.Buzzer(on_count=1, off_count=2, rep_count=3)
        for order in STEADY_GREEN, commands.LED(temporary=red), beeps:
            panel.submit_command(0, order)
        assert until(lambda: signals.beeps) == b"\1\2\3"
        colours = []
        for _ in range(7):
            colours.append(signals.colour())
            reader.pass_time(100)
        assert colours == [1, 0, 0, 1, 0, 2, 2]
        reader.tamper_untold = True  # it opened and shut between two polls
        until(lambda: panel.statuses[2:] == [(1, 0), (0, 0)])
    reader.pass_time(8000)
    assert (signals.colour(), signals.beeps) == (0, b"")


def test_libosdp_comes_back_after_either_end_restarts():
    reader = reader_with()
    for _ in range(2):
        wire = Wire(reader.hear)
        with panel_on(wire) as panel:
            offer(reader)
            assert until(panel.cards) == [CARD]
    with panel_on(wire) as panel:
        until(lambda: panel.statuses)
        reader = reader_with()
        wire.exchange = reader.hear
        offer(reader)
        assert until(panel.cards) == [CARD]


def test_a_lost_reply_and_a_damaged_command_deliver_a_card_once():
    reader, faults = reader_with(), []

    def exchange(packet):
        if faults == ["lost"]:
            faults.append("damaged")
            return reader.hear(packet[:-3] + bytes([packet[-3] ^ 1]) + packet[-2:])
        reply = reader.hear(packet)
        if not faults and body_of(reply)[0] == RAW_CARD[0]:
            faults.append("lost")
            return b""
        faults.extend(["sound"] * bool(faults))
        return reply

    offer(reader)
    with panel_on(Wire(exchange)) as panel:
        until(lambda: len(faults) > 5)
    assert panel.cards() == [CARD] and len(panel.statuses) == 2  # so in the one session


def test_a_bus_shared_with_libosdps_own_reader():
    reader, turn = reader_with(), threading.Lock()

    def from_panel(packet):
        with turn:
            others_wire.heard += packet
            reply = reader.hear(packet)
            assert not reader.hear(reply)  # its own echo
            return reply

    def from_other(packet):
        with turn:
            assert not reader.hear(packet)
            wire.heard += packet
        return b""

    wire, others_wire = Wire(from_panel), Wire(from_other)
    abilities = osdp.PDCapabilities([(osdp.Capability.CardDataFormat, 1, 1)])
    other = osdp.PeripheralDevice(
        osdp.PDInfo(5, others_wire, KEY[::-1]), abilities, osdp.LogLevel.Emergency
    )
    other.start()
    try:
        with panel_on(wire, {0: KEY, 5: KEY[::-1]}) as panel:
            assert panel.sc_wait_all(20)
            other.submit_event(osdp.events.CardRead(data=b"\xf0"))
            offer(reader)
            until(lambda: (panel.cards(0), panel.cards(5)) == ([CARD], ["11110000"]))
    finally:
        other.teardown()


@pytest.mark.parametrize(("late_ms", "reply"), [(1990, RAW_CARD), (2000, ACK)])
def test_a_card_waits_two_seconds(caller, late_ms, reply):
    offer(caller.reader)
    caller.reader.pass_time(late_ms)
    assert caller.ask(POLL) == reply and caller.ask(POLL) == ACK
    caller.reader.pass_time(2000)
    assert caller.reader.card_dropped == (reply == ACK)


def test_a_late_repeat_gets_no_card(caller):
    reader = caller.reader
    offer(reader)
    assert caller.ask(POLL) == RAW_CARD
    reader.pass_time(2000)
    offer(reader)  # nor does the next person's card revive it
    assert body_of(reader.hear(caller.sent[-1])) == OUT_OF_SEQUENCE and reader.card_dropped


def test_the_default_key_sets_a_key_and_does_nothing_else():
    reader = reader_with()
    assert Caller(reader, DEFAULT_KEY).greeting == NOT_SECURE
    reader.install_ms = INSTALL_MS
    caller = Caller(reader, DEFAULT_KEY)
    offer(reader)
    assert [caller.ask(POLL), caller.ask(GREEN)] == [ACK, NOT_SECURE]
    assert caller.ask(b"\x75\1\x10" + DEFAULT_KEY) == b"\x41\x09"
    assert caller.ask(b"\x75\1\x10" + bytes(16), encrypt=False) == NOT_SECURE
    for _ in range(INSTALL_MS // 5000):
        assert caller.ask(POLL) == ACK
        reader.pass_time(5000)
    assert caller.ask(b"\x75\1\x10" + bytes(16)) == NOT_SECURE
    assert Caller(reader, DEFAULT_KEY).greeting == NOT_SECURE and reader.key == KEY


def test_a_recorded_session_cannot_be_played_back(caller):
    assert caller.ask(GREEN) == ACK
    caller.reader.signals.clear()
    for start in 0, 1, 2:
        for packet in caller.sent[start:]:
            caller.reader.hear(packet)
        assert not caller.reader.secure and not caller.reader.signals.colour()


@pytest.mark.parametrize("intruder", ["plain", "proof again", "wrong mac"])
def test_a_packet_that_is_not_the_panels_ends_the_session(caller, intruder):
    offer(caller.reader)
    body, security = {
        "plain": (GREEN, b""),
        "proof again": (caller.proof, b"\3\x13\1"),
        "wrong mac": (POLL + bytes(4), b"\2\x15"),
    }[intruder]
    assert body_of(caller.send(body, security)) == NOT_SECURE == caller.ask(POLL)


def test_it_keeps_its_address_and_speed_and_takes_a_checksum_or_a_broadcast():
    reader = reader_with()
    assert body_of(reader.hear(command(b"\x6e\7\0\xc2\1\0"))) == b"\x54\0\x80\x25\0\0"
    reply = reader.hear(bytes.fromhex("537f0800006100c5"))
    assert reply[:6] == bytes.fromhex("53ff13000045") and sum(reply) % 256 == 0


def test_no_damage_gets_an_answer_or_hides_the_next_command():
    receiver, sound, chance = packets.Receiver(0), command(GREEN, 1), random.Random(1)
    for damaged in mutations(sound, 5000):
        if sound in damaged:
            continue
        assert not packets.Receiver(0).feed(damaged)
        stream, cut = damaged + command(POLL), chance.randrange(len(damaged) + 8)
        receiver.feed(stream[:cut])
        assert receiver.feed(stream[cut:]) == command(POLL)
    receiver.feed(chance.randbytes(100_000))
    assert len(receiver._unread) <= packets.MOST_BYTES


def test_any_packet_with_a_sound_crc_gets_a_sound_reply_and_no_card():
    chance, codes = random.Random(2), [*range(0x60, 0x7C), 0xA2]
    for _ in range(3000):
        caller = Caller(reader_with())
        offer(caller.reader)
        caller.reader._tamper_told = False
        size = chance.choice([0, 1, 4, 5, 8, 14, 16, 18, 20, 28, chance.randrange(90)])
        body = bytes([chance.choice(codes)]) + bytes(chance.choices(b"\0\0\0\1\2\xff", k=size))
        security = bytes([chance.choice([0, 2, 2, 3, 200]), chance.randrange(0x10, 0x1A), 1])
        reply = caller.send(body[: chance.randrange(99)], security[: chance.randrange(4)])
        assert reply[2] == len(reply) and reply == packets.checked(reply[:-2])
        assert body_of(reply)[0] != RAW_CARD[0] and caller.reader.key == KEY
        assert not caller.reader.secure and not caller.reader.signals.colour()

        assert Caller(caller.reader).ask(body)  # and from the panel itself, it is answered
        caller.reader.pass_time(chance.randrange(1000))
        assert caller.reader.signals.colour() in range(4)
