"""The compose file's processes, with agents and people reaching them through nginx and a private authority."""

import argparse
import json
import pwd
import shlex
import subprocess
import sys

import psycopg
import pytest

from mitigauge.control.agents import join as joining
from mitigauge_agent.commands.install import _join_or_stay
from mitigauge_core.connection.credentials import is_enrolled, load_credentials
from mitigauge_core.host.accounts import is_root
from tests.service.ended_runs import import_files
from tests.support.service import clean_environment
from tests.support.waiting import wait_until
from tests.system.packaging.deployment import LONG_RUNNING, PASSWORD, Deployment, make_certificates
from tests.system.packaging.short_run import complete_a_short_run

pytestmark = pytest.mark.needs("nginx", "openssl")
AGENT = (sys.executable, "-m", "mitigauge_agent")


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, servers):
    with Deployment(tmp_path_factory.mktemp("deployment"), servers) as running:
        running.up()
        yield running


@pytest.fixture
def invitation(deployment):
    return deployment.api.post("/enrolment-tokens").raise_for_status().json()


def enroll(url, token, data_dir, *options):
    command = [*AGENT, "enroll", "--url", url, "--token", token, "--data-dir", data_dir, *options]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=120)


def test_an_agent_completes_a_run_over_tls_and_the_worker_does_its_part(deployment, invitation, tmp_path, work_dir):
    options = ("--name", "remote", "--ca-file", deployment.ca_file)
    assert enroll(deployment.url, invitation["token"], tmp_path, *options).stderr == ""
    deployment.start("agent", [*AGENT, "run", "--data-dir", tmp_path, "--work-dir", work_dir], clean_environment())
    api = deployment.api
    wait_until(
        lambda: any(each["name"] == "remote" and each["state"] for each in api.get("/machines").json()), 120, pause=1
    )
    complete_a_short_run(deployment, "remote")
    deployment.processes["agent"].terminate()

    assert import_files(api, "imported")["state"] == "imported"
    wait_until(lambda: 'mitigauge_cost_ratio{against="off",machine="imported"' in api.get("/metrics").text, pause=1)
    wait_until(lambda: "last_tick_timestamp_seconds 0.0" not in api.get("/metrics").text, what="a tick", pause=1)


def test_an_agent_refuses_whom_it_cannot_verify(deployment, invitation, tmp_path):
    other, key = make_certificates(tmp_path / "other", "127.0.0.1"), tmp_path / "other/ca.key"
    refusals = [
        (deployment.url, [], "is not trusted"),
        (deployment.url, ["--ca-file", other], "is not trusted"),
        (deployment.url.replace("127.0.0.1", "localhost"), ["--ca-file", deployment.ca_file], "Hostname mismatch"),
        (deployment.url, ["--ca-file", key], "holds no certificate"),
        (f"http://127.0.0.1:{deployment.api_port}", ["--ca-file", other], "https://"),
    ]
    for url, options, cause in refusals:
        refused = enroll(url, invitation["token"], tmp_path, "--name", "wary", *options)
        assert (refused.returncode, cause in refused.stderr, refused.stderr.count("\n")) == (1, True, 1), refused
    assert not is_enrolled(tmp_path)
    assert "wary" not in deployment.api.get("/machines").text


def test_the_joining_command_verifies_its_downloads_with_the_authority_that_it_carries(invitation):
    """Without root, so that it stops where it would begin to install."""
    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if is_root() else {}
    options = {"env": {"PATH": "/usr/local/bin:/usr/bin:/bin"}, "cwd": "/", "capture_output": True, "text": True}
    ended = subprocess.run(invitation["command"], shell=True, timeout=120, **options, **account)
    assert "Installing needs root" in ended.stderr


def test_joining_hands_the_authority_to_the_agent_and_installing_again_renews_it(
    deployment, invitation, tmp_path, monkeypatch
):
    def enrol_in_place_of_installing(command, **options):
        words = [
            word for each in command for word in (["enroll", "--data-dir", tmp_path] if each == "install" else [each])
        ]
        return subprocess.run(words, **options).returncode

    monkeypatch.setattr(joining.subprocess, "call", enrol_in_place_of_installing)
    assert joining.join(*shlex.split(invitation["command"])[4:], "--name", "joined") == 0
    joined = load_credentials(tmp_path)
    assert joined.authority == deployment.ca_file.read_text()

    next_one, both = make_certificates(tmp_path / "next", "127.0.0.1"), tmp_path / "both.pem"
    both.write_text(joined.authority + next_one.read_text() + next_one.with_name("ca.key").read_text())
    arguments = argparse.Namespace(
        url=deployment.url, token=invitation["token"], name=None, allow_http=False, ca_file=both
    )
    _join_or_stay(arguments, tmp_path)
    renewed = load_credentials(tmp_path)
    assert (renewed.token, renewed.authority) == (joined.token, joined.authority + next_one.read_text())


def test_only_the_proxy_may_say_whom_a_request_is_from(deployment):
    guess, forged = {"name": "admin", "password": "wrong"}, {"X-Forwarded-For": "127.0.0.99"}
    through = deployment.client("127.0.0.2")
    around = deployment.client("127.0.0.3", f"http://127.0.0.1:{deployment.api_port}")
    assert [each.post("/auth/session", json=guess, headers=forged).status_code for each in (through, around)] == [
        401
    ] * 2
    with psycopg.connect(deployment.database_url) as db:
        addresses = [address for (address,) in db.execute("SELECT address FROM failed_sign_ins ORDER BY id")]
    assert addresses == ["127.0.0.2", "127.0.0.3"]


def test_the_logs_are_json_and_hold_no_secret(deployment):
    link = deployment.api.post("/auth/links").json()["url"]
    run_id = import_files(deployment.api, "shared")["run_id"]
    share = deployment.api.post("/shares", json={"run_id": run_id}).raise_for_status().json()["url"]
    visitor = deployment.client("127.0.0.4")
    assert "Secure" in visitor.get(link).headers["Set-Cookie"]
    for address in (share, share.replace("/shared/", "/api/v1/shared/"), deployment.invitation, f"{link}/mistyped"):
        visitor.get(address, headers={"Referer": share})
    visitor.get("/runs", params={"q": PASSWORD})
    wait_until(lambda: deployment.log("api").count('"client": "127.0.0.4"') == 6, what="the API's log")

    lines = [json.loads(line) for name in LONG_RUNNING for line in deployment.log(name).splitlines()]
    assert {line["service"] for line in lines} == set(LONG_RUNNING)
    followed = {"route": "follow_sign_in_link", "status": 303, "client": "127.0.0.4", "level": "info"}
    assert any(followed.items() <= line.items() for line in lines)
    assert "127.0.0.4 GET 303" in deployment.log("mitigauge")  # nginx's
    for secret in ("mg_", PASSWORD, deployment.admin_password):
        assert secret not in deployment.output


def test_the_worker_and_the_scheduler_keep_giving_signs_of_life(deployment):
    files = [deployment.folder / f"{name}.alive" for name in ("worker", "scheduler")]
    for each in files:
        each.unlink()
    wait_until(lambda: all(each.exists() for each in files), 120, what="both files")


def test_last_every_process_stops_when_a_newer_release_migrates_under_it(deployment):
    with psycopg.connect(deployment.database_url) as db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    for name in LONG_RUNNING:
        deployment.processes[name].wait(120)
        assert "belongs to a newer release" in deployment.log(name)
    (deployment.folder / "worker.alive").unlink()
    check = deployment.services["worker"]["healthcheck"]["test"][1]
    assert deployment.execute("worker", ["sh", "-c", check]).returncode != 0
