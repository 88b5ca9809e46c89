"""Schemathesis sends every route what its schema allows, and what it does not. None may answer 5xx."""

import psycopg
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from mitigauge.store.accounts.credentials import digest_of
from mitigauge.web.app import create_app
from tests.accounts.allowed import NEEDS
from tests.service.scripted_agent import ScriptedAgent, timing
from tests.support.people import client_of

SCHEMA = schemathesis.openapi.from_dict(create_app().openapi())
SCHEMA.config.generation.update(with_security_parameters=False)
# Ids that no generated request hits, so that none disables the caller.
CALLER, TOKEN = 918_273_645, "mg_fuzzing"


@pytest.fixture(scope="module")
def service(bare_service):
    with psycopg.connect(bare_service.database_url) as connection:
        connection.execute("INSERT INTO users (id, name, role) VALUES (%s, 'fuzzing', 'admin')", [CALLER])
        connection.execute(
            "INSERT INTO tokens (id, kind, digest, user_id) VALUES (%s, 'api', %s, %s)",
            [CALLER, digest_of(TOKEN), CALLER],
        )
    return bare_service


@pytest.fixture(scope="module")
def real_ids(service):
    """So that some requests get past 404."""
    agent = ScriptedAgent(service)
    run_id, job = agent.start_run(), agent.poll()
    for number, trial in enumerate(job["trials"]):
        agent.report(job, trial, timing(10 + number, params={"query": 1})).raise_for_status()
    agent.end(job).raise_for_status()
    return {"run_id": run_id, "trial_id": job["trials"][0]["id"], "machine_id": agent.machine_id, "execution_id": 1}


@pytest.mark.parametrize("route", sorted(NEEDS, key=lambda each: each.startswith("DELETE")))
def test_no_request_is_a_server_error(service, real_ids, route):
    method, path = route.split()
    operation, token, ids = SCHEMA[f"/api/v1{path}"][method], TOKEN, real_ids
    if NEEDS[route] in ("agent", "enrolment"):
        agent = ScriptedAgent(service)
        agent.start_run()
        token = agent.http.headers["Authorization"].split()[1] if NEEDS[route] == "agent" else agent.enrolment_token
        ids = {"job_id": agent.poll()["id"]}
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @settings(
        max_examples=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.booleans())
    def send(case, with_real_ids):
        if with_real_ids:
            case.path_parameters |= {name: ids[name] for name in case.path_parameters if name in ids}
        if "alert" in path and isinstance(case.body, dict) and "://" in str(case.body.get("url")):
            case.body["url"] = "json://127.0.0.1:1"  # or the worker might send to a stranger
        reply = case.call(base_url=service.url, headers={"Authorization": f"Bearer {token}"}, allow_redirects=False)
        assert reply.status_code < 500, case.as_curl_command()

    send()
    assert client_of(service, TOKEN).get("/auth/me").json()["role"] == "admin"
