"""Every route of the OpenAPI document, as every kind of caller."""

import re
import uuid

import pytest

from tests.accounts.allowed import NEEDS
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.people import Colleague, client_of, invitation_for

_VIEWER = {"anyone", "any credential", "reader", "viewer"}
REACHES = {
    "anonymous": {"anyone"},
    "a wrong token": {"anyone"},
    "a share link": {"anyone"},
    "an invitation": {"anyone"},
    "a sign-in link": {"anyone"},
    "a disabled admin": {"anyone"},
    "an enrolment token": {"anyone", "any credential", "enrolment"},
    "another machine's agent": {"anyone", "any credential", "agent"},
    "an admin's token for viewing": _VIEWER,
    "viewer": _VIEWER | {"in person"},
    "runner": _VIEWER | {"in person", "runner"},
    "operator": _VIEWER | {"in person", "runner", "operator"},
    "admin": _VIEWER | {"in person", "runner", "operator", "admin", "admin in person"},
    "an admin's full token": _VIEWER | {"runner", "operator", "admin"},
}
# These end the caller's own credential.
LAST = ("DELETE /auth/session", "POST /agent/leave")


def caller_named(name, service):
    if name in ("viewer", "runner", "operator", "admin"):
        return Colleague(service, name).api
    if name == "another machine's agent":
        return ScriptedAgent(service).http
    if name == "a disabled admin":
        gone = Colleague(service, "admin")
        service.api.patch(f"/users/{gone.id}", json={"disabled": True}).raise_for_status()
        return gone.api
    secrets = {
        "anonymous": lambda: None,
        "a wrong token": lambda: "mg_wrong",
        "a share link": lambda: service.api.post("/shares", json={"run_id": ScriptedAgent(service).start_run()}).json()[
            "url"
        ],
        "an invitation": lambda: invitation_for(service, "admin")["url"],
        "a sign-in link": service.sign_in_link,
        "an enrolment token": lambda: service.api.post("/enrolment-tokens").json()["token"],
        "an admin's full token": lambda: Colleague(service, "admin").token()["token"],
        "an admin's token for viewing": lambda: Colleague(service, "admin").token(scope="viewer")["token"],
    }
    secret = secrets[name]()
    return client_of(service, secret and re.search(r"mg_\w+$", secret)[0])


def admitted(client):
    """The routes that did not refuse the caller. With ids that name nothing, most then say 404 or 422."""
    statuses = {}
    for route in sorted(NEEDS, key=lambda each: LAST.index(each) if each in LAST else -1):
        method, path = route.split()
        statuses[route] = client.request(method, re.sub(r"\{\w+\}", str(uuid.uuid4()), path)).status_code
    assert max(statuses.values()) < 500, statuses
    return {route for route, status in statuses.items() if status not in (401, 403)}


def test_the_table_names_every_route(api):
    paths = api.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]}
    assert routes == set(NEEDS)


@pytest.mark.parametrize("caller", REACHES)
def test_each_caller_reaches_just_what_the_table_allows(bare_service, caller):
    allowed = {route for route, needed in NEEDS.items() if needed in REACHES[caller]}
    assert admitted(caller_named(caller, bare_service)) == allowed


def test_a_public_service_lets_anyone_read_and_no_more(start_bare_service):
    service = start_bare_service(env={"MITIGAUGE_PUBLIC_READ": "true"})
    assert admitted(client_of(service)) == {route for route, needed in NEEDS.items() if needed in ("anyone", "reader")}


def test_an_agent_cannot_speak_for_another_machines_job(bare_service, agent):
    agent.start_run()
    job, other = agent.poll(), ScriptedAgent(bare_service)
    replies = [other.report(job, job["trials"][0], timing(1.0)), other.heartbeat(job), other.end(job)]
    assert [each.status_code for each in replies] == [404, 404, 404]
    assert other.poll() is None


def test_a_name_is_taken_until_its_agent_is_revoked(api, agent):
    assert agent.enrol().status_code == 409
    api.delete(f"/machines/{agent.machine_id}/agent").raise_for_status()
    assert agent.http.post("/agent/poll").status_code == 401
    assert agent.enrol().status_code == 201


def test_an_enrolment_token_ends_with_what_made_it_or_when_all_are_revoked(bare_service, api):
    admin = Colleague(bare_service, "admin")
    made = admin.token()
    heir, other = (
        client_of(bare_service, each.post("/enrolment-tokens").json()["token"])
        for each in (client_of(bare_service, made["token"]), api)
    )

    def enrols(client):
        return client.post("/agent/enrol", json={"name": f"joining-{uuid.uuid4()}"}).is_success

    assert enrols(heir)
    assert api.get("/audit", params={"user": admin.name}).json()[0]["action"] == "agent.enrol"
    admin.api.delete(f"/tokens/{made['id']}").raise_for_status()
    assert (enrols(heir), enrols(other)) == (False, True)
    api.delete("/enrolment-tokens").raise_for_status()
    assert not enrols(other)


def test_a_session_writes_only_from_our_own_pages_and_ends_at_sign_out(bare_service):
    stranger = client_of(bare_service)
    del stranger.headers["X-Requested-With"]
    cookie = stranger.get(bare_service.sign_in_link()).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert stranger.get("/machines").status_code == 200
    assert stranger.post("/enrolment-tokens").status_code == 403
    stranger.delete("/auth/session", headers={"X-Requested-With": "test"}).raise_for_status()
    assert stranger.get("/machines", headers={"Cookie": cookie.partition(";")[0]}).status_code == 401


def test_every_reply_has_the_content_security_policy(bare_service):
    for address in ("/", "/api/v1/health", "/api/v1/machines", "/api/v1/nothing"):
        policy = client_of(bare_service).get(bare_service.url + address).headers["content-security-policy"]
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
