"""Trials that take turns, under the real agent and with the real tools."""

import json
import re
import signal
import sys
from dataclasses import replace

import psutil
import pytest

from mitigauge_agent.host.cpus import lone_cpu, split_cores, usable_cores
from mitigauge_agent.runner.admission import admit
from mitigauge_agent.runner.execution import Executor, Outcome, Side, Task
from mitigauge_agent.runner.turns import keeps_switches, slice_seconds
from mitigauge_agent.switches.base import Launch
from mitigauge_agent.switches.registry import applied, offered_settings
from mitigauge_agent.workloads.bench import NoMonitor, Timing
from mitigauge_agent.workloads.custom.holding import can_be_held
from mitigauge_agent.workloads.registry import WORKLOADS
from mitigauge_core.protocol import Execution, Pairing, Setting, Switch, TrialMethod, Usage
from mitigauge_core.wire import NotUnderstood, encode
from mitigauge_core.workloads.slicing import can_be_sliced, fits_side_by_side, lengths_when_sliced
from tests.support import jobs
from tests.support.jobs import AS_IS, is_gone, job_of, wait_for_descendant, workload
from tests.support.waiting import wait_until

AGAIN = Setting("as-is-again")
SLICED = TrialMethod(sliced=True, pinned=True)
GB = 1024**3


def in_turns(*workloads, settings=(AS_IS, AGAIN), rounds=1, method=SLICED):
    return replace(job_of(workloads, settings, rounds), methods=[method] * len(workloads))


def executions_of(agent, job):
    trials, end = agent.run(job)
    assert (end["outcome"], end["restored"]) == ("finished", True)
    assert [each["trial_id"] for each in trials] == [each.id for each in job.trials]
    return [execution for trial in trials for execution in trial["executions"]]


def offered(name):
    return next(each for each in offered_settings() if each.name == name)


def samples_of(execution):
    assert execution["problem"] is None
    return execution["measurements"][0]["samples"]


def own(definitions, agent, text, **params):
    definitions.write("mine.toml", text)
    agent.environment |= definitions.environment
    return workload("mine", **params)


def test_each_setting_keeps_its_own_binary(agent):
    job = in_turns(workload("indirect-call", milliseconds=5), settings=[offered("as-is"), offered("retpoline-build")])
    plain, thunked = executions_of(agent, job)
    assert (plain["thunks"], bool(thunked["thunks"])) == ([], True)
    assert len(samples_of(plain)) == 5
    assert min(samples_of(thunked)) > max(samples_of(plain))
    assert plain["method"] == {"sliced": True, "pinned": True, "lengths": {}}


def test_a_void_trial_leaves_the_others_of_its_round_alone(agent):
    wrong = Setting("wrong", expected={"binary.thunks": "on"})
    job = in_turns(
        workload("syscall", milliseconds=2), workload("indirect-call", milliseconds=2), settings=[wrong, AS_IS]
    )
    (void, good), _ = agent.run(job)
    assert (void["status"], len(void["executions"])) == ("void", 1)
    assert "binary.thunks" in void["problem"]
    assert (good["status"], [each["status"] for each in good["executions"]]) == ("finished", ["finished"] * 2)


def test_pgbench_counts_only_its_own_slices_on_cpus_apart_from_its_server(agent, work_dir):
    method = replace(SLICED, lengths={"seconds": 1, "warmup": 0.2})
    agent.start(in_turns(workload("pgbench", scale=1), method=method))
    generator = wait_for_descendant(agent.process.pid, "-T 31536000")
    servers = [each for each in psutil.Process(agent.process.pid).children() if each.name() == "postgres"]
    assert len(servers) == 2
    assert not set(generator.cpu_affinity()) & set(servers[0].cpu_affinity())
    trials, _ = agent.reports()
    for [execution] in (each["executions"] for each in trials):
        report = execution["output"].rpartition("-T 31536000")[2]
        by_its_own_clock = float(report.partition("tps = ")[2].split()[0])
        # Its own clock also ran through the other trial's slices, which are about half of the time.
        assert 1.3 < samples_of(execution)[0] / by_its_own_clock < 4
        assert execution["method"] == {"sliced": True, "pinned": True, "lengths": {"seconds": 1, "warmup": 0.2}}
        assert {"postgres backend", "pgbench"} <= {each["name"] for each in execution["processes"]}
    assert not list((work_dir / "scratch").glob("working-copy*"))


