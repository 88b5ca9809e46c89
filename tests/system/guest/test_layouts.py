"""A whole run in each kind of machine. The guests are emulated, so their timings prove plumbing only."""

import contextlib

import pytest

from tests.system.guest.lab import KILL_AGENT, OPEN_POLICY, REVIVE_AGENT, SLOW_WORKLOAD, Lab

# For each layout of image/build: its mechanism, and a command that succeeds only if the guest is what it claims to be.
LAYOUTS = {
    "bios": ("grub", "! test -d /sys/firmware/efi"),
    "arm64": (
        "grub",
        "test -d /sys/firmware/efi && grep -q 'thread vulnerable' /proc/self/status && uname -m | grep arch",
    ),
    "systemd-boot": ("systemd-boot", "bootctl is-installed"),
    "bls": ("bls", "! grep -q vmlinuz /boot/grub/grub.cfg"),
    "raid": ("grub", "findmnt /boot | grep /dev/md"),
    "lvm": ("grub", "findmnt /boot | grep /dev/mapper"),
    "btrfs": ("grub", "findmnt /boot | grep btrfs && ! grep vfat /proc/mounts"),
    "secure-boot": ("grub", "dmesg | grep 'Secure boot enabled' && grep -F [integrity] /sys/kernel/security/lockdown"),
    "proxmox": ("systemd-boot", "! grep vfat /proc/mounts"),
    "proxmox-grub": ("grub", "! grep vfat /proc/mounts"),
}
UNBOOTABLE = ["kernel=1-broken", "kernel=2-broken"]


@contextlib.contextmanager
def lab_of(folder, layout, prepare=lambda lab: None, **policy):
    """Its guest must end byte for byte as it began."""
    lab = Lab(folder, layout)
    try:
        lab.guest.start()
        lab.guest.run(LAYOUTS[layout][1])
        prepare(lab)
        lab.join()
        lab.set_policy(**OPEN_POLICY, **policy)
        before = lab.looks()
        yield lab
        assert lab.looks() == before
    finally:
        lab.close()


def trials_by_setting(lab, run):
    return {trial["setting"]: trial for trial in lab.get(f"/runs/{run['id']}/trials")}


def assert_off_was_weaker(trials, opened="spectre_v2"):
    for name in ("default", "off"):
        assert trials[name]["status"] == "finished", trials[name]
    default, off = (trials[name]["state"]["vulnerabilities"][opened]["status"] for name in ("default", "off"))
    assert (default != "vulnerable", off) == (True, "vulnerable")


@pytest.mark.parametrize(
    "layout", [layout if layout == "raid" else pytest.param(layout, marks=pytest.mark.long) for layout in LAYOUTS]
)
def test_a_run_survives_unbootable_entries_and_restores(tmp_path, layout):
    settings = ["default", "off", *UNBOOTABLE]
    with lab_of(tmp_path, layout, Lab.add_unbootable_kernels, kernels=["*-broken"]) as lab:
        plan = lab.service.api.post("/runs/estimate", json=lab.request(settings)).json()["machines"][0]
        assert (plan["mechanism"], plan["proof_reboots"]) == (LAYOUTS[layout][0], 2)
        run = lab.finish(lab.start(settings), boots=plan["reboots"] + 2)
        trials = trials_by_setting(lab, run)
        assert_off_was_weaker(trials, "spec_store_bypass" if layout == "arm64" else "spectre_v2")
        for name in UNBOOTABLE:
            assert (trials[name]["status"], "fell back" in trials[name]["problem"]) == ("failed", True), trials[name]
        assert any(line["text"].startswith("Proven") for line in lab.get(f"/runs/{run['id']}/log"))
        checks = {check["subject"]: check["passed"] for check in run["jobs"][0]["checks"]}
        assert [checks[name] for name in ("Boot", "Next boot", "Boot configuration", "Mitigations")] == [True] * 4


@pytest.mark.long
def test_kexec_boots_a_signed_kernel_under_secure_boot(tmp_path):
    with lab_of(tmp_path, "secure-boot") as lab:
        trials = trials_by_setting(lab, lab.finish(lab.start(["default", "off"], mechanism="kexec"), boots=5))
        assert_off_was_weaker(trials)
        assert not any("BOOT_IMAGE=" in trial["state"]["cmdline"] for trial in trials.values())


@pytest.mark.long
@pytest.mark.parametrize("layout", ["btrfs", "lvm", "proxmox-grub"])
def test_the_deadline_restores_when_the_agent_is_dead(tmp_path, layout):
    """Where systemd is new enough, /run/nextroot would turn a plain reboot into one that keeps the weakened kernel."""
    with lab_of(tmp_path, layout, deadline_minutes=4) as lab:
        run_id = lab.start(["off"], SLOW_WORKLOAD, rounds=5)
        lab.wait_until_measuring(run_id, "off")
        lab.guest.run(f"mkdir -p /run/nextroot; mount --bind / /run/nextroot; {KILL_AGENT}")
        lab.wait_for_guest("! grep -q mitigations=off /proc/cmdline", boots=1)
        lab.guest.run(REVIVE_AGENT)
        assert "deadline" in lab.finish(run_id, boots=0)["jobs"][0]["problem"]


@pytest.mark.long
def test_the_way_back_is_a_full_reboot_whatever_systemd_would_prefer(tmp_path):
    with lab_of(tmp_path, "bls") as lab:
        run_id = lab.start(["off"], SLOW_WORKLOAD, rounds=5)
        lab.wait_until_measuring(run_id, "off")
        lab.guest.run(
            "mkdir -p /run/nextroot; mount --bind / /run/nextroot; "
            "kexec -l /boot/vmlinuz-$(uname -r) --initrd=/boot/initrd.img-$(uname -r) --reuse-cmdline"
        )
        lab.service.api.post(f"/runs/{run_id}/cancel").raise_for_status()
        assert lab.finish(run_id, boots=1)["state"] == "cancelled"
        log = [line["text"] for line in lab.get(f"/runs/{run_id}/log")]
        assert log.count("Rebooting into the default entry.") == 1


@pytest.mark.long
def test_attack_vectors_verify_on_a_kernel_that_knows_them(tmp_path):
    with lab_of(tmp_path, "bls") as lab:
        trials = trials_by_setting(lab, lab.finish(lab.start(["trust-users", "trust-guests"]), boots=5))
        seen = {name: (trial["status"], trial["problem"], trial["state"]["pti"]) for name, trial in trials.items()}
        assert seen == {"trust-users": ("finished", None, False), "trust-guests": ("finished", None, True)}
