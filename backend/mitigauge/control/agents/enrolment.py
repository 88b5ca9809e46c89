"""Gives an agent a token that is good for its own machine only."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from mitigauge.base.errors import Conflict
from mitigauge.store.accounts.credentials import issue_token, revoke_tokens
from mitigauge.store.machines.service import ensure_machines
from mitigauge.store.models.accounts import Token
from mitigauge.store.models.machines import Machine
from mitigauge_core.protocol import Enrolled


def enrol(db: Session, name: str, labels: Sequence[str] = (), *, replace: bool = False) -> Enrolled:
    """Issues a token to the agent of the machine `name`, and creates the machine if it is new.

    Unless `replace` is set, it refuses a name that has an agent, since an enrolment token must not take over a machine.
    """
    machine = db.get_one(Machine, ensure_machines(db, [name])[name], with_for_update={"key_share": True})
    if replace:
        revoke_agent(db, machine)
    elif is_enrolled(db, machine):
        raise Conflict(
            f"{name} already has an agent. Choose another name with --name, or have an admin revoke it on the "
            "machine's page."
        )
    machine.labels = sorted({*machine.labels, *labels})
    return Enrolled(machine=name, token=issue_token(db, "agent", machine_id=machine.id))


def enrolled_machines(db: Session, *only: ColumnElement[bool]) -> set[int | None]:
    """Returns the ids of the machines that have an agent whose token works."""
    return set(db.scalars(select(Token.machine_id).where(Token.kind == "agent", Token.revoked_at.is_(None), *only)))


def is_enrolled(db: Session, machine: Machine) -> bool:
    return bool(enrolled_machines(db, Token.machine_id == machine.id))


def revoke_agent(db: Session, machine: Machine) -> None:
    revoke_tokens(db, Token.machine_id == machine.id)
    machine.protocol = None  # an agent that is gone needs no upgrade
    machine.poll_digest = None  # so all that the next agent says is stored
