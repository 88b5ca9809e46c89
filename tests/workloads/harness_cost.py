"""What the agent adds to a measurement. Run `python -m tests.workloads.harness_cost [PAIRS]` on an idle machine.

Each pair is a trial through a real service and agent, and the commands of its transcript run plainly while the agent is
suspended, in a seeded random order. Then the agent's own CPU time is read across one long timed section.
"""

import math
import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from scipy import stats

from mitigauge_agent.host.programs import workload_account
from mitigauge_agent.workloads.base import bundled
from mitigauge_core.formats.tools.microbenchmark import parse_samples
from mitigauge_core.formats.tools.pgbench import parse_pgbench
from mitigauge_core.host.accounts import demotion
from tests.support.jobs import wait_for_descendant
from tests.support.servers import public_folder
from tests.support.service import Service
from tests.support.views import settled
from tests.support.waiting import wait_until

PGBENCH = {"name": "pgbench", "params": {"scale": 1, "clients": 2, "threads": 1, "seconds": 3}}
SYSCALL = {"name": "syscall", "params": {"case": "getppid", "samples": 10, "milliseconds": 100}}
LONG_SECONDS = 120


def start_run(service, *workloads):
    request = {"machines": ["local"], "workloads": workloads, "settings": ["as-is"], "rounds": 1}
    return service.api.post("/runs", json=request).raise_for_status().json()["id"]


def under_agent(service, agent):
    """The transcripts of pgbench and syscall."""
    run_id = start_run(service, PGBENCH, SYSCALL)
    # Asking the service meanwhile would be a load that the other side does not have.
    wait_for_descendant(agent.pid, "bin/postgres")
    time.sleep(PGBENCH["params"]["seconds"] + 4)
    assert service.wait_for_run(run_id)["state"] == "finished"
    settled(service)
    (trial,) = service.api.get(f"/runs/{run_id}/trials").json()
    return [service.api.get(f"/executions/{each['id']}/output").raise_for_status().text for each in trial["executions"]]


def commands_in(transcript, program):
    commands = [shlex.split(line[2:]) for line in transcript.splitlines() if line.startswith("$ ")]
    return [command for command in commands if Path(command[0]).name.endswith(program)]


def by_hand(scratch, pgbench, syscall):
    """What the same commands print."""
    plainly = {"cwd": scratch, "env": {"PATH": os.defpath}, "text": True, **demotion(workload_account())}

    def run(command, stdin=""):
        return subprocess.run(command, input=stdin, capture_output=True, check=True, **plainly).stdout

    with subprocess.Popen(commands_in(pgbench, "postgres")[0], stderr=subprocess.PIPE, **plainly) as server:
        try:
            next(line for line in server.stderr if "ready to accept" in line)
            run(commands_in(pgbench, "psql")[0], "SELECT count(abalance) FROM pgbench_accounts")
            _, timed = map(run, commands_in(pgbench, "pgbench"))
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()
    run(commands_in(syscall, "cc")[0], bundled("c/harness.c") + bundled("c/syscall.c"))
    return timed, run(commands_in(syscall, "syscall")[0])


def speeds(pgbench, syscall):
    *_, timed = pgbench.split("$ ")
    samples = "\n".join(line for line in syscall.splitlines() if line.startswith("sample "))
    return parse_pgbench(timed.partition("The server's log")[0])[0].tps, 1 / fmean(parse_samples(samples)["getppid"])


def compare(service, agent, scratch, pairs):
    transcripts, chance, ratios = under_agent(service, agent), random.Random(1), []

    def alone():
        agent.suspend()
        try:
            return by_hand(scratch, *transcripts)
        finally:
            agent.resume()

    sides = {"agent": lambda: under_agent(service, agent), "hand": alone}
    for _ in range(pairs):
        found = {side: speeds(*sides[side]()) for side in chance.sample(list(sides), 2)}
        ratios.append([math.log(ours / plain) for ours, plain in zip(found["agent"], found["hand"], strict=True)])
    for name, logs in zip(("pgbench", "syscall"), zip(*ratios, strict=True), strict=True):
        low, high = map(math.exp, stats.ttest_1samp(logs, 0).confidence_interval())
        print(f"{name}: speed under the agent ÷ by hand {math.exp(fmean(logs)):.4f}, 95% interval {low:.4f}–{high:.4f}")


def cpu_seconds(process):
    """Of all its threads, to the nanosecond."""
    return sum(int(each.read_text().split()[0]) for each in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def share_of_a_core(service, agent):
    run_id = start_run(service, {"name": "pgbench", "params": PGBENCH["params"] | {"seconds": LONG_SECONDS}})
    wait_for_descendant(agent.pid, f"-T {LONG_SECONDS}")
    before = cpu_seconds(agent)
    time.sleep(LONG_SECONDS - 1)
    used = cpu_seconds(agent) - before
    service.wait_for_run(run_id)
    print(f"The agent used {used / (LONG_SECONDS - 1):.3%} of a core in a timed section of {LONG_SECONDS} s.")


def main(pairs=30):
    with public_folder() as work_dir, tempfile.TemporaryDirectory() as data_dir:
        service = Service(Path(data_dir), env={"MITIGAUGE_AGENT_WORK_DIR": str(work_dir)})
        try:
            agent = wait_for_descendant(service.process.pid, "mitigauge_agent")
            wait_until(lambda: any(each["state"] for each in service.api.get("/machines").json()))
            compare(service, agent, work_dir / "scratch", pairs)
            share_of_a_core(service, agent)
        finally:
            service.stop()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
