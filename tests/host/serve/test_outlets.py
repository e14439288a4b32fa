"""MQTT against a real mosquitto, and the webhook."""

import getpass
import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.host.serve.conftest import serving, until
from tests.rig import rig_of
from voxlatch.errors import VoxlatchError
from voxlatch.serve import home_assistant, mqtt
from voxlatch.serve.running import serve


class Broker:
    """With a subscriber to everything."""

    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.settings = folder / "mosquitto.conf"
        self.settings.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\n")
        self._program, self.messages, self.visitors = program, [], []

    def start(self):
        self._process = subprocess.Popen([self._program, "-c", self.settings])
        answered = threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda _c, _d, _f, reason, _p: (
            answered.set() if reason.is_failure else client.subscribe("#", 1)
        )
        client.on_subscribe = lambda *_: answered.set()
        client.on_message = lambda _c, _d, m: self.messages.append((m.topic, m.payload.decode()))
        client.reconnect_delay_set(0.05, 0.05)
        client.connect_async("127.0.0.1", self.port)
        client.loop_start()
        assert answered.wait(30)

    def stop(self):
        self.client.disconnect()
        self.client.loop_stop()
        self._process.kill()
        self._process.wait()

    def on(self, ending):
        return [payload for topic, payload in self.messages if topic.endswith(ending)]

    def entities(self):
        latest = {topic: text for topic, text in self.messages if topic.endswith("/config")}
        return {entity["name"]: entity for entity in map(json.loads, filter(None, latest.values()))}


class HomeAssistant:
    """As its MQTT integration: a will, no session, and `online` once it has subscribed."""

    def __init__(self, broker, retain=False):
        self._broker, self._retain, self.events = broker, retain, []

    def start(self):
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        self._broker.visitors.append(client)
        client.will_set("homeassistant/status", "offline", retain=self._retain)
        client.on_message = lambda _c, _d, m: self.events.append(json.loads(m.payload))
        client.connect("127.0.0.1", self._broker.port)
        client.subscribe([("voxlatch/+/alarm", 0), ("voxlatch/+/try", 0)])
        client.publish("homeassistant/status", "online", retain=self._retain)
        client.loop_start()
        until(lambda: self._broker.on("/status")[-1:] == ["online"])

    def hang(self):
        self._client.on_message = None

    def stop(self):
        self._client.loop_stop()
        self._client.socket().close()  # with no farewell, so that the broker publishes the will
        until(lambda: self._broker.on("/status")[-1:] == ["offline"])
        time.sleep(0.3)  # for the service to hear it too

    def has(self, *kinds):
        until(lambda: len(self.events) >= len(kinds), seconds=20)
        time.sleep(0.3)  # for any that should not come
        return tuple(event["event_type"] for event in self.events) == kinds


@pytest.fixture
def publish(site, broker, monkeypatch):
    """Logs events at a unit that is not plugged in, and waits until the broker has them."""
    monkeypatch.setattr(mqtt, "_DISCOVERED_S", 0)
    site.database.run(
        "INSERT INTO units (name, folded_name, hardware, kind, changed) VALUES (?1, ?1, ?1, ?1, 1)",
        "door",
    )

    def publish(*kinds):
        blank = {"date": 0, "boot": 1, "uptime": 1, "customer": 0, "score": None, "reason": ""}
        site.log.add(site.units.get("door"), [blank | {"event": k} for k in kinds], 1, 0)
        until(lambda: site.log.mark("MQTT") == site.log.newest())

    return publish


@contextmanager
def connected(site, broker, url=None):
    broker.messages.clear()
    with serve(site.folder, "127.0.0.1:0", mqtt=url or broker.url):
        until(lambda: "online" in broker.on("/availability"))
        yield


@pytest.fixture
def broker(program, tmp_path):
    broker = Broker(program("mosquitto"), tmp_path)
    broker.start()
    yield broker
    for client in broker.visitors:  # or they would go on calling, during later tests
        client.loop_stop()
    broker.stop()


