"""Answers a panel's commands. Codes that are replies are bytes, to go before their data."""

import os

from ..compat import const
from . import packets
from .secure import DEFAULT_KEY, MAC_SIZE, Session
from .signals import Signals

INSTALL_MS = const(300_000)
_CARD_MS = const(2000)
_OFFLINE_MS = const(8000)

_POLL = const(0x60)
_ID = const(0x61)
_CAP = const(0x62)
_LSTAT = const(0x64)
_RSTAT = const(0x67)
_LED = const(0x69)
_BUZ = const(0x6A)
_COMSET = const(0x6E)
_KEYSET = const(0x75)
_CHLNG = const(0x76)
_SCRYPT = const(0x77)
_ACURXSIZE = const(0x7B)
_ABORT = const(0xA2)

_ACK = const(b"\x40")
_PDID = const(b"\x45")
_PDCAP = const(b"\x46")
_LSTATR = const(b"\x48")
_RSTATR = const(b"\x4b")
_RAW = const(b"\x50")
_COM = const(b"\x54")
_CCRYPT = const(b"\x76")
_RMAC_I = const(b"\x78")
_NAK_LENGTH = const(b"\x41\2")
_NAK_UNKNOWN = const(b"\x41\3")
_NAK_SEQUENCE = const(b"\x41\4")
_NAK_NOT_SECURE = const(b"\x41\6")
_NAK_RECORD = const(b"\x41\x09")

# Types of security block. That of the reply is one more.
_CHALLENGE = const(0x11)
_CRYPTOGRAM = const(0x13)
_SIGNED = const(0x15)
_ENCRYPTED = const(0x17)

# Cards as bits, a timed light of three colours, a timed beeper, CRC, AES, packets of 128 bytes.
_CAPABILITIES = const(b"\3\1\0\4\4\1\5\2\1\x08\1\0\x09\1\1\x0a\x80\0")


