"""The smallest run that goes through every part: plan, agent, compiler, upload and statistics."""

from tests.support.service import Service


def complete_a_short_run(service: Service, machine: str) -> None:
    plan = {"workloads": [{"name": "syscall"}], "settings": ["as-is", "as-is-again"], "rounds": 2}
    started = service.api.post("/runs", json={"machines": [machine], **plan})
    assert started.status_code == 201, started.text
    run = service.wait_for_run(started.json()["id"], ["finished"])
    assert run["problems"] == []

    comparisons = service.api.get(f"/runs/{run['id']}/comparisons").raise_for_status().json()["comparisons"]
    assert {(each["machine"], each["workload"], each["setting"]) for each in comparisons} == {
        (machine, "syscall", "as-is-again")
    }
    assert all(0 < each["ci_low"] <= each["ratio"] <= each["ci_high"] for each in comparisons)
