"""`mitigauge machines` and `mitigauge runs` against a real service. All machines and results are synthetic."""

import json
import re
import socket
from dataclasses import replace

import psycopg
import pytest
from typer.testing import CliRunner

from mitigauge.cli.connection.client import PAGE_SIZE, Client, ServiceAway
from mitigauge.cli.main import app
from mitigauge_core.protocol import State, Vulnerability
from tests.service.scripted_agent import ScriptedAgent
from tests.support.uploads import measured, store
from tests.support.waiting import wait_until

MITIGATED = {"meltdown": Vulnerability("mitigated", "Mitigation: PTI")}
MIXED = MITIGATED | {
    "l1tf": Vulnerability("not-affected", "Not affected"),
    "mds": Vulnerability("vulnerable", "Vulnerable"),
    "spectre_v2": Vulnerability("partial", "Mitigation: Retpolines; BHI: Vulnerable"),
    "srbds": Vulnerability("unknown", "Unknown: Dependent on hypervisor status"),
}
LEVELS = {"off": 100, "on": 90}


@pytest.fixture
def cli(bare_service):
    return lambda *arguments: invoke(bare_service, *arguments)


@pytest.fixture
def add_machine(bare_service):
    agents = []

    def add(vulnerabilities, *labels):
        agent = ScriptedAgent(bare_service)
        agents.append(agent)
        agent.state = State(vulnerabilities, kernel="6.1.0-synthetic")
        agent.facts = replace(agent.facts, cpu_name="Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz")
        agent.poll()
        bare_service.api.patch(f"/machines/{agent.machine_id}", json={"labels": labels}).raise_for_status()
        return agent

    yield add
    for agent in agents:
        agent.http.close()


