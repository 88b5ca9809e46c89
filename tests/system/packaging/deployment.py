"""docker-compose.yml without a Docker engine: its commands as processes, behind the documented nginx.

Only places are changed: hosts, ports and paths. Commands, variables and health checks are the file's own.
"""

import json
import os
import shutil
import ssl
import subprocess
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from mitigauge.embedded import conda
from tests.support.external_servers import free_port, new_database
from tests.support.service import MITIGAUGE, Service, clean_environment
from tests.support.tools import program
from tests.support.waiting import wait_until

CHECKOUT = Path(__file__).parents[3]
PASSWORD = "hunter2hunter2"
LONG_RUNNING = ("api", "worker", "scheduler")


def mitigauge(variables, *arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": 180, **options}
    return subprocess.run([*MITIGAUGE, *arguments], env=clean_environment(variables), **options)


def compose(folder, variables, *arguments):
    shutil.copy(CHECKOUT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    docker_compose = conda.install(["docker-compose"]) / "docker-compose"
    options = {"env": {"HOME": str(folder)}, "capture_output": True, "text": True, "timeout": 120}
    return subprocess.run([docker_compose, *arguments], cwd=folder, **options)


def make_certificates(folder, *names):
    subprocess.run([CHECKOUT / "deploy/make-certificates", folder, *names], check=True, capture_output=True)
    return folder / "ca.pem"


def replaced(text, places):
    for there, here in places.items():
        text = text.replace(there, str(here))
    return text


class Deployment(ExitStack):
    wait_for_run = Service.wait_for_run

    def __init__(self, folder, servers):
        super().__init__()
        self.folder, self.processes = folder, {}
        self.api_port, self.url = free_port(), f"https://127.0.0.1:{free_port()}"
        self.ca_file = make_certificates(folder / "certificates", "127.0.0.1")
        self.trust = ssl.create_default_context(cafile=self.ca_file)
        self.trust.verify_flags |= ssl.VERIFY_X509_STRICT  # as from Python 3.13 on
        variables = {
            "POSTGRES_PASSWORD": PASSWORD,
            "REDIS_PASSWORD": PASSWORD,
            "MITIGAUGE_SECRET_KEY": PASSWORD * 3,
            "MITIGAUGE_PUBLIC_URL": self.url,
            "MITIGAUGE_AGENT_CA_FILE": "./certificates/ca.pem",
            "MITIGAUGE_TRUSTED_PROXIES": "127.0.0.1",
            "MITIGAUGE_TICK_SECONDS": "3",
        }
        self.services = json.loads(compose(folder, variables, "config", "--format", "json").stdout)["services"]
        self.database_url = new_database(servers, "mitigauge")["MITIGAUGE_DATABASE_URL"]
        [mounted] = [each for each in self.services["api"]["volumes"] if each["type"] == "bind"]
        self._places = {
            "@postgres:5432": f"@127.0.0.1:{urlsplit(self.database_url).port}",
            "@redis:6379": f"@127.0.0.1:{urlsplit(servers['MITIGAUGE_REDIS_URL']).port}",
            mounted["target"]: mounted["source"],
        }

    def up(self):
        migration = self.execute("migrate", self.services["migrate"]["command"])
        assert migration.returncode == 0, migration.stderr
        for name in LONG_RUNNING:
            self.start(name, self._words(name, self.services[name]["command"]), self._environment(name))
        self._start_nginx()
        for name in LONG_RUNNING:
            wait_until(lambda name=name: self.is_healthy(name), 180, what=f"the {name} to be healthy", pause=3)
        self.api = self.client()
        self.invitation = self.execute("api", ["mitigauge", "admin"]).stdout.strip()
        self.admin_password = "correct horse battery"
        acceptance = {"token": "mg_" + self.invitation.rpartition("mg_")[2], "password": self.admin_password}
        self.api.put("/auth/invitation", json=acceptance).raise_for_status()

    def client(self, address="127.0.0.1", url=None):
        transport = httpx.HTTPTransport(verify=self.trust, local_address=address)
        options = {"headers": {"X-Requested-With": "test"}, "timeout": 60, "trust_env": False}
        return self.enter_context(httpx.Client(base_url=f"{url or self.url}/api/v1", transport=transport, **options))

    def start(self, name, command, environment):
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, env=environment, cwd=self.folder, stdout=log, stderr=log)
        self.processes[name] = process
        self.callback(process.kill)
        self.callback(process.wait, 120)
        self.callback(process.terminate)

    def execute(self, name, command):
        options = {"cwd": self.folder, "capture_output": True, "text": True, "timeout": 180}
        return subprocess.run(self._words(name, command), env=self._environment(name), **options)

    def is_healthy(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        kind, *words = self.services[name]["healthcheck"]["test"]
        return self.execute(name, ["sh", "-c", *words] if kind == "CMD-SHELL" else words).returncode == 0

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    @property
    def output(self):
        return "\n".join(path.read_text() for path in self.folder.glob("*.log"))

    def _words(self, name, command):
        places = {"8000": self.api_port, "0.0.0.0": "127.0.0.1", "/tmp/alive": self.folder / f"{name}.alive"}
        return [replaced(word, places) for word in command]

    def _environment(self, name):
        own = {key: replaced(value, self._places) for key, value in self.services[name]["environment"].items()}
        return {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.defpath]), "HOME": str(self.folder), **own}

    def _start_nginx(self):
        places = {
            "127.0.0.1:8000": f"127.0.0.1:{self.api_port}",
            "listen 443": f"listen {urlsplit(self.url).netloc}",
            "/etc/mitigauge": self.folder,
            "/var/log/nginx": self.folder,
        }
        site = replaced((CHECKOUT / "deploy/nginx.conf").read_text(), places)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self.folder / kind};" for kind in kinds)
        main = f"daemon off; master_process off; pid {self.folder}/nginx.pid; events {{}} http {{ {scratch}\n{site} }}"
        (self.folder / "nginx.conf").write_text(main)
        nginx = program("nginx")
        self.start("nginx", [nginx, "-e", "stderr", "-c", self.folder / "nginx.conf"], {})
        wait_until((self.folder / "nginx.pid").exists, what="nginx")
