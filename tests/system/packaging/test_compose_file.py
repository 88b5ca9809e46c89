"""What Compose itself makes of the file."""

import json

import pytest

from tests.system.packaging.deployment import CHECKOUT, compose

NEEDED = {
    "POSTGRES_PASSWORD": "one",
    "REDIS_PASSWORD": "two",
    "MITIGAUGE_SECRET_KEY": "three",
    "MITIGAUGE_PUBLIC_URL": "https://mitigauge.example.org",
}


def test_it_is_valid_and_opens_only_the_api_to_only_its_host(tmp_path):
    checked = compose(tmp_path, NEEDED, "config", "-q")
    assert (checked.returncode, checked.stderr) == (0, "")
    document = json.loads(compose(tmp_path, NEEDED, "config", "--format", "json").stdout)
    services = document["services"]
    opened = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]
    assert opened == [("api", "127.0.0.1")]
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["migrate"]
    assert services["migrate"]["depends_on"].keys() == {"postgres"}
    for name in ("api", "worker", "scheduler"):
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
    variables, [network] = services["api"]["environment"], document["networks"]["default"]["ipam"]["config"]
    assert (variables["MITIGAUGE_TRUSTED_PROXIES"], variables["MITIGAUGE_AGENT_CA_FILE"]) == (network["gateway"], "")


@pytest.mark.parametrize("name", NEEDED)
def test_it_has_no_default_for(name, tmp_path):
    refused = compose(tmp_path, {**NEEDED, name: ""}, "config", "-q")
    assert refused.returncode != 0
    assert name in refused.stderr


def test_the_image_ends_as_another_user_than_root():
    last_stage = (CHECKOUT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    [user] = [line.split()[1] for line in last_stage.splitlines() if line.startswith("USER ")]
    assert int(user.partition(":")[0]) > 0
