"""Runs with random holes, directions, units and failures get the same answer on every surface."""

import html
import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

from mitigauge.cli.main import app
from mitigauge_core import protocol
from tests.service.scripted_haswell import SYSCALL, Haswell, state_under
from tests.support.ticking import unique
from tests.support.uploads import codes, comparisons, measured, shared, store, write_csv
from tests.support.views import settled, view

NAMES = [
    ("off", "default"),
    ("default", "nopti", "off"),
    ("before", "after"),
    ("unpatched", "patched", "tuned"),
    ("kernel=6.1", "kernel=6.12"),
    ("as-is", "as-is-again", "ssbd"),
]
SCALES = [("1/s", "higher"), ("ms", "lower"), ("MB/s", "higher"), ("cycles", "lower"), ("ms", "higher")]
REASSURING = re.compile(
    r"No cost|No difference|No factor|No lasting|Keep |is the setting to take|though it is the more"
)


def cli(service, *arguments):
    env = {"MITIGAUGE_URL": service.url, "MITIGAUGE_TOKEN": service.token}
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)


def random_upload(seed):
    """The results, their baseline, and whether any case lacks a comparison."""
    random, machine = np.random.default_rng(seed), unique("m")
    names, rounds = NAMES[random.integers(len(NAMES))], int(random.choice([1, 3, 6, 6]))
    results, has_hole = [], False
    for number in range(random.integers(2, 5)):
        unit, better = SCALES[random.choice(len(SCALES), p=[0.3, 0.3, 0.15, 0.15, 0.1])]
        levels = {name: 100 * random.choice([1, 1, 1, 0.8, 1.3]) for name in names}
        case = {
            "machine": machine,
            "workload": f"w{number % 2}",
            "params": {"size": number},
            "unit": unit,
            "better": better,
        }
        own = measured(levels, rounds, random.choice([0.001, 0.001, 0.05]), random.integers(2**31), **case)
        victim = names[random.integers(len(names))]
        # The first case stays whole, so that there is something to compare.
        fault = (
            random.choice(["none", "hole", "zeros", "unit", "stall", "lost"], p=[0.6, *[0.08] * 5])
            if number
            else "none"
        )
        for each in (each for each in own if each["setting"] == victim):
            each |= {"zeros": {"samples": [0.0]}, "unit": {"unit": "J"}}.get(fault, {})
            each["samples"] += [0.0] * (fault == "stall")
        dropped = {"hole": range(1, 9), "lost": [2]}.get(fault, ())
        results += [each for each in own if not (each["setting"] == victim and each["round"] in dropped)]
        has_hole |= fault in ("hole", "zeros", "unit")
    return results, names[random.integers(len(names))], has_hole


def in_report(page):
    section = re.search(r'<section class="answer".*?</section>', page, re.DOTALL)[0]
    return html.unescape(re.search(r"<h2>(.*?)</h2>", section)[1]), re.findall(r'data-caveat="(\w+)"', page)


def assert_one_answer(service, run_id):
    """Returns that answer."""
    answer = comparisons(service, run_id)["answer"]
    expected = (answer["headline"], codes(answer))
    documents = {
        "view": view(service, "run", run=run_id),
        "share link": shared(service, run_id, host_names=True),
        "show --json": json.loads(cli(service, "show", run_id, "--json").stdout),
        "export": service.api.get(f"/runs/{run_id}/export", params={"format": "json"}).json(),
    }
    for surface, document in documents.items():
        assert (document["answer"]["headline"], codes(document["answer"])) == expected, surface
        for part in ("complete", "figure", "trust"):
            assert document["answer"][part] == answer[part], surface
    if answer["figure"]:
        assert answer["figure"]["number"].removeprefix("under ") in answer["headline"]
    assert answer["complete"] or answer["trust"]["level"] == "weak"
    assert in_report(service.api.get("/views/run/report", params={"run": run_id}).text) == expected
    shown = cli(service, "show", run_id, "--max-cost", "50%")
    assert all(text in shown.stdout for text in (answer["headline"], *(each["message"] for each in answer["caveats"])))

    if not answer["complete"]:
        others = [view(service, name, run=run_id, use="trusted")["answer"] for name in ("advice", "attribution")]
        assert not any(each["complete"] for each in others)
        assert answer["headline"].startswith("Incomplete: ")
        assert not REASSURING.search(json.dumps([answer, *others]))
        assert shown.exit_code in (3, 4)
    return answer


@pytest.mark.parametrize("seed", range(40))
def test_an_upload(service, tmp_path, seed):
    results, baseline, has_hole = random_upload(seed)
    run_id = store(service, results, baseline)
    answer = assert_one_answer(service, run_id)
    assert answer["complete"] == (not has_hole)

    compared = cli(service, "compare", write_csv(tmp_path / "run.csv", results), "--baseline", baseline, "--json")
    assert json.loads(compared.stdout)["answer"] == answer
    settled(service)
    machine = f'machine="{results[0]["machine"]}"'
    gauges = [each for each in service.api.get("/metrics").text.splitlines() if machine in each]
    assert {each[-3:] for each in gauges if "cost_complete" in each} <= {f"{answer['complete']:.1f}"}
    assert {re.search(r'code="(\w+)"', each)[1] for each in gauges if "cost_caveat" in each} <= set(codes(answer))
    assert service.api.get("/runs", params={"id_prefix": run_id}).json()[0]["complete"] == answer["complete"]

    # A view of one workload is incomplete where that workload is.
    gaps = [each for each in comparisons(service, run_id)["run_caveats"] if each["code"] == "missing_cases"]
    for workload in {each["workload"] for each in gaps}:
        case = {"machine": results[0]["machine"], "workload": workload}
        others = [view(service, "workloads", **case, run=run)["answer"] for run in (run_id, "all")]
        others += [view(service, "history", **case)["answer"], view(service, "overview")["answer"]]
        assert not REASSURING.search(json.dumps(others))


@pytest.mark.parametrize("seed", range(12))
def test_a_measured_run(service, agent, seed):
    random, machine = np.random.default_rng(seed), Haswell(agent)
    arguments = {"default": {}, "no-pti": {"pti": "off"}, "no-mds": {"mds": "off"}}
    run_id = agent.start_run(workloads=SYSCALL, settings=random.permutation(list(arguments)).tolist(), rounds=3)
    job = machine.poll()
    failing = {name: random.choice([0, 0, 0, 0.4, 1]) for name in arguments}
    reported, good = job["trials"][: random.choice([9, 9, 9, 5])], set()
    for trial in reported:
        name = trial["setting"]
        agent.state = state_under(arguments[name])
        if random.random() < failing[name]:
            agent.fail(job, trial, "It did not boot.", str(random.choice(["failed", "void"])))
            continue
        time = (1 + 0.1 * (name == "default")) * np.exp(random.normal(0, 0.01))
        agent.report(job, trial, protocol.Measurement("time", "ms", "lower", [time])).raise_for_status()
        good.add(name)
    agent.state = state_under({})
    agent.end(job, "finished" if len(reported) == 9 else "failed").raise_for_status()

    answer = assert_one_answer(service, run_id)
    assert answer["complete"] == (len(good) == 3 and len(reported) == 9)
    alert = next(each for each in service.api.get("/alerts").json() if each["path"] == f"/runs/{run_id}")
    assert (alert["answer"], alert["body"].startswith(answer["headline"])) == (answer, True)
