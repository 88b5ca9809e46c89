"""`advise --emit` through the service, for synthetic figures under captured states."""

import random
from dataclasses import replace

import pytest
import yaml

from mitigauge.insight.advice.measured import MeasuredSetting
from mitigauge.insight.advice.rollout import forms
from mitigauge.insight.advice.rollout.boot_line import Inexpressible, boot_arguments
from mitigauge.insight.advice.rollout.names import FORMS
from mitigauge.store.models.runs import FrozenSetting
from tests.advice.boot_root import BootRoot
from tests.advice.states import server
from tests.advice.test_advice import upload
from tests.settings.machines import captured
from tests.support.rollout_tools import ansible_playbook, cloud_init_schema
from tests.support.views import part, view

RATIOS = {"default": 1, "mitigations-off": 1.3}
ODD = "$(touch /boot/x) `touch /boot/y` {{ 1/0 }} {% x ' \" : #"


def with_odd_kernel(capture):
    return replace(server(capture), kernel="6.1\ntouch /boot/z\u2028a: [\x85b\r")


@pytest.fixture(scope="module")
def odd(bare_service):
    """A run whose machine and kernel have names that would do harm outside a comment."""
    return upload(bare_service, ODD, RATIOS, lambda name: with_odd_kernel(name.replace(ODD, "haswell")))


@pytest.fixture(scope="module")
def settled(bare_service):
    """A run whose machine boots with the advised setting already."""
    return upload(bare_service, "haswell", {"default": 1, "as-is": 1}, lambda _: server("haswell--default"))


def emit(service, run_id, form, *options, use="trusted"):
    return service.cli("advise", run_id, "--use", use, "--emit", form, *options)


def test_the_output_piped_into_a_shell_makes_the_change_and_only_that(bare_service, odd, tmp_path):
    root = BootRoot.of_debian(tmp_path, "GRUB_CMDLINE_LINUX='ro nosmt'")
    before, change = root.files(), emit(bare_service, odd, "grub")
    assert (change.returncode, "Nothing was applied" in change.stderr) == (0, True)
    assert (root.apply(change.stdout), root.read("/boot/line")) == (True, "ro mitigations=off|")
    assert "# - Meltdown (CVE-2017-5754): user-to-kernel" in change.stdout
    assert "GenuineIntel 6 60 4" in change.stdout.partition("\n(\n")[0]
    assert change.stdout.splitlines()[-1].startswith("#   mitigauge verify --machine '$(touch")
    assert forms.commented(forms.undoing_in("grub")) in change.stdout
    assert (root.apply(emit(bare_service, odd, "grub", "--undo").stdout), root.files()) == (True, before)


def documents(service, odd, settled, form, folder):
    texts = {"change": (odd,), "undoing": (odd, "--undo"), "nothing": (settled,)}
    for name, (run_id, *options) in texts.items():
        (folder / f"{name}.yml").write_text(emit(service, run_id, form, *options).stdout)
    return [folder / f"{name}.yml" for name in texts]


def test_ansible_accepts_each_document(bare_service, odd, settled, tmp_path):
    files = documents(bare_service, odd, settled, "ansible", tmp_path)
    checked = ansible_playbook(tmp_path, "--syntax-check", *files)
    assert (checked.returncode, checked.stdout.count("playbook: ")) == (0, 3), checked.stderr
    assert "touch /boot" not in str(yaml.safe_load(files[0].read_text()))
    files[0].write_text(files[0].read_text().replace("changed_when", "changed_if"))
    assert ansible_playbook(tmp_path, "--syntax-check", files[0]).returncode != 0


def test_cloud_init_accepts_each_document(bare_service, odd, settled, tmp_path):
    files = documents(bare_service, odd, settled, "cloud-init", tmp_path)
    for file in files:
        checked = cloud_init_schema(file)
        assert (checked.returncode, "Valid" in checked.stdout) == (0, True), checked.stdout + checked.stderr
    assert len(files[0].read_bytes()) < 16_000  # the most user data that EC2 takes
    assert "touch /boot" not in str(yaml.safe_load(files[0].read_text()))
    files[0].write_text(files[0].read_text().replace("  - |", "  a: |", 1))
    assert cloud_init_schema(files[0]).returncode != 0


def test_any_text_stays_a_comment():
    shuffler, letters = random.Random(1), "a #'\"\\\n\r\t\x00\x0b\x0c\x1b\x85\u2028\u2029\ufeff\ufffe\ud800{%:-é"
    for _ in range(200):
        text = "".join(shuffler.choices(letters, k=shuffler.randrange(200)))
        written = forms.comments([text]) + forms.commented(text)
        assert all(line.startswith("#") for line in written.splitlines())
        assert yaml.safe_load(written) is None


