"""Who can get at a service that has just started."""

import os
import stat

import httpx
import psutil

from tests.serve.processes import children_of, is_healthy, refusal


def test_the_admin_token_is_private_and_is_an_admins(service):
    assert stat.S_IMODE((service.data_dir / "admin-token").stat().st_mode) == 0o600
    assert service.api.get("/auth/me").json() == {
        "name": "admin",
        "role": "admin",
        "token_id": 1,
        "has_password": False,
        "manages_credentials": True,
    }
    assert service.token not in service.output


def test_the_printed_link_signs_in_once_and_is_not_logged(service):
    link = service.printed_link
    with httpx.Client(base_url=service.url, trust_env=False) as browser:
        assert browser.get("/api/v1/runs").status_code == 401
        assert browser.get(link).headers["location"] == "/"
        assert browser.get("/api/v1/runs").status_code == 200
        browser.cookies.clear()
        assert browser.get(link).headers["location"] == "/?link=expired"
        assert browser.get("/api/v1/runs").status_code == 401
    assert service.output.count(link.rpartition("/")[2]) == 1


def test_only_the_api_has_a_port_and_it_is_on_loopback(service):
    children = children_of(service)
    ports = {
        (role, f"http://{connection.laddr.ip}:{connection.laddr.port}")
        for role, child in children.items()
        for connection in child.net_connections("inet")
        if connection.status == psutil.CONN_LISTEN
    }
    assert ports == {("api", service.url)}
    assert service.url.startswith("http://127.0.0.1:")


def test_the_servers_are_unprivileged_and_their_sockets_private(service, server_account):
    uid = server_account.uid if server_account else os.geteuid()
    children, sockets = children_of(service), (service.data_dir / "sockets").readlink()
    assert uid != 0
    assert set(children["postgres"].uids()) == set(children["valkey"].uids()) == {uid}
    assert (sockets.stat().st_uid, stat.S_IMODE(sockets.stat().st_mode)) == (uid, 0o700)
    assert stat.S_IMODE(service.data_dir.stat().st_mode) == 0o700  # as pytest made it: not loosened


def test_the_local_agent_is_not_told_where_the_database_is(service, server_programs):
    environment = children_of(service)["agent"].environ()
    assert not {"MITIGAUGE_DATABASE_URL", "MITIGAUGE_REDIS_URL"} & set(environment)
    assert environment["MITIGAUGE_AGENT_POSTGRES"] == str(server_programs)
    assert environment["PATH"].startswith(os.environ["PATH"])


def test_a_data_folder_in_use(service):
    cause = refusal(service.data_dir)
    assert f"{service.data_dir} is in use" in cause
    assert f"process {service.process.pid}" in cause
    assert is_healthy(service)
