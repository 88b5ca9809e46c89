"""The queue's connections to a real Valkey behind TLS, on loopback."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import redis
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from mitigauge.embedded import conda
from mitigauge.embedded.programs import PACKAGES
from tests.support.external_servers import answers, connect_to_redis, free_port
from tests.support.processes import Process
from tests.support.service import clean_environment
from tests.support.waiting import wait_until

# As the API sends a task, and then as a worker connects.
_SEND_AND_CONNECT = """
from sqlalchemy.orm import Session
from mitigauge.store.queue import celery_app, enqueue
enqueue(db := Session(), "tick")
db.info["after_commit"][0]()
celery_app().connection_for_read().ensure_connection(max_retries=0)
"""


def write_certificate(folder):
    """It signs itself, and names only localhost."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=synthetic")
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    (folder / "certificate").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "key").write_bytes(private)


@pytest.fixture(scope="module")
def valkey(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("valkey"), free_port()
    write_certificate(folder)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-cert-file certificate --tls-key-file key"
    command = [conda.install(PACKAGES) / "valkey-server", *options.split(), "--tls-auth-clients", "no", "--save", ""]
    with Process(command, cwd=folder, stdout=subprocess.DEVNULL):
        url = f"rediss://localhost:{port}?ssl_ca_certs={folder / 'certificate'}"
        wait_until(lambda: answers(connect_to_redis, url))
        with redis.Redis.from_url(url) as client:
            yield port, os.fspath(folder / "certificate"), client


@pytest.mark.parametrize(
    ("host", "authority", "fault"),
    [
        ("localhost", None, "self-signed certificate"),
        ("127.0.0.1", "of the host", "mismatch"),
        ("127.0.0.1", "in the address", "mismatch"),
        ("localhost", "of the host", None),
        ("localhost", "in the address", None),
    ],
)
def test_the_certificate_and_the_host_name_are_verified(valkey, host, authority, fault):
    port, certificate, client = valkey
    client.flushall()
    query = f"?ssl_ca_certs={certificate}" if authority == "in the address" else ""
    env = {"MITIGAUGE_REDIS_URL": f"rediss://{host}:{port}/0{query}"}
    env |= {"SSL_CERT_FILE": certificate} if authority == "of the host" else {}
    command = [sys.executable, "-c", _SEND_AND_CONNECT]
    ended = subprocess.run(command, env=clean_environment(env), capture_output=True, text=True, timeout=120)
    assert (ended.returncode, client.llen("celery")) == ((1, 0) if fault else (0, 1)), ended.stderr
    assert fault is None or fault in ended.stderr
