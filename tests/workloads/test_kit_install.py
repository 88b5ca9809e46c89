"""What the agent does with a kit's folder, on tiny synthetic kits."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

import pytest

from mitigauge_agent.host import kit_store
from mitigauge_agent.host.kit import installed_kit
from mitigauge_agent.host.kit_checks import this_platform
from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.workspace import Workspace
from mitigauge_core.connection.credentials import Credentials, save_credentials
from mitigauge_core.errors import AgentError
from mitigauge_core.host.kit_format import KitOffer, Placeholder, Program
from tests.support.damaged_tars import DAMAGED_TARS
from tests.support.jobs import AGENT, NO_SERVICE
from tests.support.service import clean_environment
from tests.support.synthetic_kits import (
    BUILT_FOR,
    QuietHandler,
    link,
    member,
    serving,
    sha256,
    synthetic_kit,
    tar_of,
)

OLD, NEW = synthetic_kit(member("old")), synthetic_kit(member("new"))


class Host:
    def __init__(self, root):
        self.root, self.kit, self.data, self.work = root, root / "kit", root / "data", root / "work"

    def install(self, archive, checksum=None, size=None):
        return kit_store.install_kit([archive], size or len(archive), checksum or sha256(archive), self.data)

    def command(self, *arguments):
        folders = [] if "status" in arguments else ["--data-dir", self.data, "--work-dir", self.work]
        environment = clean_environment({"MITIGAUGE_AGENT_KIT_DIR": str(self.kit)})
        return subprocess.run([*AGENT, *arguments, *folders], env=environment, capture_output=True, text=True)

    def contents(self):
        paths = (path for path in self.root.rglob("*") if path.relative_to(self.root).parts[0] not in ("data", "work"))
        return {path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def host(monkeypatch):
    """With the old kit, where the workloads' account can enter."""
    with tempfile.TemporaryDirectory(prefix="mitigauge-kit-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        made = Host(Path(folder))
        monkeypatch.setenv("MITIGAUGE_AGENT_KIT_DIR", str(made.kit))
        made.install(OLD)
        yield made


def test_a_kit_replaces_the_old_one_and_knows_its_folder(host):
    (host.kit / "notes").write_text("the owner's")
    (host.kit / "kit-0123456789ab").mkdir()  # as a crash leaves it
    strings = f"a\0-I{BUILT_FOR}/x -L{BUILT_FOR}/y\0b".encode()
    archive = synthetic_kit(member("lib/strings", strings, mode=0o6777), link("bin/other", "../lib/strings"))
    umask = os.umask(0o077)
    try:
        assert host.install(archive)
    finally:
        os.umask(umask)

    home = host.kit / f"kit-{sha256(archive)[:12]}"
    assert installed_kit() == sha256(archive)[:12]
    assert set(host.kit.iterdir()) == {home, host.kit / "bin", host.kit / "notes"}
    assert subprocess.check_output([Tool("fio").require()], text=True) == f"{home}/share\n"
    assert (host.kit / "bin/other").read_bytes() == f"a\0-I{home}/x -L{home}/y".encode().ljust(
        len(strings) - 1, b"\0"
    ) + b"b"
    assert (home / "lib/strings").stat().st_mode & 0o7777 == 0o755
    assert not host.install(archive)

    assert host.command("kit", "remove").returncode == 0
    assert list(host.kit.iterdir()) == [host.kit / "notes"]
    assert installed_kit() is None


BAD_KITS = {
    **DAMAGED_TARS,
    "not an archive": (b"<html>Please sign in</html>", "not a whole tar"),
    "cut short": (synthetic_kit(member("large", bytes(20_000)))[:15_000], "not a whole tar"),
    "no manifest": (tar_of([member("bin/fio")]), "does not begin with"),
    "a newer manifest": (tar_of([member("kit.json", b'{"novelty": 1}')]), "newer agent"),
    "a manifest nested deeply": (tar_of([member("kit.json", b"[" * 100_000)]), "nested too deeply"),
    "a path upwards": (synthetic_kit(member("../../outside")), "not a plain path"),
    "an absolute path": (synthetic_kit(member("/dev/null/outside")), "not a plain path"),
    "a link upwards": (synthetic_kit(link("lib", "../..")), "does not lead straight"),
    "an absolute link": (synthetic_kit(link("lib", "/dev/null")), "does not lead straight"),
    "a link by way of a link": (synthetic_kit(link("a/top", ".."), link("b", "a/top/..")), "does not lead straight"),
    "a file below a link": (synthetic_kit(link("lib", "bin"), member("lib/x")), "as a folder too"),
    "a file twice": (synthetic_kit(member("bin/fio")), "twice"),
    "a hard link": (synthetic_kit(member("x", type=tarfile.LNKTYPE, linkname="../../outside")), "neither a file"),
    "a pipe": (synthetic_kit(member("x", type=tarfile.FIFOTYPE)), "neither a file"),
    "another platform": (synthetic_kit(platform="linux-s390x"), "is for linux-s390x"),
    "a newer glibc": (synthetic_kit(glibc="2.100"), "needs glibc 2.100"),
    "a program missing": (synthetic_kit(programs=[Program("wrk")]), "lacks its programs"),
    "a program that fails": (synthetic_kit(script="echo no libaio >&2; exit 127"), "fio does not run as .*: no libaio"),
    "no room for the path": (synthetic_kit(placeholders={"bin/fio": Placeholder("/x", True)}), "a path of 2 bytes"),
}


@pytest.mark.parametrize("fault", BAD_KITS)
def test_a_bad_kit_changes_nothing(host, fault):
    archive, message = BAD_KITS[fault]
    before = host.contents()
    with pytest.raises(AgentError, match=message):
        host.install(archive)
    assert host.contents() == before


def test_a_full_disk_leaves_not_even_the_folder(host):
    kit_store.remove_kit()
    with pytest.raises(AgentError, match="MB free"):
        host.install(NEW, size=shutil.disk_usage(host.root).total)
    assert host.contents() == {}


def test_programs_are_tried_as_the_workloads_account(host):
    assert host.install(synthetic_kit(script='[ "$(id -u)" != 0 ]'))


def test_a_folder_with_other_programs_is_left_alone(host):
    (host.kit / "bin").unlink()
    (host.kit / "bin").mkdir()
    before = host.contents()
    for change in (lambda: host.install(NEW), kit_store.remove_kit):
        with pytest.raises(AgentError, match="is not a kit's"):
            change()
    assert host.contents() == before


def test_a_file_is_installed_only_with_its_checksum(host, tmp_path):
    (tmp_path / "kit.tar").write_bytes(NEW)
    install, before = ("kit", "install", "--from", tmp_path / "kit.tar"), host.contents()
    assert "needs --sha256" in host.command(*install).stderr
    assert (
        f"checksum is {sha256(NEW)}, not {sha256(OLD)[::-1]}"
        in host.command(*install, "--sha256", sha256(OLD)[::-1]).stderr
    )
    assert host.contents() == before
    assert host.command(*install, "--sha256", sha256(NEW).upper()).returncode == 0
    assert installed_kit() == sha256(NEW)[:12]


@pytest.mark.parametrize(
    ("sent", "promised", "message"),
    [(NEW[:5000], len(NEW), "cut short"), (OLD, len(OLD), "checksum is"), (NEW + NEW, 2 * len(NEW), "sends more")],
    ids=["cut", "other", "longer"],
)
def test_a_bad_download_changes_nothing(host, sent, promised, message):
    offer = json.dumps(asdict(KitOffer(this_platform(), "2.17", {}, sha256(NEW), len(NEW)))).encode()

    class Faulty(QuietHandler):
        def do_GET(self):
            body, length = (sent, promised) if self.path.endswith("/archive") else (offer, len(offer))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    before = host.contents()
    with serving(host.root, Faulty) as url:
        save_credentials(host.data, Credentials(url, "synthetic", "token"))
        refusal = host.command("kit", "install")
    assert refusal.returncode == 1
    assert message in refusal.stderr
    assert host.contents() == before


def test_a_job_keeps_its_kit(host, tmp_path):
    (tmp_path / "kit.tar").write_bytes(NEW)
    install, before = ("kit", "install", "--from", tmp_path / "kit.tar", "--sha256", sha256(NEW)), host.contents()
    workspace = Workspace(host.work)
    workspace.create()
    with workspace.try_lock():
        assert "A job is under way" in host.command(*install).stderr
    host.data.mkdir()
    (host.data / "journal.json").touch()  # as between two boots
    assert "A job is under way" in host.command("kit", "remove").stderr
    assert host.contents() == before


def test_a_kit_stays_while_any_of_its_programs_runs(host):
    host.install(synthetic_kit(member("bin/cat", Path(shutil.which("cat")).read_bytes())))
    with subprocess.Popen([host.kit / "bin/cat"], stdin=subprocess.PIPE), pytest.raises(AgentError, match="cat is run"):
        host.install(NEW)


def test_status_sees_a_changed_file_and_installing_mends_it(host):
    (host.kit / "bin/fio").write_text("#!/bin/sh\n")
    status = host.command("kit", "status", "--json")
    assert status.returncode == 1
    assert "was changed" in json.loads(status.stdout)["problem"]
    assert host.install(OLD)
    assert "unchanged" in host.command("kit", "status").stdout


def test_uninstalling_another_agent_leaves_the_kit(host):
    host.data = host.root / "other-data"
    save_credentials(host.data, Credentials(NO_SERVICE, "other", "token"))
    assert host.command("uninstall").returncode == 0
    assert installed_kit() == sha256(OLD)[:12]


def test_the_idle_agent_loads_none_of_the_installer():
    listing = "import sys, mitigauge_agent.cli, mitigauge_agent.commands.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert [name for name in loaded if ".kit_" in name or name.endswith("commands.kit") or name == "tarfile"] == []