def test_a_unit_is_a_device_with_its_state_and_tries_and_no_secret(rig, broker):
    rig.site.customers.enrol("Porter", None)
    rig.site.customers.set_duress("Porter", True)
    porter = rig.site.customers.get("Porter")
    with serving(rig, mqtt=broker.url) as served:
        until(lambda: broker.on("/state"))
        entities = broker.entities()
        assert {*entities} == {*"Lock Lockdown Tamper Try Alarm Door Forced Propped".split()}  # noqa: SIM905
        assert {entity["device"]["name"] for entity in entities.values()} == {"front"}
        assert len({entity["unique_id"] for entity in entities.values()}) == len(entities)
        assert "availability" not in entities["Alarm"] | entities["Try"]
        service, own = (place["topic"] for place in entities["Door"]["availability"])
        until(lambda: broker.on(service)[-1:] == broker.on(own)[-1:] == ["online"])

        for code in (porter.code, porter.duress_code, "0" * 10):
            rig.visit(code)
        rig.play("wait 10", "door open")
        until(lambda: broker.on("/alarm") and json.loads(broker.on("/state")[-1])["forced"])
        tries = map(json.loads, broker.on(entities["Try"]["state_topic"]))
        assert [(t["event_type"], t["name"], t["reason"]) for t in tries] == [
            ("accepted", "Porter", "code-only"),
            ("accepted", "Porter", "code-only"),
            ("refused", None, "unknown-code"),
        ]
        assert [json.loads(alarm)["event_type"] for alarm in broker.on("/alarm")] == ["forced"]
        everything = str(broker.messages).lower()
        assert not any(s in everything for s in (porter.code, porter.duress_code, "duress"))

        served.site.config.set({"mqtt_duress": "on"})
        served.synced()
        rig.visit(porter.duress_code)
        until(lambda: broker.on("/duress"))
        assert broker.entities()["Duress"]["enabled_by_default"] is False
        rig.play("unplug")
        until(lambda: broker.on(own)[-1] == "offline")
    until(lambda: broker.on(service)[-1] == "offline")

    served.site.units.retire(served.front)
    with serve(served.site.folder, "127.0.0.1:0", mqtt=broker.url):
        until(lambda: not broker.entities())


def test_opening_is_off_until_turned_on_and_never_obeys_a_retained_message(rig, broker, caplog):
    def refusals():
        return caplog.text.count("MQTT did not open")

    with pytest.raises(VoxlatchError, match="one unit at a time"):
        rig.site.config.set({"mqtt_open": "on"})
    with serving(rig, mqtt=broker.url) as served:
        topic = f"voxlatch/{served.front.hardware}/open"
        until(lambda: broker.on("/state"))
        broker.client.publish(topic, "OPEN")
        until(lambda: refusals() == 1)
        served.site.config.set({"mqtt_open": "on"}, served.front)
        button = until(lambda: broker.entities().get("Open"))
        broker.client.publish(topic, "")
        broker.client.publish(topic, "OPEN", retain=True)
        until(lambda: refusals() == 3)
    broker.messages.clear()
    with serving(rig, mqtt=broker.url) as served:  # the broker still has that message
        until(lambda: broker.on("/state"))
        assert served.relay_moves() == []
        broker.client.publish(button["command_topic"], button["payload_press"])
        until(lambda: served.logged("open"))
        served.rig.play("wait 1")
        assert [event.reason for event in served.logged("open")] == ["MQTT"]


def test_events_outlast_the_broker_and_the_service(rig, broker):
    with serving(rig, mqtt=broker.url) as served:
        until(lambda: broker.on("/state"))
        broker.stop()
        rig.play("wait 2", "door open", "door close")
        until(lambda: served.logged("forced") and served.service.outlets["MQTT"])
        broker.messages.clear()
        broker.start()
        until(lambda: broker.entities() and broker.on("/state"))
        broker.client.publish("homeassistant/status", "online")
        until(lambda: broker.on("/alarm"), seconds=10)
        until(lambda: served.site.log.mark("MQTT") == served.site.log.newest())
    rig.play("tamper open")
    with serving(rig, mqtt=broker.url):
        until(lambda: len(broker.on("/alarm")) == 2)
    assert [json.loads(a)["event_type"] for a in broker.on("/alarm")] == ["forced", "tamper"]


def test_home_assistant_gets_what_it_missed_and_no_more(site, broker, publish, monkeypatch):
    monkeypatch.setattr(home_assistant, "_NOTICED_S", 0)
    home = HomeAssistant(broker)
    home.start()
    with connected(site, broker):
        publish("tamper", "accepted")
        assert home.has("tamper", "accepted")
        home.stop()
        publish("refused", "forced")
        until(lambda: len(broker.on("/alarm")) == 2)  # other subscribers do not wait
        home.start()
        assert home.has("tamper", "accepted", "refused", "forced")
        home.stop()
        home.start()
        publish("propped")
        assert home.has("tamper", "accepted", "refused", "forced", "propped")


def test_an_alarm_is_repeated_if_the_broker_was_slow_to_miss_home_assistant(site, broker, publish):
    home = HomeAssistant(broker)
    with connected(site, broker):
        home.start()
        publish("accepted")
        assert home.has("accepted")
        home.hang()
        publish("forced")
        home.stop()
        home.start()
        assert home.has("accepted", "forced")


