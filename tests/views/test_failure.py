"""A run that the worker cannot take in is named, and holds up nothing."""

import psycopg

from tests.serve.stored_runs import store_run
from tests.support.views import settled, view


def test_the_views_name_a_run_that_the_worker_failed_on(start_bare_service):
    service = start_bare_service(env={"MITIGAUGE_TICK_SECONDS": "1"})
    damaged = store_run(service)
    service.api.patch(f"/runs/{damaged}", json={"name": "Damaged"})
    settled(service)
    with psycopg.connect(service.database_url) as db:
        db.execute("UPDATE runs SET cautions = '[{}]', revision = revision + 1")
    store_run(service)
    settled(service)
    history = view(service, "history")
    assert history["notices"] == ["Left out, since the worker failed on them (see its log): Damaged."]
    assert len(history["parts"][0]["rows"]) == 1
