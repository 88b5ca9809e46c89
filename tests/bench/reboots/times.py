"""Compares the machine time that `standard` needs to reach ±2% across reboots, in the release and today."""

import json
import os
import subprocess
import sys
from statistics import fmean

from tests.bench.real.runs import RELEASE
from tests.bench.reboots import today
from tests.bench.reboots.machine import BOOT_NOISE, BOOT_SECONDS, NOISE_FILE, WANTED, Machine, measured_workloads
from tests.bench.yardsticks import earlier_code

_TARGET = 2.5
# More than a run may have, so that a noisy workload can reach the precision too.
_MANY_ROUNDS = 1000
# Whether the machine is quiet, the most rounds, and how many studies are simulated.
_SCENES = {
    "Noise as measured, at most 1,000 rounds": (False, _MANY_ROUNDS, 6),
    "Noise as measured, at most 30 rounds": (False, 30, 20),
    "A quiet machine, at most 1,000 rounds": (True, _MANY_ROUNDS, 20),
}


def measure(folder):
    about = json.loads(NOISE_FILE.read_text())
    print(
        f"Simulated: standard, default against off, to ±{WANTED:.0%}, with boots of {BOOT_SECONDS} s that differ by "
        f"{BOOT_NOISE:.0%}. The rest was measured on {about['measured']}, at a load of {about['load_at_the_end']}."
    )
    print(f"{'':12}   hours   boots  within ±2%  widest  coverage  hours to ±2%")
    code, workloads = os.environ | earlier_code(RELEASE, folder), today.standard()
    for title, scene in _SCENES.items():
        quiet, most, studies = scene
        command = [sys.executable, "-m", "tests.bench.reboots.release", json.dumps(scene)]
        then = json.loads(subprocess.check_output(command, env=code))
        now = [today.run(Machine(measured_workloads(quiet), seed), workloads, most) for seed in range(studies)]
        print(f"{title}, {studies} studies")
        ratio = _print_means("release", then) / _print_means("today", now)
        print(f"  {ratio:.1f} × less time" + (f"   target {_TARGET} ×" if most == _MANY_ROUNDS and not quiet else ""))


def _print_means(name, outcomes):
    """Returns the hours to ±2%. Where the rounds ran out, they grow with the square of the widest interval."""
    needed = fmean(each["hours"] * max(each["widest"] / WANTED, 1) ** 2 for each in outcomes)
    hours, boots, narrow, widest, covered = (fmean(each[key] for each in outcomes) for key in outcomes[0])
    print(f"  {name:10}{hours:8.1f}{boots:8.0f}{narrow:12.0%}{widest:8.1%}{covered:10.1%}{needed:14.0f}")
    return needed
