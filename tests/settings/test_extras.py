"""Arguments that root adds to the allow-list in a host's policy."""

import json
from dataclasses import replace

import pytest

from mitigauge_agent.policy import read_policy
from mitigauge_agent.runner.admission import admit
from mitigauge_core.consent.refusals import why_switches_forbidden
from mitigauge_core.errors import AgentError, SettingError
from mitigauge_core.protocol import Policy, Setting, Switch
from mitigauge_core.settings.arguments import command_line, mitigation_arguments, parse_arguments
from mitigauge_core.settings.resolve import resolve
from mitigauge_core.settings.verification import mismatches
from mitigauge_core.state.differences import mitigation_differences
from mitigauge_core.wire import NotUnderstood, encode
from tests.settings.machines import captured, facts_of
from tests.support.jobs import job_of, workload

STATE = replace(captured("haswell--default"), cmdline="ro split_lock_detect=warn")
EXTRAS = ["nokaslr", "split_lock_detect=off", "spectre_v2=future"]
NEVER = [
    *("init=sh", "rdinit=sh", "root=LABEL", "single", "panic=0", "systemd.unit=rescue.target", "rd.break"),
    *("s", "bootfs=rpool", "cryptdevice=x", "fstab=no"),
    *("mitigauge.extra=ip", "LD_PRELOAD=x", "1", "--", "a b", "a=b init=sh", "a=$x", 'a="b"', "a;b", "a\n", "a=*", ""),
]


def resolved(values):
    return resolve("test", "", [Switch("boot", values)], facts_of(STATE), STATE, with_extras=True)


def booted(values):
    return replace(STATE, cmdline=command_line(STATE.cmdline, values))


@pytest.mark.parametrize("word", EXTRAS)
def test_an_extra_weakens_and_is_verified_and_its_absence_is_part_of_the_proof(word):
    values = parse_arguments(word, EXTRAS)
    setting, after = resolved(values), booted(values)
    assert (setting.unavailable, setting.changes_nothing, setting.weakens) == (None, None, True)
    assert mismatches(setting.expected, after) == []
    assert mismatches(setting.expected, STATE)
    assert mitigation_arguments(after.cmdline) == values
    assert mitigation_differences(STATE, after)
    assert "allow_weakening" in why_switches_forbidden(Policy(extra_arguments=EXTRAS), setting.switches, STATE)
    assert why_switches_forbidden(Policy(allow_weakening=True, extra_arguments=EXTRAS), setting.switches, STATE) is None


def test_an_extra_replaces_the_machines_own_value_which_other_settings_keep():
    assert "=warn" not in booted({"split_lock_detect": "off"}).cmdline
    assert booted({"pti": "off"}).cmdline == "ro split_lock_detect=warn pti=off"


def test_what_is_switched_beside_an_extra_is_still_verified():
    values = {"nokaslr": "", "pti": "off"}
    assert "PTI should be off" in mismatches(resolved(values).expected, booted(values))[0]


@pytest.mark.parametrize(("name", "value"), [("split_lock_detect", "fatal"), ("nokaslr", "1"), ("nosmap", "")])
def test_only_the_policys_exact_words_are_allowed(name, value):
    with pytest.raises(SettingError):
        parse_arguments(f"{name}={value}", EXTRAS)
    policy = Policy(allow_weakening=True, extra_arguments=EXTRAS)
    assert "extra_arguments" in why_switches_forbidden(policy, [Switch("boot", {name: value})], STATE)


@pytest.mark.parametrize("word", NEVER)
def test_what_would_take_over_the_boot_is_refused_by_policy_and_agent(tmp_path, word):
    file = tmp_path / "policy.toml"
    file.write_text(f"extra_arguments = [{json.dumps(word)}]\n")
    file.chmod(0o644)
    with pytest.raises(AgentError, match=r"no policy can allow it|is not one kernel argument"):
        read_policy(file, file.stat().st_uid)
    name, _, value = word.partition("=")
    for values in ({name: value}, {word: ""}):
        assert resolved(values).unavailable
        job = replace(
            job_of([workload("syscall")], [Setting("x", switches=[Switch("boot", values)])]), mechanism="grub"
        )
        with pytest.raises(NotUnderstood, match="not allowed"):
            admit(json.loads(encode(job)), facts_of(STATE))
