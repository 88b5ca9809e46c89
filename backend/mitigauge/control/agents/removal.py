"""Removes a machine from those that can be measured. Its results stay."""

from sqlalchemy import delete, null, update
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict, NotFound
from mitigauge.control.runs.leases import fail_queued_jobs, holding_runs
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import remember_revocation
from mitigauge.store.deletion.erasing import erase_unused_machines
from mitigauge.store.machines.service import get_machine
from mitigauge.store.models.accounts import Token, User
from mitigauge.store.models.machines import Machine
from mitigauge.store.models.rates import ObservationRequest, ObservedRates


def remove_machine(db: Session, machine_id: int, admin: User) -> None:
    """Ends the machine's agent, and forgets its labels, offers and rates. If no run names it, it is erased."""
    # The lock waits for a poll, which may be about to take a job, and for a run or an upload that names the machine.
    machine = db.get(Machine, get_machine(db, machine_id).id, with_for_update=True)
    if machine is None:
        raise NotFound(f"There is no machine {machine_id}.")
    if machine.id in holding_runs(db):
        raise Conflict(
            f"A run holds {machine.name}, which may be weakened. Cancel the run and wait until the machine is "
            "restored. If its agent is gone, release the machine on the run's page."
        )
    audit(db, admin, "machine.remove", machine=machine.name)
    fail_queued_jobs(db, machine, "The machine was removed before this job was done.")
    for digest in db.scalars(delete(Token).filter_by(machine_id=machine.id).returning(Token.digest)).all():
        remember_revocation(db, digest)
    for table in (ObservationRequest, ObservedRates):
        db.execute(delete(table).filter_by(machine_id=machine.id))
    of_agent = ("last_seen_at", "agent_version", "protocol", "policy", "catalogue", "poll_digest", "window_until")
    of_inventory = ("use", "resting_state_id", "state_file_at")
    forgotten = {**dict.fromkeys((*of_agent, *of_inventory), null()), "on_battery": False, "labels": []}
    db.execute(update(Machine).filter_by(id=machine.id).values(forgotten))
    erase_unused_machines(db, [machine_id])
