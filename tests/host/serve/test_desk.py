"""Enrolling at the desk, without a browser. test_microphone.py has the whole of it."""

import base64
import json

import numpy as np

from tests.host.serve.conftest import PASSWORD, Visitor, until
from tests.voices import pcm, tone
from voxlatch import audio


def test_it_needs_consent_plays_the_sites_prompts_and_is_for_one_browser(
    site, running, owner, tmp_path
):
    audio.write(tmp_path / "speak.wav", pcm(tone(0.3, 440)))
    site.config.set({"prompt.speak": tmp_path / "speak.wav"})
    site.accounts.set("Other", "manager", PASSWORD)
    page, other = f"/people/{site.customers.add('Starter').id}/desk", Visitor(running.address)
    other.sign_in("Other")

    def heard(visitor, **fields):
        return json.loads(visitor.post(page, do="sound", seen=0, **fields).raw)

    refused = owner.post(page, do="begin")
    assert refused.status == 422 and "consent" in refused.text and heard(owner) == {"busy": False}
    assert owner.post(page, do="begin", consent="yes").status == 204
    turn = until(lambda: heard(owner).get("turn"))
    [played] = [news["samples"] for news in heard(owner)["news"] if news["event"] == "sound"]
    spectrum = np.abs(np.fft.rfft(np.frombuffer(base64.b64decode(played), "<i2"), 8000))
    assert abs(spectrum.argmax() - 440) < 3 and turn["say"] == "your phrase"
    assert heard(other) == {"busy": False} and other.post(page, do="stop").status == 404
    for data, rate in (b"odd", 48000), (bytes(2_000_002), 48000), (bytes(2), 7):
        fields = {"do": "sound", "turn": turn["number"], "rate": rate, "speaker": "a tab"}
        sent = owner.request(
            "POST", page, fields=fields | {"csrf": owner.csrf, "sound": ("s", data)}
        )
        assert sent.status == 422

    owner.post(page, do="stop")
    until(lambda: "It was stopped." in owner.get(page).text)
    assert not site.customers.get("Starter").enrolled and not site.units.all()
