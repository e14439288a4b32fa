"""Publishes each unit's state and events to an MQTT broker, and opens those that allow it."""

import json
import logging
import time
from concurrent.futures import Future
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.subscribeoptions import SubscribeOptions

from .. import orders
from ..errors import VoxlatchError
from ..site import Site, UnitRecord
from ..site.log import ALARMS, PUT_THROUGH, Event
from . import discovery
from .discovery import topic_of
from .home_assistant import HomeAssistant
from .outlet import Outlet, message
from .service import Service

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_LOOK_S = 0.1
_KEEP_ALIVE_S = 15
_BATCH = 200
_PUBLIC_ALARMS = [alarm for alarm in ALARMS if alarm != "duress"]
_STATUS = f"{discovery.PREFIX}/status"
# A broker that has been away has no subscribers at first, and Home Assistant tries every 10 s.
_SUBSCRIBERS_RETURN_S = 12.0
_DISCOVERED_S = 2.0  # by when Home Assistant has subscribed for a new entity

log = logging.getLogger(__name__)


class Mqtt(Outlet):
    longest_wait_s = 4.0

    def __init__(self, service: Service, url: str) -> None:
        # A password may hold any character, so it is taken out before the address is parsed.
        scheme, _, rest = url.partition("://")
        login, _, place = rest.rpartition("@")
        self._user, _, self._password = map(unquote, login.partition(":"))
        try:
            self._url = urlsplit(f"{scheme}://{place}")
            self._port = self._url.port or _PORTS[self._url.scheme]
            if self._url.scheme not in _PORTS or not self._url.hostname:
                raise ValueError
        except (KeyError, ValueError):
            raise VoxlatchError(
                "That is no broker's address: give one as mqtt://USER:PASSWORD@HOST:1883, or mqtts."
            ) from None
        super().__init__(service, "MQTT")

    def deliver(self, site: Site) -> None:
        self._site, self._node = site, f"voxlatch_{site.keys.site_id()}"
        self._retained: dict[str, str] = {}
        self._revision = b""
        self._refusal = ""
        self._statuses: list[bytes] = []  # Home Assistant's, yet to be dealt with
        availability = f"voxlatch/{self._node}/availability"
        returning = bool(self.service.outlets[self.name])
        self._client = client = self._new_client()
        client.will_set(availability, "offline", qos=1, retain=True)
        # With no session, the broker keeps no order to open for later.
        client.connect(self._url.hostname or "", self._port, _KEEP_ALIVE_S, clean_start=True)
        try:
            while not client.is_connected():
                self._turn()
            self._hold_until = time.monotonic() + _SUBSCRIBERS_RETURN_S * returning
            self._discovered_at = 0.0
            self._home = HomeAssistant(site.log, self.name)
            self._describe()
            self._subscribe()
            self._wait_for([client.publish(availability, "online", 1, retain=True)])
            self.note_working()
            while not self.service.stopping.is_set():
                self._describe()
                self._publish_states()
                self._follow_home_assistant()
                self._publish_events()
                self._turn()
            self._wait_for([client.publish(availability, "offline", 1, retain=True)])
        finally:
            client.disconnect()

    def _new_client(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, self._node, protocol=MQTTv5)
        if self._user:
            client.username_pw_set(self._user, self._password)
        if self._url.scheme == "mqtts":
            client.tls_set()
        client.on_connect = client.on_publish = self._note_refusal
        client.on_message = lambda _client, _data, received: self._take(received)
        return client

    def _note_refusal(self, _client: Client, _data: Any, _what: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            self._refusal = f"the broker refuses ({reason})."

    def _subscribe(self) -> None:
        # Unless asked, a broker clears the retain flag of a message that it passes on at once.
        unretained = SubscribeOptions(
            retainAsPublished=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND
        )
        own = f"{discovery.PREFIX}/+/{self._node}/+/config"
        self._client.subscribe(
            [
                ("voxlatch/+/open", unretained),
                (_STATUS, SubscribeOptions(qos=1)),
                (own, SubscribeOptions(noLocal=True)),
            ]
        )

    def _turn(self) -> None:
        if self._client.loop(_LOOK_S) or self._refusal:
            raise VoxlatchError(self._refusal or "the broker went away.")

    def _wait_for(self, sent: list[MQTTMessageInfo]) -> None:
        while not all(info.rc == 0 and info.is_published() for info in sent):
            self._turn()

    def _retain(self, payloads: dict[str, str]) -> None:
        """Publish those that have changed. An empty one takes its topic away."""
        for topic, payload in payloads.items():
            if self._retained.get(topic) != payload:
                self._client.publish(topic, payload, qos=1, retain=True)
                self._retained[topic] = payload
                if topic.startswith(f"{discovery.PREFIX}/event/"):
                    self._discovered_at = time.monotonic() + _DISCOVERED_S

    def _describe(self) -> None:
        site = self._site
        if self._revision == (revision := site.database.revision()[1]):
            return
        self._revision = revision
        self._units = {unit.name: (unit, site.config.values(unit)) for unit in site.units.all()}
        wanted = {
            topic: json.dumps(entity)
            for unit, settings in self._units.values()
            for topic, entity in discovery.configurations(
                self._node, unit, settings, _PUBLIC_ALARMS
            ).items()
        }
        kept = tuple(f"{topic_of(unit)}/" for unit, _ in self._units.values())
        self._retain({t: "" for t in self._retained if not t.startswith(kept)} | wanted)

    def _publish_states(self) -> None:
        for unit, _ in self._units.values():
            status, base = self.service.status(unit), topic_of(unit)
            if status.link == "online":
                state = {key: getattr(status, key) for key in ("door_open", "unlocked", "lockdown")}
                state |= {name: name in status.alarms for name in ("forced", "propped", "tamper")}
                self._retain({f"{base}/state": json.dumps({"unit": unit.name} | state)})
            if status.link != "lent":
                self._retain({f"{base}/availability": status.link})

    def _follow_home_assistant(self) -> None:
        while self._statuses:
            status = self._statuses.pop(0)
            if status == b"offline":
                self._home.note_offline()
            elif status == b"online":
                self._home.note_online()
                self._hold_until = 0
        self._home.pass_time()

    def _publish_events(self) -> None:
        """Even while Home Assistant is away, since it may not be the only subscriber."""
        unread = self._site.log.unread(self.name, _BATCH)
        if not unread:
            return
        self._describe()  # a unit may be newer, or newly named
        if time.monotonic() < max(self._hold_until, self._discovered_at):
            return
        sent = []
        for number, event in unread:
            if (topic := self._topic_for(event)) and self._home.wants(number, event):
                payload = json.dumps({"event_type": event.event} | message(number, event))
                sent.append(self._client.publish(topic, payload, qos=1))
        self._wait_for(sent)
        self._site.log.mark_read(self.name, unread[-1][0])
        self._home.note_sent(unread[-1][0])

    def _topic_for(self, event: Event) -> str | None:
        if event.unit not in self._units:  # retired
            return None
        unit, settings = self._units[event.unit]
        leaves = dict.fromkeys(discovery.TRIES, "try") | dict.fromkeys(_PUBLIC_ALARMS, "alarm")
        leaves |= dict.fromkeys(PUT_THROUGH, "call")
        if settings["mqtt_duress"]:
            leaves["duress"] = "duress"
        return f"{topic_of(unit)}/{leaves[event.event]}" if event.event in leaves else None

    def _take(self, received: MQTTMessage) -> None:
        if received.topic == _STATUS:
            if not (received.retain and received.payload == b"online"):  # which may be long stale
                self._statuses.append(bytes(received.payload))
        elif received.topic.endswith("/config"):
            if received.payload and received.topic not in self._retained:  # from an earlier run
                self._retain({received.topic: ""})
        elif unit := self._site.units.with_hardware(received.topic.split("/")[1]):
            self._open(unit, received)

    def _open(self, unit: UnitRecord, received: MQTTMessage) -> None:
        def tell_if_failed(done: Future[None]) -> None:
            if trouble := "it was busy." if done.cancelled() else done.exception():
                log.warning("MQTT did not open %s: %s", unit.name, trouble)

        try:
            if received.retain or received.payload != discovery.OPEN.encode():
                raise VoxlatchError(f"the message must be {discovery.OPEN}, and not retained.")
            if not self._site.config.values(unit)["mqtt_open"]:
                raise VoxlatchError("its mqtt_open is off.")
            done = self.service.send(unit, lambda _, link: orders.open_door(link, "MQTT"))
            done.add_done_callback(tell_if_failed)
        except VoxlatchError as error:
            log.warning("MQTT did not open %s: %s", unit.name, error)