def test_a_block_of_pgbench_shows_its_course(agent):
    [execution] = executions_of(agent, job_of([workload("pgbench", scale=1, seconds=3, warmup=0)]))
    assert 2 <= len(execution["measurements"][0]["course"]) <= 3
    assert execution["method"] == {"sliced": False, "pinned": False, "lengths": {}}


def test_queries_give_the_same_answers_and_plans_as_in_a_block(agent):
    queries = workload("tpch", scale=0.01, query="1+6+21", samples=2)
    [block] = executions_of(agent, job_of([queries]))
    for execution in executions_of(agent, in_turns(queries)):
        for found, expected in zip(execution["measurements"], block["measurements"], strict=True):
            assert (found["status"], len(found["samples"])) == ("ok", 2)
            assert (found["answer"], found["plan"]) == (expected["answer"], expected["plan"])


def test_a_short_query_is_repeated_for_each_sample_and_alike_in_all_trials(agent):
    executions = executions_of(agent, in_turns(workload("tpch", scale=0.01, query="19", samples=2)))
    times = [[float(each) for each in re.findall(r"Time: ([\d.]+) ms", one["output"])] for one in executions]
    assert len(times[0]) == len(times[1]) > 2
    for execution, own_times in zip(executions, times, strict=True):
        assert sum(samples_of(execution)) / 2 == pytest.approx(sum(own_times) / len(own_times), abs=0.002)


def test_pgbench_warms_up_only_once_all_clients_have_connected(agent):
    method = replace(SLICED, lengths={"seconds": 1, "warmup": 0.01})
    for execution in executions_of(agent, in_turns(workload("pgbench", scale=1, clients=60), method=method)):
        assert samples_of(execution)[0] > 0


def test_the_server_of_a_failed_command_is_gone_before_the_next_trial_runs(agent, definitions):
    text = "prepare = 'touch lock'\nbefore_each = 'exec 9<$DATA/lock; flock -n 9; sleep 600 &'\nrun = 'exit 7'"
    for execution in executions_of(agent, in_turns(own(definitions, agent, text))):
        assert execution["problem"].startswith("run ")


def test_a_binary_that_another_trials_build_replaced_voids_the_trial(agent, definitions):
    text = """prepare = "echo 'int main(int n, char **v) { return ((int (*)(void))v[n])(); }' >main.c"
build = '$CC $CFLAGS -o $DATA/shared $DATA/main.c; ln -s $DATA/shared program'
binary = 'program'
run = 'true'"""
    job = in_turns(own(definitions, agent, text), settings=[offered("retpoline-build"), offered("as-is")])
    (replaced, last), _ = agent.run(job)
    assert (replaced["status"], last["status"]) == ("void", "finished")


def test_a_query_that_times_out_fails_alone(agent):
    job = in_turns(workload("tpch", scale=0.01, query="1+21", timeout=0.001))
    for execution in executions_of(agent, job):
        assert [each["status"] for each in execution["measurements"]] == ["timed-out"] * 2


def test_commands_that_wait_run_whole_and_in_turn(agent, definitions):
    command = own(definitions, agent, "prepare = 'touch log'\nrun = 'echo $HOME >>$DATA/log; sleep 0.1'\nsamples = 4")
    for execution in executions_of(agent, in_turns(command)):
        assert min(samples_of(execution)) >= 0.1
        assert execution["method"]["pinned"] is False
    [log] = (agent.work_dir / "scratch").glob("mine@*/log")
    homes = log.read_text().split()
    assert len(homes) == 10
    assert all(first != second for first, second in zip(homes[::2], homes[1::2], strict=True))