def invoke(service, *arguments):
    env = {"MITIGAUGE_URL": service.url, "MITIGAUGE_TOKEN": service.token}
    result = CliRunner().invoke(app, arguments, env=env, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def cells(result, start):
    (line,) = (each for each in result.stdout.splitlines() if each.startswith(start))
    return re.split(r" {2,}", line.strip())


def execute(service, statement, *values):
    with psycopg.connect(service.database_url) as connection:
        connection.execute(statement, values)


def test_a_machine_shows_all_that_is_not_known_to_be_closed(cli, add_machine):
    agent = add_machine(MIXED, "listed-mixed")
    *start, age, exposure = cells(cli("machines"), agent.name)
    assert re.fullmatch(r"\d+ seconds? ago", age)
    assert [*start, exposure] == [
        agent.name,
        "Intel Xeon E5-2620 v4",
        "6.1.0-synthetic",
        "online",
        "listed-mixed",
        "undeclared",
        "mds, spectre_v2 (partly), srbds (unknown)",
    ]
    (listed,) = json.loads(cli("machines", "--label", "listed-mixed", "--json").stdout)
    assert (listed["name"], listed["labels"], listed["alarm"]) == (agent.name, ["listed-mixed"], None)
    assert listed["vulnerabilities"] == {name: vars(each) for name, each in MIXED.items()}


def test_a_machine_with_no_state_is_not_called_safe(bare_service, cli, add_machine):
    store(bare_service, measured(LEVELS, machine="listed-upload"))
    old_kernel, protected = add_machine({}), add_machine(MITIGATED)
    table = cli("machines")
    assert cells(table, "listed-upload") == [
        "listed-upload",
        "unknown",
        "unknown",
        "none",
        "undeclared",
        "never",
        "unknown",
    ]
    assert cells(table, old_kernel.name)[-1] == "unknown"
    assert cells(table, protected.name)[-1] == "nothing reported"
    listed = {each["name"]: each for each in json.loads(cli("machines", "--json").stdout)}
    assert listed["listed-upload"]["vulnerabilities"] == {}


def test_a_machine_that_a_run_has_weakened_is_marked(bare_service, cli, add_machine):
    agent = add_machine(MITIGATED)
    agent.start_run()
    job = agent.poll()
    agent.heartbeat(job, weakened=True).raise_for_status()
    assert cells(cli("machines"), agent.name)[3::3] == ["in a run", "WEAKENED by a run; before it: nothing reported"]
    agent.end(job, "failed", restored=False).raise_for_status()
    assert cells(cli("machines"), agent.name)[3::3] == [
        "online, unrestored",
        "MAY BE WEAKENED by a run (unrestored); last seen: nothing reported",
    ]
    listed = {each["name"]: each for each in json.loads(cli("machines", "--json").stdout)}
    assert listed[agent.name]["alarm"]["kind"] == "unrestored"
    bare_service.api.post(f"/machines/{agent.machine_id}/release", json={"reason": "A test"}).raise_for_status()


def test_a_silent_agent_is_shown_with_its_last_call(bare_service, cli, add_machine):
    agent = add_machine(MITIGATED)
    execute(bare_service, "UPDATE machines SET last_seen_at = '2020-06-15 12:00Z' WHERE id = %s", agent.machine_id)
    assert cells(cli("machines"), agent.name)[3].startswith("silent since 2020-06-1")


def test_labels_choose_the_machines_that_have_all_of_them(cli, add_machine):
    both, one = add_machine(MITIGATED, "listed-a", "listed-b"), add_machine(MITIGATED, "listed-a", "listed-c")

    def choose(*labels):
        result = cli("machines", "--json", *(f"--label={each}" for each in labels))
        return {each["name"] for each in json.loads(result.stdout)}, result.stderr

    assert choose(" Listed-A ") == ({both.name, one.name}, "")
    assert choose("listed-a", "listed-b") == ({both.name}, "")
    assert choose("listed-b", "listed-c") == (set(), "No machine has all of the labels listed-b, listed-c.\n")
    names, complaint = choose("listed-aa")
    assert not names
    assert complaint.startswith("Unknown label 'listed-aa'. Did you mean listed-a?")


def test_a_run_shows_its_state_and_an_id_that_other_commands_take(bare_service, cli):
    results = [each for number in range(5) for each in measured(LEVELS, machine=f"listed-{number}")]
    whole = store(bare_service, results, name="Whole")
    gaps = measured(LEVELS, machine="listed-0") + measured({"off": 5}, machine="listed-0", workload="redis")
    partial = store(bare_service, gaps, name="Partial")

    def are_analysed():
        return all(each["complete"] is not None for each in json.loads(cli("runs", "--json", "--limit", "2").stdout))

    wait_until(are_analysed, 60, what="the runs' answers")
    table = cli("runs")
    short_id, name, state, _, where = cells(table, whole[:8])
    assert (name, state, where) == ("Whole", "finished", "listed-0, listed-1, listed-2 and 2 more")
    assert cells(table, partial[:8])[1:3] == ["Partial", "incomplete"]
    assert json.loads(cli("show", short_id, "--json").stdout)["run_id"] == whole


def test_names_are_printed_as_text(bare_service, cli, add_machine):
    """An earlier release stored names with control characters."""
    agent = add_machine(MITIGATED, "listed-odd")
    run_id = store(bare_service, measured(LEVELS, machine="listed-0"))
    odd, spelled = "[/bold]:smile:\x1b[2J\n", r"[/bold]:smile:\x1b[2J\n"
    execute(bare_service, "UPDATE machines SET name = %s WHERE id = %s", odd, agent.machine_id)
    execute(bare_service, "UPDATE runs SET name = %s WHERE id = %s", odd, run_id)
    assert cells(cli("machines", "--label", "listed-odd"), "[")[0] == spelled
    assert cells(cli("runs"), run_id[:8])[1] == spelled
    assert json.loads(cli("runs", "--json").stdout)[0]["name"] == odd
    execute(bare_service, "UPDATE machines SET name = %s WHERE id = %s", agent.name, agent.machine_id)
    execute(bare_service, "UPDATE runs SET name = 'Plain again' WHERE id = %s", run_id)


def test_an_empty_service_and_then_more_runs_than_one_page_holds(start_bare_service, monkeypatch):
    service = start_bare_service()
    for command in ("machines", "runs"):
        assert invoke(service, command).stderr.startswith(f"There are no {command} yet.")
        assert json.loads(invoke(service, command, "--json").stdout) == []
    assert service.api.get("/runs", params={"limit": PAGE_SIZE}).is_success

    monkeypatch.setattr("mitigauge.cli.connection.client.PAGE_SIZE", 2)
    newest_first = [store(service, measured(LEVELS, seed=seed)) for seed in range(5)][::-1]

    def listed(*flags):
        result = invoke(service, "runs", "--json", *flags)
        return [each["id"] for each in json.loads(result.stdout)], "older runs" in result.stderr

    assert listed() == listed("--limit", "5") == (newest_first, False)
    assert listed("--limit", "4") == (newest_first[:4], True)

    get = Client.get

    def get_and_add_a_run(client, route, **query):
        page = get(client, route, **query)
        if query["offset"] == 0:
            store(service, measured(LEVELS))
        return page

    monkeypatch.setattr(Client, "get", get_and_add_a_run)
    assert listed() == (newest_first, False)


@pytest.mark.parametrize("command", ["machines", "runs"])
def test_a_service_that_is_down_is_an_error_and_no_empty_list(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"MITIGAUGE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}", "MITIGAUGE_TOKEN": "unused"}
        result = CliRunner().invoke(app, [command, "--json"], env=env)
    assert isinstance(result.exception, ServiceAway)
    assert result.stdout == ""
