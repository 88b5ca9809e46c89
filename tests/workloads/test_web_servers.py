"""nginx and Apache under wrk and ab."""

import re
import resource
import shutil
import signal

import pytest

from mitigauge_agent.workloads.apache import load_module_lines
from mitigauge_agent.workloads.servers.daemon import require_open_files
from mitigauge_agent.workloads.servers.static_files import sample_lengths
from mitigauge_core.errors import WorkloadError
from tests.support.jobs import job_of, wait_for_descendant, workload
from tests.support.measuring import compared
from tests.support.servers import (
    cpu_seconds,
    listening_hosts,
    observed,
    public_folder,
    started_by,
    survivors,
    write_script,
)
from tests.support.tools import program
from tests.support.waiting import wait_until

NEEDS_APACHE = pytest.mark.needs("apache2")
# One connection keeps less than one core busy.
TINY = {"seconds": 1, "warmup": 0, "connections": 1, "workers": 1}
# For wrk. Of its requests, only one is for a file that is not there.
ONE_MISTAKE = """
local count = 0
request = function() count = count + 1 return wrk.format("GET", count == 3 and "/missing" or nil) end
"""


@pytest.fixture
def kit(agent):
    with public_folder() as folder:
        agent.environment["MITIGAUGE_AGENT_KIT_DIR"] = str(folder)
        yield folder


def figure(execution, label):
    return float(re.findall(rf"{label}\s+([0-9.]+)", execution["output"])[-1])


@pytest.mark.parametrize("name", ["nginx", pytest.param("apache", marks=NEEDS_APACHE)])
@pytest.mark.needs("nginx", "wrk")
def test_a_web_server_yields_a_comparison(service, name):
    comparisons = compared(service, name, rounds=1, **TINY)
    assert [each["metric"] for each in comparisons if each["primary"]] == ["requests"]
    assert {"latency_p50", "latency_p90", "latency_p99"} < {each["metric"] for each in comparisons}


@pytest.mark.needs("nginx", "apache2", "wrk", "ab")
def test_parameters_reach_the_tools_and_their_figures_are_kept(agent):
    nginx = workload("nginx", seconds=1, warmup=1, connections=3, threads=2, workers=3, keep_alive="off")
    apache = workload("apache", seconds=1, warmup=0, connections=4, workers=2, generator="ab", file_size="20kB")
    (trial,), _ = agent.run(job_of([nginx, apache]))
    nginx, apache = trial["executions"]
    assert (nginx["problem"], apache["problem"]) == (None, None)

    assert nginx["output"].count("2 threads and 3 connections") == nginx["output"].count("Connection: close") == 2
    assert nginx["measurements"][0]["samples"] == [figure(nginx, "Requests/sec:")]
    assert observed(nginx) == {"nginx": 1, "nginx worker": 3, "wrk": 2}
    assert re.fullmatch(r"nginx/[0-9.]+; wrk \S+", nginx["tool_version"])

    assert (figure(apache, "Document Length:"), figure(apache, "Concurrency Level:")) == (20 * 1024, 4)
    assert figure(apache, "Keep-Alive requests:") == figure(apache, "Complete requests:")
    assert apache["measurements"][0]["samples"] == [figure(apache, "Requests per second:")]
    assert observed(apache) == {"apache2": 1, "apache2 worker": 2, "ab": 1}

    for execution, server, generator in ((nginx, "nginx", "wrk"), (apache, "apache2", "ab")):
        assert list(cpu_seconds(execution)) == [("generator", generator), ("server", server)]
        assert min(cpu_seconds(execution).values()) > 0
    assert not (agent.work_dir / "scratch/site").exists()


@pytest.mark.needs("nginx", "apache2", "wrk", "ab")
def test_one_error_reply_or_a_dead_worker_fails_it(agent, kit):
    """The kit's wrk makes one mistake, and its ab waits until the test lets it go."""
    (kit / "mistake.lua").write_text(ONE_MISTAKE)
    write_script(kit / "bin/wrk", f'exec {shutil.which("wrk")} -s {kit}/mistake.lua "$@"')
    waiting = '[ "$1" = -V ] || until rm go 2>/dev/null; do sleep 0.1; done'
    write_script(kit / "bin/ab", f'{waiting}\nexec {shutil.which("ab")} "$@"')
    with_ab = workload("nginx", generator="ab", **{**TINY, "workers": 2})
    agent.start(job_of([workload("apache", **TINY), with_ab]))
    wait_for_descendant(agent.process.pid, "bin/ab -q")
    started = started_by(agent.process.pid)
    assert listening_hosts(started) == {"127.0.0.1"}
    wait_for_descendant(agent.process.pid, "nginx: worker").kill()
    (agent.work_dir / "scratch/go").touch()
    (trial,), _ = agent.reports()
    mistaken, bereft = trial["executions"]
    assert mistaken["problem"] == "Not every request succeeded. Non-2xx or 3xx responses: 1."
    assert bereft["problem"] == "A worker of nginx died under load."
    assert mistaken["measurements"] == bereft["measurements"] == []
    assert survivors(started) == []


