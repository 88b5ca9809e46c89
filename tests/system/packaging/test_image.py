"""The Dockerfile's image, with the compose file's commands, against PostgreSQL and Redis. The figures are synthetic."""

import base64
import io
import json
import re
import subprocess
import sys
import time
import zipfile

import pytest

from mitigauge_core import __version__
from tests.imports.uploads import finished, send, start
from tests.support.external_servers import external_servers
from tests.support.receivers import webhook_receiver
from tests.support.servers import survivors
from tests.support.waiting import wait_until
from tests.system.packaging.conftest import repository_of_the_working_tree
from tests.system.packaging.deployment import LONG_RUNNING, PASSWORD
from tests.system.packaging.image import IMAGE, USER, ImageDeployment, built_image

pytestmark = pytest.mark.needs("root", "buildah", "mmdebstrap", "git", "nginx", "openssl")


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    source = repository_of_the_working_tree(tmp_path_factory.mktemp("image-source"))
    # As in a checkout that was made under `umask 077`.
    subprocess.run(["chmod", "-R", "go=", source], check=True)
    with built_image(source) as built:
        yield built


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, buildah):
    """With servers of its own, since the compose file names its database and its queue."""
    with (
        external_servers(PASSWORD, user="mitigauge") as servers,
        ImageDeployment(tmp_path_factory.mktemp("containers"), servers, buildah) as running,
    ):
        running.up()
        yield running


def test_by_default_it_runs_the_compose_files_api(buildah, deployment):
    config = json.loads(buildah("inspect", "--type", "image", IMAGE))["OCIv1"]["config"]
    assert (config["Cmd"], list(config["ExposedPorts"])) == (deployment.services["api"]["command"], ["8000/tcp"])


def test_its_user_can_write_its_cache_and_not_its_code(deployment):
    script = 'id -u; touch "$MITIGAUGE_CACHE_DIR/probe" "$HOME/probe" && find /opt/mitigauge ! -type l -writable'
    ended = deployment.execute("api", ["sh", "-c", script])
    assert (ended.returncode, ended.stdout.split()) == (0, [str(USER)]), ended.stderr


def test_it_serves_the_dashboard_and_an_agent_that_starts(deployment, tmp_path):
    page = deployment.api.get(deployment.url).raise_for_status().text
    script = re.search(r'<script[^>]* src="(/assets/[^"]+\.js)"', page)
    assert script, page
    assert "javascript" in deployment.api.get(deployment.url + script[1]).raise_for_status().headers["content-type"]
    (tmp_path / "agent").write_bytes(deployment.api.get("/agent/zipapp").raise_for_status().content)
    assert subprocess.check_output([sys.executable, "-IS", tmp_path / "agent", "--version"], text=True).strip() == (
        __version__
    )


def test_the_worker_imports_and_analyses_a_file_and_the_scheduler_ticks(deployment):
    api, worker = deployment.api, deployment.inside("worker")
    files = {"a.csv": b"machine,setting,unit,value\nimported,off,s,1\nimported,on,s,2\n"}
    # While the worker is held, the import must wait. That shows whose work it is.
    for each in worker:
        each.suspend()
    try:
        started = start(api, send(api, files), baseline="off")
        time.sleep(2)
        assert api.get("/runs").raise_for_status().json() == []
    finally:
        for each in worker:
            each.resume()
    assert finished(api, started)["state"] == "imported"
    [line] = wait_until(
        lambda: re.findall(r'(?m)^mitigauge_cost_ratio\{against="off",machine="imported".*', api.get("/metrics").text),
        pause=1,
    )
    assert float(line.split()[-1]) == pytest.approx(0.5)
    wait_until(lambda: "last_tick_timestamp_seconds 0.0" not in api.get("/metrics").text, what="a tick", pause=1)


def test_an_alert_leaves_for_a_destination_that_is_kept_under_the_key(deployment):
    with webhook_receiver() as hook:
        added = deployment.api.post("/alert-destinations", json={"name": "hook", "url": hook.url}).raise_for_status()
        deployment.api.post(f"/alert-destinations/{added.json()['id']}/test").raise_for_status()
        wait_until(lambda: hook.requests, what="the alert")


def test_the_documented_backup_comes_out_whole(deployment):
    ended = deployment.execute("api", ["sh", "-c", "mitigauge backup - >backup.zip && base64 backup.zip"])
    assert ended.returncode == 0, ended.stderr
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(ended.stdout))) as backup:
        assert backup.testzip() is None
        assert any(b"admin" in backup.read(name) for name in backup.namelist())


def test_last_each_service_has_logged_no_error_and_stops_when_asked(deployment):
    for name in LONG_RUNNING:
        lines = [json.loads(line) for line in deployment.log(name).splitlines()]
        assert [each for each in lines if each["level"] in ("error", "critical")] == []
        inside = deployment.inside(name)
        inside[0].terminate()
        deployment.processes[name].wait(60)
        assert survivors(inside) == []
