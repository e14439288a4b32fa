import html
import re
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from voxlatch.serve.running import serve

PASSWORD = "several plain words"


def until(found, seconds=60):
    """What `found` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Served:
    """A rig whose unit is called front, with the service running on it."""

    def __init__(self, rig, running):
        self.rig, self.site, self.sim = rig, rig.site, rig.sim
        self.service, self.address, self.url = running.service, running.address, running.url

    @property
    def front(self):
        return self.site.units.get("front")

    @property
    def status(self):
        return self.service.status(self.front)

    def synced(self):
        until(lambda: self.status.link == "online")
        until(lambda: not self.site.doors.is_behind(self.front))

    def logged(self, kind):
        return self.site.log.events(kinds=[kind])

    def relay_moves(self):
        return [event["on"] for event in self.sim.events if event["event"] == "relay"]


@contextmanager
def serving(rig, **options):
    if not rig.site.units.all():
        rig.site.units.name(rig.site.units.get(rig.sync().unit), "front")
    with serve(rig.site.folder, "127.0.0.1:0", **options) as running:
        served = Served(rig, running)
        served.synced()
        yield served


@pytest.fixture
def served(rig):
    with serving(rig) as served:
        yield served


@pytest.fixture
def tls(tmp_path):
    """The files of a self-signed certificate for localhost."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=door")
    dates = [datetime.now(UTC) + timedelta(days=days) for days in (-1, 1)]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *dates)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    files = {"certificate": tmp_path / "cert.pem", "key": tmp_path / "key.pem"}
    files["certificate"].write_bytes(certificate.public_bytes(pem))
    files["key"].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    return files


class Visitor:
    """A client that keeps its cookie, and sends the token of the last form that it was shown."""

    def __init__(self, address, **pool):
        self.address, self.cookie, self.csrf = address, "", ""
        self._pool = urllib3.PoolManager(retries=False, timeout=60, **pool)

    def request(self, method, path, headers=(), **body):
        headers = {"Cookie": self.cookie, **dict(headers)}
        answer = self._pool.request(method, self.address + path, headers=headers, **body)
        self.cookie = answer.headers.get("Set-Cookie", self.cookie).split(";")[0]
        answer.path, answer.raw = path, answer.data.decode(errors="replace")
        answer.text = html.unescape(answer.raw)
        self.csrf = next(iter(re.findall(r'name="csrf" value="(.*?)"', answer.raw)), self.csrf)
        return answer

    def get(self, path, headers=()):
        return self.request("GET", path, headers)

    def post(self, path, headers=(), **fields):
        kind = {"Content-Type": "application/x-www-form-urlencoded", **dict(headers)}
        body = urlencode({"csrf": self.csrf, **fields}, True)
        answer = self.request("POST", path, kind, body=body)
        led_to = answer.headers.get("Location", "")
        return self.get(led_to) if led_to.startswith("/slips/") else answer

    def upload(self, path, name, data, **fields):
        return self.request(
            "POST", path, fields={"csrf": self.csrf, "file": (name, data), **fields}
        )

    def enter(self, url):
        assert self.get(url.removeprefix(self.address)).status == 303
        assert self.get("/").status == 200
        return self

    def sign_in(self, name, password=PASSWORD):
        answer = self.post("/sign-in", name=name, password=password)
        self.get("/")
        return answer


@pytest.fixture
def manager(served):
    return Visitor(served.address).enter(served.url)


@pytest.fixture
def running(site):
    with serve(site.folder, "127.0.0.1:0") as running:
        yield running


@pytest.fixture
def owner(running):
    return Visitor(running.address).enter(running.url)
