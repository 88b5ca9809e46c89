"""Workloads through the real service and its agent."""

from dataclasses import asdict

from mitigauge_core.protocol import WorkloadRequest


def compared(service, name, settings=("as-is", "as-is-again"), rounds=2, **params):
    """The comparisons of a run of one workload, in which every execution and every result succeeded."""
    request = {"machines": ["local"], "workloads": [asdict(WorkloadRequest(name, params))]}
    created = service.api.post("/runs", json=request | {"settings": list(settings), "rounds": rounds})
    assert created.is_success, created.text
    run = service.wait_for_run(created.json()["id"], timeout=900)
    assert run["state"] == "finished", run
    for trial in service.api.get(f"/runs/{run['id']}/trials").raise_for_status().json():
        assert trial["status"] == "finished", trial
        assert [(each["status"], each["problem"]) for each in trial["executions"]] == [("finished", None)]
    comparisons = service.api.get(f"/runs/{run['id']}/comparisons").raise_for_status().json()["comparisons"]
    assert comparisons
    assert all(each["workload"] == name and each["ratio"] > 0 for each in comparisons)
    return comparisons
