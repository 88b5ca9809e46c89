"""Sets up the agent for the service's own machine. It is an ordinary agent, enrolled afresh at each start."""

import os
import sys
import sysconfig
from pathlib import Path
from urllib.parse import urlsplit

from mitigauge.base.errors import UserError
from mitigauge.control.agents.enrolment import enrol
from mitigauge.embedded.child import Command
from mitigauge.embedded.console import say
from mitigauge.embedded.programs import Programs
from mitigauge.store.database import transaction
from mitigauge_core.connection.credentials import Credentials, save_credentials

MACHINE = "local"
_SECRETS = (
    "MITIGAUGE_DATABASE_URL",
    "MITIGAUGE_REDIS_URL",
    "MITIGAUGE_SECRET_KEY",
    "MITIGAUGE_OIDC_CLIENT_SECRET",
    "MITIGAUGE_TOKEN",
    "PGPASSWORD",
)


def enrol_local_agent(agent_dir: Path, url: str) -> None:
    with transaction() as db:
        enrolled = enrol(db, MACHINE, replace=True)
    save_credentials(agent_dir, Credentials(url, enrolled.machine, enrolled.token))


def agent_command(agent_dir: Path, url: str, programs: Programs) -> Command:
    environment = {name: value for name, value in os.environ.items() if name not in _SECRETS}
    path = os.get_exec_path()
    try:
        postgres = str(programs.postgres_folder())
    except UserError as error:  # the service has its database elsewhere, and the other workloads need none
        say(f"The local agent has only this host's own PostgreSQL to measure. {error}")
    else:
        path.append(postgres)
        environment.setdefault("MITIGAUGE_AGENT_POSTGRES", postgres)
    environment["PATH"] = os.pathsep.join([*path, sysconfig.get_path("scripts")])
    # A proxy could not reach our loopback address, and must not see the agent's token.
    unproxied = environment.get("no_proxy") or environment.get("NO_PROXY")
    if unproxied != "*":
        environment["no_proxy"] = ",".join(filter(None, [unproxied, urlsplit(url).hostname]))
    arguments = [sys.executable, "-m", "mitigauge_agent", "run", "--data-dir", str(agent_dir)]
    # It stops while the API can still take what it has to report.
    return Command("The local agent", arguments, environment, grace_seconds=20, stops_first=True)


def measure_now(url: str) -> None:
    """Starts a first run on this machine, unless something was measured before."""
    from mitigauge.control.runs.first_run import start_first_run  # brings in SciPy, which most starts can do without

    try:
        with transaction() as db:
            run = start_first_run(db, MACHINE)
    except UserError as error:
        say(f"Not measuring now. {error}")
        return
    if run:
        say(f"Measuring this machine for about three minutes. Once signed in, watch it at {url}/runs/{run.id}")
