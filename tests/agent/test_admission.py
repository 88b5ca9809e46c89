"""What the agent accepts from the service, and from its host."""

import json
import os

import pytest

from mitigauge_agent.policy import read_policy
from mitigauge_agent.runner.admission import admit
from mitigauge_agent.runner.journal import JOURNAL_FILE, Journal
from mitigauge_core.connection.credentials import CREDENTIALS_FILE, load_credentials
from mitigauge_core.errors import AgentError
from mitigauge_core.protocol import Policy, Setting, Switch
from mitigauge_core.wire import NotUnderstood, encode
from tests.support.jobs import job_of, workload

SSBD = Setting("ssbd", switches=[Switch("prctl", {"ssbd": "on"})], expected={"process.ssbd": "on"})
JOB = job_of([workload("syscall")], [SSBD])


def test_a_job_survives_the_wire():
    assert admit(json.loads(encode(JOB))) == JOB


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["protocol"], 1, "protocol 1"),
        (["protocol"], 3, "protocol 3"),
        (["reboot"], True, "job.reboot is unknown"),
        (["trials"], None, "job.trials cannot be None"),
        (["trials", 0], {"id": "t"}, "lacks one of"),
        (["trials", 0, "round"], "1", "round cannot be '1'"),
        (["pace"], {"boot_seconds": float("nan")}, "boot_seconds must be finite"),
        (["pace"], {"boot_seconds": 10**400}, "boot_seconds must be finite"),
        (["trials", 0, "workloads"], [-1], "that the job lacks"),
        (["trials", 0, "setting"], "other", "that the job lacks"),
        (["settings", 0, "switches", 0, "mechanism"], "grub", "unknown kind of switch"),
        (["settings", 0, "switches", 0, "values", "ssbd"], "off", "not allowed"),
        (["settings", 0, "expected", "kernel.pti"], "off", "cannot be observed"),
        (["workloads", 0, "name"], "shell", "'shell' is unknown"),
        (["workloads", 0, "params", "case"], "getppid; true", "Unknown case"),
        (["workloads", 0, "params"], {}, "reads the parameters"),
    ],
)
def test_a_job_not_fully_understood_is_refused(path, value, cause):
    order = part = json.loads(encode(JOB))
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(NotUnderstood, match=cause):
        admit(order)


@pytest.mark.parametrize(("name", "read"), [(JOURNAL_FILE, Journal.unfinished), (CREDENTIALS_FILE, load_credentials)])
def test_a_file_that_is_nested_too_deeply_is_damaged(tmp_path, name, read):
    (tmp_path / name).write_text("[" * 100_000)
    with pytest.raises(AgentError, match=f"{name} is damaged"):
        read(tmp_path)


def test_with_no_policy_nothing_is_allowed(tmp_path):
    assert read_policy(tmp_path / "policy.toml") == Policy(allow_reboot=False, allow_weakening=False)


def test_only_roots_own_policy_counts(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text("allow_reboot = true\n")
    path.chmod(0o644)
    if os.geteuid() == 0:
        assert read_policy(path) == Policy(allow_reboot=True, allow_weakening=False)
        path.write_text('allow_reboot = "no"\n')
        with pytest.raises(AgentError, match="allow_reboot cannot be 'no'"):
            read_policy(path)
        path.chmod(0o666)
    with pytest.raises(AgentError, match="must belong to root"):
        read_policy(path)