def test_a_held_command_is_charged_only_for_its_own_slices(agent, definitions, monkeypatch):
    # On a busy machine no warm-up keeps a CPU busy, so the agent is told that this one did.
    holding = "import mitigauge_agent.workloads.custom.holding as holding; holding.can_be_held = lambda *_: True"
    monkeypatch.setattr(jobs, "AGENT", (sys.executable, "-c", f"{holding}; import mitigauge_agent.__main__"))
    script = "a=$(date +%s%N); head -c 60M /dev/zero | md5sum; echo own clock $(($(date +%s%N) - a))"
    for execution in executions_of(agent, in_turns(own(definitions, agent, f"run = '{script}'"))):
        by_its_own_clock = [int(each) / 1e9 for each in re.findall(r"own clock (\d+)", execution["output"])[1:]]
        assert 1.3 < sum(by_its_own_clock) / sum(samples_of(execution)) < 4
        assert execution["method"]["pinned"] is True


def test_only_a_command_that_computes_on_one_cpu_is_held():
    calm, waiting = Usage(1, 0, 5, 0, 0, 0), Usage(1, 0, 5000, 0, 0, 0)
    assert can_be_held(Timing(1, 0.9, 0.08, ""), calm, 2)
    assert not can_be_held(Timing(1, 0.5, 0, ""), calm, 2)
    assert not can_be_held(Timing(1, 2, 0, ""), calm, 2)
    assert not can_be_held(Timing(1, 1, 0, ""), waiting, 2)
    assert not can_be_held(Timing(1, 1, 0, ""), calm, 10**9)


def test_a_command_with_a_clean_up_takes_turns_only_if_its_file_says_so(definitions):
    def is_sliced(text):
        definitions.write("mine.toml", f"run = 'true'\n{text}")
        return can_be_sliced(WORKLOADS["mine"].offer(), {})

    assert is_sliced("")
    assert not is_sliced("interleave = false")
    assert not is_sliced("clean_up = 'true'")
    assert is_sliced("clean_up = 'true'\ninterleave = true")


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_stays_frozen_when_the_agent_is_stopped_and_the_round_is_made_again(agent, signal_number):
    job = in_turns(workload("pgbench", scale=1, seconds=2, warmup=0))
    agent.start(job)
    wait_for_descendant(agent.process.pid, "-T 31536000")
    tree = psutil.Process(agent.process.pid).children(recursive=True)
    agent.process.send_signal(signal_number)
    agent.process.wait(60)
    wait_until(lambda: all(map(is_gone, tree)), 60, what="the end of every process")
    agent.start()
    trials, _ = agent.reports()
    assert [(each["status"], each["attempt"]) for each in trials] == [("finished", 2)] * 2


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"settings": [AS_IS, Setting("as-is-again", switches=[Switch("runtime", {"smt": "off"})])]}, "take turns"),
        ({"pairing": Pairing("measured", False, False)}, "take turns"),
        ({"methods": [TrialMethod(pinned=True)]}, "pinned only if"),
        ({"methods": [TrialMethod(lengths={"case": "read"})]}, "does not say how long"),
        ({"methods": [TrialMethod(lengths={"samples": 0})]}, "at least 1"),
        ({"methods": [SLICED, SLICED]}, "one method for each"),
    ],
)
def test_a_method_that_does_not_suit_the_job_is_refused(change, reason):
    job = in_turns(workload("syscall"))
    assert admit(json.loads(encode(job))) == job
    with pytest.raises(NotUnderstood, match=reason):
        admit(json.loads(encode(replace(job, **change))))


