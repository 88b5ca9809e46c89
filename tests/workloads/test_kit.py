"""The pinned kit for real, from the registries through a service to workloads; and one from a synthetic mirror."""

import json
import os
import subprocess
import tarfile
import tempfile
import time
from argparse import Namespace
from io import BytesIO
from pathlib import Path

import pytest

from mitigauge.control.kits.lock import read_lock
from mitigauge.control.kits.registries import brief, conda_forge
from mitigauge.embedded import conda
from mitigauge_agent.commands import kit as kit_commands
from mitigauge_agent.commands.enroll import join
from mitigauge_agent.host.kit_archive import KitArchive
from mitigauge_core.errors import AgentError
from tests.support.jobs import job_of, postgres_folder, workload
from tests.support.service import MITIGAUGE, Service, clean_environment
from tests.support.synthetic_kits import BUILT_FOR, link, member, serving, sha256, write_channel, write_index

PINNED = read_lock("linux-64").kit


@pytest.fixture(scope="module")
def root():
    with tempfile.TemporaryDirectory(prefix="mitigauge-kit-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def settings(root):
    """The service's. Its cache is empty, and its file of mirrors is there only while a test needs it."""
    places = {"MITIGAUGE_CACHE_DIR": "cache", "MITIGAUGE_KIT_LOCKS": "locks", "CONDARC": "condarc"}
    return {name: str(root / place) for name, place in places.items()}


@pytest.fixture(scope="module")
def kit_service(settings, tmp_path_factory):
    flags = ("--no-local-agent", "--bin-dir", str(postgres_folder()))
    service = Service(tmp_path_factory.mktemp("kit-service"), *flags, env=settings)
    yield service
    service.stop()
    print(service.output)


@pytest.fixture(scope="module")
def host_command(root, kit_service):
    """Runs an enrolled one-file agent, on the oldest Python that it supports."""
    zipapp, python = root / "mitigauge-agent", conda.install(["python 3.9.*"]) / "python"
    zipapp.write_bytes(kit_service.api.get("/agent/zipapp").raise_for_status().content)
    folders = {"MITIGAUGE_AGENT_KIT_DIR": str(root / "kit"), "MITIGAUGE_AGENT_WORK_DIR": str(root / "work")}

    def command(*arguments):
        data = [] if "status" in arguments else ["--data-dir", root / "data"]
        return run([python, "-I", "-S", zipapp, *arguments, *data], folders)

    token = kit_service.api.post("/enrolment-tokens").raise_for_status().json()["token"]
    join(Namespace(url=kit_service.url, token=token, name="remote", allow_http=False), root / "data")
    return command


@pytest.fixture(scope="module")
def installing(host_command):
    return host_command("kit", "install")


@pytest.fixture(scope="module")
def programs(root, installing):
    return root / "kit/bin"


def run(command, env=None, **options):
    ended = subprocess.run(command, env=clean_environment(env), capture_output=True, text=True, timeout=900, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended


def test_a_host_waits_for_the_kit_that_the_lock_describes(installing, host_command):
    assert "The service is assembling the kit" in installing.stderr
    assert "MB: 100%" in installing.stderr
    status = json.loads(host_command("kit", "status", "--json").stdout)
    assert (status["kit"], status["sha256"], status["tools"]) == (PINNED.sha256[:12], PINNED.sha256, PINNED.tools)


def test_the_workloads_run_from_the_kit(programs, agent):
    agent.environment = {"MITIGAUGE_AGENT_KIT_DIR": str(programs.parent)}
    pgbench = workload("pgbench", scale=1, transactions=50, warmup=0)
    tpch = workload("tpch", scale=0.01, query="6", samples=1)
    for request in (pgbench, tpch):
        request.params["postgres"] = "18"
    others = [
        workload("redis", command="get", requests=1000, keys=100, samples=1, warmup=0),
        workload("nginx", seconds=1, warmup=0, connections=1),
        workload("fio", case="read-buffered", size="1MB", seconds=1, warmup=0, ioengine="libaio"),
    ]
    (trial,), _ = agent.run(job_of([pgbench, tpch, *others]))
    for execution, tool in zip(
        trial["executions"], ["postgresql"] * 2 + ["valkey-server", "nginx", "fio"], strict=True
    ):
        assert (execution["status"], execution["problem"]) == ("finished", None)
        assert {each["status"] for each in execution["measurements"]} == {"ok"}
        assert PINNED.tools[tool] in execution["tool_version"]
        assert execution["tool_version"].endswith(f"; kit {PINNED.sha256[:12]}")


def test_an_arm64_host_is_told_what_to_do_without_a_kit(host_command, root, monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: Namespace(sysname="Linux", machine="aarch64"))
    with pytest.raises(AgentError, match=r"no kit for linux-aarch64\. .*`mitigauge-agent doctor`.*pin-kit"):
        kit_commands.install(Namespace(sha256=None, archive=None, data_dir=root / "data"))


def test_uninstalling_removes_the_kit(programs, host_command):
    host_command("uninstall")
    assert not programs.parent.exists()


def test_a_kit_for_another_platform_comes_through_mirrors_and_is_the_same_each_time(
    kit_service, settings, root, tmp_path
):
    route = "/agent/kits/linux-aarch64"
    assert "pin-kit" in kit_service.api.get(route).json()["detail"]
    assert kit_service.api.get("/agent/kits/osx-arm64/archive").status_code == 404

    library = [member("lib/libz.so.1.3"), link("lib/libz.so.1", "libz.so.1.3"), link("lib/libz.so", "libz.so.1")]
    unneeded = [member("bin/zpipe"), member("include/z.h"), link("lib/z.h", "../include/z.h")]
    fio = [member("bin/fio", BUILT_FOR.encode())]
    write_channel(tmp_path, "linux-aarch64", {"fio": (["zlib"], fio), "zlib": ([], library + unneeded)})
    write_index(tmp_path, "aarch64")
    without = [f"--without={name}" for name in ("postgresql", "valkey-server", "nginx", "wrk")]
    pin = [*MITIGAUGE, "pin-kit", "--platform=linux-aarch64", *without]

    with serving(tmp_path) as mirror:
        env = settings | {"CONDA_CHANNEL_ALIAS": mirror, "PIP_INDEX_URL": f"{mirror}/simple", "no_proxy": "127.0.0.1"}
        run(pin, env | {"MITIGAUGE_CACHE_DIR": str(tmp_path / "elsewhere")}, umask=0o077)
        assert "127.0.0.1" not in (root / "locks/linux-aarch64.json").read_text()
        offer = kit_service.api.get(route).json()
        assert offer["tools"] == {"fio": "0.1", "tpchgen-cli": "4.9"}
        saved = run([*MITIGAUGE, "kit", "--platform=linux-aarch64", "-o", tmp_path / "kit.tar"], env)
        assert saved.stdout.split()[0] == sha256((tmp_path / "kit.tar").read_bytes()) == offer["sha256"]
        served = kit_service.api.get(f"{route}/archive")
        assert (sha256(served.content), served.headers["content-length"]) == (offer["sha256"], str(offer["size"]))

        assert list(KitArchive(BytesIO(served.content)).manifest.placeholders) == ["bin/fio"]
        with tarfile.open(tmp_path / "kit.tar") as kit:
            assert {each.name: each.linkname for each in kit} == {
                **dict.fromkeys(["kit.json", "bin/fio", "bin/tpchgen-cli", "lib/libz.so.1.3"], ""),
                **dict.fromkeys(["lib/libz.so", "lib/libz.so.1"], "libz.so.1.3"),
            }

        # A damaged cache is not served, and neither is a package that the mirror has changed.
        run([*pin, "--without=tpchgen-cli"], env)
        cached = root / "cache/kits/linux-aarch64" / f"{kit_service.api.get(route).json()['sha256'][:12]}.tar"
        cached.write_text("damaged")
        (tmp_path / "conda-forge/linux-aarch64/zlib-0.1-0.tar.bz2").write_text("changed")
        (root / "condarc").write_text(f"channel_alias: {mirror}\n")
        try:
            assert kit_service.api.get(f"{route}/archive").status_code == 202
            while (reply := kit_service.api.get(f"{route}/archive")).status_code == 202:
                time.sleep(0.3)
        finally:
            (root / "condarc").unlink()
    assert reply.status_code == 502
    assert "zlib-0.1-0.tar.bz2 that was downloaded does not have the lock's checksum" in reply.json()["detail"]


def test_a_mirror_is_read_from_condas_file_and_its_secrets_are_not_repeated(tmp_path, monkeypatch):
    condarc = (
        "channel_alias: https://all.invalid\ncustom_channels:\n  conda-forge: 'https://me:pw@one.invalid/t/key/'\n"
    )
    (tmp_path / "condarc").write_text(condarc)
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    for name in ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS"):
        monkeypatch.delenv(name, raising=False)
    assert conda_forge() == "https://me:pw@one.invalid/t/key/conda-forge"
    assert brief(f"No answer from\n{conda_forge()}") == "No answer from https://one.invalid/conda-forge"