@pytest.mark.parametrize("back_first", [False, True])
def test_what_home_assistant_missed_outlasts_the_service(site, broker, publish, back_first):
    home = HomeAssistant(broker)
    with connected(site, broker):
        home.start()
        home.stop()
        publish("refused", "forced")
    if back_first:
        home.start()
    with connected(site, broker):
        if not back_first:
            until(lambda: broker.on("/alarm"))
            home.start()
        assert home.has("refused", "forced")


@pytest.mark.parametrize(("retain", "missed"), [(False, ["forced"]), (True, ["refused", "forced"])])
def test_home_assistant_may_have_left_before_the_service_began(
    site, broker, publish, monkeypatch, retain, missed
):
    monkeypatch.setattr(home_assistant, "_NOTICED_S", 0)
    home = HomeAssistant(broker, retain)
    home.start()
    home.stop()
    with connected(site, broker):
        publish("refused", "forced")
        home.start()
        assert home.has(*missed)


@pytest.mark.parametrize("written", ["12#a/b?c@d:[e] é", "12%23a%2Fb%3Fc%40d:[e]%20%C3%A9"])
def test_a_brokers_password_may_hold_any_character(site, broker, program, tmp_path, written):
    broker.stop()
    passwords = tmp_path / "passwords"
    command = [program("mosquitto_passwd"), "-c", "-b", passwords, "door", "12#a/b?c@d:[e] é"]
    subprocess.run(command, check=True)
    with broker.settings.open("a") as settings:
        print(f"user {getpass.getuser()}\npassword_file {passwords}", file=settings)
    broker.start()
    with connected(site, broker, broker.url.replace("//", f"//door:{written}@")):
        pass


def test_a_broker_that_refuses_is_told_without_the_password(rig, broker):
    broker.stop()
    broker.settings.write_text(broker.settings.read_text().replace("true", "false"))
    broker.start()
    with serving(rig, mqtt=broker.url.replace("//", "//door:secret@")) as served:
        trouble = until(lambda: served.service.outlets["MQTT"])
    assert "Not authorized" in trouble and "secret" not in trouble


def test_a_broker_over_tls_must_be_trusted(rig, broker, tls, monkeypatch):
    broker.stop()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with broker.settings.open("a") as settings:
        print(f"user {getpass.getuser()}\nlistener {port} 127.0.0.1", file=settings)
        print(f"certfile {tls['certificate']}\nkeyfile {tls['key']}", file=settings)
    broker.start()
    with serving(rig, mqtt=f"mqtts://localhost:{port}") as served:
        until(lambda: "certificate" in served.service.outlets["MQTT"])
        assert not broker.messages
        monkeypatch.setenv("SSL_CERT_FILE", str(tls["certificate"]))
        until(lambda: broker.on("/state"))


@contextmanager
def webhook(*statuses):
    """Gives its URL and what is posted to it. It answers with those statuses, and then 204."""
    posts, answers = [], iter(statuses)

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(next(answers, 204))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{receiver.server_port}/alarm", posts
        receiver.shutdown()


def test_a_webhook_gets_each_alarm_in_order_until_it_takes_it(rig):
    rig.site.customers.enrol("Porter", None)
    rig.site.customers.set_duress("Porter", True)
    with webhook(500, 302) as (url, posts), serving(rig, webhook=url):
        rig.visit(rig.site.customers.get("Porter").duress_code, "tamper open")
        until(lambda: len(posts) == 4)
    assert [(p["event"], p["unit"], p["name"]) for p in posts] == [
        *[("duress", "front", "Porter")] * 3,
        ("tamper", "front", None),
    ]
    assert posts[0] == posts[2]


def test_a_webhook_is_told_who_is_on_a_transferred_call(tmp_path):
    with rig_of(tmp_path, "line") as line, webhook() as (url, posts):
        code = line.enrol("Porter").code
        line.site.config.set({"action": "transfer", "transfer_to": "201"})
        with serving(line, webhook=url) as served:
            line.visit(code, line.genuine)
            [post] = until(lambda: posts)
            [call] = served.logged("call")
    assert (post["event"], post["name"], post["call"]) == ("transfer", "Porter", call.call)


def test_a_call_that_is_put_through_goes_out_with_its_id_and_its_person(site, broker):
    caller, line = site.customers.enrol("Porter", None)[0], site.units.register("02", "line")
    entry = {"date": 1, "boot": 1, "uptime": 1, "score": None, "reason": ""}
    with connected(site, broker):
        for event, customer in (("call", 0), ("accepted", caller.id), ("transfer", caller.id)):
            site.log.add(line, [entry | {"event": event, "customer": customer}], 1, 0)
        until(lambda: broker.on("/call"))
    [sent], first = map(json.loads, broker.on("/call")), site.log.newest() - 2
    assert (sent["event_type"], sent["name"], sent["call"]) == ("transfer", "Porter", first)