class Peripheral:
    def __init__(
        self, identity: bytes, address: int, baud: int, key: bytes, secure_only: bool
    ) -> None:
        self._identity = identity
        self._line = bytes([address]) + baud.to_bytes(4, "little")
        self._receiver = packets.Receiver(address)
        self._secure_only = secure_only
        self.key = key
        self.signals = Signals()
        self.tamper = self.tamper_untold = False  # the second outlasts a short opening
        self._restarted = True
        self.install_ms = self.online_ms = self._card_ms = 0
        self._card = b""
        self.card_dropped = False
        self.start_over()

    def start_over(self) -> None:
        self._session: Session | None = None
        self._expected = 0  # or any: a panel cannot know that we have restarted
        self._command = self._reply = b""
        self._reply_has_card = False
        self._tamper_told: bool | None = None

    @property
    def secure(self) -> bool:
        session = self._session
        return bool(session and session.mac and not session.on_default_key)

    def offer(self, bits: int, card: int) -> None:
        size = (bits + 7) // 8
        self._card_ms = _CARD_MS
        self._card = _RAW + bytes([0, 1, bits, 0]) + (card << 8 * size - bits).to_bytes(size, "big")

    def withdraw(self) -> None:
        """The card must not reach the panel now, even if it asks for the last reply again."""
        if self._card:
            self._card, self.card_dropped = b"", True
        if self._reply_has_card:
            self._reply = b""

    def pass_time(self, ms: int) -> None:
        self.signals.pass_time(ms)
        if self._card_ms:
            self._card_ms = max(self._card_ms - ms, 0)
            if not self._card_ms:
                self.withdraw()
        if self.install_ms:
            self.install_ms = max(self.install_ms - ms, 0)
            if not self.install_ms and self._session and self._session.on_default_key:
                self.start_over()
        if self.online_ms:
            self.online_ms = max(self.online_ms - ms, 0)
            if not self.online_ms:
                self.start_over()
                self.signals.clear()

    def hear(self, data: bytes) -> bytes:
        """The reply to send, if any. A damaged packet gets none, as its address may be wrong."""
        command = self._receiver.feed(data)
        if not command:
            return b""
        sequence = command[4] & 3
        if sequence and command == self._command:
            if self._reply:
                return self._reply  # the panel missed it
            self.card_dropped = True
        if not sequence:
            self.start_over()
        elif self._expected not in (0, sequence):
            self.start_over()
            return packets.checked(packets.reply_header(command, b"", 2) + _NAK_SEQUENCE)
        self._expected, self.online_ms = sequence % 3 + 1, _OFFLINE_MS
        self._reply_has_card = False
        self._command, self._reply = command, self._answer(command)
        return self._reply

    def _answer(self, command: bytes) -> bytes:
        header, body = packets.split(command)
        kind, security = header[6] if len(header) > 6 else 0, b""
        session, self._session = self._session, None  # it lasts only while each packet is valid
        if not body:
            reply = _NAK_LENGTH
        elif not kind:
            reply = self._obey(body[0], body[1:], not self._secure_only)
        elif kind == _CHALLENGE and len(header) == 8 and body[0] == _CHLNG and len(body) == 9:
            security, reply = self._greet(header[7], body[1:])
        elif not session:
            reply = _NAK_NOT_SECURE
        elif kind == _CRYPTOGRAM and body[0] == _SCRYPT and session.confirm(body[1:]):
            self._session, self._tamper_told = session, None
            security, reply = bytes([3, _CRYPTOGRAM + 1, 1]), _RMAC_I + session.mac
        elif kind in (_SIGNED, _ENCRYPTED) and (body := session.open(header, body, kind > _SIGNED)):
            self._session = session
            if body[0] == _KEYSET and kind == _ENCRYPTED:
                reply = self._take_key(body[1:])
            else:
                reply = self._obey(body[0], body[1:], self.secure or not self._secure_only)
            security = bytes([2, _SIGNED + 1 if len(reply) == 1 else _ENCRYPTED + 1])
            if len(reply) > 1:
                reply = reply[:1] + session.encrypt(reply[1:])
            header = packets.reply_header(command, security, len(reply) + MAC_SIZE)
            return packets.checked(header + reply + session.sign(header + reply))
        else:
            reply = _NAK_NOT_SECURE
        header = packets.reply_header(command, security, len(reply))
        return packets.checked(header + reply)

    def _greet(self, own_key: int, challenge: bytes) -> tuple[bytes, bytes]:
        key = self.key if own_key else DEFAULT_KEY if self.install_ms else b""
        if not key:
            return b"", _NAK_NOT_SECURE
        random = os.urandom(8)
        self._session = Session(key, challenge, random)
        reply = _CCRYPT + self._identity[1:9] + random + self._session.cryptogram
        return bytes([3, _CHALLENGE + 1, own_key]), reply

    def _take_key(self, data: bytes) -> bytes:
        if len(data) != 18 or data[:2] != b"\1\x10" or data[2:] == DEFAULT_KEY:
            return _NAK_RECORD
        self.key, self.install_ms, self._session = data[2:], 0, None
        return _ACK

    def _obey(self, code: int, data: bytes, trusted: bool) -> bytes:
        if code == _POLL:
            return self._news() if trusted else _ACK
        if code == _ID:
            return _PDID + self._identity
        if code == _CAP:
            return _PDCAP + _CAPABILITIES
        if code == _COMSET:  # the site sets these, and the standard lets a reader keep its own
            return _COM + self._line
        if code in (_ACURXSIZE, _ABORT):
            return _ACK
        if not trusted or code == _KEYSET:
            return _NAK_NOT_SECURE
        if code == _LSTAT:
            return self._status()
        if code == _RSTAT:
            return _RSTATR + b"\0"
        if code not in (_LED, _BUZ):
            return _NAK_UNKNOWN
        size = 14 if code == _LED else 5
        if not data or len(data) % size:
            return _NAK_LENGTH
        reply = _ACK
        for at in range(0, len(data), size):
            record = data[at : at + size]
            if record[0] or (code == _LED and record[1]):  # another reader's, or a second light's
                reply = _NAK_RECORD
            elif code == _LED:
                self.signals.order_light(record)
            else:
                self.signals.order_beeps(record)
        return reply

    def _news(self) -> bytes:
        if self._tamper_told != (self.tamper or self.tamper_untold):
            return self._status()
        card, self._card = self._card, b""
        self._reply_has_card = bool(card)
        return card or _ACK

    def _status(self) -> bytes:
        self._tamper_told = self.tamper or self.tamper_untold
        status = _LSTATR + bytes([self._tamper_told, self._restarted])
        if self._restarted:  # a panel shows a power failure until it is told that there is none
            self._tamper_told = None
        self.tamper_untold = self._restarted = False
        return status
