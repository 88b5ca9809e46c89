"""Lists the machines that are weakened now, are not restored, or whose agent fell silent during a job."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from mitigauge.present.runs.schemas import Alarm
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.runs import HOLDING, Job


def alarms(db: Session) -> list[Alarm]:
    jobs = db.execute(
        select(Machine.name, Job.machine_id, Job.run_id, Job.state, Job.weakens, Job.weakened)
        .join(Job.machine)
        .where(Job.state.in_(HOLDING), (Job.state != "running") | Job.weakened)
        .order_by(Job.state == "running", Machine.name)
    )
    return [
        Alarm(
            machine=job.name,
            machine_id=job.machine_id,
            run_id=job.run_id,
            kind="weakened" if job.state == "running" else job.state,
            # A silent agent goes on with its job, so the machine may have been weakened since its last report.
            may_be_weakened=job.weakens or job.weakened,
        )
        for job in jobs
    ]
