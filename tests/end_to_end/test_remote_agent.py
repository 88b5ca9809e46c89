"""An agent that joined by itself, as on another machine."""

import signal
import subprocess

from mitigauge_agent.runner.spool import Spool
from mitigauge_core.protocol import JobReport, State
from tests.support.jobs import AGENT
from tests.support.waiting import wait_until


def test_a_job_finishes_while_the_service_is_away_and_loses_nothing(start_service, agent):
    service = start_service("--no-local-agent")
    token = service.cli("enrolment-token").stdout.strip()
    enroll = [*AGENT, "enroll", "--url", service.url, "--name", "remote", "--data-dir", agent.data_dir, "--token"]
    assert "refuses the token" in subprocess.run([*enroll, "wrong"], capture_output=True, text=True).stderr
    subprocess.run([*enroll, token], check=True)
    assert (agent.data_dir / "credentials.json").stat().st_mode & 0o077 == 0
    # A report that the service will never take must not hold up the others.
    Spool(agent.data_dir).add("jobs/unknown/end", JobReport("finished", True, State({}), State({})))
    agent.start()
    wait_until(lambda: service.api.get("/machines").json()[0]["state"])
    assert len(list((agent.data_dir / "refused").iterdir())) == 1

    workloads = [{"name": "syscall", "params": {"case": "getppid", "milliseconds": 50}}]
    request = {"machines": ["remote"], "workloads": workloads, "settings": ["as-is", "as-is-again"], "rounds": 3}
    run_id = service.api.post("/runs", json=request).json()["id"]
    wait_until(lambda: service.api.get(f"/runs/{run_id}").json()["progress"]["trials_done"])
    agent.process.send_signal(signal.SIGSTOP)
    service.stop()
    agent.process.send_signal(signal.SIGCONT)
    wait_until(lambda: not (agent.data_dir / "journal.json").exists())
    assert len(list((agent.data_dir / "spool").iterdir())) > 1

    port = service.url.rpartition(":")[2]
    service = start_service("--no-local-agent", "--port", port, data_dir=service.data_dir)
    service.wait_for_run(run_id, ["finished"])
    assert len(service.api.get(f"/runs/{run_id}/results").json()) == 6
