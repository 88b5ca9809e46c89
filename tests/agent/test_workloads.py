"""The real tools, under the real agent."""

import contextlib
import os
import signal
from pathlib import Path

import psutil
import pytest

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.tools.pgbench import parse_pgbench
from tests.support.jobs import is_gone, job_of, wait_for_descendant, workload
from tests.support.waiting import wait_until

CORPUS = Path(__file__).parents[3] / "shared/corpus/pgbench"
SHORT_SYSCALL = workload("syscall", samples=2, milliseconds=2)


def by_case(execution, parameter):
    return {each["params"][parameter]: each for each in execution["measurements"]}


def backends(agent):
    found = []
    for process in psutil.Process(agent.process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] * ("[local]" in " ".join(process.cmdline()))
    return sorted(found, key=lambda each: each.create_time())


def busy_backend(agent, doing):
    return wait_for_descendant(agent.process.pid, f"[local] {doing}")


def test_microbenchmarks_give_one_primary_metric_a_case(agent):
    (trial,), end = agent.run(job_of([SHORT_SYSCALL, workload("indirect-call", case="one-target", milliseconds=2)]))
    syscall, indirect = trial["executions"]
    assert list(by_case(syscall, "case")) == ["getppid", "read", "write", "open-close"]
    assert all(each["primary"] and len(each["samples"]) == 2 for each in syscall["measurements"])
    assert list(by_case(indirect, "case")) == ["one-target"]
    assert syscall["usage"]["user_seconds"] + syscall["usage"]["system_seconds"] > 0
    assert syscall["conditions"]["load_average"] >= 0
    assert trial["boot_id"] == Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert (end["outcome"], end["restored"]) == ("finished", True)


def test_pgbench_gets_its_parameters_and_leaves_the_prepared_data_alone(agent):
    few = {"transactions": 25, "clients": 2, "warmup": 0}
    agent.run(job_of([workload("pgbench", scale=1, **few)]))
    (cluster,) = (agent.work_dir / "scratch").glob("pgbench-1-*")
    tables = {path: path.stat().st_mtime_ns for path in cluster.glob("base/*/16[0-9][0-9][0-9]")}

    (trial,), _ = agent.run(
        job_of(
            [
                workload("pgbench", mode="read-write", scale="buffers", shared_buffers="32MB", **few),
                workload("pgbench", mode="tpcb-like", scale=1, protocol="prepared", **few),
            ]
        )
    )
    simple, tpcb = trial["executions"]
    assert simple["resolved"] == {"scale": 1}
    for told in ("<builtin: simple update>", "--shared_buffers=32MB", "actually processed: 50/50"):
        assert told in simple["output"]
    for told in ("<builtin: TPC-B (sort of)>", "query mode: prepared"):
        assert told in tpcb["output"]
    tps, latency = tpcb["measurements"]
    assert f"tps = {tps['samples'][0]:.6f}" in tpcb["output"]
    printed_latency = float(tpcb["output"].partition("latency average = ")[2].split()[0])
    assert latency["samples"] == [pytest.approx(printed_latency, abs=0.001)]
    assert (tps["primary"], latency["primary"]) == (True, False)
    assert [each["code"] for each in tpcb["cautions"]] == ["lock_waits"]
    assert tables
    assert tables == {path: path.stat().st_mtime_ns for path in tables}
    assert not (agent.work_dir / "scratch/working-copy").exists()


def test_an_aborted_pgbench_fails_alone_though_it_prints_a_tps(agent):
    agent.start(job_of([workload("pgbench", scale=1, seconds=3, clients=2, warmup=0), SHORT_SYSCALL]))
    wait_for_descendant(agent.process.pid, "select-only")
    # Before its two clients, pgbench opens one connection by itself, and losing that one is no aborted run.
    wait_until(lambda: len(backends(agent)) == 2, pause=0.02)
    backend = backends(agent)[-1]
    wait_until(lambda: sum(backend.cpu_times()[:2]) > 0.03, pause=0.02, what="its first transactions")
    if os.geteuid() == 0:
        assert backend.username() in ("mitigauge-bench", "nobody")
    backend.terminate()
    (trial,), end = agent.reports()
    pgbench, syscall = trial["executions"]
    assert (pgbench["status"], syscall["status"], end["outcome"]) == ("failed", "finished", "finished")
    assert pgbench["measurements"] == []
    assert "aborted" in pgbench["problem"]
    assert "\ntps = " in pgbench["output"]
    with pytest.raises(FormatError, match="aborted"):  # old versions exit with 0, so the text alone must tell
        parse_pgbench(pgbench["output"])


