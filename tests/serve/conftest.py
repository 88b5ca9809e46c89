import socket

import pytest

from mitigauge.embedded import conda
from mitigauge.embedded.programs import PACKAGES
from mitigauge_core.host.accounts import system_account
from tests.support import servers


@pytest.fixture
def service(serve_processes):
    return serve_processes


@pytest.fixture
def closed_port():
    """A loopback port that refuses connections, and that nobody else can take meanwhile."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def no_network(closed_port):
    """Variables under which every download fails."""
    proxy = f"http://127.0.0.1:{closed_port}"
    proxies = {"https_proxy": proxy, "http_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
    return proxies | {name.upper(): value for name, value in proxies.items()}


@pytest.fixture
def public_folder():
    with servers.public_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def server_account():
    return system_account("mitigauge", "daemon")


@pytest.fixture(scope="session")
def server_programs():
    return conda.install(PACKAGES)
