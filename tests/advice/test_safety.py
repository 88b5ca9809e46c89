"""Advice that people can follow without harm. The figures are synthetic, and the states edited captures."""

import json
from dataclasses import replace

import pytest

from tests.advice.states import server
from tests.service.scripted_agent import ScriptedAgent
from tests.support.ticking import unique
from tests.support.uploads import codes, measured, message, states_of, store
from tests.support.views import chosen, follow, settled, view

DEFAULT, OFF, NOSMT = (server(f"haswell--{name}") for name in ("default", "mitigations-off", "nosmt"))
BOTH = {"default": DEFAULT, "off": OFF}
# With SMT on, Haswell's default does not cover untrusted users.
WITHOUT_SMT = {"default": server("haswell--default", smt=False), "off": server("haswell--mitigations-off", smt=False)}
GAIN, SAME = {"default": 100, "off": 130}, {"default": 100, "off": 100}


@pytest.fixture
def service(bare_service):
    return bare_service


def upload(service, states, *workloads, machine=None, **options):
    """Each workload is its levels and its fields."""
    machine = machine or unique("m")
    results = [each for levels, fields in workloads for each in measured(levels, machine=machine, **fields, **options)]
    return store(service, results, next(iter(states)), states=states_of(machine, states))


def advice(service, run_id, use="trusted", **query):
    return service.api.get(f"/runs/{run_id}/advice", params={"use": use, **query}).raise_for_status().json()


@pytest.mark.parametrize("fastest", [0, 5, 11])
def test_no_kernel_is_ever_advised(service, fastest):
    states = {f"kernel=6.1.0-{50 + number}": replace(DEFAULT, kernel=f"6.1.0-{50 + number}") for number in range(12)}
    levels = {name: 120 if number == fastest else 100 for number, name in enumerate(states)}
    found = advice(service, upload(service, states, (levels, {}), rounds=2))
    assert (found["recommended"], found["steps"], found["headline"]) == (
        None,
        [],
        "No setting can be recommended from this run.",
    )


def test_settings_crossed_with_kernels_are_weighed_on_the_newest(service):
    states = {
        f"{name}+kernel={kernel}": replace(state, kernel=kernel)
        for kernel in ("6.1", "6.12")
        for name, state in BOTH.items()
    }
    run_id = upload(service, states, (dict(zip(states, (120, 150, 100, 110), strict=True)), {}))
    assert advice(service, run_id)["recommended"] == "off+kernel=6.12"


def test_microbenchmarks_only_explain(service):
    workloads = [(SAME, {"workload": name}) for name in ("pgbench", "nginx", "redis")]
    workloads += [({"default": 100, "off": 170}, {"workload": name}) for name in ("syscall", "os-primitives")]
    run_id = upload(service, BOTH, *workloads)
    found = advice(service, run_id)
    assert (found["recommended"], found["microbenchmarks"]) == ("default", ["syscall", "os-primitives"])
    assert any("70% faster" in each and "decide nothing" in each for each in found["reasons"])
    assert advice(service, run_id, workload="syscall")["recommended"] == "default"

    question = {"setting": "off", "machines": 400, "utilisation": 0.6}
    assert 399 <= service.api.get(f"/runs/{run_id}/capacity", params=question).json()["machines"]["value"] <= 401
    mixed = service.api.get(f"/runs/{run_id}/capacity", params=question | {"mix": "syscall=1"}).json()
    assert "microbenchmarks" in codes(mixed["answer"])


def test_settings_that_ran_under_different_kernels_give_no_advice_and_a_caveat_everywhere(service):
    workload = unique("w")
    states = {"default": replace(DEFAULT, kernel="5.4.0"), "off": replace(OFF, kernel="6.12.0")}
    run_id = upload(service, states, (GAIN, {"workload": workload}))
    assert [advice(service, run_id, use)["recommended"] for use in ("trusted", "users")] == [None, None]
    settled(service)
    cross = view(service, "cross-cpu", workload=workload)
    for document in (cross, *(view(service, name, run=run_id) for name in ("run", "advice", "capacity"))):
        assert "different_kernels" in codes(document["answer"])
    assert "different kernels" in cross["parts"][0]["rows"][0]["caveats"]


def test_a_metric_that_gets_worse_is_mentioned(service):
    p99 = {"metric": "p99", "unit": "ms", "primary": False}
    found = advice(service, upload(service, BOTH, ({"default": 100, "off": 106}, {}), ({"default": 5, "off": 15}, p99)))
    assert found["headline"].endswith("off is the setting to take. But pgbench p99 would get worse.")
    assert "pgbench p99 takes 3 times as long" in message(found["answer"], "gets_worse")


def test_every_workload_that_is_named_counts_in_any_order(service):
    levels = {"a": GAIN, "b": {"default": 100, "off": 70}, "c": GAIN}
    run_id = upload(service, BOTH, *((own, {"workload": name}) for name, own in levels.items()))
    first, second = (
        json.loads(
            service.cli("advise", run_id, "--use", "trusted", "--workload", one, "--workload", other, "--json").stdout
        )
        for one, other in ("ab", "ba")
    )
    assert first == second
    assert (first["workloads"], first["recommended"]) == (["a", "b"], "default")


