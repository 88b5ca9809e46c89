"""Replays each released agent, since one may be in a job when the service is upgraded. recording.py adds one."""

import json
import re

import pytest

from mitigauge_core import __version__
from mitigauge_core.protocol import PROTOCOL_VERSION
from tests.service.recording import MACHINE, RECORDINGS, outcome_of

# The service makes these up anew.
_MADE_UP = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|token-\d+")
# Its configuration, its host and its estimates: only their types are promised.
_FREE = ("poll_seconds", "service_boot_id", "round_seconds", "trial_seconds", "boot_seconds")


def agree(then, now, names, where, strict_jobs, strict=False):
    """An agent ignores a field that it does not know in a reply, but refuses a job that has one."""
    if isinstance(then, dict):
        assert isinstance(now, dict), where
        assert then.keys() == now.keys() if strict else then.keys() <= now.keys(), where
        for key, value in then.items():
            if key in _FREE:
                assert type(now[key]) is type(value) or {type(now[key]), type(value)} == {int, float}, f"{where}.{key}"
            else:
                agree(value, now[key], names, f"{where}.{key}", strict_jobs, strict or (strict_jobs and key == "job"))
    elif isinstance(then, list):
        assert len(then) == len(now), where
        for index, pair in enumerate(zip(then, now, strict=True)):
            agree(*pair, names, f"{where}[{index}]", strict_jobs, strict)
    elif isinstance(then, str) and _MADE_UP.fullmatch(then):
        assert names.setdefault(then, now) == now, where
    else:
        assert then == now, where


def test_this_version_is_recorded():
    assert (RECORDINGS / f"{__version__}.jsonl").exists(), "Run `python -m tests.service.recording`."


@pytest.mark.parametrize("recording", sorted(RECORDINGS.glob("*.jsonl")), ids=lambda path: path.stem)
def test_a_released_agent_delivers_the_jobs_that_it_has(recording, api):
    """An agent of an older protocol gets no job, so it gets each as if before the upgrade: by polling as this one."""

    def send(sent, **changes):
        headers = {"Authorization": f"Bearer {sent['token']}"} if sent["token"] else {}
        body = sent["body"] | changes if changes else sent["body"]
        return api.request(sent["method"], sent["route"], json=body, headers=headers)

    names, poll = {}, None
    *exchanges, outcomes = recording.read_text().splitlines()
    for number, line in enumerate(exchanges, 1):
        sent = json.loads(_MADE_UP.sub(lambda found: names.get(found[0], found[0]), line))
        then, where = json.loads(line)["reply"], f"line {number}, {sent['route']}: reply"
        poll = sent if sent["route"] == "/agent/poll" else poll
        is_older = poll is not None and poll["body"]["protocol"] != PROTOCOL_VERSION
        if is_older and sent["route"] == "/runs":
            send(poll, protocol=PROTOCOL_VERSION).raise_for_status()
        if is_older and sent is poll:
            assert send(poll).json().get("job") is None, where
            reply = send(poll, protocol=PROTOCOL_VERSION)
            assert send(poll).status_code == 409, where  # so the service knows its version when it reports
            if then["job"]:
                then["job"]["protocol"] = PROTOCOL_VERSION
        else:
            reply = send(sent)
        assert reply.status_code == sent["status"], f"{where} {reply.text}"
        agree(then, reply.json() if reply.content else None, names, where, strict_jobs=not is_older)

    expected = json.loads(outcomes)
    assert {run_id: outcome_of(api, names[run_id]) for run_id in expected} == expected
    assert MACHINE not in api.get("/alarms").text


@pytest.mark.parametrize("now", [{"job": {"seed": 1, "novelty": None}}, {"job": {"seed": 2}}, {"job": None}, {}])
def test_the_replay_notices_a_job_that_an_agent_of_the_same_protocol_would_not_take(now):
    agree({"job": {"seed": 1}}, {"job": {"seed": 1}, "novelty": None}, {}, "reply", strict_jobs=True)
    with pytest.raises(AssertionError):
        agree({"job": {"seed": 1}}, now, {}, "reply", strict_jobs=True)