@pytest.mark.parametrize("form", FORMS)
def test_without_a_recommendation_there_is_no_change_but_still_an_undoing(bare_service, odd, form):
    ended = emit(bare_service, odd, form, use="users")
    assert (ended.returncode, ended.stdout, "No measured setting" in ended.stderr) == (4, "", True)
    undone = emit(bare_service, odd, form, "--undo", use="users")
    assert (undone.returncode, forms.undoing_in(form) in undone.stdout) == (0, True)


def test_with_nothing_to_change_the_output_does_nothing(bare_service, settled):
    ended = emit(bare_service, settled, "grub")
    assert (ended.returncode, "nothing to change" in ended.stderr) == (0, True)
    assert all(line.startswith("#") for line in ended.stdout.splitlines())
    assert "\narguments=''\n" in emit(bare_service, settled, "grub", "--even-if-set").stdout
    assert "needs --emit" in bare_service.cli("advise", settled, "--use", "users", "--undo").stderr


def test_a_state_that_differs_without_an_argument_is_not_called_settled(bare_service):
    def state_of(name):
        state = server("haswell--pti-off" if name.endswith("as-is") else "haswell--default")
        return replace(state, cmdline="ro")

    ended = emit(bare_service, upload(bare_service, "haswell", {"default": 1, "as-is": 1}, state_of), "grub")
    assert (ended.returncode, ended.stdout, "a knob or a module differs" in ended.stderr) == (4, "", True)


def test_the_page_offers_what_the_command_prints(bare_service, odd):
    page = view(bare_service, "advice", run=odd, use="trusted", emit="ansible")
    change = part(page, "The change")
    assert (change["text"], change["file_name"]) == (emit(bare_service, odd, "ansible").stdout, "change-ansible.yml")
    assert part(page, "The undoing")["text"] == emit(bare_service, odd, "ansible", "--undo").stdout


def arguments_for(switches, cmdline="ro", facts=None, **knobs):
    state = replace(captured("haswell--default"), cmdline=cmdline, knobs=knobs)
    frozen = FrozenSetting(name="x", switches=[{"mechanism": kind, "values": each} for kind, each in switches.items()])
    return boot_arguments(MeasuredSetting(frozen, [state], [], facts or {}), state)


@pytest.mark.parametrize(
    ("found", "arguments", "is_translated"),
    [
        (lambda: arguments_for({"runtime": {"smt": "off"}}, "ro pti=off"), {"pti": "off", "nosmt": ""}, True),
        (
            lambda: arguments_for({"runtime": {"smt": "off"}}, "mds=full,nosmt"),
            {"mds": "full,nosmt", "nosmt": ""},
            True,
        ),
        (lambda: arguments_for({}, smt="off"), {"nosmt": ""}, True),
        (lambda: arguments_for({}, "l1tf=full", smt="off"), {"l1tf": "full"}, False),
        (lambda: arguments_for({"runtime": {"smt": "on"}}), {}, False),
        (
            lambda: arguments_for({"runtime": {"vmentry_l1d_flush": "never"}}),
            {"kvm_intel.vmentry_l1d_flush": "never"},
            True,
        ),
    ],
)
def test_a_knob_becomes_its_argument(found, arguments, is_translated):
    given, notes = found()
    assert (given, bool(notes)) == (arguments, is_translated)


@pytest.mark.parametrize(
    ("switches", "options", "reason"),
    [
        ({"prctl": {"ssbd": "on"}}, {}, "single processes"),
        ({"compiler": {"thunks": "on"}}, {}, "compiler"),
        ({"host:boot": {"nosmt": ""}}, {}, "its host"),
        ({"runtime": {"ibrs_enabled": "0"}}, {}, "ibrs_enabled=0"),
        ({"runtime": {"smt": "on"}}, {"cmdline": "nosmt"}, "smt=on"),
        ({}, {"facts": {"system": "FreeBSD"}}, "for Linux"),
        ({}, {"cmdline": None}, "not recorded"),
        ({}, {"cmdline": "nospec=$(id)"}, "not a plain kernel argument"),
    ],
)
def test_what_no_boot_line_gives_is_refused(switches, options, reason):
    with pytest.raises(Inexpressible, match=reason):
        arguments_for(switches, **options)
