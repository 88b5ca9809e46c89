import json
import subprocess

import pytest

from tests.support.service import MITIGAUGE, clean_environment


@pytest.mark.parametrize(("command", "name"), [("workloads", "syscall"), ("settings", "as-is")])
def test_what_this_host_offers_is_listed_without_a_service(command, name):
    listed = subprocess.run(
        [*MITIGAUGE, command, "--json"], env=clean_environment({}), capture_output=True, text=True, check=True
    )
    assert name in [each["name"] for each in json.loads(listed.stdout)]
