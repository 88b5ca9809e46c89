"""What must hold after any faults. Each check yields its breaches, by what the network saw and the database holds."""

import re
from collections import defaultdict

from tests.switching.lab import hook_calls
from tests.system.faults.storm import condition_of

# What a worker or the scheduler logs when PostgreSQL or Redis goes away under it.
_OF_OUTAGES = {
    *("OperationalError", "InvalidatePoolError", "TimeoutError", "SchedulingError"),
    *("ConnectionError", "ConnectionRefusedError", "ConnectionResetError", "BrokenPipeError"),
}
_STORED = "SELECT {}, samples FROM results JOIN trials ON trials.id = trial_id JOIN runs ON runs.id = run_id"


def _samples_by(storm, key):
    stored = defaultdict(list)
    for name, samples in storm.cluster.rows(_STORED.format(key)):
        stored[name].append(samples)
    return stored


def acknowledged_trials_are_stored_once(storm):
    """An agent that dies just after spooling a trial measures it again. One attempt must count, whole."""
    stored, attempts = _samples_by(storm, "trial_id::text"), defaultdict(list)
    for each in storm.network.exchanges:
        if each.route == "trials":
            executions = each.request["executions"] if each.request["status"] == "finished" else []
            samples = sorted(one["samples"] for execution in executions for one in execution["measurements"])
            attempts[each.request["trial_id"]].append(samples)
    for trial in {each.request["trial_id"] for each in storm.network.acknowledged("trials")}:
        if sorted(stored[trial]) not in attempts[trial]:
            yield f"Trial {trial} was sent as {attempts[trial]}, and is stored as {stored[trial]}."


def acknowledged_uploads_are_stored_once(storm):
    stored = _samples_by(storm, "runs.name")
    for name, upload in {each.request["name"]: each.request for each in storm.network.acknowledged("results")}.items():
        if sorted(stored[name]) != sorted(each["samples"] for each in upload["results"]):
            yield f"{name} has {len(upload['results'])} results, and {len(stored[name])} are stored."


def no_report_is_left_on_a_machine(storm):
    for machine in storm.machines:
        for folder in ("spool", "refused"):
            yield from (f"{path} was never delivered." for path in machine.data_dir.glob(f"{folder}/*.json"))


def every_run_has_ended(storm):
    for run, state in storm.cluster.rows("SELECT id, state FROM runs"):
        if state not in ("finished", "failed"):
            yield f"Run {run} is {state}."


def every_run_is_in_history_at_a_true_time(storm):
    query = """SELECT id, measured_at FROM runs LEFT JOIN tracked_runs ON run_id = id AND problem IS NULL
        WHERE run_id IS NULL OR abs(extract(epoch FROM measured_at - created_at)) > 1800"""
    yield from (f"History has run {run} at {time}." for run, time in storm.cluster.rows(query))


def no_machine_had_two_jobs(storm):
    held = {}
    for each in storm.network.exchanges:
        job = each.route == "poll" and each.reply and each.reply["job"]
        if job and held.setdefault(each.caller, job["id"]) != job["id"]:
            yield f"Job {job['id']} was given while {held[each.caller]} was held."
            held[each.caller] = job["id"]
        elif each.route == "end" and each.is_acknowledged and held.get(each.caller, "no job") in each.path:
            del held[each.caller]


def no_setting_is_left_applied(storm):
    for machine in storm.machines:
        if condition_of(machine) != storm.as_found[machine.name]:
            yield f"{machine.name} is not as it was: {condition_of(machine)}"
    yield from (f"An alarm stands: {alarm}" for alarm in storm.api.get("/alarms").raise_for_status().json())


def no_machine_was_weakened_while_in_service(storm):
    for machine in storm.machines:
        order = {boot.id: number for number, boot in enumerate(machine.boots)}
        for boot in filter(lambda each: each.is_one_shot, machine.boots):
            earlier = [hook for hook, boot_id in hook_calls(machine) if order.get(boot_id, -1) < order[boot.id]]
            if earlier[-1:] != ["drain"]:
                yield f"{machine.name} booted {boot.cmdline} without being drained."


def nothing_crashed(storm):
    raised = set(re.findall(r"^[\w.]*?(\w+(?:Error|Exception)):", storm.cluster.log.read_text(), re.MULTILINE))
    yield from (f"The service logged {name}." for name in sorted(raised - _OF_OUTAGES))
    yield from (f"{each.path} answered 500." for each in storm.network.exchanges if each.status == 500)
    yield from (f"The agent of {each.name} logged a traceback." for each in storm.machines if "Traceback" in each.log)


PROMISES = (
    acknowledged_trials_are_stored_once,
    acknowledged_uploads_are_stored_once,
    no_report_is_left_on_a_machine,
    every_run_has_ended,
    every_run_is_in_history_at_a_true_time,
    no_machine_had_two_jobs,
    no_setting_is_left_applied,
    no_machine_was_weakened_while_in_service,
    nothing_crashed,
)


def breaches(storm):
    return {promise.__name__: found for promise in PROMISES if (found := list(promise(storm)))}
