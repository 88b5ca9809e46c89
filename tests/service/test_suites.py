"""Suites, and what the service says of tools and disk before a run."""

import json
from dataclasses import replace

import pytest

from mitigauge.control.suites.built_in import BUILT_IN
from mitigauge_core.protocol import CLASSES, Need
from mitigauge_core.workloads.needs import why_lacking
from tests.service.scripted_agent import offers


def estimated(api, agent, **fields):
    return api.post("/runs/estimate", json=agent.request(**{"workloads": [], "rounds": 1, **fields}))


def with_needs(**needs):
    return [replace(each, needs=needs.get(each.name, [])) for each in offers()]


def test_every_built_in_suite_can_be_planned(api, agent):
    agent.poll(workloads=with_needs())
    studies = ["postgresql", "freebsd", "eurolinux", "rails", "phoronix"]
    seconds = {name: estimated(api, agent, suite=name).raise_for_status().json()["seconds"] for name in BUILT_IN}
    for name in ["standard", *(f"{study}-2018" for study in studies)]:
        assert seconds[f"{name}-short"] < min(seconds[name] / 3, 600)


def test_standard_covers_each_class():
    classes = {each.name: each.category for each in offers()}
    for name in ("standard", "standard-short"):
        assert {classes[each.name] for each in BUILT_IN[name].workloads} == set(CLASSES) - {"other"}


def test_all_that_a_suite_lacks_is_one_command(api, agent):
    nginx, wrk = Need("nginx", False, "apt install nginx"), Need("wrk", False, "apt install wrk", {"generator": "wrk"})
    agent.poll(workloads=with_needs(nginx=[nginx, wrk], fio=[Need("fio", False, "apt install fio")]))
    assert estimated(api, agent, suite="standard").json()["detail"] == (
        f"The workloads nginx, fio are unavailable on {agent.name}. "
        "nginx and wrk and fio are not installed. Install them with `apt install nginx wrk fio`."
    )
    with_ab = estimated(api, agent, workloads=[{"name": "nginx", "params": {"generator": "ab"}}])
    assert with_ab.json()["detail"].endswith("nginx is not installed. Install it with `apt install nginx`.")


def test_one_workload_names_all_the_tools_that_it_lacks(api, agent):
    nginx, wrk = Need("nginx", False, "apt install nginx"), Need("wrk", False, "apt install wrk", {"generator": "wrk"})
    # As a real agent does, it gives the tools that every use needs as the reason.
    offer = next(each for each in with_needs(nginx=[nginx, wrk]) if each.name == "nginx")
    agent.poll(workloads=[replace(offer, unavailable=why_lacking([nginx]))])
    refusal = estimated(api, agent, workloads=[{"name": "nginx"}]).json()["detail"]
    assert refusal.endswith("nginx and wrk are not installed. Install them with `apt install nginx wrk`.")


@pytest.mark.parametrize(("size", "warned"), [("1GB", False), ("3GB", True)])
def test_a_plan_warns_of_too_little_disk(api, agent, size, warned):
    agent.poll(workloads=with_needs(), free_disk_bytes=2 * 10**9)
    plan = estimated(api, agent, workloads=[{"name": "sysbench-fileio", "params": {"total_size": size}}]).json()
    assert plan["machines"][0]["disk_bytes"] == int(size[0]) * 2**30
    assert ("disk" in [each["code"] for each in plan["warnings"]]) == warned


def test_a_saved_suite_is_run_and_outlived_by_its_runs(bare_service, api, agent):
    assert bare_service.cli("define-suite", "Nightly", "tpch:scale=0.5,query=1+6", "syscall").returncode == 0
    (saved,) = (each for each in json.loads(bare_service.cli("suites", "--json").stdout) if each["saved"])
    assert (saved["name"], [each["name"] for each in saved["workloads"]]) == ("nightly", ["tpch", "syscall"])
    assert "There is a suite called nightly already" in bare_service.cli("define-suite", "nightly", "syscall").stderr

    run_id = agent.start_run(suite="NIGHTLY", workloads=[])
    assert bare_service.cli("delete-suite", "nightly").returncode == 0
    tpch, syscall = agent.poll()["workloads"]
    assert (tpch["params"]["scale"], tpch["params"]["query"], syscall["name"]) == (0.5, "1+6", "syscall")
    again = api.get(f"/runs/{run_id}").json()["again"]
    assert api.post("/runs/estimate", json=again).is_success
    assert "Unknown suite" in estimated(api, agent, suite="nightly").json()["detail"]


@pytest.mark.parametrize(
    ("name", "workload", "told"),
    [
        ("quick", {"name": "syscall"}, "built-in"),
        ("a/b", {"name": "syscall"}, "letters, digits"),
        ("ours", {"name": "nothing"}, "No machine offers"),
        ("ours", {"name": "tpch", "params": {"scael": 1}}, "Did you mean scale"),
    ],
)
def test_a_faulty_suite_is_not_saved(api, agent, name, workload, told):
    assert told in api.post("/suites", json={"name": name, "workloads": [workload]}).json()["detail"]
    assert [each["name"] for each in api.get("/suites").json()] == list(BUILT_IN)


def test_a_built_in_suite_cannot_be_deleted(api):
    assert api.delete("/suites/quick").status_code == 404
