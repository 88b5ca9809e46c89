"""The Add machine command and `uninstall`, on a Debian system that has neither curl nor pip."""

from dataclasses import asdict
from urllib.parse import urlsplit

import pytest

from mitigauge_core.protocol import Policy
from tests.support.waiting import wait_until
from tests.system.guest.debian import Guest

# Less the logs, and the files in which the system keeps the previous list of accounts.
FINGERPRINT = r"""
find /etc /usr/local /root /home /opt /var/lib /var/cache /tmp -xdev \
  \( -path /var/lib/systemd -o -name 'systemd-private-*' -o -name '*-' -o -name .pwd.lock \) -prune \
  -o -type f -exec sha256sum {} + -o -print | sort
"""
_PATIENCE_SECONDS = 400

pytestmark = pytest.mark.long


@pytest.fixture
def serving(start_service):
    return start_service("--no-local-agent")


@pytest.fixture
def guest(tmp_path, serving):
    booted = Guest(tmp_path, urlsplit(serving.url).port)
    try:
        booted.start()
        yield booted
    finally:
        booted.power_off()


def start_run(service, rounds):
    workloads = [{"name": "syscall", "params": {"case": "getppid", "samples": 2}}]
    request = {"machines": ["guest"], "workloads": workloads, "settings": ["as-is", "as-is-again"], "rounds": rounds}
    return service.api.post("/runs", json=request).raise_for_status().json()["id"]


def test_a_machine_joins_measures_across_a_reboot_and_leaves_no_trace(serving, guest):
    api, untouched = serving.api, guest.run(FINGERPRINT)
    command = serving.cli("add-machine", "--url", guest.service_url, "--allow-http", "--label", "lab").stdout.strip()
    assert "runs as guest" in guest.run(command)
    machine = wait_until(lambda: next((m for m in api.get("/machines").json() if m["state"]), None), _PATIENCE_SECONDS)
    assert (machine["name"], machine["labels"], machine["state"]["pti"]) == ("guest", ["lab"], True)
    assert machine["policy"] == asdict(Policy())
    status = guest.run("cat /proc/$(systemctl show --property MainPID --value mitigauge-agent)/status")
    assert {"Seccomp:\t0", "NoNewPrivs:\t0"} <= set(status.splitlines())
    assert "runs as guest" in guest.run(command)  # again, as an upgrade
    assert "uninstall` first" in guest.attempt(f"{command} --name other").stderr

    run_id = start_run(serving, rounds=100)

    def boots():
        return {each["boot_id"] for each in api.get(f"/runs/{run_id}/trials").json() if each["status"] == "finished"}

    wait_until(boots, _PATIENCE_SECONDS)
    guest.reboot()
    wait_until(lambda: len(boots()) == 2, _PATIENCE_SECONDS)

    guest.run("mitigauge-agent uninstall")
    run = api.get(f"/runs/{run_id}").json()
    assert (run["state"], run["jobs"][0]["restored"]) == ("failed", True)
    assert [each["message"] for each in run["problems"]] == ["The job could not go on. The agent was uninstalled."]
    assert len(api.get(f"/runs/{run_id}/results").json()) == run["progress"]["trials_done"] >= 2
    assert guest.run(FINGERPRINT).splitlines() == untouched.splitlines()
    assert "mitigauge-agent" not in guest.run("systemctl list-units --all; cat /proc/[0-9]*/comm")
