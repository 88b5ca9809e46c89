"""The command line, the service, the agent and the real tools, together."""

import json
import signal

import psutil
import pytest

from tests.support.jobs import is_gone, wait_for_descendant
from tests.support.waiting import wait_until

TWICE = ("--setting", "as-is", "--setting", "as-is-again")


@pytest.fixture
def service(serve_processes):
    return serve_processes


def start(service, *arguments):
    started = service.cli("run", *arguments, "--json")
    assert started.returncode == 0, started.stderr
    return json.loads(started.stdout)["run_id"]


def wait_for_trials(service, run_id, count):
    wait_until(lambda: service.api.get(f"/runs/{run_id}").json()["progress"]["trials_done"] >= count, 240)


def local_agent(service):
    return wait_for_descendant(service.process.pid, "mitigauge_agent run")


def test_a_run_compares_pgbench_and_22_queries_and_finds_retpolines_slower(service):
    result = service.cli(
        *("run", "--machine", "local", "--workload", "pgbench:scale=1,seconds=1,warmup=0"),
        *("--workload", "tpch:scale=0.01,samples=1", "--workload", "indirect-call"),
        *(*TWICE, "--setting", "retpoline-build", "--rounds", "4", "--wait", "--json"),
    )
    assert result.returncode == 0, result.stderr
    assert "trials" in result.stderr
    document = json.loads(result.stdout)
    assert (document["state"], document["problems"]) == ("finished", [])
    again, retpoline = (
        [each for each in document["comparisons"] if each["setting"] == name and each["primary"]]
        for name in ("as-is-again", "retpoline-build")
    )
    assert [each["metric"] for each in again if each["workload"] == "pgbench"] == ["tps"]
    assert [each["params"]["query"] for each in again if each["workload"] == "tpch"] == list(range(1, 23))
    assert all(each["verified"] and each["ci_low"] <= each["ratio"] <= each["ci_high"] for each in again)
    assert [(each["workload"], each["verdict"]) for each in retpoline] == [("indirect-call", "slower")] * 2
    assert {each["workload"] for each in document["not_applicable"]} == {"pgbench", "tpch"}
    (job,) = service.api.get(f"/runs/{document['run_id']}").json()["jobs"]
    assert (job["restored"], job["state_unchanged"]) == (True, True)
    assert "thunks on" in " ".join(service.cli("show", document["run_id"]).stdout.split())


def test_a_real_agent_goes_through_the_stages_of_a_run(service):
    tiny = ("--workload", "indirect-call:samples=2,milliseconds=5")
    screened = service.cli("run", *tiny, "--find-costs", "--setting", "retpoline-build", "--wait", "--json")
    assert screened.returncode == 0, screened.stderr
    costliest = min(
        (each["effects"][0] for each in json.loads(screened.stdout)["attributions"]), key=lambda each: each["ratio"]
    )
    assert (costliest["factors"], costliest["verdict"]) == (["retpoline-build"], "slower")

    run = service.wait_for_run(start(service, *tiny, *TWICE, "--until", "0.1%", "--rounds", "5"))
    assert (run["state"], run["rounds"], run["progress"]["trials_done"]) == ("finished", 5, 10)
    assert [job["restored"] for job in run["jobs"]] == [True, True]


def test_the_idle_agent_holds_under_30_mb_after_a_job(service):
    service.wait_for_run(start(service, "--workload", "tpch:scale=0.01,samples=1", *TWICE, "--rounds", "1"))
    polls = set()

    def has_started_afresh_and_polled():
        polls.update(each["last_seen_at"] for each in service.api.get("/machines").json() if each["name"] == "local")
        return len(polls) > 3

    wait_until(has_started_afresh_and_polled)
    assert 20e6 < local_agent(service).memory_info().rss < 30e6


def test_cancel_in_a_long_query_ends_every_descendant_and_keeps_finished_trials(service):
    run_id = start(service, "--workload", "tpch:scale=0.01,query=1,samples=30", *TWICE, "--rounds", "50")
    wait_for_trials(service, run_id, 1)
    agent = local_agent(service)

    def hold_a_query():
        """A stopped backend stands for a query that takes hours and heeds no request to end."""
        backend = wait_for_descendant(agent.pid, "[local] SELECT")
        try:
            backend.suspend()
            return backend if "SELECT" in " ".join(backend.cmdline()) else backend.resume()
        except psutil.NoSuchProcess:
            return None

    backend = wait_until(hold_a_query)
    descendants = agent.children(recursive=True)
    assert backend in descendants
    assert service.cli("cancel", run_id).returncode == 0
    run = service.wait_for_run(run_id, ["cancelled"])
    assert all(map(is_gone, descendants))
    assert run["jobs"][0]["restored"]
    kept = service.api.get(f"/runs/{run_id}/results").json()
    assert 1 <= len(kept) == run["progress"]["trials_done"] < 100


@pytest.mark.parametrize(("method", "attempts"), [(["--no-interleave"], [1, 1, 1, 2]), ([], [1, 1, 2, 2])])
def test_the_trials_in_which_the_agent_dies_are_repeated_and_stored_once(service, method, attempts):
    chosen = "indirect-call:case=one-target,milliseconds=200"
    run_id = start(service, "--workload", chosen, *TWICE, "--rounds", "2", *method)
    wait_for_trials(service, run_id, 1)
    agent = local_agent(service)
    wait_for_descendant(agent.pid, "./indirect-call")
    agent.send_signal(signal.SIGKILL)
    service.wait_for_run(run_id, ["finished"])
    assert sorted(each["attempt"] for each in service.api.get(f"/runs/{run_id}/trials").json()) == attempts
    assert [len(each["samples"]) for each in service.api.get(f"/runs/{run_id}/results").json()] == [5] * 4


def test_an_unknown_name_is_one_line_with_the_near_match(service):
    result = service.cli("run", "--workload", "pgbnch", *TWICE, "--wait", "--json")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "Did you mean pgbench?" in result.stderr


def test_the_catalogues_are_lists_of_names(service):
    workloads, settings = (
        json.loads(service.cli(*command, "--json").stdout)
        for command in (["workloads"], ["settings", "--machine", "local"])
    )
    assert [each["name"] for each in workloads] == [
        *("pgbench", "tpch", "nginx", "apache", "rails", "redis", "build", "file-tree", "fio", "sysbench-fileio"),
        *("syscall", "os-primitives", "working-set", "hackbench", "indirect-call", "sysbench-cpu", "sysbench-memory"),
        *("gimp", "pts"),
    ]
    without_reboot = ["as-is", "as-is-again", "ssbd", "stibp", "retpoline-build"]
    assert [each["name"] for each in settings[:7]] == [*without_reboot, "default", "off"]
    assert all(each["unavailable"] for each in settings[5:])
