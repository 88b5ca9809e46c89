"""`mitigauge run --wait --max-cost`."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mitigauge.base.errors import UserError
from mitigauge.cli.options.cost_limit import LimitOptions
from mitigauge.insight.answers.findings import findings_of
from mitigauge.insight.answers.limit import judge
from mitigauge.stats.model import Observation
from mitigauge_core.protocol import Setting
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.ticking import command
from tests.support.waiting import wait_until

STEADY = (0.999, 1.001, 1.0, 0.998, 1.002)


def rounds(setting, values, **fields):
    series = Observation("db1", "pgbench", {}, "tps", "1/s", "higher", setting=setting)
    return [replace(series, round=number, samples=[value], **fields) for number, value in enumerate(values, 1)]


def tally(observations, baseline="off", limit=0.05):
    found = findings_of(observations, baseline)
    judged = judge(found.answer, found.comparisons, limit)
    return {name for name in ("exceeded", "undecided", "within") if getattr(judged, name)}


@pytest.mark.parametrize("baseline", ["off", "default"])
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([90 * each for each in STEADY], "exceeded"),
        ([97 * each for each in STEADY], "within"),
        ([110 * each for each in STEADY], "within"),
        ([90, 97, 92, 96, 91], "undecided"),
    ],
)
def test_only_a_proven_cost_exceeds_whichever_side_is_the_baseline(baseline, values, expected):
    assert tally([*rounds("off", [100] * 5), *rounds("default", values)], baseline) == {expected}


@pytest.mark.parametrize(
    ("baseline", "setting", "fields"),
    [("off", "default", {"in_force": "same"}), ("as-is", "as-is-again", {})],
)
def test_what_is_only_noise_is_not_judged(baseline, setting, fields):
    slower = rounds(setting, [80 * each for each in STEADY], **fields)
    assert tally([*rounds(baseline, [100] * 5, **fields), *slower], baseline) == set()


def test_a_secondary_metric_is_not_judged_beside_a_primary_one():
    latency = {"metric": "latency", "primary": False}
    slower = [*rounds("off", [100] * 5, **latency), *rounds("default", [80 * each for each in STEADY], **latency)]
    assert tally([*rounds("off", [100] * 5), *rounds("default", [100 * each for each in STEADY]), *slower]) == {
        "within"
    }


def test_a_single_trial_proves_nothing():
    [off], [default] = rounds("off", [0]), rounds("default", [0])
    sides = [replace(side, samples=[level * each for each in STEADY]) for side, level in ((off, 100), (default, 80))]
    assert tally(sides) == {"undecided"}


@pytest.mark.parametrize("text", ["5", "-1%", "100%", "nan", "five", ""])
def test_a_limit_that_is_unclear_is_refused(text):
    with pytest.raises(UserError, match="such as 5%"):
        LimitOptions(text).limit()


@pytest.mark.parametrize(("limit", "status"), [("5%", 3), ("0.25", 0)])
def test_the_exit_status_tells_a_pipeline(ticking_processes, limit, status):
    service, agent = ticking_processes, ScriptedAgent(ticking_processes)
    offered = [Setting("as-is"), Setting("ssbd", factors={"ssbd": "on"})]
    agent.poll(settings=offered)
    # The more protected side is the baseline here, so the ratio is above 1.
    run = ("--machine", agent.name, "--workload", "tpch", "--setting", "ssbd", "--setting", "as-is", "--rounds", "3")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(service.cli, "run", *run, "--wait", "--json", "--max-cost", limit, timeout=120)
        job = wait_until(lambda: agent.poll(settings=offered) or waiting.done(), pause=0.5)
        assert job is not True, waiting.result().stderr
        for trial in job["trials"]:
            # Or the two sides would be observed to be the same.
            agent.state = replace(agent.state, smt=trial["setting"] == "as-is")
            milliseconds = (12.5 if trial["setting"] == "ssbd" else 10.0) + trial["round"] / 100
            agent.report(job, trial, timing(milliseconds)).raise_for_status()
        agent.end(job).raise_for_status()
    done = waiting.result()
    assert done.returncode == status, done.stderr
    assert len(json.loads(done.stdout)["max_cost"]["exceeded"]) == (status == 3)
    assert ("ssbd costs 20% (19% to 2" in done.stderr) == (status == 3)


@pytest.mark.parametrize(("flags", "message"), [((), "needs --wait"), (("--wait", "--rounds", "1"), "2 rounds")])
def test_a_limit_that_could_never_be_judged_starts_no_run(service, agent, flags, message):
    with pytest.raises(UserError, match=message):
        command(service, "run", "--machine", agent.name, "--workload", "tpch", "--max-cost", "5%", *flags)
    assert agent.poll() is None
