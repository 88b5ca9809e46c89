"""The simulated machine as a person starts it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.waiting import wait_until
from tests.switching.lab import unique


@pytest.mark.needs("grub-editenv")
def test_it_joins_with_its_label_and_policy_and_leaves_nothing_behind(lab):
    name, label = unique("demo"), unique("rack")
    command = [sys.executable, "-m", "tests.support.simulated_machine", "--url", lab.service.url]
    command += ["--token", lab.service.token, "--name", name, "--label", label, "--policy", "allow_reboot = true"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as process:
        try:
            root = Path(process.stdout.readline().partition(" in ")[2].partition(",")[0])
            [view] = wait_until(lambda: [m for m in lab.get("/machines") if m["name"] == name and m["state"]])
            assert (root / "simulated").exists()
        finally:
            process.terminate()
    assert (view["labels"], view["policy"]["allow_reboot"], view["policy"]["allow_weakening"]) == ([label], True, False)
    assert (process.returncode, root.exists()) == (0, False)
