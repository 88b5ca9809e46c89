"""The run that `serve --measure-now` queues, as planned for a scripted agent."""

from dataclasses import replace

import pytest
from sqlalchemy import create_engine
from sqlalchemy.orm import Session

from mitigauge.control.runs.first_run import start_first_run
from mitigauge.control.runs.workloads import cases
from tests.service.scripted_agent import offers, usual_poll


@pytest.mark.parametrize(("refused", "switched"), [((), ["ssbd"]), (("ssbd",), ["stibp"]), (("ssbd", "stibp"), [])])
def test_it_asks_few_questions_and_fills_three_minutes_with_rounds(agent, refused, switched):
    offered = usual_poll().catalogue.settings
    agent.poll(
        settings=[
            replace(each, unavailable="Refused." if each.name in refused else None, changes_nothing=None)
            for each in offered
        ]
    )
    engine = create_engine(agent.service.database_url.replace("postgresql:", "postgresql+psycopg:"))
    with Session(engine) as db:  # never committed, so that each case is the first
        run = start_first_run(db, agent.name)
        (job,) = run.jobs
        assert run.settings == ["as-is", "as-is-again", *switched, "retpoline-build"]
        by_name = {offer.name: offer for offer in offers()}
        assert sum(len(cases(by_name[each["name"]], each["params"])) for each in job.order["workloads"]) == 6
        assert all(method["sliced"] for method in job.order["methods"])
        assert run.rounds >= 10
        assert 150 < job.preparation_seconds + sum(trial.estimated_seconds for trial in job.trials) <= 170
        assert start_first_run(db, agent.name) is None
    engine.dispose()
