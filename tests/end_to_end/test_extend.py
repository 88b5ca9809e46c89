"""Rounds that a real agent adds to a run of an own workload."""

import json

from tests.support.definitions import Definitions
from tests.support.servers import public_folder
from tests.support.waiting import wait_until


def test_rounds_are_added_until_the_workload_is_edited(start_bare_service, work_dir, tmp_path):
    service = start_bare_service()
    with public_folder() as folder:
        definitions = Definitions(folder, work_dir)
        definitions.write("idle.toml", "run = 'true'")
        service.start_local_agent(tmp_path / "agent", definitions.environment)
        twice = ("--setting", "as-is", "--setting", "as-is-again")
        first = service.cli("run", "--workload", "idle:samples=2", *twice, "--rounds", "2", "--wait")
        assert first.returncode == 0, first.stderr
        assert first.stdout.count("Noise leaves a precision of about") == 1
        assert "as-is-again against as-is on" in service.cli("show", "latest", "--control").stdout

        extended = service.cli("extend", "latest", "--rounds", "2", "--wait", "--json")
        assert extended.returncode == 0, extended.stderr
        document = json.loads(extended.stdout)
        assert (document["state"], document["problems"], document["answer"]["complete"]) == ("finished", [], True)
        assert {each["setting_side"]["trials"] for each in document["comparisons"]} == {4}

        definitions.write("idle.toml", "run = 'true; true'")
        route = f"/runs/{document['run_id']}/rounds/estimate"
        wait_until(lambda: "the workload idle has changed" in service.api.post(route, json={}).text)
