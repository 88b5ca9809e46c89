"""The agent that an installed service hands out, on the oldest Python that it supports, with no package installed."""

import subprocess

import pytest

from mitigauge.embedded import conda
from tests.support.service import clean_environment
from tests.support.waiting import wait_until
from tests.system.packaging.short_run import complete_a_short_run

pytestmark = pytest.mark.needs("git")


def is_online(service, name):
    return any(each["name"] == name and each["online"] for each in service.api.get("/machines").json())


def test_under_python_3_9_it_enrols_and_completes_a_run(start_installed, tmp_path):
    python = conda.install(["python 3.9.*"]) / "python"
    assert subprocess.check_output([python, "--version"], text=True).startswith("Python 3.9.")
    service = start_installed("wheel", "--no-local-agent")
    zipapp = tmp_path / "mitigauge-agent"
    zipapp.write_bytes(service.api.get("/agent/zipapp").raise_for_status().content)
    token = service.api.post("/enrolment-tokens").raise_for_status().json()["token"]

    agent, data_dir = [python, "-I", "-S", zipapp], ["--data-dir", tmp_path / "agent"]
    options = {"cwd": tmp_path, "env": clean_environment({"no_proxy": "127.0.0.1"})}
    enrol = ["enroll", "--url", service.url, "--token", token, "--name", "old-python"]
    subprocess.run([*agent, *enrol, *data_dir], check=True, timeout=60, **options)
    with subprocess.Popen([*agent, "run", *data_dir], **options) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_online(service, "old-python"))
            assert process.poll() is None
            complete_a_short_run(service, "old-python")
        finally:
            process.terminate()