def test_a_workload_that_hangs_or_crashes_fails_alone(agent):
    hanging = workload("pgbench", scale=1, seconds=2, timeout=1, warmup=0)
    agent.start(job_of([hanging, workload("indirect-call", milliseconds=20_000), SHORT_SYSCALL]))
    pgbench = wait_for_descendant(agent.process.pid, "select-only")
    pgbench.suspend()
    started = psutil.Process(agent.process.pid).children(recursive=True)
    crashing = wait_for_descendant(agent.process.pid, "./indirect-call")
    assert all(map(is_gone, started))
    crashing.send_signal(signal.SIGSEGV)
    (trial,), _ = agent.reports()
    hung, crashed, fine = trial["executions"]
    assert hung["problem"] == "pgbench was still running after 3 s, and was stopped."
    assert "ready to accept connections" in hung["output"]
    assert crashed["problem"] == "indirect-call was ended by signal 11 (Segmentation fault)."
    assert fine["status"] == "finished"


def test_tpch_times_22_queries_with_steady_answers_and_plans(agent):
    (first, second), _ = agent.run(job_of([workload("tpch", scale=0.01, samples=2)], rounds=2))
    before, after = (by_case(trial["executions"][0], "query") for trial in (first, second))
    assert list(before) == list(range(1, 23))
    assert {(each["status"], len(each["samples"])) for each in before.values()} == {("ok", 2)}
    assert [(each["answer"], each["plan"]) for each in before.values()] == [
        (each["answer"], each["plan"]) for each in after.values()
    ]
    assert len({each["answer"] for each in before.values()}) == 22
    assert "1193053.2253" in first["executions"][0]["output"]  # query 6 at this scale, as other engines give it
    assert "tpchgen-cli" in first["executions"][0]["tool_version"]


def test_a_query_that_times_out_is_recorded_and_the_next_is_tried(agent):
    (trial,), _ = agent.run(job_of([workload("tpch", scale=0.01, query="1+18", timeout=0.001)]))
    (execution,) = trial["executions"]
    assert execution["status"] == "finished"
    assert [(each["status"], each["samples"], each["problem"]) for each in execution["measurements"]] == [
        ("timed-out", [], "Query 1 timed out after 0.001 s."),
        ("timed-out", [], "Query 18 timed out after 0.001 s."),
    ]


def test_a_query_whose_backend_is_killed_fails_alone(agent):
    agent.start(job_of([workload("tpch", scale=0.01, query="1-3", samples=30)]))
    wait_for_descendant(agent.process.pid, "--autovacuum=off")
    wait_until(lambda: sum(busy_backend(agent, "SELECT").cpu_times()[:2]) > 0.1)
    busy_backend(agent, "SELECT").kill()
    (trial,), _ = agent.reports()
    assert [each["status"] for each in trial["executions"][0]["measurements"]] == ["failed", "ok", "ok"]


def test_an_interrupted_preparation_leaves_no_data(agent):
    agent.start(job_of([workload("pgbench", scale=200)]))
    wait_for_descendant(agent.process.pid, "-i -n -q").kill()
    (trial,), _ = agent.reports()
    assert "could not be prepared" in trial["executions"][0]["problem"]
    assert not {"draft", "pgbench-200-pg18"} & {path.name for path in (agent.work_dir / "scratch").iterdir()}


def test_data_that_would_not_fit_is_not_started(agent):
    (trial,), _ = agent.run(job_of([workload("tpch", scale=100_000), SHORT_SYSCALL]))
    tpch, syscall = trial["executions"]
    assert "needs about 221,000,100 MB" in tpch["problem"]
    assert "initdb" not in tpch["output"]
    assert syscall["status"] == "finished"


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the shared corpus")
def test_reports_of_other_pgbench_versions():
    assert [run.tps for run in parse_pgbench((CORPUS / "vondra-select-only.log").read_text())] == [206430.454086]
    assert len(parse_pgbench((CORPUS / "v18-warmup-and-3-runs.log").read_text())) == 4
    for name in ("aborted-no-result.log", "v16-aborted-with-tps.log"):
        with pytest.raises(FormatError, match="aborted"):
            parse_pgbench((CORPUS / name).read_text())
