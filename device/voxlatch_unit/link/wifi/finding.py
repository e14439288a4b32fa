"""Finds the service's address without waiting, as `getaddrinfo` would for longer than the watchdog.

Anybody may answer, so an address proves nothing until the handshake has succeeded there.
"""

import os
import struct

from ...compat import TYPE_CHECKING
from ...drivers import radio
from ...timing import Timer
from .tunnel import SEARCH

if TYPE_CHECKING:
    from typing import Callable, Generator  # noqa: UP035

_DNS_PORT = 53
_MULTICAST_DNS = "224.0.0.251", 5353  # which answers a plain query directly (RFC 6762, 6.7)
_ADDRESS_RECORD = b"\0\1"
_ANSWER_MS = 1500
_MOST_FOUND = 4


def look_up(host: str, name_server: str) -> "Generator[None, None, str]":
    """The address of that name, or nothing."""
    if all(part.isdigit() for part in host.split(".")):
        return host
    name = b"".join(bytes([len(part)]) + part for part in host.encode().split(b"."))
    query = os.urandom(2) + b"\1\0\0\1" + bytes(6) + name + b"\0" + _ADDRESS_RECORD + b"\0\1"
    where = _MULTICAST_DNS if host.endswith(".local") else (name_server, _DNS_PORT)
    found = yield from _ask(query, where, lambda reply, _: address_in(reply, query), 1)
    return found[0] if found else ""


def address_in(reply: bytes, query: bytes) -> str:
    """The first address in a reply to that query (RFC 1035, section 4.1), after any aliases."""
    at = len(query)
    if reply[:2] != query[:2] or reply[12:at].lower() != query[12:].lower():
        return ""
    while at < len(reply):
        if 0 < reply[at] < 0xC0:  # a part of the record's name
            at += 1 + reply[at]
            continue
        at += 12 if reply[at] else 11  # the name's end, then type, class, lifetime and size
        if at + 4 > len(reply):
            break
        size = struct.unpack_from(">H", reply, at - 2)[0]
        if reply[at - 10 : at - 8] == _ADDRESS_RECORD and size == 4:
            return ".".join(str(byte) for byte in reply[at : at + 4])
        at += size
    return ""


def search(site: bytes, port: int) -> "Generator[None, None, str]":
    """The address of one that says it is the site's service: not always the quickest to."""
    query, everybody = SEARCH + site, ("255.255.255.255", port)
    found = yield from _ask(query, everybody, lambda reply, sender: sender * (reply == query))
    return found[os.urandom(1)[0] % len(found)] if found else ""


def _ask(
    query: bytes, where: tuple, read: "Callable[[bytes, str], str]", most: int = _MOST_FOUND
) -> "Generator[None, None, list[str]]":
    found: list[str] = []
    waiting, asking = Timer(), radio.datagrams()
    try:
        waiting.start(_ANSWER_MS)
        asking.sendto(query, where)
        while waiting.running() and len(found) < most:
            yield
            try:
                reply, sender = asking.recvfrom(512)
            except OSError:
                continue
            address = read(reply, sender[0])
            if address and address not in found:
                found.append(address)
    finally:
        asking.close()
    return found
