import json
import subprocess

import pytest

from mitigauge.base.spelling import spell_duration
from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import OPEN_POLICY, Haswell
from tests.support.service import MITIGAUGE, clean_environment


@pytest.mark.parametrize(("command", "name"), [("workloads", "syscall"), ("settings", "as-is")])
def test_what_this_host_offers_is_listed_without_a_service(command, name):
    listed = subprocess.run(
        [*MITIGAUGE, command, "--json"], env=clean_environment({}), capture_output=True, text=True, check=True
    )
    assert name in [each["name"] for each in json.loads(listed.stdout)]


@pytest.mark.parametrize("policy", [OPEN_POLICY, {}])
def test_a_saved_setting_is_listed_with_the_reason_that_a_machine_cannot_apply_it(bare_service, policy):
    machine = Haswell(ScriptedAgent(bare_service), policy=policy).agent.name
    name = f"for-{machine}"
    assert bare_service.cli("define-setting", name, "pti=off").returncode == 0
    listed = json.loads(bare_service.cli("settings", "--machine", machine, "--json").stdout)
    [reason] = [each["unavailable"] for each in listed if each["name"] == name]
    assert reason is None if policy else "allow_" in reason


@pytest.mark.parametrize(("seconds", "spelled"), [(7.2, "7 s"), (1556, "26 min"), (3599, "1 h 0 min")])
def test_a_duration_has_its_unit(seconds, spelled):
    assert spell_duration(seconds) == spelled
