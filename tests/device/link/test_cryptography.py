"""The link's constructions, against their RFCs' vectors and against libraries."""

import random

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from jwcrypto.jwa import JWA

from tests.fuzz import mutations
from voxlatch_unit.link import frames, hpke
from voxlatch_unit.mac import Mac

unhex = bytes.fromhex
SUITE = Suite(KEM.X25519, KDF.HKDF_SHA256, AEAD.AES_128_GCM)


def test_the_cipher_gives_rfc_7518s_vector_b1():
    text = (
        b"A cipher system must not be required to be secret, and it must be able to fall into "
        b"the hands of the enemy without inconvenience"
    )
    header = b"The second principle of Auguste Kerckhoffs"
    cipher = frames.Cipher(bytes(range(32)))
    sealed = cipher.seal(header, text, iv=unhex("1af38c2dc2b96ffdd86694092341bc04"))
    assert sealed[16:32] == unhex("c80edfa32ddf39d5ef00c0b468834279")
    assert sealed[-32:] == unhex("4b8851ffb598f7f80074b9473c82e2db652c3fa36b0a7c5b3219fab3a30bc1c4")
    assert cipher.open(header, sealed) and sealed == text


def test_libraries_alone_open_and_make_a_sessions_frames():
    chance, library = random.Random(1), JWA.encryption_alg("A128CBC-HS256")
    for size in range(40):
        pairing_key, nonces, data = map(chance.randbytes, (32, 32, size))
        key = HKDFExpand(hashes.SHA256(), 32, b"encrypt" + nonces).derive(pairing_key)
        session = frames.Session(Mac(pairing_key), nonces)
        frame = session.seal(frames.REPLY, size, {"data": data})
        parts = map(bytes, (frame.payload[:16], frame.payload[16:-16], frame.payload[-16:]))
        assert library.decrypt(key, frame.header(), *parts) == b"{}\n" + data
        frame.payload = bytearray().join(library.encrypt(key, frame.header(), b"{}\n" + data))
        assert session.open(frame) == {"data": data}


def test_hpke_opens_rfc_9180s_vector_a1():
    private = unhex("4612c550263fc8ad58375df3f557aac531d26850903e55a9f23f21d8534e8ac8")
    public = unhex("3948cfe0ad1ddb695d780e59077195da6c56506b027329794ab02bca80815c4d")
    sender = unhex("37fda3567bdbd628e88668c3c8d7e97d1d1253b6d4ea6d44c150f741f1bf4431")
    sealed = unhex(
        "f938558b5d72f1a23810b4be2ab4f84331acc02fc97babc53a52ae8218a355a96d8770ac83d07bea87e13c512a"
    )
    recipient = hpke.Recipient(private)
    assert recipient.public == public
    opened = recipient.open(sender + sealed, b"Ode on a Grecian Urn", b"Count-0")
    assert opened == b"Beauty is truth, truth beauty"


def test_x25519_is_the_librarys_for_any_bytes():
    chance = random.Random(2)
    for point in [b"\xff" * 32, *(chance.randbytes(32) for _ in range(50))]:
        scalar = chance.randbytes(32)
        theirs = X25519PrivateKey.from_private_bytes(scalar)
        assert hpke.x25519(scalar, point) == theirs.exchange(
            X25519PublicKey.from_public_bytes(point)
        )


def test_hpke_opens_what_the_library_seals_and_nothing_that_was_changed():
    recipient = hpke.Recipient()
    assert recipient.public != hpke.Recipient().public
    for size in (0, 15, 16, 17, 56):
        text = random.Random(size).randbytes(size)
        sealed = SUITE.encrypt(text, X25519PublicKey.from_public_bytes(recipient.public), hpke.INFO)
        assert recipient.open(sealed) == text
    assert not any(recipient.open(changed) for changed in mutations(sealed, 100))
