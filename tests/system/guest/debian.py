"""A whole Debian system under QEMU, with systemd and a boot loader of its own. Its timings prove plumbing only."""

import fcntl
import hashlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

from mitigauge.base.locations import cache_dir
from mitigauge_core.host.files import make_public_folder
from tests.support.tools import need

_RECIPE, _BOOT = (Path(__file__).parent / name for name in ("image", "boot"))


def debian_image(layout: str = "bios") -> Path:
    """Built once for each version of the recipe, which takes root."""
    recipe = b"".join(path.read_bytes() for path in sorted(_RECIPE.iterdir()))
    image = cache_dir() / f"guest-{layout}-{hashlib.sha256(recipe).hexdigest()[:8]}"
    need("qemu-system-x86_64", "qemu-img", "ssh", "ovmf")
    if layout == "arm64":
        need("qemu-system-aarch64", "qemu-efi-aarch64")
    make_public_folder(image.parent)
    with image.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another pytest worker may be building it
        if not image.exists():
            need("root", "mmdebstrap", "sfdisk", "mke2fs", "depmod")
            draft = image.with_suffix(".draft")
            subprocess.run(["rm", "-rf", "--one-file-system", draft], check=True)
            subprocess.run([_RECIPE / "build", draft, layout], check=True)
            draft.rename(image)
    return image


class Guest:
    def __init__(self, folder: Path, service_port: int, layout: str = "bios"):
        """The only address that it can reach leads to that loopback port of the host."""
        self.service_url = f"http://10.0.2.100:{service_port}"
        self._folder = folder
        image = debian_image(layout)
        (folder / "disk.img").symlink_to(image / "disk.img")
        for name in ("key", "known_hosts", "facts"):
            shutil.copy(image / name, folder)
        with socket.create_server(("127.0.0.1", 0)) as free:
            ssh_port = free.getsockname()[1]
        self._environment = {**os.environ, "SSH_PORT": str(ssh_port), "HOST_PORT": str(service_port)}

    def start(self, threads=1):
        self._environment["THREADS"] = str(threads)
        self._boot("start", check=True)

    def reboot(self):
        self._boot("reboot", check=True)

    def power_off(self):
        self._boot("stop", check=True)

    def attempt(self, command, **variables):
        return self._boot("ssh", command, variables=variables, capture_output=True, text=True)

    def run(self, command):
        # The guest is up, but on a busy host it may be slow to answer.
        ended = self.attempt(command, CONNECT_SECONDS="180")
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    def ansible_variables(self):
        """Lets Ansible log in as `boot ssh` does. The host key is pinned, so it can reach only this guest."""
        options = "-F none -o HostKeyAlias=guest -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes"
        return (
            f"ansible_host=127.0.0.1 ansible_port={self._environment['SSH_PORT']} ansible_user=root "
            "ansible_timeout=180 ansible_pipelining=true "
            f"ansible_ssh_private_key_file={self._folder}/key ansible_python_interpreter=/usr/bin/python3 "
            f"ansible_ssh_args='{options} -o UserKnownHostsFile={self._folder}/known_hosts'"
        )

    def _boot(self, *arguments, variables=None, **options):
        command, env = [_BOOT, self._folder, *arguments], self._environment | (variables or {})
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, timeout=600, **options)
