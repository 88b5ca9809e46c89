"""Jobs for a real agent that has no service: it finds one in its journal, and leaves its reports in the spool."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from mitigauge.embedded import conda
from mitigauge.embedded.programs import PACKAGES
from mitigauge_agent.runner.journal import Journal
from mitigauge_agent.state.live import observe_state
from mitigauge_agent.workloads.registry import WORKLOADS
from mitigauge_core.connection.credentials import Credentials, save_credentials
from mitigauge_core.protocol import PROTOCOL_VERSION, Job, PlannedTrial, Setting, WorkloadRequest
from mitigauge_core.workloads.parameters import check_params
from tests.support.service import clean_environment
from tests.support.waiting import wait_until

AGENT = (sys.executable, "-m", "mitigauge_agent")
NO_SERVICE = "http://127.0.0.1:0"  # no server can listen on port 0
AS_IS = Setting("as-is")


def postgres_folder():
    return conda.install(PACKAGES)


def workload(name, **params):
    return WorkloadRequest(name, check_params(name, WORKLOADS[name].offer().parameters, params))


def job_of(workloads, settings=(AS_IS,), rounds=1):
    visits = [(number, setting.name) for number in range(1, rounds + 1) for setting in settings]
    trials = [PlannedTrial(f"{name}-{number}", number, name, list(range(len(workloads)))) for number, name in visits]
    return Job("job", PROTOCOL_VERSION, list(settings), list(workloads), trials)


def leave_job(data_dir, job, state_before=None):
    save_credentials(data_dir, Credentials(NO_SERVICE, "offline", "token"))
    resolved = [WORKLOADS[each.name](each.params).resolve() for each in job.workloads]
    Journal.begin(data_dir, job, state_before or observe_state(), resolved)


def unpack_reports(entries):
    """The trials' reports, and the job's."""
    *trials, end = (json.loads(entry["body"]) for entry in entries)
    return trials, end


def wait_for_descendant(pid, text):
    def find():
        for process in psutil.Process(pid).children(recursive=True):
            try:
                if text in " ".join(process.cmdline()):
                    return process
            except psutil.NoSuchProcess:
                continue
        return None

    return wait_until(find, 120, what=f"a process that says {text!r}")


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class OfflineAgent:
    def __init__(self, data_dir: Path, work_dir: Path):
        self.data_dir = data_dir
        self.work_dir = work_dir
        self.environment = {"MITIGAUGE_AGENT_POSTGRES": os.fspath(postgres_folder())}
        self.process = None

    def start(self, job=None):
        if job:
            leave_job(self.data_dir, job)
        command = [*AGENT, "run", "--data-dir", self.data_dir, "--work-dir", self.work_dir]
        self.process = subprocess.Popen(command, env=clean_environment(self.environment))

    def reports(self, timeout=300):
        deadline = time.monotonic() + timeout
        while (self.data_dir / "journal.json").exists():
            assert self.process.poll() is None, "the agent died"
            assert time.monotonic() < deadline, "the job did not end"
            time.sleep(0.05)
        assert psutil.Process(self.process.pid).children() == []
        self.stop()
        files = sorted((self.data_dir / "spool").glob("*.json"))
        entries = [json.loads(path.read_text()) for path in files]
        for path in files:
            path.unlink()
        return unpack_reports(entries)

    def run(self, job):
        self.start(job)
        return self.reports()

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)
