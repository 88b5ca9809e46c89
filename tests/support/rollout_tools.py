"""Ansible and cloud-init, unpacked into the cache. Installing cloud-init would add units to this machine's boot."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mitigauge.base.locations import cache_dir
from mitigauge_core.host.files import make_public_folder
from tests.support.tools import need

_ANSIBLE = ("ansible-core==2.19.*",)
_FOR_CLOUD_INIT = ("configobj", "jinja2", "jsonpatch", "jsonschema", "pyyaml", "requests")


def ansible_playbook(folder, *arguments):
    """Runs it with `folder` as its home."""
    packages = _kept("ansible-core-2.19", lambda draft: _install(draft, _ANSIBLE))
    return _run([packages], folder, "ansible.cli.playbook", *arguments)


def cloud_init_schema(file):
    packages = _kept("cloud-init", _unpack_cloud_init)
    paths = [packages, packages / "usr/lib/python3/dist-packages"]
    return _run(paths, file.parent, "cloudinit.cmd.main", "schema", "--config-file", file)


def _unpack_cloud_init(draft):
    need("apt-get")
    _install(draft, _FOR_CLOUD_INIT)
    subprocess.run(["apt-get", "download", "cloud-init"], cwd=draft, check=True, capture_output=True)
    subprocess.run(["dpkg", "-x", next(draft.glob("*.deb")), draft], check=True)


def _install(folder, packages):
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, *packages], check=True)


def _kept(name, fill):
    folder = cache_dir() / f"{name}-{sys.implementation.cache_tag}"
    if not folder.exists():
        make_public_folder(folder.parent)
        draft = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=folder.parent))
        fill(draft)
        draft.chmod(0o755)
        draft.rename(folder)
    return folder


def _run(paths, home, module, *arguments):
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8", "PYTHONPATH": ":".join(map(str, paths))}
    command = [sys.executable, "-m", module, *arguments]
    return subprocess.run(command, cwd=home, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