def test_keeping_the_default_is_a_change_for_a_machine_that_runs_without_mitigations(service):
    agent = ScriptedAgent(service)
    agent.state = WITHOUT_SMT["off"]
    agent.poll()
    agent.http.close()
    found = advice(service, upload(service, WITHOUT_SMT, (GAIN, {}), machine=agent.name), "users")
    assert (found["recommended"], found["headline"]) == (
        "default",
        "Change to default, which is not what this machine runs now.",
    )
    assert "It now boots with `mitigations=off`." in found["reasons"]
    assert any("PTI on" in each for each in found["reasons"])

    as_found = upload(service, WITHOUT_SMT | {"as-is": WITHOUT_SMT["off"]}, (GAIN | {"as-is": 130}, {}))
    assert advice(service, as_found, "users")["headline"] == found["headline"]
    assert "present_state_unknown" in codes(
        advice(service, upload(service, WITHOUT_SMT, (GAIN, {})), "users")["answer"]
    )


def test_capacity_opens_on_the_advised_setting(service):
    run_id = upload(
        service, {"off": OFF, "default": DEFAULT, "nosmt": NOSMT}, ({"off": 135, "default": 100, "nosmt": 81}, {})
    )
    page = view(service, "advice", run=run_id, use="guests")
    link = next(each["link"] for each in page["links"] if each["text"] == "How many machines")
    capacity = follow(service, f"{link}&machines=40")
    assert chosen(capacity)["to"] == "nosmt"
    assert "takes 50 in place of 40" in capacity["answer"]["headline"]
    assert chosen(view(service, "capacity", run=run_id, use="trusted"))["to"] == "off"


def test_a_single_trial_justifies_no_risk(service):
    machine = unique("m")
    results = [each | {"round": None} for each in measured(GAIN, machine=machine)]
    assert advice(service, store(service, results, states=states_of(machine, BOTH)))["recommended"] == "default"


def test_of_the_settings_that_cover_a_weaker_one_must_be_shown_to_gain(service):
    states = {"default": DEFAULT, "nosmt": NOSMT, "nosmt+no-pti": server("haswell--pti-off", smt=False)}
    levels = {"default": 100, "nosmt": 80, "nosmt+no-pti": 88}
    clear, noisy = (
        advice(service, upload(service, states, (levels, {}), noise=noise), "guests") for noise in (0.002, 0.1)
    )
    assert (clear["recommended"], noisy["recommended"]) == ("nosmt+no-pti", "nosmt")


def test_a_tail_that_looks_much_worse_is_named_though_it_is_too_noisy_to_prove(service):
    machine = unique("m")
    tail = measured(SAME, machine=machine, metric="p99", unit="ms", primary=False)
    for each, factor in zip((each for each in tail if each["setting"] == "off"), (1, 8, 1, 5, 0.9), strict=True):
        each["samples"] = [each["samples"][0] * factor]
    run_id = store(service, measured(GAIN, machine=machine) + tail, "default", states=states_of(machine, BOTH))
    assert advice(service, run_id)["headline"].endswith("But pgbench p99 may get worse.")


@pytest.mark.parametrize("states", [{"default": OFF, "off": DEFAULT}, {"default": DEFAULT, "off": DEFAULT}])
def test_states_that_contradict_their_names_give_no_advice(service, states):
    found = advice(service, upload(service, states, (GAIN, {})))
    assert (found["recommended"], "state_mismatch" in codes(found["answer"])) == (None, True)


def test_a_gain_that_no_mitigation_explains_is_not_advised(service):
    states = {"default": DEFAULT, "tuned": replace(DEFAULT, cmdline=f"{DEFAULT.cmdline} idle=poll")}
    assert advice(service, upload(service, states, ({"default": 100, "tuned": 120}, {})))["recommended"] == "default"


def test_a_capacity_link_tells_nothing_of_what_the_machine_runs_now(service):
    agent = ScriptedAgent(service)
    agent.state = WITHOUT_SMT["off"]
    agent.poll()
    run_id = upload(service, WITHOUT_SMT, (GAIN, {}), machine=agent.name)
    assert "runs now" in advice(service, run_id, "users")["headline"]
    assert "runs now" not in json.dumps(view(service, "capacity", run=run_id, use="users"))


def test_an_argument_that_no_report_shows_is_never_advised_even_from_an_archive(service, start_bare_service, tmp_path):
    own = replace(DEFAULT, cmdline=f"{DEFAULT.cmdline} nokaslr mitigauge.extra=nokaslr")
    run_id = upload(service, {"default": DEFAULT, "mine": own}, ({"default": 100, "mine": 130}, {}))
    archive, other = tmp_path / "run.zip", start_bare_service()
    assert service.cli("export", run_id, "--format", "archive", "--output", str(archive)).returncode == 0
    assert other.cli("import", str(archive)).returncode == 0
    for found in (advice(service, run_id), advice(other, other.api.get("/runs").json()[0]["id"])):
        assert found["recommended"] is None
        assert "does not know what that exposes" in json.dumps(found)


def test_a_mistyped_argument_is_not_advised(service):
    states = {"default": DEFAULT, "off": replace(OFF, cmdline=f"{OFF.cmdline} spectre_v2=of")}
    found = advice(service, upload(service, states, (GAIN, {})))
    assert (found["recommended"], "`spectre_v2=of`" in " ".join(found["reasons"])) == (None, True)


def test_a_status_that_contradicts_its_text_closes_nothing(service):
    safe = WITHOUT_SMT["default"]
    meltdown = replace(safe.vulnerabilities["meltdown"], status="not-affected", raw="Vulnerable")
    tuned = replace(safe, vulnerabilities=safe.vulnerabilities | {"meltdown": meltdown}, cmdline="nopti")
    run_id = upload(service, {"default": safe, "tuned": tuned}, ({"default": 100, "tuned": 130}, {}))
    assert advice(service, run_id, "users")["recommended"] == "default"
