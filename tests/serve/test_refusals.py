"""A service that cannot start says why, in one line."""

import os
import socket

import pytest

from tests.serve.processes import refusal


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} of 127.0.0.1 is already in use" in refusal(tmp_path, "--port", str(port))


def test_a_data_folder_that_is_a_file(tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot use the data folder" in refusal(tmp_path / "file")


@pytest.mark.parametrize(
    ("variable", "url", "expected"),
    [
        ("MITIGAUGE_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/db", "Cannot reach the database"),
        ("MITIGAUGE_DATABASE_URL", "postgresql://me:p@hunter2@127.0.0.1:{port}/db", "percent-encoded"),
        ("MITIGAUGE_REDIS_URL", "redis://:hunter2@127.0.0.1:{port}/0", "Cannot reach the Redis"),
    ],
)
def test_an_unreachable_server_without_its_password(tmp_path, closed_port, variable, url, expected):
    cause = refusal(tmp_path, env={variable: url.format(port=closed_port)})
    assert variable in cause
    assert expected in cause
    assert "hunter2" not in cause


def test_a_variable_with_a_bad_value(tmp_path):
    assert "MITIGAUGE_LEASE_SECONDS" in refusal(tmp_path, env={"MITIGAUGE_LEASE_SECONDS": "soon"})


def test_a_cluster_of_another_postgresql_version(tmp_path, server_account):
    cluster = tmp_path / "postgres"
    cluster.mkdir(mode=0o700)
    (cluster / "PG_VERSION").write_text("13\n")
    (cluster / "postgresql.conf").touch()
    if server_account:
        os.chown(cluster, server_account.uid, server_account.gid)
    assert "initialized by PostgreSQL version 13" in refusal(tmp_path)
