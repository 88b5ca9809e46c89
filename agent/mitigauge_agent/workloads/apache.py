"""Measures Apache httpd serving a static file."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.servers.daemon import LOOPBACK, Startup, backlog_for
from mitigauge_agent.workloads.servers.static_files import DOCUMENTS, StaticFiles, site_of
from mitigauge_core.errors import WorkloadError

# httpd opens its log by name, and the file that collects its output has none. So the log goes through cat.
_CONFIGURATION = """\
{modules}
ServerName localhost
Listen {listen}
ListenBacklog {backlog}
DefaultRuntimeDir .
PidFile httpd.pid
ErrorLog "|/bin/cat"
DocumentRoot {root}
<Directory />
    AllowOverride None
    Require all granted
</Directory>
EnableSendfile On
KeepAlive On
KeepAliveTimeout 60
MaxKeepAliveRequests 0
ServerLimit {workers}
StartServers {workers}
ThreadLimit {threads}
ThreadsPerChild {threads}
MaxRequestWorkers {all_threads}
MinSpareThreads 1
MaxSpareThreads {all_threads}
MaxConnectionsPerChild 0
"""
# The modules that we need, by their source files, which is how `httpd -l` lists those that are built in.
_MODULES = {"event.c": "mpm_event", "mod_unixd.c": "unixd", "mod_authz_core.c": "authz_core"}
# These are relative to the folder above the program's own.
_MODULE_FOLDERS = (
    "lib/apache2/modules",  # Debian
    "lib64/httpd/modules",  # RHEL
    "libexec/apache24",  # FreeBSD
    "lib/httpd/modules",  # Arch, Homebrew
    "lib/apache2",  # Alpine
    "modules",  # built from source
)
_SPARE_THREADS = 25


def load_module_lines(program: Path, built_in: list[str]) -> list[str]:
    folders = [program.resolve().parent.parent / each for each in _MODULE_FOLDERS]
    lines = []
    for module in (module for source, module in _MODULES.items() if source not in built_in):
        found = next((file for folder in folders if (file := folder / f"mod_{module}.so").is_file()), None)
        if found is None:
            raise WorkloadError(f"{program} has no mod_{module}, built in or in the usual folders. It must be 2.4.")
        lines.append(f'LoadModule {module}_module "{found}"')
    return lines


class Apache(StaticFiles):
    name = "apache"
    description = "Apache httpd serving a static file: requests a second, and latency."
    server = Tool(
        "apache2",
        # Debian's apache2 would also start a server of the system's.
        {"apt": "apache2-bin", "dnf": "httpd", "pacman": "apache", "apk": "apache2", "pkg": "apache24"},
        other_names=("httpd",),
    )

    def configure(self, bench: Bench, program: Path, port: int) -> tuple[Startup, str]:
        version = re.search(r"Apache/\S+", bench.run([program, "-v"], 60, quiet=True))
        if version is None:
            raise WorkloadError(f"{program} is not Apache httpd.")
        workers, connections = int(self.params["workers"]), int(self.params["connections"])
        # One process may get every connection, and it drops the idle ones when all its threads are busy.
        threads = connections + _SPARE_THREADS
        configuration = _CONFIGURATION.format(
            modules="\n".join(load_module_lines(program, bench.run([program, "-l"], 60, quiet=True).split())),
            listen=f"{LOOPBACK}:{port}",
            backlog=backlog_for(connections),
            root=DOCUMENTS,
            workers=workers,
            threads=threads,
            all_threads=workers * threads,
        )
        bench.write(f"{site_of(bench)}/httpd.conf", configuration)
        bench.keep(configuration)
        command = [
            str(program),
            "-d",
            str(bench.workspace.scratch / site_of(bench)),
            "-f",
            "httpd.conf",
            "-DFOREGROUND",
        ]
        return Startup(program.name, command, ready="resuming normal operations"), version[0]
