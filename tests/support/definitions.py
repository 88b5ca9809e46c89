"""What a host's owner writes for workloads of their own."""

import json
import os
import subprocess
import textwrap

from psycopg.conninfo import make_conninfo

from tests.support.external_servers import external_servers
from tests.support.jobs import AGENT, postgres_folder
from tests.support.service import clean_environment

_SHOP = """
CREATE TABLE orders (id int PRIMARY KEY, customer text, total int);
INSERT INTO orders SELECT n, 'private-' || n % 7, n FROM generate_series(1, 2000) n;
ALTER TABLE orders OWNER TO alice;
"""


class Definitions:
    """A host's folder of custom workloads."""

    def __init__(self, config, work_dir):
        self.folder = config / "workloads"
        self.folder.mkdir(mode=0o755)
        self.environment = {
            "MITIGAUGE_AGENT_CONFIG_DIR": str(config),
            "MITIGAUGE_AGENT_WORK_DIR": str(work_dir),
            "MITIGAUGE_AGENT_POSTGRES": os.fspath(postgres_folder()),
        }

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(mode=0o755, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        path.chmod(0o644)
        return path

    def command(self, *arguments):
        env = clean_environment(self.environment)
        return subprocess.run([*AGENT, *arguments], env=env, capture_output=True, text=True, timeout=300, check=False)

    def tried(self, *arguments):
        return json.loads(self.command("try", "--json", *arguments).stdout)


def shop_dumps():
    """Returns dumps of a synthetic shop, keyed by the option that the real pg_dump was given."""

    def run(program, *arguments):
        return subprocess.run([postgres_folder() / program, *arguments], check=True, capture_output=True).stdout

    # On a server of their own, since the role and the database have fixed names.
    with external_servers("dumps") as servers:
        database_url = servers["MITIGAUGE_DATABASE_URL"]
        shop = make_conninfo(database_url, dbname="shop")
        run("psql", database_url, "-c", "CREATE ROLE alice", "-c", "CREATE DATABASE shop")
        run("psql", shop, "-v", "ON_ERROR_STOP=1", "-c", _SHOP)
        return {options: run("pg_dump", options, shop) for options in ("-Fc", "-Fp", "--create")}
