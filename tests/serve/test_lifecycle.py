"""However the service ends, nothing is left running and nothing stored is lost."""

import ctypes
import os
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil

from tests.serve.processes import ALL_ROLES, children_of, descendants_of, is_healthy, living
from tests.serve.stored_runs import store_run, wait_for_the_worker
from tests.support.service import MITIGAUGE, clean_environment
from tests.support.waiting import wait_until

PTRACE_ATTACH, PTRACE_DETACH = 16, 17


@contextmanager
def held(process):
    """Holds a process still as a debugger does, which the SIGCONT that comes with a stop cannot undo."""
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(PTRACE_ATTACH, process.pid, None, None) == 0
    os.waitpid(process.pid, 0)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, process.pid, None, None)


def test_ctrl_c_stops_everything_and_the_agent_first(start_service):
    service = start_service()
    children, everything = children_of(service), descendants_of(service)
    sockets = (service.data_dir / "sockets").readlink()
    assert set(children) == ALL_ROLES

    with held(children["agent"]):  # so the stop stays at its first step
        os.killpg(service.process.pid, signal.SIGINT)  # as a terminal does
        wait_until(lambda: "Stopping." in service.output)
        os.killpg(service.process.pid, signal.SIGINT)  # an impatient second one changes nothing
        assert is_healthy(service)
        assert living(children.values()) == list(children.values())

    assert service.process.wait(60) == 0
    assert living(everything) == []
    assert not sockets.exists()
    assert "Traceback" not in service.output
    assert (service.data_dir / "logs/postgres.log").read_text().endswith("database system is shut down\n")


def test_a_stop_during_the_first_start_leaves_nothing_half_made(tmp_path, start_service):
    command = [*MITIGAUGE, "serve", "--data-dir", tmp_path, "--port", "0"]
    with subprocess.Popen(command, env=clean_environment()) as process:
        try:
            wait_until(lambda: any(tmp_path.glob("postgres*/PG_VERSION")), 180)
            everything = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert living(everything) == []
    assert is_healthy(start_service("--no-local-agent", data_dir=tmp_path))


def test_the_start_after_kill_9_ends_survivors_and_keeps_the_data(start_service):
    first = start_service()
    run_id = store_run(first)
    children, everything = children_of(first), descendants_of(first)
    sockets = (first.data_dir / "sockets").readlink()

    children["api"].suspend()  # so it outlives its parent, and holds the port
    first.process.kill()
    children["postgres"].kill()
    try:
        wait_until(lambda: living(everything) == [children["api"]], what="the others to notice their parent's death")
        # As after a reboot, PostgreSQL's lock file names an id that another program now has.
        lock = first.data_dir / "postgres/postmaster.pid"
        lock.write_text(f"{children['api'].pid}\n")
        second = start_service("--port", str(urlsplit(first.url).port), data_dir=first.data_dir)
        assert living(everything) == []
    finally:
        for survivor in living(everything):
            survivor.kill()

    assert not sockets.exists()
    assert (second.url, second.token) == (first.url, first.token)
    assert second.printed_link != first.printed_link
    assert second.api.get(f"/runs/{run_id}").json()["name"] == "kept"
    assert sorted(machine["name"] for machine in second.api.get("/machines").json()) == ["db1", "local"]


def test_crashed_children_come_back_and_work(start_service):
    service = start_service()
    crashed = children_of(service)
    for child in crashed.values():
        child.kill()

    wait_until(lambda: not living(crashed.values()) and set(children_of(service)) == ALL_ROLES)
    wait_until(lambda: is_healthy(service))
    assert "PostgreSQL was killed by signal 9. Restarting it in 1 s." in service.output
    run_id = store_run(service)
    wait_for_the_worker(service, run_id)

    everything = descendants_of(service)
    assert service.stop() == 0
    assert living(everything) == []
