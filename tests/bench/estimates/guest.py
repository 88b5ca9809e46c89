"""Checks estimates against costs that are measured across real reboots, in an emulated guest with PTI and no PCID.

The guest is its own twin. It is calibrated first, then observed while it runs each unseen program, and only then are
those programs measured. Its timings say nothing about hardware.
"""

import json
import shlex
from contextlib import redirect_stdout
from dataclasses import asdict

from mitigauge.control.suites.built_in import CALIBRATION
from tests.bench.estimates.programs import APPLICATIONS, UNSEEN, print_errors
from tests.support.waiting import wait_until
from tests.system.guest.lab import OPEN_POLICY, Lab

_ROUNDS = 4
# Counting is so dear in an emulator that a window opens only about every 15 s.
_OBSERVED_SECONDS = 120


def measure(folder):
    print("Estimates in an emulated guest, against real reboots. This takes about 45 minutes.")
    (folder / "lab").mkdir()
    lab = Lab(folder / "lab")
    try:
        lab.guest.start()
        lab.join()
        _define_workloads(lab)
        lab.set_policy(**OPEN_POLICY, allow_observing=True)
        _run(lab, [*map(asdict, CALIBRATION.workloads), *({"name": name} for name in APPLICATIONS)])
        estimates = {name: _estimate(lab, script) for name, script in UNSEEN.items()}
        costs = _run(lab, [{"name": name} for name in UNSEEN])
    finally:
        with redirect_stdout(None):
            lab.close()
    print_errors({name: (estimates[name], costs[name]) for name in UNSEEN})


def _define_workloads(lab):
    commands = ["mkdir -p /etc/mitigauge/workloads"]
    for name, script in (APPLICATIONS | UNSEEN).items():
        definition = f"run = {json.dumps(script)}\nsamples = 2\n[parameters.n]\ndefault = 2\nminimum = 2\nmaximum = 2\n"
        commands.append(f"printf %s {shlex.quote(definition)} >/etc/mitigauge/workloads/{name}.toml")
    lab.guest.run("\n".join([*commands, "sync"]))


def _run(lab, workloads):
    """Returns each workload's cost, with the ends of its interval."""
    run_id = lab.start(["default", "off"], rounds=_ROUNDS, workloads=workloads, interleave=False)
    with redirect_stdout(None):
        run = lab.finish(run_id, 2 * _ROUNDS + 2)
    assert not run["problems"], run["problems"]
    primary = (each for each in lab.get(f"/runs/{run_id}/comparisons")["comparisons"] if each["primary"])
    return {each["workload"]: [1 - each[name] for name in ("cost", "cost_high", "cost_low")] for each in primary}


def _estimate(lab, script):
    forever = shlex.quote(f"cd $(mktemp -d); n=2; while true; do\n{script}\ndone")
    lab.guest.run(f"printf %s {forever} >/root/load.sh; systemd-run --unit load bash /root/load.sh; sleep 2")
    asked = lab.service.api.post("/observations", json={"machines": ["guest"], "seconds": _OBSERVED_SECONDS})
    route = f"/observations/{asked.raise_for_status().json()['id']}"
    wait_until(lambda: lab.get(route)["finished"], 300, pause=1, what=route)
    lab.guest.run("systemctl stop load")
    (machine,) = lab.get("/estimates?machine=guest&observations=1")["machines"]
    cost = next((each["estimated_cost"] for each in machine["settings"] if each["setting"] == "off"), None)
    return (cost["low"], cost["high"]) if cost else machine["finding"]
