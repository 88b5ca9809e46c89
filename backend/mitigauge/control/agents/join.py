"""What the joining command runs on a new machine: finds a Python that is new enough, and installs the agent.

This file runs there alone, perhaps under Python 3.6, so it imports nothing of ours and its annotations are plain.
Its arguments are its own address, an enrolment token, perhaps `--ca` with a private authority's PEM in base64, and any
options for `mitigauge-agent install`.
"""

import base64
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request

PACKAGES = (("dnf", "python3.11"), ("zypper", "python311"), ("pkg", "python3"), ("apt-get", "python3.9"))


def find_python() -> str:
    for name in [sys.executable] + [f"python3.{minor}" for minor in range(20, 8, -1)]:
        path = shutil.which(name)
        if path and subprocess.call([path, "-c", "import sys; sys.exit(sys.version_info < (3, 9))"]) == 0:
            return path
    manager, package = next((each for each in PACKAGES if shutil.which(each[0])), PACKAGES[-1])
    sys.exit(f"The agent needs Python 3.9 or newer. Install it with `{manager} install {package}`.")


def join(own_url: str, token: str, *options: str) -> int:
    python, service = find_python(), own_url.rpartition("/api/v1/")[0]
    authority = base64.b64decode(options[1]) if options[:1] == ("--ca",) else b""
    context = ssl.create_default_context(cadata=authority.decode()) if authority else None
    request = urllib.request.Request(f"{service}/api/v1/agent/zipapp")
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urllib.request.urlopen(request, timeout=60, context=context) as reply:
            zipapp = reply.read()
    except OSError as error:
        refused = isinstance(error, urllib.error.HTTPError) and error.code == 401
        sys.exit("The token is unknown or has expired. Make a new command." if refused else f"{service}: {error}")
    with tempfile.NamedTemporaryFile(prefix="mitigauge-agent-") as file, tempfile.NamedTemporaryFile() as ca_file:
        file.write(zipapp)
        file.flush()
        if authority:
            ca_file.write(authority)
            ca_file.flush()
            options = ("--ca-file", ca_file.name, *options[2:])
        environment = dict(os.environ, MITIGAUGE_URL=service, MITIGAUGE_TOKEN=token)
        return subprocess.call([python, file.name, "install", *options], env=environment)


if __name__ == "__main__":
    sys.exit(join(*sys.argv[1:]))
