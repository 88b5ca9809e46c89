"""Where the embedded PostgreSQL and Valkey come from."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from mitigauge.embedded import conda
from mitigauge.embedded.programs import PACKAGES
from mitigauge_core.host.accounts import demotion
from tests.serve.processes import children_of, refusal
from tests.serve.stored_runs import store_run, wait_for_the_worker


def test_installs_once_over_a_half_made_prefix_and_for_every_user(
    public_folder, server_account, no_network, monkeypatch
):
    monkeypatch.setenv("MITIGAUGE_CACHE_DIR", str(public_folder))
    leftover = conda.prefix_for(PACKAGES) / "bin/postgres"
    leftover.parent.mkdir(mode=0o700, parents=True)
    leftover.write_text("half a download")

    umask = os.umask(0o077)
    try:
        with ThreadPoolExecutor() as starts:
            first, second = starts.map(conda.install, [PACKAGES, PACKAGES])
    finally:
        os.umask(umask)
    assert first == second
    version = subprocess.check_output([first / "postgres", "--version"], cwd="/", text=True, **demotion(server_account))
    assert version.startswith("postgres (PostgreSQL) 18.")

    for name, value in no_network.items():
        monkeypatch.setenv(name, value)
    assert conda.install(PACKAGES) == first


def test_a_first_start_with_no_network_names_the_flag(tmp_path, no_network):
    cause = refusal(tmp_path / "data", env={**no_network, "MITIGAUGE_CACHE_DIR": str(tmp_path / "cache")})
    assert "from conda-forge" in cause
    assert "--bin-dir" in cause


def test_an_offline_host_uses_its_own_programs(public_folder, server_programs, no_network, start_service):
    own, cache = public_folder / "redis", public_folder / "cache"
    own.mkdir()
    own.chmod(0o755)
    (own / "redis-server").symlink_to(server_programs / "valkey-server")
    flags = ("--bin-dir", str(own), "--bin-dir", str(server_programs), "--no-examples", "--no-local-agent")
    service = start_service(*flags, env={**no_network, "MITIGAUGE_CACHE_DIR": str(cache)})

    assert children_of(service)["valkey"].cmdline()[0].startswith(str(own / "redis-server"))
    run_id = store_run(service)
    wait_for_the_worker(service, run_id)
    assert not cache.exists()


def test_a_folder_without_the_programs(tmp_path):
    cause = refusal(tmp_path / "data", "--bin-dir", tmp_path, env={"PATH": str(tmp_path)})
    assert f"There is no postgres in {tmp_path} or on PATH" in cause
