"""A change of method is never shown as a change of performance. All figures are synthetic."""

import json
import random
from dataclasses import replace

import pytest

from mitigauge_agent.switches.registry import offered_settings
from mitigauge_core.protocol import Measurement, TrialMethod
from tests.service.scripted_agent import ScriptedAgent
from tests.support.in_process import InProcessService
from tests.support.views import part, settled, texts, view

PINNED = TrialMethod(sliced=True, pinned=True, lengths={"seconds": 1})
LINE = "The settings took turns in slices on fixed CPUs for pgbench (1 s a trial)."
CHANGE = "method long blocks → slices on fixed CPUs at 3.3% of full length"
OFFERED = [replace(each, unavailable=None) for each in offered_settings()]
NOISE = random.Random(1)


def measure(agent, method, level, cost=0.9, first=None):
    """Makes a run in which ssbd has `cost` times the throughput of as-is. `first` is its first round's method."""
    workloads = [{"name": "pgbench", "params": {"mode": "read-only"}}]
    agent.poll(settings=OFFERED)
    run_id = agent.start_run(workloads=workloads, settings=["as-is", "ssbd"], baseline="as-is", rounds=2)
    job = agent.poll(settings=OFFERED)
    for trial in job["trials"]:
        tps = level * (1 if trial["setting"] == "as-is" else cost) * NOISE.uniform(0.998, 1.002)
        used = first if first and trial["round"] == job["trials"][0]["round"] else method
        agent.report(job, trial, Measurement("tps", "1/s", "higher", [tps]), method=used).raise_for_status()
    agent.end(job).raise_for_status()
    return run_id


def history(agent):
    settled(agent.service)
    return view(agent.service, "history", machine=agent.name)


@pytest.fixture(scope="module")
def changed(own_service):
    """Gives a machine and its runs: seven in blocks, and then five that halve the throughput and double the cost."""
    agent = ScriptedAgent(own_service)
    return agent, [measure(agent, *each) for each in [(None, 1000)] * 7 + [(PINNED, 500, 0.8)] * 5]


def test_history_marks_a_change_of_method_and_raises_no_shift(changed):
    page = history(changed[0])
    assert part(page, "Lasting shifts")["rows"] == []
    assert [each[1] for each in texts(part(page, "Kernel"))] == [CHANGE]
    assert "T method of the trials" in json.dumps(part(page, "Absolute values"))
    assert page["answer"]["headline"].startswith("5 runs of the newest method so far")
    assert "different methods cannot be compared" in page["notices"][0]


def test_a_real_shift_is_found_while_two_methods_alternate(own_service):
    agent, runs = ScriptedAgent(own_service), []
    for number in range(12):
        # The run chooses these lengths itself, so they vary.
        shortened = TrialMethod(lengths={"seconds": 4 + number % 3})
        runs.append(measure(agent, shortened, 1000, 0.9 if number < 7 else 0.8, first=TrialMethod()))
        if number % 2:
            measure(agent, PINNED, 500, 0.95)
    (shift,) = part(history(agent), "Lasting shifts")["rows"]
    assert shift["entries"][-1]["link"] == f"/compare?a={runs[6]}&b={runs[7]}"
    (comparison,) = own_service.api.get(f"/runs/{runs[0]}/comparisons").json()["comparisons"]
    assert "differing_conditions" not in comparison["caveats"]
    line = own_service.api.get(f"/runs/{runs[0]}").json()["method"]
    assert line == "The settings ran in long blocks for pgbench (4 to 30 s a trial)."


def test_two_runs_of_different_methods_get_no_verdict(own_service, changed):
    _, runs = changed
    page = view(own_service, "compare", a=runs[0], b=runs[-1])
    assert not page["answer"]["complete"]
    assert "pgbench was measured by different methods" in page["answer"]["headline"]
    assert CHANGE in [each[1] for each in texts(part(page, "Differences"))]
    assert not [each for each in page["parts"] if each["title"].startswith("B against A")]
    assert part(view(own_service, "compare", a=runs[-2], b=runs[-1]), "B against A")


def test_a_pinned_throughput_is_not_taken_for_capacity(own_service, changed):
    agent, runs = changed
    settled(own_service)
    for run, is_pinned in ((runs[0], False), (runs[-1], True)):
        absolute = view(own_service, "oltp", machine=agent.name, run=run, values="absolute")
        assert ("not the machine’s capacity" in " ".join(absolute["notices"])) == is_pinned
        assert ("fixed CPUs" in json.dumps(view(own_service, "capacity", run=run))) == is_pinned


def test_instances_of_different_methods_are_not_pooled(own_service):
    older, newer = ScriptedAgent(own_service), ScriptedAgent(own_service)
    measure(older, None, 1000)
    measure(newer, PINNED, 500)
    own_service.api.put("/aliases", json={"kind": "machine", "name": older.name, "same_as": newer.name})
    settled(own_service)
    page = view(own_service, "oltp", machine=newer.name, run="all", values="absolute")
    assert sorted(each["value"] for each in page["parts"][0]["rows"]) == pytest.approx([450, 500], rel=0.01)


def test_the_method_is_shown_wherever_a_run_is(own_service, changed):
    api, run = own_service.api, changed[1][-1]
    stored = {"sliced": True, "pinned": True, "lengths": {"seconds": 1}}
    assert api.get(f"/runs/{run}/trials").json()[0]["executions"][0]["method"] == stored
    assert api.get(f"/runs/{run}/export?format=json").json()["results"][0]["method"] == stored
    assert LINE in api.get(f"/runs/{run}/export?format=html").text
    assert LINE in own_service.cli("show", run).stdout
    secret = api.post("/shares", json={"run_id": run}).raise_for_status().json()["url"].rpartition("/")[2]
    assert LINE in api.get(f"/shared/{secret}").raise_for_status().json()["view"]["notes"]


def test_the_method_travels_with_the_archive(own_service, changed, stores, tmp_path):
    own_service.cli("export", changed[1][-1], "-o", tmp_path / "run.zip")
    with InProcessService(stores) as other:
        run = json.loads(other.cli("import", tmp_path / "run.zip", "--json").stdout)["run_id"]
        assert other.api.get(f"/runs/{run}").json()["method"] == LINE
