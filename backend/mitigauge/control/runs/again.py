"""Makes the request behind Run again: the run's own request, with the choices that were made for it filled in."""

from dataclasses import asdict

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from mitigauge.control.runs.names import chosen_name
from mitigauge.control.runs.schemas import NewRun
from mitigauge.control.suites.service import all_suites
from mitigauge.store.database import Json
from mitigauge.store.models.runs import Job, Run
from mitigauge_core.protocol import WorkloadRequest

_WORKLOADS = TypeAdapter(list[WorkloadRequest])


def request_to_repeat(db: Session, run: Run) -> NewRun | None:
    """Returns None for a run that no agent measured, such as an import."""
    job = next((each for each in run.jobs if each.role == "measured"), None)
    if job is None or run.kind != "measured":
        return None
    # With the parameters as they were filled in, so that the results join the same series.
    workloads = _WORKLOADS.validate_python(job.order["workloads"])
    if not run.brief or "request" not in run.brief:
        return _from_jobs(run, job, workloads)
    request = NewRun.model_validate(run.brief["request"])
    request.name = request.name and chosen_name(run)
    if not _suite_is_unchanged(db, request.suite, run.brief):
        request.suite, request.workloads = None, _without_chosen_lengths(workloads, job, run.brief)
    # Only a scheduled run keeps to windows, and its schedule may have fired for only some of its machines.
    if run.keeps_to_windows:
        request.machines, request.labels = run.machines, []
    if not (request.find_costs or request.for_use):
        request.baseline = run.baseline
        request.settings = request.settings if request.settings or request.factors else run.settings
    return request


def _without_chosen_lengths(workloads: list[WorkloadRequest], job: Job, brief: Json) -> list[WorkloadRequest]:
    """Leaves out the parameters of length that nobody gave. If they were filled in, the next run would keep them."""
    asked = _WORKLOADS.validate_python([*(brief.get("suite") or []), *brief["request"]["workloads"]])
    given = {(each.name, name, str(value)) for each in asked for name, value in each.params.items()}
    chosen = {
        (offer["name"], schema["name"], str(schema["default"]))
        for offer in job.offers
        for schema in offer["parameters"]
        if schema.get("shortest") is not None or schema.get("when_sliced") is not None
    } - given

    def without_them(workload: WorkloadRequest) -> WorkloadRequest:
        kept = {key: value for key, value in workload.params.items() if (workload.name, key, str(value)) not in chosen}
        return WorkloadRequest(workload.name, kept)

    return list(map(without_them, workloads))


def _suite_is_unchanged(db: Session, name: str | None, brief: Json) -> bool:
    suite = all_suites(db).get(name.lower()) if name else None
    return suite is not None and list(map(asdict, suite.workloads)) == brief.get("suite")


def _from_jobs(run: Run, job: Job, workloads: list[WorkloadRequest]) -> NewRun:
    """Rebuilds the request from the jobs, for a run of an earlier release, which did not keep its request."""
    mechanisms = {each.order.get("mechanism") for each in run.jobs}
    # Not validated, since a matrix can make more settings than a request may list.
    return NewRun.model_construct(
        machines=run.machines,
        workloads=workloads,
        settings=run.settings,
        baseline=run.baseline,
        rounds=max(trial["round"] for trial in job.order["trials"]),
        name=chosen_name(run),
        mechanism=mechanisms.pop() if len(mechanisms) == 1 else None,
        max_parallel=run.max_parallel,
        budget_seconds=(job.order.get("pace") or {}).get("budget_seconds"),
    )
