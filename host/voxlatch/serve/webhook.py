"""Posts each alarm to a URL, in order, until it is taken."""

from urllib.parse import unquote

import urllib3

from voxlatch_unit import VERSION

from ..errors import VoxlatchError
from ..site import Site
from .outlet import Outlet, message
from .service import Service

_LOOK_S = 0.25
_ANSWER_S = 10.0


class Webhook(Outlet):
    longest_wait_s = 60.0

    def __init__(self, service: Service, url: str) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host:
            raise VoxlatchError(
                "The webhook is no web address: give one as https://HOST/PATH, "
                "and write # / ? in a password as %23 %2F %3F."
            )
        self._url = parts._replace(auth=None).url
        self._headers = urllib3.make_headers(
            user_agent=f"Voxlatch/{VERSION}", basic_auth=parts.auth and unquote(parts.auth)
        )
        super().__init__(service, "The webhook")

    def deliver(self, site: Site) -> None:
        looked_at = None
        while not self.service.stopping.wait(_LOOK_S):
            if looked_at == (looked_at := site.log.newest()):
                continue
            for number, event in site.log.unread_alarms(self.name, -1, calls=True):
                self._post({"event": event.event} | message(number, event))
                site.log.mark_read(self.name, number)
                self.note_working()

    def _post(self, alarm: dict) -> None:
        try:
            with urllib3.PoolManager(retries=False, timeout=_ANSWER_S) as pool:
                status = pool.request("POST", self._url, json=alarm, headers=self._headers).status
        except urllib3.exceptions.HTTPError as error:  # its text may hold the URL, which is secret
            raise VoxlatchError(f"it cannot be reached ({type(error).__name__}).") from None
        if not 200 <= status < 300:
            raise VoxlatchError(f"it answers with status {status}.")
