import queue
import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from tests.conftest import sampled
from voxlatch.enrolling import recording
from voxlatch.link import connect
from voxlatch.sim.signals import tone
from voxlatch.site import Site

REASONS = {"drop": "loop", "reversal": "loop", "busy": "busy-tone"}


def hook(events):
    return [event["off"] for event in events.of("hook")]


def test_by_default_an_accepted_call_does_nothing(line):
    line.configure(action="")
    events = line.visit(line.code, line.genuine)
    assert events.prompts == ["enter-code", "speak", "accepted"]
    assert hook(events) == [True, False] and not events.of("relay") and not events.of("dial")


def test_an_accepted_call_is_transferred_by_hook_flash(line):
    line.configure(action="transfer", transfer_to="*72 01", flash_ms=300)
    events = line.visit(line.code, line.genuine)
    assert hook(events) == [True, False, True, False]
    assert events.of("hook")[2]["ms"] - events.of("hook")[1]["ms"] == pytest.approx(300, abs=20)
    assert events.of("dial")[0]["digits"] == "*7201"
    assert not line.visit(line.code, *[line.impostor] * 3).of("dial")


def test_a_reversal_is_no_ring_and_rings_are_counted(line):
    assert not line.play("reversal", "wait 2", "reversal", "wait 2").of("hook")
    line.configure(rings=3)
    assert not line.play("ring 2", "wait 10", "ring 2", "wait 10").of("hook")
    assert hook(line.play("ring 3", "hang-up")) == [True, False]


@pytest.mark.parametrize("form", sampled(["drop", "reversal", "busy", "silence"], 2))
def test_a_hang_up_is_noticed_at_every_step(line, form):
    calls = {
        "first prompt": ["ring", "wait 1"],
        "code": ["ring", f"tones {line.code[:3]}"],
        "second prompt": [*line.enter(line.code), "wait 0.5"],
        "phrase": [*line.enter(line.code), f"after 3 hang-up {form}", line.genuine],
        "between tries": [*line.enter(line.code), line.impostor],
    }
    for step, lines in calls.items():
        events = line.play(*lines, *([] if step == "phrase" else [f"hang-up {form}"]), "wait 1")
        assert hook(events) == [True, False] and not events.of("relay"), step
        assert events.of("hook")[1]["ms"] - events.of("hook")[0]["ms"] < 25_000, step
        assert REASONS.get(form, "silence") in [reason for _, reason in line.log()], step
        assert line.admits(line.code), step


@pytest.mark.parametrize("form", ["drop", "reversal"])
def test_a_hang_up_is_noticed_whichever_way_round_the_line_is_wired(line, form):
    for _ in range(2):
        line.visit(line.code, f"hang-up {form}")
        assert line.log()[-1] == ("hang-up", "loop")
        if form == "drop":
            line.play("reversal")


@pytest.mark.parametrize(("hz", "on", "off"), [(460, 360, 360), (400, 750, 750), (425, 250, 750)])
def test_a_busy_tone_is_never_scored_as_a_phrase(line, hz, on, off, tmp_path):
    soundfile.write(tmp_path / "busy.wav", np.tile(tone([hz], on, off), 10), 8000)
    events = line.visit(line.code, f"say {tmp_path / 'busy.wav'}")
    assert events.prompts == ["enter-code", "speak"] and not events.decisions
    assert {reason for _, reason in line.log()} == {"", "busy-tone"}


def test_a_caller_who_leaves_during_the_verdict_moves_nothing(line):
    usual = line.visit(line.code, line.genuine)
    verdict = (usual.of("decision")[0]["ms"] - usual.of("hook")[0]["ms"]) / 1000
    hang_up = f"after {verdict + 0.4} hang-up"
    events = line.play("ring", hang_up, f"tones {line.code}#", line.genuine)
    assert events.decisions == [True] and not events.of("relay")


def test_a_call_is_cut_off_at_its_limit(line):
    line.configure(call_seconds=30)
    events = line.play("ring", *["tones 1", "wait 6"] * 6)
    off, on = events.of("hook")
    assert on["ms"] - off["ms"] == pytest.approx(30_500, abs=200)
    assert ("hang-up", "too-long") in line.log()


def test_the_echo_of_a_prompt_is_not_taken_for_the_caller(line):
    line.play("echo 6")
    assert line.visit(line.code, line.genuine).decisions == [True]
    line.log()
    line.visit(line.code)
    assert ("refused", "silence") in line.log()


def test_star_begins_the_code_again(line):
    assert line.visit(f"12*{line.code}", line.genuine).decisions == [True]


def test_a_code_with_no_hash_is_asked_for_again(line):
    events = line.play("ring", f"tones {line.code}", "wait 13", f"tones {line.code}#", line.genuine)
    assert events.prompts == ["enter-code", "enter-code", "speak", "accepted"]


def test_zero_reaches_the_operator_from_the_challenge_too_and_the_number_may_pause(line):
    line.configure(operator="9,020")
    line.log()
    events = line.play(*line.enter(line.code), "wait 3", "tones 0")
    assert events.prompts == ["enter-code", "speak", "hold"]
    outside, number = events.of("dial")
    assert (outside["digits"], number["digits"]) == ("9", "020")
    assert number["ms"] - outside["ms"] == pytest.approx(2600, abs=150)
    assert line.log() == [("call", ""), ("refused", "operator"), ("operator", "asked")]


def test_a_caller_who_only_talks_reaches_the_operator_and_a_dead_call_does_not(line):
    line.configure(operator="0")
    line.play("echo 6")
    assert not line.play("ring").of("dial") and line.log()[-1] == ("hang-up", "silence")
    assert line.play("ring", line.genuine).of("dial") and line.log()[-1] == ("operator", "silence")


def test_each_call_has_an_id_and_a_transfer_its_person(line):
    line.configure(action="transfer", transfer_to="201")
    mark = line.site.log.newest()
    for _ in range(2):
        line.visit(line.code, line.genuine)
    line.log()
    events = line.site.log.events(after=mark)
    assert [(e.event, e.name) for e in events[:3]] == [
        ("call", None),
        ("accepted", "customer"),
        ("transfer", "customer"),
    ]
    assert [event.call for event in events] == [mark + 1] * 3 + [mark + 4] * 3


def test_only_the_caller_with_the_one_time_code_is_enrolled(line):
    told = queue.Queue()

    def wait_for_the_caller():
        with (
            Site(line.site.folder) as site,
            connect(site, line.sim.port) as unit,
            recording.speaker(unit, told.put),
        ):
            return unit.description["kind"]

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait_for_the_caller)
        [code] = re.findall(r"\d{8}", told.get(timeout=60))
        assert line.admits(line.code) and not waiting.done()  # a customer, who rang first
        while not waiting.done():  # the unit is reserved again within a moment
            time.sleep(0.3)
            line.visit(code)
        assert waiting.result() == "line"
    assert ("invited", "enrolment") in line.log()
