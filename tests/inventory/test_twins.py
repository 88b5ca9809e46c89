from dataclasses import asdict, replace

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from mitigauge.insight.advice.exposure import exposures_of
from mitigauge.insight.inventory.postures import Posture
from mitigauge.insight.inventory.twins import build_of, levels_of, twin_key_of
from mitigauge.store.machines.profiles import profile_of
from mitigauge_agent.state.facts import observe_facts
from mitigauge_agent.state.live import observe_state
from mitigauge_core.host.system import THIS_MACHINE
from mitigauge_core.protocol import State
from mitigauge_core.state.saved import read_saved
from tests.settings.machines import CAPTURES, captured

NAMES = sorted(str(path.relative_to(CAPTURES).with_suffix("")) for path in CAPTURES.rglob("*.txt"))
ARGUMENTS = ("ro", "root=UUID=1", "mitigations=off", "kvm.nx_huge_pages=off", "spec_rstack_overflow=ibpb-vmexit")
EXTRA = "idle=poll mitigauge.extra=idle"
# As docs/inventory.md gives it.
RECIPE = (
    "uname -a; cat /proc/cpuinfo; echo '## /proc/cmdline'; cat /proc/cmdline; cd /sys/devices/system/cpu; "
    "grep -s . $PWD/vulnerabilities/* $PWD/smt/* /sys/module/kvm*/parameters/*; true"
)


def key_of(text):
    saved = read_saved(text)
    return twin_key_of(saved.facts, saved.state)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(NAMES), st.lists(st.sampled_from((*ARGUMENTS, EXTRA)), unique=True))
def test_a_profile_keeps_all_that_exposure_and_twins_depend_on(name, arguments):
    state = replace(captured(name), cmdline=" ".join([*arguments, "--", "nopti"]))
    shared = TypeAdapter(State).validate_python(profile_of({}, state).state)
    assert exposures_of(shared) == exposures_of(state)
    assert twin_key_of({}, shared) == twin_key_of({}, state) is not None


def test_this_machines_state_file_is_the_twin_of_its_agent():
    by_agent = twin_key_of(asdict(observe_facts()), observe_state())
    text = THIS_MACHINE.ask("sh", "-c", RECIPE) + "\n"
    assert key_of(text) == by_agent is not None
    assert read_saved(text).state.cmdline == observe_state().cmdline


def test_what_a_file_does_not_say_makes_no_twin():
    whole = (CAPTURES / "haswell--default.txt").read_text()
    assert key_of(whole.replace("microcode\t: 0x1\n", "")) not in (key_of(whole), None)
    assert key_of(whole.replace("microcode\t: 0x1", "microcode\t: 0x2")) != key_of(whole)
    assert key_of(whole.replace(" hypervisor", "")) != key_of(whole)
    assert key_of(whole.replace("iers and __user pointer sanitization", "")) is None
    assert key_of(whole.partition("## /proc/cpuinfo")[0]) is None
    assert build_of({"cpu_name": "Xeon"}, replace(captured("haswell--default"), kernel=None)) is None


def test_the_punctuation_of_lscpu_makes_no_difference():
    kernels = "l1tf: Mitigation: PTE Inversion; VMX: cache flushes, SMT vulnerable\n"
    kernels += "itlb_multihit: KVM: Mitigation: VMX disabled\n"
    lscpus = "Vulnerability L1tf: Mitigation; PTE Inversion; VMX cache flushes, SMT vulnerable\n"
    lscpus += "Vulnerability Itlb multihit: KVM: Mitigation: Split huge pages\n"
    assert levels_of(read_saved(lscpus).state) == levels_of(read_saved(kernels).state)


def test_mitigations_off_shows_with_and_without_the_command_line():
    for state in map(captured, NAMES):
        for each in (state, replace(state, cmdline=None)):
            assert Posture({}, each).has_mitigations_off == ("mitigations=off" in state.cmdline)
