"""Joining and leaving, as far as that goes without installing anything on this host. The guest tests do the rest."""

import ast
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace

import pytest

from mitigauge import __version__
from mitigauge.control.agents.invitations import JOIN_SCRIPT
from mitigauge_agent.commands.install import _join_or_stay
from mitigauge_core.connection.credentials import Credentials, save_credentials
from mitigauge_core.errors import AgentError
from tests.service.scripted_agent import ScriptedAgent


def invite(api, **body):
    return api.post("/enrolment-tokens", json=body).raise_for_status().json()


def run_with_only(programs, command, folder):
    for name, target in {"sh": shutil.which("sh"), **programs}.items():
        (folder / name).symlink_to(target)
    return subprocess.run(command, shell=True, env={"PATH": str(folder)}, capture_output=True, text=True)


def test_installing_again_keeps_a_good_token_and_tells_of_a_dead_one(bare_service, api, agent, tmp_path):
    arguments = Namespace(url=bare_service.url, token=agent.enrolment_token, name=agent.name, allow_http=False)
    api.delete(f"/machines/{agent.machine_id}/agent").raise_for_status()
    assert _join_or_stay(arguments, tmp_path) == _join_or_stay(arguments, tmp_path)
    api.delete(f"/machines/{agent.machine_id}/agent").raise_for_status()
    agent.enrol().raise_for_status()
    with pytest.raises(AgentError, match="Have an admin revoke that one"):
        _join_or_stay(arguments, tmp_path)


def test_the_command_for_another_address_says_how_to_upgrade(bare_service, agent, tmp_path):
    save_credentials(tmp_path, Credentials("https://gauge.example.org", agent.name, "token"))
    arguments = Namespace(url=bare_service.url, token=agent.enrolment_token, name=None, allow_http=False)
    with pytest.raises(AgentError, match=r"`mitigauge add-machine --url https://gauge\.example\.org`"):
        _join_or_stay(arguments, tmp_path)


def test_one_token_labels_many_machines(api, agent):
    agent.enrolment_token = invite(api, labels=[" Rack-7", "db", "DB"])["token"]
    names = [f"{agent.name}-{number}" for number in (1, 2)]
    for agent.name in names:
        agent.enrol().raise_for_status()
    labels = {each["name"]: each["labels"] for each in api.get("/machines").json() if each["name"] in names}
    assert labels == {name: ["db", "rack-7"] for name in names}


@pytest.mark.parametrize(
    ("url", "warnings", "options"),
    [
        ("https://gauge.example.org/", [], []),
        ("https://gauge.example.org/it's$(here)", [], []),
        ("http://gauge.example.org:8000", ["plain_http"], ["--allow-http"]),
        ("http://localhost:8000", ["loopback"], []),
    ],
)
def test_the_command_names_the_address_as_one_word(api, url, warnings, options):
    invitation = invite(api, url=url, allow_http=bool(options))
    assert shlex.split(invitation["command"])[4:] == [
        f"{url.rstrip('/')}/api/v1/agent/join",
        invitation["token"],
        *options,
    ]
    assert [each["code"] for each in invitation["warnings"]] == warnings


@pytest.mark.parametrize(
    ("body", "host"),
    [
        ({"url": "http://gauge.example.org"}, None),
        ({"url": "HTTP://192.0.2.7:8000"}, None),
        ({"url": "http://localhost.example.org"}, None),
        ({}, "gauge.example.org"),
    ],
)
def test_plain_http_to_another_host_is_refused_and_makes_no_token(api, body, host):
    before = api.get("/audit").raise_for_status().json()
    refusal = api.post("/enrolment-tokens", json=body, headers={"Host": host} if host else {})
    assert (refusal.status_code, "is not encrypted" in refusal.json()["detail"]) == (422, True)
    assert api.get("/audit").json() == before


def test_add_machine_takes_plain_http_only_when_told_to(bare_service):
    arguments = ("add-machine", "--url", "http://gauge.example.org")
    refused, allowed = bare_service.cli(*arguments), bare_service.cli(*arguments, "--allow-http")
    assert (refused.returncode, refused.stdout, "--allow-http" in refused.stderr) == (1, "", True)
    assert (allowed.returncode, shlex.split(allowed.stdout)[-1]) == (0, "--allow-http")


@pytest.mark.parametrize("url", ["gauge.example.org", "https://gauge.example.org/?page=2"])
def test_what_is_not_an_address_is_refused(api, url):
    assert api.post("/enrolment-tokens", json={"url": url}).status_code == 422


def test_without_python_the_command_names_the_package(bare_service, tmp_path):
    ended = run_with_only({}, bare_service.cli("add-machine").stdout, tmp_path)
    assert (ended.returncode, ended.stderr) == (1, "Install the package python3 first.\n")


def test_with_a_stale_token_the_command_says_so(api, tmp_path):
    invitation = invite(api)
    command = invitation["command"].replace(invitation["token"], "mg_stale")
    ended = run_with_only({"python3": sys.executable}, command, tmp_path)
    assert (ended.returncode, ended.stderr) == (1, "The token is unknown or has expired. Make a new command.\n")


def test_the_joining_script_is_written_for_python_3_6():
    tree = ast.parse(JOIN_SCRIPT.read_text(), feature_version=(3, 6))
    assert not [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]


def test_the_zipapp_runs_under_another_first_line(api, tmp_path):
    program = tmp_path / "mitigauge-agent"
    program.write_bytes(b"#!/p\n" + api.get("/agent/zipapp").content.partition(b"\n")[2])
    assert subprocess.check_output([sys.executable, "-IS", program, "--version"], text=True).strip() == __version__


def test_leaving_frees_the_name_and_fails_what_was_waiting(bare_service, api, agent):
    other = ScriptedAgent(bare_service)
    own_run, other_run = agent.start_run(), other.start_run()
    agent.http.post("/agent/leave").raise_for_status()
    run = api.get(f"/runs/{own_run}").json()
    assert (run["state"], "uninstalled" in run["problems"][0]["message"]) == ("failed", True)
    assert api.get(f"/runs/{other_run}").json()["state"] == "queued"
    assert agent.http.post("/agent/poll").status_code == 401
    assert agent.enrol().status_code == 201
