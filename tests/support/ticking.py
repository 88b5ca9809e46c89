"""What the tests of schedules and alerts do with the `ticking_service`."""

import uuid

import psycopg
from typer.testing import CliRunner

from mitigauge.cli.main import app
from tests.support.waiting import wait_until

TICKING = {"MITIGAUGE_TICK_SECONDS": "0.5", "MITIGAUGE_LEASE_SECONDS": "600"}


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def command(service, *arguments, stdin=None):
    """The command line's output, from this process: that saves a second each time. A refusal is a UserError."""
    env = {"MITIGAUGE_URL": service.url, "MITIGAUGE_TOKEN": service.token}
    done = CliRunner().invoke(app, arguments, stdin, env, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def sql(service, statement, *values):
    with psycopg.connect(service.database_url) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


def let_ticks_pass(service):
    """Twice, so that one began after this call. A tick forgets old sign-in failures after it has fired schedules."""
    for _ in range(2):
        adding = "INSERT INTO failed_sign_ins (at, name_digest, address) VALUES ('2000-01-01', 'tick', '')"
        sql(service, adding)
        wait_until(
            lambda: not sql(service, "SELECT 1 FROM failed_sign_ins WHERE name_digest = 'tick'"),
            what="a tick",
            pause=0.3,
        )


def alerts_about(service, text):
    """Oldest first."""
    alerts = service.api.get("/alerts", params={"limit": 1000}).raise_for_status().json()
    return [each for each in reversed(alerts) if text in each["title"]]
