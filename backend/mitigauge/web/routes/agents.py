"""Holds the routes that agents call, and those with which an admin adds or revokes one."""

import uuid
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Response
from fastapi.responses import PlainTextResponse
from pydantic import TypeAdapter
from pydantic import ValidationError as PydanticError
from sqlalchemy import text
from sqlalchemy.orm import Session

from mitigauge.base.digests import content_id
from mitigauge.base.errors import Conflict, Forbidden, NotAuthenticated, UserError
from mitigauge.control.agents import enrolment
from mitigauge.control.agents.invitations import JOIN_SCRIPT, EnrolmentToken, NewEnrolmentToken, invite
from mitigauge.control.agents.polling import idle_reply
from mitigauge.control.agents.versions import PollOfAnyVersion
from mitigauge.control.agents.zipapp import agent_zipapp
from mitigauge.control.observations.handing_out import direct_observing
from mitigauge.control.observations.storing import store_observation
from mitigauge.control.runs import leases
from mitigauge.control.runs.dispatch import explain_lost_job, lease_next_job
from mitigauge.ingest.agent_reports.storing import store_report
from mitigauge.insight.fleet.resting_state import record_resting_state, rests_in_new_state
from mitigauge.store.accounts.audit import audit
from mitigauge.store.accounts.credentials import revoke_tokens
from mitigauge.store.database import Json, now
from mitigauge.store.machines.polls import end_of_window, record_poll
from mitigauge.store.machines.schemas import NewName
from mitigauge.store.machines.service import get_machine
from mitigauge.store.machines.upgrades import upgrade_needed
from mitigauge.store.models.accounts import Token
from mitigauge.store.models.machines import Machine
from mitigauge.web.accounts.credentials import UNKNOWN_TOKEN
from mitigauge.web.dependencies import Admin, BaseUrl, Credential, Db
from mitigauge.web.faults import refusal_of
from mitigauge_core import protocol

router = APIRouter(tags=["agents"])


def _calling_machine(token: Credential, db: Db) -> Machine:
    """Returns the machine whose agent is calling, locked, and notes that it was seen."""
    if token.kind != "agent":
        raise Forbidden("This route takes an agent's token.")
    # Few agents are served at a time, so one that waits behind a long deletion must give way.
    db.execute(text("SET LOCAL lock_timeout = '3s'"))
    # The lock keeps one machine's requests in single file.
    machine = db.get(Machine, token.machine_id, with_for_update={"key_share": True})
    # An admin may have removed the machine while this request waited for the lock.
    if machine is None or (machine.last_seen_at is None and not enrolment.is_enrolled(db, machine)):
        raise NotAuthenticated(UNKNOWN_TOKEN)
    machine.last_seen_at = now()
    return machine


Caller = Annotated[Machine, Depends(_calling_machine)]


def _enrolment_token(token: Credential) -> Token:
    if token.kind != "enrolment":
        raise Forbidden("Enrolling takes an enrolment token: `mitigauge enrolment-token` makes one.")
    return token


@router.post("/enrolment-tokens", status_code=201)
def create_enrolment_token(
    db: Db, admin: Admin, token: Credential, base_url: BaseUrl, body: NewEnrolmentToken | None = None
) -> EnrolmentToken:
    """Makes a token and a joining command that are good for any number of machines, for a day."""
    return invite(db, admin, body or NewEnrolmentToken(), base_url, token)


@router.delete("/enrolment-tokens", status_code=204)
def revoke_enrolment_tokens(db: Db, admin: Admin) -> None:
    """Revokes every enrolment token. Machines that have joined stay."""
    revoke_tokens(db, Token.kind == "enrolment")
    audit(db, admin, "enrolment-token.revoke")


@router.delete("/machines/{machine_id}/agent", status_code=204)
def revoke_agent(machine_id: int, db: Db, admin: Admin) -> None:
    """Ends the agent's access, and lets another enrol under the machine's name."""
    machine = get_machine(db, machine_id)
    enrolment.revoke_agent(db, machine)
    audit(db, admin, "agent.revoke", machine=machine.name)


@router.get("/agent/join", response_class=PlainTextResponse)
def download_join_script() -> str:
    """Returns the script that the joining command runs. It needs no token, since it holds no secret."""
    return JOIN_SCRIPT.read_text(encoding="utf-8")


@router.get("/agent/zipapp", response_class=Response)
def download_agent(_: Credential) -> Response:
    disposition = {"Content-Disposition": 'attachment; filename="mitigauge-agent"'}
    return Response(agent_zipapp(), media_type="application/octet-stream", headers=disposition)


