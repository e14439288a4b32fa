"""Each use of a passphrase takes a second, on purpose, so most of these use a weaker copy."""

import getpass
import hashlib
import hmac
import io
import os
import shutil
import subprocess
import sys
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from tests.host.site.test_backup import dump
from voxlatch.cli import backup as commands
from voxlatch.errors import VoxlatchError
from voxlatch.site import Site, backup, encryption
from voxlatch.site.encryption import VARIABLE

PHRASE = "correct hörse staple"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    with Site(folder) as site:
        site.customers.enrol("Ada Lovelace", None)
        backup.backup(site, folder / "plain", plain=True)
        backup.backup(site, folder / "backup", passphrase=PHRASE)
    return folder


def weakly_encrypted(data, work=2):
    """By the age specification, with next to no scrypt."""

    def derived(salt, info):
        return HKDF(SHA256(), 32, salt, info).derive(key)

    def text(raw):
        return b64encode(raw).rstrip(b"=")

    key, salt, nonce = (os.urandom(16) for _ in range(3))
    label = b"age-encryption.org/v1"
    wrapper = hashlib.scrypt(
        PHRASE.encode(), salt=label + b"/scrypt" + salt, n=2**work, r=8, p=1, dklen=32
    )
    wrapped = ChaCha20Poly1305(wrapper).encrypt(bytes(12), key, None)
    header = b"%s\n-> scrypt %s %d\n%s\n---" % (label, text(salt), work, text(wrapped))
    sealed = header + b" " + text(hmac.digest(derived(b"", b"header"), header, "sha256")) + b"\n"
    sealed += nonce
    cipher, starts = ChaCha20Poly1305(derived(nonce, b"payload")), range(0, len(data), 2**16)
    for number, start in enumerate(starts):
        counter = number.to_bytes(11) + bytes([start == starts[-1]])
        sealed += cipher.encrypt(counter, data[start : start + 2**16], None)
    return sealed


@pytest.fixture
def file(made, tmp_path, monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    (tmp_path / "backup").write_bytes(weakly_encrypted((made / "plain").read_bytes()))
    return tmp_path / "backup"


@pytest.fixture
def real(made, file):
    return shutil.copy(made / "backup", file)


def test_a_backup_shows_nothing_and_restores_whole(made, real, host, tmp_path, monkeypatch):
    assert b"Lovelace" not in real.read_bytes() and b"SQLite" not in real.read_bytes()
    monkeypatch.setenv(VARIABLE, PHRASE)
    assert host("restore", real).status == 0
    assert dump(tmp_path / "site") == dump(made)


def age(program, *arguments):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()  # age takes a passphrase from nowhere else
    os.write(keyboard, (PHRASE.encode() + b"\n") * 2)
    command = [program("age"), *arguments]
    subprocess.run(command, stdin=terminal, start_new_session=True, check=True, timeout=60)
    for end in (keyboard, terminal):
        os.close(end)


def test_the_age_tool_opens_it(made, real, program, tmp_path):
    age(program, "--decrypt", "--output", tmp_path / "opened", real)
    backup.restore(tmp_path / "opened", tmp_path / "new")
    assert dump(tmp_path / "new") == dump(made)


@pytest.mark.parametrize("options", [[], ["--armor"]])
def test_what_the_age_tool_encrypts_is_opened(made, program, tmp_path, options):
    age(program, "--passphrase", *options, "--output", tmp_path / "theirs", made / "plain")
    opened = b"".join(encryption.decrypt(tmp_path / "theirs", PHRASE))
    assert opened == (made / "plain").read_bytes()


@pytest.mark.parametrize("size", [1, 2**16 - 1, 2**16, 2**16 + 1, 2**17])
def test_a_file_may_end_anywhere_in_a_chunk(file, monkeypatch, size):
    monkeypatch.setattr(encryption, "WORK", 2)
    data = os.urandom(size)
    ours, theirs = b"".join(encryption.encrypt(io.BytesIO(data), PHRASE)), weakly_encrypted(data)
    assert len(ours) == len(theirs)
    for encrypted in (ours, theirs):
        file.write_bytes(encrypted)
        assert b"".join(encryption.decrypt(file, PHRASE)) == data


def test_no_change_to_a_header_and_no_missing_chunk_passes(file):
    whole = weakly_encrypted(bytes(2**17))
    start = len(whole) - 2 * (2**16 + 16)
    changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(start)]
    for spoilt in (*changed, whole[:start], whole[: start + 2**16 + 16], whole + b"x"):
        file.write_bytes(spoilt)
        with pytest.raises(VoxlatchError):
            list(encryption.decrypt(file, PHRASE))


def test_a_script_with_no_passphrase_is_told_what_to_do(file, host, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, "")
    assert host("backup", tmp_path / "new").is_error(f"{VARIABLE}, or give --plain")
    assert host("restore", file).is_error(VARIABLE)
    assert sorted(os.listdir(tmp_path)) == ["backup", "site"]


@pytest.mark.parametrize(
    ("passphrase", "spoil", "words"),
    [
        ("wrong", lambda data: data, "does not open"),
        (PHRASE, lambda data: data[:-1], "is damaged or"),
        (PHRASE, lambda data: data[:40], "is damaged or"),
        (PHRASE, lambda data: data.replace(b" 2\n", b" 40\n", 1), "more memory"),
        (PHRASE, lambda data: data.replace(b"scrypt", b"X25519", 1), "needs a key file"),
        (PHRASE, lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:], "is damaged or"),
    ],
)
def test_a_wrong_passphrase_or_damage_changes_nothing(file, site, passphrase, spoil, words):
    site.customers.enrol("b", None)
    before = site.database.path.read_bytes()
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(VoxlatchError, match=words):
        backup.restore(file, site.database.path.parent, True, passphrase)
    assert site.database.path.read_bytes() == before


def test_only_a_backup_that_opens_as_this_sites_is_overwritten(made, file, site):
    good = file.read_bytes()
    with pytest.raises(VoxlatchError, match="another site"):
        backup.backup(site, file, True, PHRASE)
    with Site(made) as own:
        for options in ({"passphrase": "mistyped"}, {"plain": True}):
            with pytest.raises(VoxlatchError, match="delete"):
                backup.backup(own, file, True, **options)
    assert file.read_bytes() == good
    with Site(shutil.copytree(made, file.parent / "own")) as own:
        backup.backup(own, file, True, PHRASE)
    assert file.read_bytes() != good


def test_a_terminal_is_asked_twice_for_a_new_passphrase(file, monkeypatch):
    typed = ["one", "one", "one", "other"]
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(getpass, "getpass", lambda prompt: typed.pop(0))
    assert commands._typed_passphrase(twice=True) == "one"
    with pytest.raises(VoxlatchError, match="differ"):
        commands._typed_passphrase(twice=True)