@pytest.mark.needs("nginx", "wrk")
def test_a_server_that_hangs_until_the_end_fails_it(agent, kit):
    """The kit's wrk waits after its report, so that the worker is stopped before anything else happens."""
    waiting = '[ "$1" = --version ] || { touch reported; until rm go 2>/dev/null; do sleep 0.1; done; }'
    write_script(kit / "bin/wrk", f'{shutil.which("wrk")} "$@"\n{waiting}')
    agent.start(job_of([workload("nginx", **TINY)]))
    wait_until((agent.work_dir / "scratch/reported").exists, 120)
    wait_for_descendant(agent.process.pid, "nginx: worker").suspend()
    (agent.work_dir / "scratch/go").touch()
    (trial,), _ = agent.reports()
    assert trial["executions"][0]["problem"] == "After the load, the server did not answer within 10 s."


@pytest.mark.needs("nginx", "wrk")
def test_a_server_that_cannot_start_says_why(agent, kit):
    write_script(kit / "bin/nginx", f'exec {program("nginx")} "$@" -g "nonsense on;"')
    (trial,), _ = agent.run(job_of([workload("nginx", **TINY)]))
    assert re.match(r'nginx exited with 1: .*unknown directive "nonsense"', trial["executions"][0]["problem"])


@pytest.mark.parametrize(
    ("name", "stop_signal"), [("nginx", signal.SIGKILL), pytest.param("apache", signal.SIGTERM, marks=NEEDS_APACHE)]
)
@pytest.mark.needs("nginx", "wrk")
def test_a_server_does_not_outlive_the_agent(agent, name, stop_signal):
    agent.start(job_of([workload(name, **{**TINY, "seconds": 600, "workers": 2})]))
    wait_for_descendant(agent.process.pid, "-d 20s")  # the first of its samples
    started = started_by(agent.process.pid)
    assert len(started) >= 4
    assert listening_hosts(started) == {"127.0.0.1"}
    agent.process.send_signal(stop_signal)
    agent.process.wait(60)
    wait_until(lambda: not survivors(started), what="the servers to end")


@pytest.mark.needs("apache2", "wrk")
def test_cancel_ends_the_server(service):
    workloads = [{"name": "apache", "params": {**TINY, "warmup": 600}}]
    request = {"machines": ["local"], "workloads": workloads, "settings": ["as-is", "as-is-again"], "rounds": 1}
    run_id = service.api.post("/runs", json=request).raise_for_status().json()["id"]
    generator = wait_for_descendant(service.agent.pid, "-d 600s")
    generator.suspend()  # to spare the CPU
    started = started_by(generator.ppid())
    assert "apache2" in [each.name() for each in started]
    service.api.post(f"/runs/{run_id}/cancel").raise_for_status()
    service.wait_for_run(run_id, ["cancelled"])
    assert survivors(started) == []


@pytest.mark.parametrize(
    ("program", "modules"),
    [("usr/sbin/httpd", "usr/lib64/httpd/modules"), ("usr/local/sbin/httpd", "usr/local/libexec/apache24")],
    ids=["RHEL", "FreeBSD"],
)
def test_apaches_modules_are_found_in_other_layouts(tmp_path, program, modules):
    """The layouts are synthetic: empty files where those systems' packages put the real ones."""
    built_in = ["core.c", "mod_so.c", "http_core.c"]
    with pytest.raises(WorkloadError, match="has no mod_mpm_event"):
        load_module_lines(tmp_path / program, built_in)
    names = ("mpm_event", "unixd", "authz_core")
    (tmp_path / modules).mkdir(parents=True)
    for name in names:
        (tmp_path / modules / f"mod_{name}.so").touch()
    assert load_module_lines(tmp_path / program, built_in) == [
        f'LoadModule {name}_module "{tmp_path / modules}/mod_{name}.so"' for name in names
    ]


def test_more_connections_than_open_files_are_refused():
    with pytest.raises(WorkloadError, match="LimitNOFILE"):
        require_open_files(resource.getrlimit(resource.RLIMIT_NOFILE)[0])


@pytest.mark.parametrize(("seconds", "lengths"), [(1, [1]), (19, [19]), (35, [11, 12, 12]), (3600, [120] * 30)])
def test_a_long_trial_is_cut_into_samples_that_add_up_to_it(seconds, lengths):
    assert sample_lengths(seconds) == lengths