@router.post("/agent/enrol", status_code=201)
def enrol(body: protocol.Enrolment, token: Annotated[Token, Depends(_enrolment_token)], db: Db) -> protocol.Enrolled:
    try:
        name = TypeAdapter(NewName).validate_python(body.name)
    except PydanticError:
        raise UserError("A machine's name has 1 to 200 characters, and no control character.") from None
    audit(db, token.user, "agent.enrol", machine=name)
    return enrolment.enrol(db, name, token.labels)


@router.post("/agent/leave", status_code=204)
def leave(machine: Caller, db: Db) -> None:
    """Revokes the caller's token, and fails the jobs that were waiting for it."""
    enrolment.revoke_agent(db, machine)
    audit(db, None, "agent.leave", machine=machine.name)
    leases.fail_queued_jobs(db, machine, "The agent was uninstalled before this job began.")


@router.post("/agent/poll", response_model=None, responses={200: {"model": protocol.PollReply}})
def poll(body: Annotated[PollOfAnyVersion, Body()], machine: Caller, db: Db) -> dict[str, object] | Response:
    """Records what the agent says of its machine, and gives it its next job, if there is one.

    While the machine is unchanged, the agent sends only the `digest` of the last reply. A reply with no digest asks for
    a whole poll. An agent of another protocol version gets 409 and no job, with the upgrade that is needed. It still
    counts as seen.
    """
    # Most light polls never get here: `web/idle_polls.py` answers those that leave nothing to do.
    if isinstance(body, protocol.LightPoll):
        if machine.protocol != body.protocol or not machine.poll_digest or str(machine.poll_digest) != body.digest:
            db.expire(machine, ["last_seen_at"])  # it would vouch for a state that may be out of date
            return idle_reply(db, digest=None)
        machine.window_until = end_of_window(body.window_seconds)
        return _poll_reply(db, machine, lease_next_job(db, machine, offers=None), body.observing)
    machine.protocol, machine.agent_version = body.protocol, body.agent_version
    upgrade = upgrade_needed(machine)
    if upgrade is None:
        assert isinstance(body, protocol.Poll)
        return _poll_reply(db, machine, _take_poll(db, machine, body), body.observing)
    explain_lost_job(db, machine, upgrade)
    if isinstance(body, protocol.Poll):
        _take_poll(db, machine, body)
    # Returned and not raised, so that the transaction is committed.
    return refusal_of(Conflict(upgrade.message))


def _take_poll(db: Session, machine: Machine, poll: protocol.Poll) -> Json | None:
    """Records the poll, and returns the job that it leases, if any."""
    machine.window_until = end_of_window(poll.window_seconds)
    has_changed = rests_in_new_state(db, machine, poll.state)
    job = lease_next_job(db, machine, poll.catalogue.workloads)
    # Last, since a report too locks its run before it stores a state. The other order could deadlock with one.
    record_poll(db, machine, poll)
    if has_changed:
        record_resting_state(db, machine, poll.state)
    elif machine.resting_state_id != content_id(asdict(poll.state)):
        # A run holds the machine. Its polls stay whole, so that this state is noticed if it outlasts the run.
        machine.poll_digest = None
    return job


def _poll_reply(db: Session, machine: Machine, job: Json | None, observing: str | None) -> Json:
    return idle_reply(db, machine.poll_digest) | {"job": job} | direct_observing(db, machine, observing)


@router.post("/agent/observations/{observation_id}", status_code=204)
def report_observation(observation_id: uuid.UUID, body: protocol.ObservationReport, machine: Caller, db: Db) -> None:
    """Takes the answer to an observation order. Rates that cannot be true fail the observation, and are not stored."""
    store_observation(db, machine, observation_id, body)


@router.post("/agent/jobs/{job_id}/heartbeat")
def heartbeat(job_id: uuid.UUID, body: protocol.Heartbeat, machine: Caller, db: Db) -> protocol.HeartbeatReply:
    if body.protocol == protocol.PROTOCOL_VERSION:  # it may have been upgraded in this job
        machine.protocol = body.protocol
    return leases.record_heartbeat(db, leases.lock_job(db, machine, job_id), body)


@router.post("/agent/jobs/{job_id}/trials", status_code=204)
def report_trial(job_id: uuid.UUID, body: protocol.TrialReport, machine: Caller, db: Db) -> None:
    store_report(db, leases.lock_job(db, machine, job_id), body)


@router.post("/agent/jobs/{job_id}/end", status_code=204)
def end_job(job_id: uuid.UUID, body: protocol.JobReport, machine: Caller, db: Db) -> None:
    leases.end_job(db, leases.lock_job(db, machine, job_id), body)
