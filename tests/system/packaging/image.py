"""Builds the Dockerfile with buildah, and runs the compose file's commands in containers of that image.

It needs root, and no container registry: the base image is made from Debian's packages. The containers are chroots, so
they share this machine's network.
"""

import os
import re
import ssl
import subprocess
from contextlib import contextmanager, suppress

import psutil

from tests.support.servers import public_folder, started_by
from tests.system.packaging.deployment import CHECKOUT, Deployment, replaced

IMAGE, USER = "mitigauge", 10001
# What python:3.11-slim-bookworm has beyond apt, so no compiler, Node or git. Debian 12's Python is 3.11 too.
_BASE, _SUITE = "python:3.11-slim-bookworm", "bookworm"
_BASE_PACKAGES = "ca-certificates,netbase,passwd,tzdata,python3-venv,python-is-python3"
_BASE_VARIABLES = {"PATH": "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
# The build downloads through the mirrors that this machine uses, and trusts what it trusts.
_MIRRORS = ("PIP_INDEX_URL", "npm_config_registry", "NPM_CONFIG_REGISTRY")
_TRUSTED = "/etc/ssl/certs/ca-certificates.crt"


def output_of(*command, **options):
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1800, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout.strip()


class Buildah:
    """Keeps its images, containers and temporary files in one folder."""

    def __init__(self, folder):
        self.folder = folder
        self.command = ["buildah", "--root", str(folder / "storage"), "--runroot", str(folder / "run")]
        self.environment = {**os.environ, "TMPDIR": str(folder), "BUILDAH_ISOLATION": "chroot"}

    def __call__(self, *arguments):
        return output_of(*self.command, *arguments, env=self.environment)


@contextmanager
def built_image(source):
    with public_folder() as folder:
        buildah = Buildah(folder)
        try:
            _make_base(buildah)
            buildah("bud", "--isolation", "chroot", "--pull-never", "--tag", IMAGE, source)
            yield buildah
        finally:
            buildah("rm", "--all")


def _make_base(buildah):
    named = set(re.findall(r"^FROM (\S+)", (CHECKOUT / "Dockerfile").read_text(), re.MULTILINE))
    assert named == {_BASE}, "The Dockerfile's base has changed, so its stand-in here must change too."
    own = ("Origin: Debian", "Identifier: Packages", "Component: main", "Label: Debian")
    mirrors = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", *own).split()
    assert mirrors, "No Debian sources were found. Run apt-get update."
    archive = buildah.folder / "base.tar"
    options = ("--variant=apt", f"--include={_BASE_PACKAGES}")
    output_of("mmdebstrap", *options, _SUITE, archive, mirrors[0], env=buildah.environment)

    container = buildah("from", "scratch")
    buildah("add", container, archive, "/")
    buildah("copy", container, os.path.realpath(ssl.get_default_verify_paths().cafile or _TRUSTED), _TRUSTED)
    variables = _BASE_VARIABLES | {"PIP_CERT": _TRUSTED, "NODE_EXTRA_CA_CERTS": _TRUSTED}
    variables |= {name: os.environ[name] for name in _MIRRORS if name in os.environ}
    buildah("config", *(f"--env={name}={value}" for name, value in variables.items()), container)
    buildah("commit", "--rm", container, f"docker.io/library/{_BASE}")


class ImageDeployment(Deployment):
    """Each service has a container of its own, with the image's user and folders. Only hosts and ports are changed."""

    def __init__(self, folder, servers, buildah):
        super().__init__(folder, servers)
        self._buildah, self._containers = buildah, {}
        self._mounts = [each for each in self.services["api"]["volumes"] if each["type"] == "bind"]
        for mount in self._mounts:
            del self._places[mount["target"]]

    def start(self, name, command, environment):
        super().start(name, command, environment)
        self.callback(self._kill, name)

    def inside(self, name):
        """The processes that run as the image's user. buildah's own stand between them and the test."""
        if self.processes[name].poll() is not None:
            return []
        return [each for each in started_by(self.processes[name].pid) if each.uids().real == USER]

    def _kill(self, name):
        with suppress(psutil.NoSuchProcess):
            for each in self.inside(name):
                each.kill()

    def _words(self, name, command):
        service = self.services[name]
        if name not in self._containers:
            self._containers[name] = self._buildah("from", "--pull-never", IMAGE)
        options = [f"--env={key}={replaced(value, self._places)}" for key, value in service["environment"].items()]
        options += [f"--cap-drop={each}" for each in service["cap_drop"]]
        options += [f"--volume={each['source']}:{each['target']}:ro" for each in self._mounts if name == "api"]
        words = [replaced(word, {"8000": self.api_port, "0.0.0.0": "127.0.0.1"}) for word in command]
        return [*self._buildah.command, "run", *options, self._containers[name], "--", *words]

    def _environment(self, name):
        # buildah would hand this machine's proxies to the container.
        return {key: value for key, value in self._buildah.environment.items() if "proxy" not in key.lower()}
