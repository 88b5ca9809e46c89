"""Reading the host's policy. A file with any fault allows nothing."""

import re

import pytest

from mitigauge_agent.policy import CLOSED_POLICY, POLICY_FILE, policy_in_force, read_policy
from mitigauge_core.errors import AgentError
from mitigauge_core.host.system import System
from mitigauge_core.protocol import Policy
from tests.support.grub_root import put


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


def write(system, content, mode=0o644):
    file = put(system, POLICY_FILE, content)
    file.chmod(mode)
    return file


def test_no_file_and_the_installed_one_allow_nothing(system):
    assert policy_in_force(system) == Policy(allow_reboot=False, allow_weakening=False)
    assert read_policy(write(system, CLOSED_POLICY), system.owner) == Policy()


def test_every_example_in_the_installed_file_can_be_switched_on(system):
    examples = re.sub(r"^# (?=\w+ = )", "", CLOSED_POLICY, flags=re.MULTILINE)
    policy = read_policy(write(system, f"\N{BYTE ORDER MARK}{examples}"), system.owner)
    assert (policy.allow_reboot_of_service, policy.kernels, policy.mechanisms) == (True, ["6.1.*"], ["kexec"])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b"allow_rebot = true", "allow_reboot"),
        (b'allow_reboot = "false"', "allow_reboot"),
        (b"allow_reboot = 1", "allow_reboot"),
        (b"allow_reboot = yes", "line 2"),
        (b'kernels = "6.1.*"', "kernels"),
        (b'mechanisms = ["kexce"]', "kexec"),
        (b'windows = ["at night"]', "at night"),
        (b'drain = ["drain"]', "full path"),
        (b'undrain = "/bin/undrain"', "undrain"),
        (b"deadline_minutes = 0", "from 1 to 1440"),
        (b"deadline_minutes = nan", "deadline_minutes"),
        (b"settle_seconds = -1", "from 0 to 3600"),
        (b"# \xff", "utf-8"),
        pytest.param(b"kernels = " + b"[" * 2000, "nested too deeply", id="nested"),
        pytest.param(b"settle_seconds = " + b"9" * 5000, "more than 64 bits", id="long number"),
    ],
)
def test_a_fault_is_named_and_closes_the_policy(system, line, complaint):
    file = write(system, b"allow_weakening = true\n" + line)
    with pytest.raises(AgentError, match=f"policy.toml cannot be read: .*{complaint}"):
        read_policy(file, system.owner)
    assert policy_in_force(system) == Policy()


@pytest.mark.parametrize(("mode", "other_owner"), [(0o664, 0), (0o646, 0), (0o644, 1)])
def test_a_file_that_another_user_could_have_written_is_refused(system, mode, other_owner):
    with pytest.raises(AgentError, match="must belong to root"):
        read_policy(write(system, "allow_reboot = true", mode), system.owner + other_owner)
