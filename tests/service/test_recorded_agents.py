"""Agents never update themselves, so the service must go on serving every released one. recording.py adds one."""

import json
import re

import pytest

from mitigauge_core import __version__
from tests.service.recording import MACHINE, RECORDINGS, outcome_of

# The service makes these up anew.
_MADE_UP = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|token-\d+")
# Its configuration, its host and its estimates: only their types are promised.
_FREE = ("poll_seconds", "service_boot_id", "round_seconds", "trial_seconds", "boot_seconds")


def agree(then, now, names, where, strict=False):
    """An agent ignores a field that it does not know in a reply, but refuses a job that has one."""
    if isinstance(then, dict):
        assert isinstance(now, dict), where
        assert then.keys() == now.keys() if strict else then.keys() <= now.keys(), where
        for key, value in then.items():
            if key in _FREE:
                assert type(now[key]) is type(value) or {type(now[key]), type(value)} == {int, float}, f"{where}.{key}"
            else:
                agree(value, now[key], names, f"{where}.{key}", strict or key == "job")
    elif isinstance(then, list):
        assert len(then) == len(now), where
        for index, pair in enumerate(zip(then, now, strict=True)):
            agree(*pair, names, f"{where}[{index}]", strict)
    elif isinstance(then, str) and _MADE_UP.fullmatch(then):
        assert names.setdefault(then, now) == now, where
    else:
        assert then == now, where


def test_this_version_is_recorded():
    assert (RECORDINGS / f"{__version__}.jsonl").exists(), "Run `python -m tests.service.recording`."


@pytest.mark.parametrize("recording", sorted(RECORDINGS.glob("*.jsonl")), ids=lambda path: path.stem)
def test_a_released_agent_gets_the_answers_that_it_got_then(recording, api):
    names = {}
    *exchanges, outcomes = recording.read_text().splitlines()
    for number, line in enumerate(exchanges, 1):
        sent = json.loads(_MADE_UP.sub(lambda found: names.get(found[0], found[0]), line))
        headers = {"Authorization": f"Bearer {sent['token']}"} if sent["token"] else {}
        reply = api.request(sent["method"], sent["route"], json=sent["body"], headers=headers)
        where = f"line {number}, {sent['route']}: reply"
        assert reply.status_code == sent["status"], f"{where} {reply.text}"
        agree(json.loads(line)["reply"], reply.json() if reply.content else None, names, where)

    expected = json.loads(outcomes)
    assert {run_id: outcome_of(api, names[run_id]) for run_id in expected} == expected
    assert MACHINE not in api.get("/alarms").text


@pytest.mark.parametrize("now", [{"job": {"seed": 1, "novelty": None}}, {"job": {"seed": 2}}, {"job": None}, {}])
def test_the_replay_notices_a_job_that_an_old_agent_would_not_take(now):
    agree({"job": {"seed": 1}}, {"job": {"seed": 1}, "novelty": None}, {}, "reply")
    with pytest.raises(AssertionError):
        agree({"job": {"seed": 1}}, now, {}, "reply")
