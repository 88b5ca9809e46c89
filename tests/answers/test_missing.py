"""Whatever was asked for and has no comparison is named, on every surface."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

from mitigauge_core import protocol
from tests.service.scripted_agent import timing
from tests.service.scripted_haswell import SYSCALL, Haswell
from tests.support.receivers import webhook_receiver
from tests.support.ticking import unique
from tests.support.uploads import codes, comparisons, measured, message, shared, store, write_csv
from tests.support.views import settled, view
from tests.support.waiting import wait_until

NO_BOOT = "It did not boot within 10 minutes."


def alert_of(service, run_id):
    return next(each for each in service.api.get("/alerts").json() if each["path"] == f"/runs/{run_id}")


@pytest.fixture
def hook(service):
    with webhook_receiver() as receiver:
        body = {"name": unique("hook"), "url": receiver.url, "events": ["run-finished", "run-failed"]}
        added = service.api.post("/alert-destinations", json=body).raise_for_status().json()
        yield receiver
        service.api.delete(f"/alert-destinations/{added['id']}").raise_for_status()


def test_a_setting_that_does_not_boot_fails_the_gate_and_is_no_success(service, agent, hook):
    machine = Haswell(agent)
    run = ("--machine", agent.name, "--workload", "syscall", "--setting", "off", "--setting", "default")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(service.cli, "run", *run, "--wait", "--json", "--max-cost", "5%")
        job = wait_until(lambda: machine.poll() or waiting.done(), pause=0.3)
        for trial in job["trials"]:
            if trial["setting"] == "off":
                agent.fail(job, trial, NO_BOOT)
            else:
                agent.report(job, trial, timing(10 + trial["round"] / 100)).raise_for_status()
        agent.end(job).raise_for_status()
    done = waiting.result()
    run_id, answer = (json.loads(done.stdout)[key] for key in ("run_id", "answer"))
    assert (done.returncode, answer["complete"], answer["headline"]) == (4, False, "Incomplete: off was not measured.")
    assert NO_BOOT in message(answer, "unmeasured_setting")
    assert NO_BOOT in done.stderr

    sent = wait_until(lambda: hook.about(agent.name))[0]
    assert (sent["type"], sent["title"].endswith("(incomplete)"), NO_BOOT in sent["message"]) == ("warning", True, True)
    advice = service.api.get(f"/runs/{run_id}/advice", params={"use": "trusted"}).json()
    assert (advice["recommended"], advice["answer"]["complete"], "Keep" in advice["headline"]) == (None, False, False)
    settled(service)
    assert service.api.get("/runs", params={"id_prefix": run_id}).json()[0]["complete"] is False
    # A reason may quote an agent, a file's path or a person, which a link shows only on request.
    assert NO_BOOT not in json.dumps(shared(service, run_id))
    assert NO_BOOT not in json.dumps(shared(service, run_id, raw_output=True)["answer"])
    assert shared(service, run_id, raw_output=True, states=True)["answer"] == answer


def test_a_complete_run_is_a_success(service, agent, hook):
    run_id = agent.start_run()
    agent.do(agent.poll())
    sent = wait_until(lambda: hook.about(agent.name))[0]
    assert sent["type"] == "success"
    assert sent["message"].startswith(comparisons(service, run_id)["answer"]["headline"])


def test_a_void_factor_is_named_and_the_search_is_not_settled(service, agent):
    machine = Haswell(agent)
    run_id = machine.start()
    while job := machine.poll():
        void = [each for each in job["trials"] if "no-pti" in each["setting"]]
        machine.measure(job | {"trials": [each for each in job["trials"] if each not in void]})
        for trial in void:
            agent.fail(job, trial, "The setting is not in force: PTI should be off, and is on.", "void")
        agent.end(job).raise_for_status()
    answer = comparisons(service, run_id)["answer"]
    assert answer["headline"].startswith("Incomplete: pti could not be measured")
    assert "costs the most" not in answer["headline"]
    for name in ("run", "attribution"):
        assert view(service, name, run=run_id)["answer"] == answer
    conclusion = service.api.get(f"/runs/{run_id}").json()["jobs"][-1]["conclusion"]
    assert conclusion.startswith("pti could not be measured")

    trial = next(each for each in service.api.get(f"/runs/{run_id}/trials").json() if each["status"] == "void")
    assert {"name": "PTI", "texts": ["off", "on"], "differs": True} in trial["expected"]


def queries(machine, lacking=()):
    return [
        each
        for query in range(1, 23)
        for each in measured(
            {"off": 1, "default": 1},
            seed=query,
            noise=0.001,
            machine=machine,
            workload="tpch",
            metric="time",
            unit="s",
            params={"query": query},
        )
        if not (query in lacking and each["setting"] == "default")
    ]


def test_queries_with_no_result_on_one_side_are_named_everywhere(service, tmp_path):
    machine = unique("m")
    run_id = store(service, queries(machine, lacking=(4, 9, 17)))
    settled(service)
    missing = "tpch (query=4, query=9 and query=17) has no result under default."
    path = write_csv(tmp_path / "tpch.csv", queries(machine, lacking=(4, 9, 17)))
    answers = [
        comparisons(service, run_id)["answer"],
        shared(service, run_id)["answer"],
        json.loads(service.cli("compare", path, "--baseline", "off", "--json").stdout)["answer"],
        *(view(service, "olap", machine=machine, run=run)["answer"] for run in (run_id, "*")),
    ]
    assert {(each["headline"], each["complete"], message(each, "missing_cases")) for each in answers} == {
        (f"Incomplete: {missing}", False, missing)
    }
    assert "No cost" not in json.dumps(answers)
    assert not view(service, "overview")["answer"]["complete"]
    assert [
        each[-3:]
        for each in service.api.get("/metrics").text.splitlines()
        if "cost_complete{" in each and machine in each
    ] == ["0.0"] * 19
    assert (
        comparisons(service, store(service, queries(machine)))["answer"]["headline"] == "No cost beyond 1% was found."
    )


def test_a_query_that_fails_under_every_setting_is_named(service, agent):
    run_id, job = agent.start_run(), agent.poll()
    for trial in job["trials"]:
        good = timing(10 + trial["round"] / 100, params={"query": 1})
        late = timing(params={"query": 2}, status="timed-out", problem="Query 2 took over 60 s.")
        agent.report(job, trial, good, late).raise_for_status()
    agent.end(job).raise_for_status()
    answer = comparisons(service, run_id)["answer"]
    assert message(answer, "missing_cases") == "tpch (query=2) has no result under any setting. Query 2 took over 60 s."


def test_a_machine_with_only_the_baseline_leaves_the_answer_incomplete(service):
    results = measured({"off": 100, "on": 100}, machine="whole") + measured({"off": 100}, machine="half")
    answer = comparisons(service, store(service, results))["answer"]
    assert message(answer, "missing_cases") == "pgbench has no result under on (on half)."


def test_a_setting_that_does_not_apply_to_a_workload_leaves_no_gap(service, agent):
    run_id = agent.start_run(workloads=[{"name": "tpch"}, *SYSCALL], settings=["as-is", "retpoline-build"])
    job = agent.poll()
    for trial in job["trials"]:
        executions = [
            protocol.Execution(each, "finished", 1.0, [timing(10 + trial["round"])]) for each in trial["workloads"]
        ]
        report = protocol.TrialReport(trial["id"], 1, "finished", 0, 1, "boot", agent.facts, agent.state, executions)
        agent.http.post(f"/agent/jobs/{job['id']}/trials", json=asdict(report)).raise_for_status()
    agent.end(job).raise_for_status()
    found = comparisons(service, run_id)
    assert ([each["workload"] for each in found["comparisons"]], found["answer"]["complete"]) == (["syscall"], True)


def test_capacity_names_a_workload_that_stalled(service):
    machine = unique("m")
    results = measured({"off": 100, "default": 95}, machine=machine)
    run_id = store(service, results + measured({"off": 100, "default": 0}, machine=machine, workload="redis"))
    question = {"setting": "default", "baseline": "off", "machines": 40, "utilisation": 0.6}
    answers = [
        service.api.get(f"/runs/{run_id}/capacity", params=question).json()["answer"],
        view(service, "capacity", run=run_id, to="default", **{"from": "off"})["answer"],
    ]
    for answer in answers:
        assert answer["headline"] == "Incomplete: redis stalled under default, where every sample is zero."
    assert service.api.get(f"/runs/{run_id}/capacity", params=question | {"mix": "pgbench=1"}).json()["answer"][
        "complete"
    ]


def test_a_run_that_its_budget_ends_says_how_many_rounds_ran(service, agent):
    machine = Haswell(agent)
    request = agent.request(workloads=SYSCALL, settings=["default", "no-pti"], rounds=100, budget_seconds=3 * 3600)
    (planned,) = service.api.post("/runs/estimate", json=request).json()["machines"]
    assert 10 < planned["trials"] < 3 * 3600 / 240
    assert planned["reboots"] - planned["proof_reboots"] == 2 * 100 + 1
    run_id = service.api.post("/runs", json=request).json()["id"]
    job = machine.poll()
    machine.measure(job | {"trials": job["trials"][:34]})
    assert comparisons(service, run_id)["answer"]["headline"].startswith("Incomplete: The run is not over.")
    agent.end(job, problem="The time budget ran out.").raise_for_status()

    run, answer = service.api.get(f"/runs/{run_id}").json(), comparisons(service, run_id)["answer"]
    assert (run["rounds"], run["again"]["rounds"], answer["complete"]) == (17, 100, True)
    assert message(answer, "time_budget") == "The time budget ended the run after 17 of 100 rounds."
    assert "17 rounds" in view(service, "run", run=run_id)["subtitle"]


def test_a_cancelled_run_never_passes_the_gate(service, agent):
    machine = Haswell(agent)
    run_id = agent.start_run(workloads=SYSCALL, settings=["default", "no-spectre-v1"], rounds=10)
    job = machine.poll()
    machine.measure(job | {"trials": job["trials"][:12]})
    service.api.post(f"/runs/{run_id}/cancel").raise_for_status()
    agent.end(job, "cancelled").raise_for_status()
    shown = service.cli("show", run_id, "--max-cost", "5%")
    assert shown.returncode == 4
    assert "Incomplete: The run was cancelled after 12 of 20 trials." in shown.stdout


def test_where_every_trial_fails_the_alert_gives_the_reason(service, agent):
    run_id, job = agent.start_run(), agent.poll()
    for trial in job["trials"]:
        agent.fail(job, trial, "The work folder is full.")
    agent.end(job).raise_for_status()
    alert = alert_of(service, run_id)
    assert (alert["event"], codes(alert["answer"])) == ("run-failed", ["unmeasured_setting"])
    assert "The work folder is full." in alert["body"]


def test_trials_say_how_they_differed_from_the_baseline(service, agent):
    machine = Haswell(agent)
    run_id = agent.start_run(workloads=SYSCALL, settings=["default", "no-pti"], rounds=2)
    machine.do_all()
    trials = service.api.get(f"/runs/{run_id}/trials").json()
    assert {each["setting"]: each["differences"] for each in trials} == {
        "default": [],
        "no-pti": ["PTI off", "meltdown vulnerable"],
    }
    turned = service.api.get(f"/runs/{run_id}/trials", params={"baseline": "no-pti"}).json()
    assert ["PTI on", "meltdown mitigated"] in [each["differences"] for each in turned]


def test_a_run_that_fails_after_its_last_trial_is_incomplete(service, agent):
    run_id, job = agent.start_run(), agent.poll()
    for trial in job["trials"]:
        agent.report(job, trial, timing(10 + trial["round"] / 100)).raise_for_status()
    agent.end(job, "failed").raise_for_status()
    assert comparisons(service, run_id)["answer"]["headline"] == "Incomplete: The run failed after its last trial."


@pytest.mark.parametrize("layout", [(), ("--layout", "{setting}.*")])
def test_a_log_that_holds_only_a_crash_is_a_missing_setting(service, tmp_path, layout):
    machine = unique("m")
    for name, level in (("off", 1000 + len(layout)), ("nopti", 1005 + len(layout))):
        rows = (f"{number},tps,{level + number}\n" for number in range(1, 6))
        (tmp_path / f"{name}.csv").write_text("round,unit,value\n" + "".join(rows))
    (tmp_path / "off.txt").write_text("Some notes.\n")
    options = (tmp_path, "--baseline", "off", "--machine", machine, "--json", *layout)
    assert service.cli("compare", *options, "--max-cost", "5%").returncode == 0

    (tmp_path / "default.log").write_text("Segmentation fault\n")
    compared = service.cli("compare", *options, "--max-cost", "5%")
    answer = json.loads(compared.stdout)["answer"]
    assert (compared.returncode, "default.log" in message(answer, "lost_files")) == (4, True)
    assert codes(json.loads(service.cli("import", *options).stdout)["answer"]) == codes(answer)


@pytest.mark.parametrize(
    ("name", "is_link", "status"),
    [
        ("candidate", True, 4),
        ("default.tar.gz", False, 4),
        ("candidate/run.csv.gz", False, 4),
        ("plots.tar.gz", False, 0),
        ("off/old.csv.gz", False, 0),
    ],
)
def test_a_setting_behind_a_link_or_in_an_archive_is_missing(service, tmp_path, name, is_link, status):
    logs = tmp_path / "logs"
    for setting in ("off", "nopti"):
        (logs / setting).mkdir(parents=True)
        rows = (f"{number},tps,{1000 + len(setting) + len(name) + number}\n" for number in range(1, 6))
        (logs / setting / "run.csv").write_text("round,unit,value\n" + "".join(rows))
    (logs / "latest").symlink_to("off")
    (logs / name).parent.mkdir(exist_ok=True)
    if is_link:
        (logs / name).symlink_to(tmp_path)
    else:
        (logs / name).write_bytes(gzip.compress(b"value\n1\n"))

    options = (logs, "--baseline", "off", "--machine", unique("m"), "--json", "--layout", "{setting}/*.csv")
    compared = service.cli("compare", *options, "--max-cost", "5%")
    answer = json.loads(compared.stdout)["answer"]
    assert (compared.returncode, "lost_files" in codes(answer)) == (status, status == 4)
    if status:
        assert name in message(answer, "lost_files")
        assert codes(json.loads(service.cli("import", *options).stdout)["answer"]) == codes(answer)


def test_a_runs_json_reads_back_with_its_gaps_and_its_stricter_tests(service, agent, tmp_path):
    def read_back(change):
        document = service.api.get(f"/runs/{run_id}/export", params={"format": "json"}).json()
        document["run"] |= change
        (tmp_path / "run.json").write_text(json.dumps(document))
        return json.loads(service.cli("compare", tmp_path / "run.json", "--baseline", "as-is", "--json").stdout)

    run_id = agent.start_run(workloads=SYSCALL, settings=["as-is", "as-is-again", "retpoline-build"])
    job = agent.poll()
    for trial in (each for each in job["trials"] if each["setting"] != "retpoline-build"):
        agent.report(job, trial, timing(10 + trial["round"] * len(trial["setting"]) / 100))
    agent.end(job).raise_for_status()
    fixed, staged = read_back({}), read_back({"stopping": "until"})
    assert "retpoline-build was not measured" in message(fixed["answer"], "unmeasured_setting")
    assert fixed["answer"]["headline"].startswith("Incomplete: ")
    assert staged["comparisons"][0]["ci_low"] < fixed["comparisons"][0]["ci_low"]
