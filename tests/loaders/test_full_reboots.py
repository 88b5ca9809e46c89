import subprocess

import pytest

from mitigauge_agent.installation.systemd import Systemd
from mitigauge_agent.loaders.grub import Grub
from tests.support.grub_root import make_grub_root, stand_in


def by_the_deadline(system):
    script = Systemd(system.root).reboot_script()
    subprocess.run(["/bin/sh", "-c", f"sleep() {{ :; }}\n{script}"], env={"PATH": "/nowhere"}, check=True)


@pytest.mark.parametrize(
    "reboot", [lambda system: Grub(system).reboot(), lambda system: Systemd(system.root).reboot(), by_the_deadline]
)
def test_systemd_is_told_neither_to_kexec_nor_to_keep_the_kernel(root, reboot):
    system = make_grub_root(root, "6.1.0", "ro")
    stand_in(system, "systemctl", 'echo "$SYSTEMCTL_SKIP_AUTO_KEXEC$SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT" >>"$ROOT/seen"')
    reboot(system)
    assert set(system.read("/seen").split()) == {"11"}