def test_which_workloads_keep_their_long_blocks():
    def is_sliced(name, **params):
        return can_be_sliced(WORKLOADS[name].offer(), workload(name, **params).params)

    assert is_sliced("pgbench")
    assert not is_sliced("pgbench", mode="read-write")
    assert not is_sliced("pgbench", transactions=100)
    assert not any(map(is_sliced, ["fio", "file-tree", "os-primitives"]))
    offer = WORKLOADS["pgbench"].offer()
    assert fits_side_by_side(offer, workload("pgbench", shared_buffers="1GB").params, 3, 16 * GB)
    assert not fits_side_by_side(offer, workload("pgbench", shared_buffers="4GB").params, 3, 16 * GB)
    assert not fits_side_by_side(offer, workload("pgbench", scale=1000).params, 2, 16 * GB)


def test_a_trial_on_large_data_measures_for_longer():
    offer = WORKLOADS["pgbench"].offer()
    lengths = [lengths_when_sliced(offer, workload("pgbench", scale=each).params) for each in (10, 400, 100_000)]
    assert lengths == [{"seconds": 1, "warmup": 0.2}, {"seconds": 5, "warmup": 1}, {"seconds": 30, "warmup": 1}]


def test_pinning_is_refused_if_it_removes_context_switches():
    free = Usage(1, 1, 90_000, 10_000, 0, 0)
    assert keeps_switches(free, Usage(0.5, 0.5, 45_000, 0, 0, 0))
    assert not keeps_switches(free, Usage(1, 1, 20_000, 0, 0, 0))


@pytest.mark.parametrize(("shares", "is_pinned"), [([0.8], True), ([0.6, 0.8], True), ([0.5, 0.6, 0.5], False)])
def test_one_unlucky_check_does_not_rule_pinning_out(monkeypatch, shares, is_pinned):
    counts, places = iter([count for share in shares for count in (1000, 1000 * share)]), []

    def measure(_self, _task, _sides, place):
        places.append(place)
        return [Outcome(Execution(0, "finished", 1, usage=Usage(1, 0, next(counts, 0), 0, 0, 0)))]

    monkeypatch.setattr(Executor, "_measure", measure)
    task = Task(0, workload("pgbench"), {}, TrialMethod(sliced=True, pinned=None))
    Executor(None, None, NoMonitor()).execute(task, [Side(Launch(), {})])
    assert (len(places), bool(places[-1].cores)) == (2 * len(shares) + 1, is_pinned)


def test_slices_are_longer_where_a_setting_flushes_the_predictors():
    with applied(Setting("stibp", switches=[Switch("prctl", {"stibp": "on"})])) as launch:
        assert slice_seconds([Launch(), launch]) > 4 * slice_seconds([Launch(), Launch()])


def test_a_generator_and_its_server_share_no_core():
    cores = [frozenset({each, each + 8}) for each in range(8)]
    assert split_cores(cores, 2) == ({0, 8, 1, 9}, set(range(16)) - {0, 8, 1, 9})
    assert len(split_cores(cores, 100)[0]) == 8
    assert split_cores(cores[:1], 2) == ({0, 8}, {0, 8})
    assert lone_cpu(cores) == {1}
    assert set().union(*usable_cores()) == set(psutil.Process().cpu_affinity())


@pytest.mark.parametrize(
    ("name", "params", "is_pinned"),
    [
        pytest.param("nginx", {"seconds": 2, "warmup": 0}, True, marks=pytest.mark.needs("nginx", "wrk")),
        pytest.param("apache", {"seconds": 2, "warmup": 0}, True, marks=pytest.mark.needs("apache2", "wrk")),
        pytest.param(
            "redis",
            {"requests": 5000, "samples": 2, "keys": 100, "warmup": 0},
            True,
            marks=pytest.mark.needs("redis-server"),
        ),
        pytest.param("hackbench", {"loops": 10, "samples": 2}, False, marks=pytest.mark.needs("hackbench")),
        pytest.param("sysbench-cpu", {"seconds": 2, "warmup": 0}, False, marks=pytest.mark.needs("sysbench")),
    ],
)
def test_tools_that_keep_their_own_time_take_turns_by_whole_samples(agent, name, params, is_pinned):
    for execution in executions_of(agent, in_turns(workload(name, **params))):
        assert len(samples_of(execution)) == 2
        assert execution["method"]["pinned"] is is_pinned
