"""Raises the alerts about runs and their jobs."""

from sqlalchemy.orm import Session

from mitigauge.store.alerts.outbox import raise_alert
from mitigauge.store.models.runs import Job, Run


def run_ended(db: Session, run: Run) -> None:
    """Raises an alert unless the run was cancelled, since whoever cancelled it knows."""
    about = f"{', '.join(run.workloads)} under {', '.join(run.settings)} on {', '.join(run.machines)}."
    problems = [f"{job.machine.name}: {job.problem}" for job in run.jobs if job.problem]
    path = f"/runs/{run.id}"
    if run.state == "finished":
        raise_alert(db, "run-finished", f"Run finished: {run.name}", [about, *problems], path, run_id=run.id)
    elif run.state != "cancelled":
        raise_alert(db, "run-failed", f"Run {run.state}: {run.name}", [about, *problems], path, run_id=run.id)


def job_went_silent(db: Session, job: Job) -> None:
    """Raises one alert for overdue and one for lost per maintenance window, however often the agent drops out."""
    lines = [f"Its agent has stopped answering during the run {job.run.name}.", *_risk(job)]
    title, key = f"Machine {job.state}: {job.machine.name}", f"{job.id} {job.pauses} {job.state}"
    raise_alert(db, "machine-overdue", title, lines, f"/runs/{job.run_id}", key=key)


def job_was_not_restored(db: Session, job: Job) -> None:
    lines = [
        f"The run {job.run.name} could not show that it is as it was before.",
        *_risk(job),
        *filter(None, [job.problem]),
        *(f"{check['subject']}: {check['detail']}" for check in job.checks if not check["passed"]),
        "It gets no other job until its agent proves that it is restored, or an admin releases it.",
    ]
    title = f"Machine not restored: {job.machine.name}"
    raise_alert(db, "machine-unrestored", title, lines, f"/runs/{job.run_id}", key=str(job.id))


def _risk(job: Job) -> list[str]:
    return ["Its mitigations may be weakened."] if job.weakens or job.weakened else []
