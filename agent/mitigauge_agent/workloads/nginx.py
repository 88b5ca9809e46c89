"""Measures nginx serving a static file."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.servers.daemon import LOOPBACK, Startup, backlog_for
from mitigauge_agent.workloads.servers.static_files import DOCUMENTS, StaticFiles, site_of
from mitigauge_core.errors import WorkloadError
from mitigauge_core.host.kernel import IS_LINUX

_CONFIGURATION = """\
daemon off;
pid nginx.pid;
lock_file nginx.lock;
error_log stderr notice;
worker_processes {workers};
events {{ worker_connections {slots}; }}
http {{
    access_log off;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 2000000000;
    {temporary_folders}
    server {{
        listen {listen};
        root {root};
    }}
}}
"""
_BUFFERING_MODULES = ("proxy", "fastcgi", "uwsgi", "scgi")
_FIRST_WITH_LOG_OPTION = (1, 19, 5)


class Nginx(StaticFiles):
    name = "nginx"
    description = "nginx serving a static file: requests a second, and latency."
    server = Tool("nginx", dict.fromkeys(("apt", "dnf", "zypper", "pacman", "apk", "brew", "pkg"), "nginx"))

    def configure(self, bench: Bench, program: Path, port: int) -> tuple[Startup, str]:
        build = bench.run([program, "-V"], 60, quiet=True)
        version = re.search(r"nginx version: (\S+?/([0-9]+)\.([0-9]+)\.([0-9]+))", build)
        if version is None:
            raise WorkloadError(f"{program} does not tell its version as nginx does.")
        workers, connections = int(self.params["workers"]), int(self.params["connections"])
        # nginx makes these folders at its start, by default where only root may.
        buffering = ["client_body", *(each for each in _BUFFERING_MODULES if f"--without-http_{each}_" not in build)]
        configuration = _CONFIGURATION.format(
            workers=workers,
            # nginx closes idle connections when few slots are free.
            slots=2 * connections + workers + 64,
            temporary_folders=" ".join(f"{each}_temp_path temporary;" for each in buffering),
            # Without reuseport, Linux hands most connections to one worker.
            listen=f"{LOOPBACK}:{port} backlog={backlog_for(connections)}" + (" reuseport" if IS_LINUX else ""),
            root=DOCUMENTS,
        )
        bench.write(f"{site_of(bench)}/nginx.conf", configuration)
        bench.keep(configuration)
        early_log = ["-e", "stderr"] if tuple(map(int, version.groups()[1:])) >= _FIRST_WITH_LOG_OPTION else []
        command = [str(program), "-p", f"{bench.workspace.scratch / site_of(bench)}/", "-c", "nginx.conf", *early_log]
        return Startup("nginx", command, ready=r"start worker process [0-9]", times=workers), version[1]
